"""An admin's questions, answered from the database so that hidden sentences are included."""

from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import islice
from typing import Literal, get_args

from sqlalchemy import Float, cast, func, select

from autocomplete.clock import DAY
from autocomplete.errors import InvalidInputError
from autocomplete.results import Explanation, Sentence, SentencePage, Stats
from autocomplete.rules.blocks import Blocklist
from autocomplete.store import catalog, feed, heads
from autocomplete.store.housekeeping import DAYS_KEPT
from autocomplete.store.records import ALIVE, FeedRow, Record, SentenceRow, below_threshold
from autocomplete.store.schema import batches, days, in_collection, sentences
from autocomplete.store.transaction import Transaction, select_rows
from autocomplete.text import MAX_COUNT

Order = Literal["count", "newest"]
MAX_PAGE = 1000

_row = sentences.c
_COUNT = _row.seeded + _row.learned
_ORDERS = {
    "count": (_COUNT.desc(), _row.key),
    "newest": (_row.created_at.desc(), _row.revision.desc(), _row.key),
}


def records(tx: Transaction, name: str) -> Iterator[Record]:
    for rows in feed.scan(tx, name, SentenceRow):
        yield from map(Record.from_row, rows)


class Browser:
    """One collection, as of one snapshot."""

    def __init__(self, tx: Transaction, name: str) -> None:
        self._tx = tx
        self._name = name
        head = heads.one(tx, name)
        self._matching, self._settings = head.text_rules, head.parsed_settings
        self._blocklist = Blocklist(self._matching, catalog.blocks(tx, name))

    def _sentence(self, record: Record) -> Sentence:
        parts = record.seeded, record.learned, record.visitors, record.pinned
        blocked = self._blocklist.find(record.text)
        return Sentence(
            record.text,
            record.count,
            min(record.seeded, MAX_COUNT),
            min(record.learned, MAX_COUNT),
            record.visitors,
            record.pinned,
            "block" if blocked else self._settings.unmet_threshold(*parts),
            datetime.fromtimestamp(record.created_at, UTC),
            datetime.fromtimestamp(record.used_at, UTC),
        )

    def page(self, search: str, order: str, hidden: bool, limit: int, offset: int) -> SentencePage:
        if order not in get_args(Order):
            raise InvalidInputError('The order must be "count" or "newest".')
        if not (1 <= limit <= MAX_PAGE and 0 <= offset <= MAX_COUNT):
            raise InvalidInputError(f"Give a limit from 1 to {MAX_PAGE}, and an offset from 0.")
        # Blocks are matched in Python, so only then does paging have to be done here too.
        by_blocks = hidden and bool(self._blocklist.blocks)
        where = below_threshold(self._settings) if hidden and not by_blocks else ALIVE
        size = 100 * MAX_PAGE if by_blocks else limit + 1
        query = select_rows(sentences, SentenceRow).where(where).order_by(*_ORDERS[order])
        if part := self._matching.key(self._matching.clean_prefix(search)):
            query = query.where(func.replace(_row.key, part, "") != _row.key)

        def matching(start: int) -> Iterator[Sentence]:
            page = query.limit(size)
            while rows := self._tx.rows(page.offset(start), SentenceRow, name=self._name):
                found = map(self._sentence, map(Record.from_row, rows))
                yield from (each for each in found if each.hidden_by or not hidden)
                start += size

        skip = offset if by_blocks else 0
        found = list(islice(matching(offset - skip), skip, skip + limit + 1))
        return SentencePage(found[:limit], offset + limit if len(found) > limit else None)

    def explain(self, text: str, prefix: str | None) -> Explanation:
        matching, settings = self._matching, self._settings
        text = matching.clean(text)
        prefix = text if prefix is None else prefix
        start = matching.fold_prefix(prefix)
        rows = self._tx.lookup(sentences, SentenceRow, self._name, [[matching.key(text)]])
        record = Record.from_row(rows[0]) if rows else Record(text, text)
        sentence = self._sentence(record) if record.alive else None
        rank = None
        if block := self._blocklist.find(text):
            reason = f'Hidden by the {"exact " if block.exact else ""}block "{block.text}".'
        elif sentence is None:
            reason = "Not stored: it was never learned, or has been removed."
        elif rule := sentence.hidden_by:
            has = record.learned if rule == "min_count" else record.visitors
            reason = f"Hidden by {rule}: it has {has} of {getattr(settings, rule)}."
        elif not settings.enabled:
            reason = "Not shown: the collection has enabled=false."
        elif not matching.fold(record.text).startswith(start):
            reason = "Visible, but it does not start with this prefix."
        else:
            rank = 1 + self._count_ahead(record, start)
            exempt = settings.unmet_threshold(0, record.learned, record.visitors, False)
            reason = (
                "Lifted by a pin."
                if record.pinned
                else "Visible: it is seeded, so thresholds do not apply."
                if exempt
                else "Visible, and ranked by its count."
            )
        return Explanation(sentence.text if sentence else text, sentence, prefix, rank, reason)

    def _count_ahead(self, record: Record, start: str) -> int:
        fold, settings = self._matching.fold, self._settings
        own = (not record.pinned, -record.count, fold(record.text), record.key)
        ahead = 0
        where = ALIVE & (_row.pinned | (record.count <= _COUNT))
        for rows in feed.scan(self._tx, self._name, FeedRow, where):
            for key, text, seeded, learned, visitors, pinned, _ in rows:
                if (folded := fold(key)).startswith(start):
                    ahead += (
                        (not pinned, -min(seeded + learned, MAX_COUNT), folded, key) < own
                        and not settings.unmet_threshold(seeded, learned, visitors, pinned)
                        and not self._blocklist.find(text or key)
                    )
        return ahead

    def stats(self) -> Stats:
        tx, name = self._tx, self._name
        totals = select(
            func.count(),
            func.count().filter(below_threshold(self._settings)),
            func.count().filter(_row.pinned),
            func.sum(cast(_row.seeded, Float)),
            func.sum(cast(_row.learned, Float)),
        ).where(in_collection(sentences), ALIVE)
        stored, below, pinned, seeded, learned = tx.run(totals, name=name).one()
        today = tx.now() // DAY
        trimmed = select(days.c.day, days.c.commits).where(in_collection(days))
        day_of_batch = (batches.c.created_at // DAY).label("day")
        recent = select(day_of_batch, func.sum(batches.c.commits)).where(in_collection(batches))
        per_day: Counter[int] = Counter()
        for day, commits in tx.run(trimmed.union_all(recent.group_by("day")), name=name):
            per_day[min(day, today)] += int(commits)
        return Stats(
            stored,
            below,
            pinned,
            len(self._blocklist.blocks),
            min(int(seeded or 0), MAX_COUNT),
            min(int(learned or 0), MAX_COUNT),
            {
                datetime.fromtimestamp(day * DAY, UTC).date().isoformat(): commits
                for day, commits in sorted((+per_day).items())
                if day > today - DAYS_KEPT
            },
        )
