"""An admin's questions, answered from the database so that hidden sentences are included."""

import threading
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from heapq import nsmallest
from typing import get_args

from cachetools import LRUCache

from autocomplete.errors import DatabaseUnavailableError, InvalidInputError
from autocomplete.live.explaining import explain
from autocomplete.live.registry import Registry
from autocomplete.model.sentences import Entry, FeedRow
from autocomplete.model.text import MAX_COUNT
from autocomplete.model.visibility import Rules
from autocomplete.results import Block, Blocked, Explanation, Order, Sentence, SentencePage, Stats
from autocomplete.store import blocked, days, feed, heads, listing, lists, schema, totals
from autocomplete.store.database import Database
from autocomplete.store.deadline import Deadline
from autocomplete.store.records import ALIVE, Record, SentenceRow, may_hold
from autocomplete.store.totals import Totals
from autocomplete.store.transaction import Transaction

MAX_PAGE = 1000

_CORRECTION_PATIENCE = 0.5
_SCAN_PATIENCE = 600
_EXAMPLES = 5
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
            rules, sums = lists.rules(tx, head), totals.current(tx, head)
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
            blocks, per_day = len(lists.blocks(tx, name)), days.commits_per_day(tx, name)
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

    def foresee_blocks(self, name: str, texts: list[str], exact: bool) -> Blocked:
        """What adding these blocks would do."""
        with self._database.read(_SCAN_PATIENCE) as tx:
            rules = lists.rules(tx, heads.one(tx, name))
            known = [block.text for block in rules.blocklist.blocks if block.exact == exact]
            wanted, old = (
                lists.clean_blocks(each, exact, rules.matching) for each in (texts, known)
            )
            new = rules.blocklist.with_blocks(
                Block(wanted[key], exact) for key in wanted.keys() - old
            )
            suspects = self._visible(tx, name, rules, new.telltales()) if new.blocks else ()
            hidden = {entry.key: entry for entry in suspects if new.find(entry.text)}
        examples = [entry.text for entry in nsmallest(_EXAMPLES, hidden.values())]
        return Blocked(len(new.blocks), len(hidden), examples)

    def _visible(
        self, tx: Transaction, name: str, rules: Rules, parts: set[str]
    ) -> Iterator[Entry]:
        """At least those that hold one of the parts. A loaded index is far quicker to search."""
        replica = self._registry.replicas.get(name)
        if replica and replica.is_whole:
            return replica.index.holding(parts)
        pages = feed.scan(tx, name, FeedRow, ALIVE & may_hold(tx.backend, parts))
        return filter(None, (rules.entry(row) for rows in pages for row in rows))

    def explain(self, name: str, text: str, prefix: str | None) -> Explanation:
        with self._database.read() as tx:
            rules = lists.rules(tx, heads.one(tx, name))
            text = rules.matching.clean(text)
            key = rules.matching.key(text)
            rows = tx.lookup(schema.sentences, SentenceRow, name, [(key,)])
        record = Record.from_row(rows[0]) if rows else Record(key, text)
        sentence = _sentence(record, rules) if record.alive else None
        borrow = partial(self._registry.borrow, name)
        return explain(record, sentence, text if prefix is None else prefix, rules, borrow)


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
