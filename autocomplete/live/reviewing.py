"""An admin's questions, answered from the database so that hidden sentences are included."""

import threading
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from typing import get_args

from cachetools import LRUCache

from autocomplete.errors import DatabaseUnavailableError, InvalidInputError
from autocomplete.live.registry import Registry
from autocomplete.model.sentences import FeedRow
from autocomplete.model.text import MAX_COUNT
from autocomplete.model.visibility import Rules, unmet_threshold
from autocomplete.results import Explanation, Order, Sentence, SentencePage, Stats
from autocomplete.store import blocked, catalog, days, heads, listing, schema, totals
from autocomplete.store.database import Database
from autocomplete.store.deadline import Deadline
from autocomplete.store.records import Record, SentenceRow
from autocomplete.store.totals import Totals

MAX_PAGE = 1000

_CORRECTION_PATIENCE = 0.5
_BLOCKED_LISTS_KEPT = 16


class Reviewer:
    def __init__(self, database: Database, registry: Registry) -> None:
        self._database = database
        self._registry = registry
        self.after_fork()

    def after_fork(self) -> None:
        self._blocked: LRUCache[str, blocked.Blocked] = LRUCache(_BLOCKED_LISTS_KEPT)
        self._blocked_lock = threading.Lock()

    def page(
        self, name: str, search: str, order: Order, hidden: bool, limit: int, offset: int
    ) -> SentencePage:
        if order not in get_args(Order):
            raise InvalidInputError('The order must be "count" or "newest".')
        if not (1 <= limit <= MAX_PAGE and 0 <= offset <= MAX_COUNT):
            raise InvalidInputError(f"Give a limit from 1 to {MAX_PAGE}, and an offset from 0.")
        with self._database.read() as tx:
            head = heads.one(tx, name)
            rules, sums = catalog.rules(tx, head), totals.current(tx, head)
            narrowed = None
            if hidden:
                with self._blocked_lock:
                    earlier = self._blocked.get(name)
                found = blocked.find(tx, head, rules, earlier)
                with self._blocked_lock:
                    self._blocked[name] = found
                narrowed = listing.Hidden(rules.settings, found.keys)
            records = listing.page(
                tx,
                name,
                sums,
                order=order,
                holding=rules.matching.key(rules.matching.clean_prefix(search)),
                hidden=narrowed,
                offset=offset,
                limit=limit + 1,
            )
        self._keep(head, sums)
        shown = [_sentence(record, rules) for record in records[:limit]]
        return SentencePage(shown, offset + limit if len(records) > limit else None)

    def stats(self, name: str) -> Stats:
        with self._database.read() as tx:
            head = heads.one(tx, name)
            sums = totals.current(tx, head)
            blocks, per_day = len(catalog.blocks(tx, name)), days.commits_per_day(tx, name)
        self._keep(head, sums)
        return Stats(
            sentences=sums.sentences,
            below_threshold=sums.below_threshold,
            pinned=sums.pinned,
            blocks=blocks,
            seeded=min(sums.seeded, MAX_COUNT),
            learned=min(sums.learned, MAX_COUNT),
            commits_per_day=per_day,
        )

    def _keep(self, head: heads.Head, sums: Totals) -> None:
        """Totals that had to be counted. In a read-only database they are counted each time."""
        if totals.stored(head, head.revision).since:
            correct = partial(totals.correct, then=head, counted=sums)
            with suppress(DatabaseUnavailableError):
                self._database.write(correct, Deadline(_CORRECTION_PATIENCE))

    def explain(self, name: str, text: str, prefix: str | None) -> Explanation:
        with self._database.read() as tx:
            rules = catalog.rules(tx, heads.one(tx, name))
            text = rules.matching.clean(text)
            key = rules.matching.key(text)
            rows = tx.lookup(schema.sentences, SentenceRow, name, [(key,)])
        prefix = text if prefix is None else prefix
        record = Record.from_row(rows[0]) if rows else Record(key, text)
        sentence = _sentence(record, rules) if record.alive else None
        rank = None
        if not (reason := _why_not_suggested(record, rules, prefix)):
            reason = _why_suggested(record, rules)
            entry = rules.entry(FeedRow._make(getattr(record, part) for part in FeedRow._fields))
            index = self._registry.borrow(name).index
            # The replica may be a commit further on, and must not count the sentence itself.
            entry = index.get(key) or entry
            rank = entry and index.rank(entry, prefix)
        return Explanation(
            sentence.text if sentence else text, sentence, prefix, rank or None, reason
        )


def _sentence(record: Record, rules: Rules) -> Sentence:
    return Sentence(
        text=record.text,
        count=record.count,
        seeded=min(record.seeded, MAX_COUNT),
        learned=min(record.learned, MAX_COUNT),
        visitors=record.visitors,
        pinned=record.pinned,
        hidden_by=rules.hidden_by(record.text, record),
        created_at=datetime.fromtimestamp(record.created_at, UTC),
        used_at=datetime.fromtimestamp(record.used_at, UTC),
    )


def _why_not_suggested(record: Record, rules: Rules, prefix: str) -> str | None:
    start = rules.matching.fold_prefix(prefix)
    if block := rules.blocklist.find(record.text):
        return f'Hidden by the {"exact " if block.exact else ""}block "{block.text}".'
    if not record.alive:
        return "Not stored: it was never learned, or has been removed."
    if rule := unmet_threshold(rules.settings, record):
        has = record.learned if rule == "min_count" else record.visitors
        return f"Hidden by {rule}: it has {has} of {getattr(rules.settings, rule)}."
    if not rules.settings.enabled:
        return "Not shown: the collection has enabled=false."
    if not rules.matching.fold(record.text).startswith(start):
        return "Visible, but it does not start with this prefix."
    return None


def _why_suggested(record: Record, rules: Rules) -> str:
    if record.pinned:
        return "Lifted by a pin."
    unseeded = Record(record.key, record.text, learned=record.learned, visitors=record.visitors)
    if unmet_threshold(rules.settings, unseeded):
        return "Visible: it is seeded, so thresholds do not apply."
    return "Visible, and ranked by its count."
