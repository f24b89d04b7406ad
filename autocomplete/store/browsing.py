"""An admin's questions, answered from the database so that hidden sentences are included."""

import time
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import islice
from typing import Literal

from autocomplete.errors import InvalidInputError
from autocomplete.results import Explanation, Sentence, SentencePage, Stats
from autocomplete.rules.blocks import Blocklist
from autocomplete.store import catalog, feed, schema
from autocomplete.store.housekeeping import DAY, DAYS_KEPT
from autocomplete.store.records import ALIVE, COLUMNS, Record
from autocomplete.store.transaction import Transaction
from autocomplete.text import MAX_COUNT

Order = Literal["count", "newest"]
MAX_PAGE = 1000

_ORDERS = {"count": "seeded + learned DESC, key", "newest": "created_at DESC, revision DESC, key"}
_MINE = "autocomplete_sentences WHERE collection = :name"


def records(tx: Transaction, name: str) -> Iterator[Record]:
    for rows in feed.scan(tx, name, COLUMNS):
        yield from map(Record.from_row, rows)


class Browser:
    """One collection, as of one snapshot."""

    def __init__(self, tx: Transaction, name: str) -> None:
        self._tx = tx
        self._head = head = catalog.head(tx, name)
        self._blocklist = Blocklist(head.matching, catalog.blocks(tx, name))
        self._thresholds = head.settings.model_dump(include={"min_count", "min_visitors"})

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
            "block" if blocked else self._head.settings.unmet_threshold(*parts),
            datetime.fromtimestamp(record.created_at, UTC),
            datetime.fromtimestamp(record.used_at, UTC),
        )

    def page(self, search: str, order: str, hidden: bool, limit: int, offset: int) -> SentencePage:
        if order not in _ORDERS:
            raise InvalidInputError('The order must be "count" or "newest".')
        if not (1 <= limit <= MAX_PAGE and 0 <= offset <= MAX_COUNT):
            raise InvalidInputError(f"Give a limit from 1 to {MAX_PAGE}, and an offset from 0.")
        head, tx = self._head, self._tx
        # Blocks are matched in Python, so only then does paging have to be done here too.
        by_blocks = hidden and bool(self._blocklist.blocks)
        where = feed.BELOW_THRESHOLD if hidden and not by_blocks else ALIVE
        size = 100 * MAX_PAGE if by_blocks else limit + 1

        def matching(start: int) -> Iterator[Sentence]:
            while rows := tx.select(
                COLUMNS,
                f"{_MINE} AND {where} AND {tx.sql.position}(key, :search) > 0"
                f" ORDER BY {_ORDERS[order]} LIMIT :size OFFSET :start",
                name=head.name,
                search=head.matching.key(head.matching.clean_prefix(search)),
                size=size,
                start=start,
                **self._thresholds,
            ):
                sentences = map(self._sentence, map(Record.from_row, rows))
                yield from (each for each in sentences if each.hidden_by or not hidden)
                start += size

        skip = offset if by_blocks else 0
        found = list(islice(matching(offset - skip), skip, skip + limit + 1))
        return SentencePage(found[:limit], offset + limit if len(found) > limit else None)

    def explain(self, text: str, prefix: str | None) -> Explanation:
        matching, settings = self._head.matching, self._head.settings
        text = matching.clean(text)
        prefix = text if prefix is None else prefix
        start = matching.fold_prefix(prefix)
        rows = self._tx.lookup(schema.sentences, COLUMNS, self._head.name, [[matching.key(text)]])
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
        fold, settings = self._head.matching.fold, self._head.settings
        own = (not record.pinned, -record.count, fold(record.text), record.key)
        ahead = 0
        where = f"{ALIVE} AND (pinned OR seeded + learned >= :count)"
        for rows in feed.scan(self._tx, self._head.name, where=where, count=record.count):
            for key, text, seeded, learned, visitors, pinned, _ in rows:
                if (folded := fold(key)).startswith(start):
                    ahead += (
                        (not pinned, -min(seeded + learned, MAX_COUNT), folded, key) < own
                        and not settings.unmet_threshold(seeded, learned, visitors, pinned)
                        and not self._blocklist.find(text or key)
                    )
        return ahead

    def stats(self) -> Stats:
        tx, name = self._tx, self._head.name
        sentences, below, pinned, seeded, learned = tx.run(
            f"SELECT count(*), count(*) FILTER (WHERE {feed.BELOW_THRESHOLD}),"
            " count(*) FILTER (WHERE pinned), sum(seeded * 1.0), sum(learned * 1.0)"
            f" FROM {_MINE} AND {ALIVE}",
            name=name,
            **self._thresholds,
        ).one()
        per_day: Counter[int] = Counter()
        for day, commits in tx.run(
            "SELECT day, commits FROM autocomplete_days WHERE collection = :name UNION ALL"
            f" SELECT created_at / {DAY}, sum(commits) FROM autocomplete_batches"
            " WHERE collection = :name GROUP BY 1",
            name=name,
        ):
            per_day[day] += int(commits)
        return Stats(
            sentences,
            below,
            pinned,
            len(self._blocklist.blocks),
            min(int(seeded or 0), MAX_COUNT),
            min(int(learned or 0), MAX_COUNT),
            {
                datetime.fromtimestamp(day * DAY, UTC).date().isoformat(): commits
                for day, commits in sorted((+per_day).items())
                if day > time.time() // DAY - DAYS_KEPT
            },
        )
