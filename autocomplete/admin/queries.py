"""An admin's questions, answered from the database so that hidden sentences are included."""

import json
import threading
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC, date, datetime
from functools import partial
from heapq import nsmallest
from typing import get_args

from cachetools import LRUCache

from autocomplete.admin.explanations import ExplainOptions, explain
from autocomplete.clock import DAY
from autocomplete.db import schema
from autocomplete.db.database import Database
from autocomplete.db.deadline import Deadline
from autocomplete.db.transaction import Transaction
from autocomplete.errors import DatabaseUnavailableError, InvalidInputError
from autocomplete.model.daily_stats import DAYS_KEPT
from autocomplete.model.details import Pin
from autocomplete.model.index_entries import index_entries_of
from autocomplete.model.sentences import Entry, FeedRow, count_of
from autocomplete.model.stored_sentence import StoredSentence
from autocomplete.model.text import MAX_COUNT
from autocomplete.model.visibility import Rules
from autocomplete.replicas.registry import ReplicaRegistry
from autocomplete.results import (
    Block,
    Blocked,
    Explanation,
    Insight,
    Only,
    Order,
    Searched,
    Sentence,
    SentencePage,
    Stats,
)
from autocomplete.store import (
    collection_rows,
    daily_commits,
    feed,
    hidden,
    insight,
    listing,
    lists,
    sentence_rows,
    totals,
)
from autocomplete.store.hidden import Hidden
from autocomplete.store.sentence_rows import ALIVE, SentenceRow, may_hold
from autocomplete.store.totals import Totals

MAX_PAGE = 1000
HIDDEN: list[Only] = ["waiting", "blocked", "no_results"]

_CORRECTION_PATIENCE = 0.5
_SCAN_PATIENCE = 600
_EXAMPLES = 5
_FIRST_DAY = date(1970, 1, 1)
_BLOCKED_LISTS_KEPT = 16


class AdminQueries:
    def __init__(self, database: Database, registry: ReplicaRegistry) -> None:
        self._database = database
        self._registry = registry
        self.after_fork()

    def after_fork(self) -> None:
        self._blocked: LRUCache[str, hidden.BlockedSentences] = LRUCache(_BLOCKED_LISTS_KEPT)
        self._blocked_lock = threading.Lock()

    def page(
        self,
        name: str,
        search: str,
        order: Order,
        groups: Sequence[Only] | None,
        limit: int,
        offset: int,
    ) -> SentencePage:
        if order not in get_args(Order):
            raise InvalidInputError('The order must be "count" or "newest".')
        if not set(groups or ()) <= set(get_args(Only)):
            raise InvalidInputError(f"only must be one of: {', '.join(get_args(Only))}.")
        if not (1 <= limit <= MAX_PAGE and 0 <= offset <= MAX_COUNT):
            raise InvalidInputError(f"Give a limit from 1 to {MAX_PAGE}, and an offset from 0.")
        with self._database.read() as tx:
            collection_row = collection_rows.one(tx, name)
            rules, sums = lists.rules(tx, collection_row), totals.current(tx, collection_row)
            narrowed = None
            if groups:
                found = self._hidden(tx, collection_row, rules, sums)
                narrowed = listing.Narrowed(groups, rules.settings, found)
            listed = listing.page(
                tx,
                name,
                sums,
                order=order,
                search=listing.Search(search, rules.matching),
                narrowed=narrowed,
                offset=offset,
                limit=limit + 1,
            )
        self._keep(collection_row, sums)
        shown = [_sentence(each, rules, self._database.clock()) for each in listed[:limit]]
        return SentencePage(shown, offset + limit if len(listed) > limit else None)

    def stats(self, name: str) -> Stats:
        with self._database.read() as tx:
            collection_row = collection_rows.one(tx, name)
            rules, sums = lists.rules(tx, collection_row), totals.current(tx, collection_row)
            sizes = self._hidden(tx, collection_row, rules, sums).sizes()
            per_day = daily_commits.commits_per_day(tx, name)
        self._keep(collection_row, sums)
        return Stats(
            sentences=sums.sentences,
            below_threshold=sizes["waiting"],
            pinned=sums.pinned,
            blocks=len(rules.blocklist.blocks),
            seeded=min(sums.seeded, MAX_COUNT),
            learned=min(sums.learned, MAX_COUNT),
            commits_per_day=per_day,
            no_results=sizes["no_results"],
        )

    def insight(self, name: str, days: int, until: date | None, limit: int) -> Insight:
        if type(days) is not int or not 1 <= days <= DAYS_KEPT:
            raise InvalidInputError(f"Give 1 to {DAYS_KEPT} days: no more are kept.")
        today = int(self._database.clock()) // DAY
        last = today if until is None else until.toordinal() - _FIRST_DAY.toordinal()
        if not today - DAYS_KEPT < last <= today + 1:
            raise InvalidInputError(f"Give a last day within the past {DAYS_KEPT}.")
        found = self.page(name, "", "count", ["no_results"], limit, 0).sentences
        without = [Searched(each.text, each.count) for each in found]
        with self._database.read(_SCAN_PATIENCE) as tx:
            rules, period = (
                lists.rules(tx, collection_rows.one(tx, name)),
                range(last - days + 1, last + 1),
            )
            return insight.report(tx, name, rules, period, limit, without)

    def _hidden(
        self,
        tx: Transaction,
        collection_row: collection_rows.CollectionRow,
        rules: Rules,
        sums: Totals,
    ) -> Hidden:
        """Find the hidden sentences. The blocked ones take a scan, so they are remembered."""
        with self._blocked_lock:
            earlier = self._blocked.get(collection_row.collection)
        blocked = hidden.find_blocked(tx, collection_row, rules, earlier)
        with self._blocked_lock:
            self._blocked[collection_row.collection] = blocked
        return hidden.find(tx, collection_row.collection, rules, sums, blocked)

    def _keep(self, collection_row: collection_rows.CollectionRow, sums: Totals) -> None:
        """Totals that had to be counted. In a read-only database they are counted each time."""
        if totals.stored(collection_row, collection_row.change_number).since:
            correct = partial(totals.correct, then=collection_row, counted=sums)
            with suppress(DatabaseUnavailableError):
                self._database.write(correct, Deadline(_CORRECTION_PATIENCE))

    def foresee_blocks(self, name: str, texts: list[str], exact: bool) -> Blocked:
        """What adding these blocks would do."""
        with self._database.read(_SCAN_PATIENCE) as tx:
            rules = lists.rules(tx, collection_rows.one(tx, name))
            known = [block.text for block in rules.blocklist.blocks if block.exact == exact]
            wanted, old = (
                lists.clean_blocks(each, exact, rules.matching) for each in (texts, known)
            )
            new = rules.blocklist.with_blocks(
                Block(wanted[key], exact) for key in wanted.keys() - old
            )
            suspects = (
                self._visible(tx, name, rules, new.required_substrings()) if new.blocks else ()
            )
            matched = {entry.key: entry for entry in suspects if new.find(entry.text)}
        examples = [entry.text for entry in nsmallest(_EXAMPLES, matched.values())]
        return Blocked(len(new.blocks), len(matched), examples)

    def _visible(
        self, tx: Transaction, name: str, rules: Rules, parts: set[str]
    ) -> Iterator[Entry]:
        """At least those that hold one of the parts. A loaded index is far quicker to search."""
        replica = self._registry.replicas.get(name)
        if replica and replica.is_whole:
            return replica.index.holding(parts)
        pages = feed.scan(tx, name, FeedRow, ALIVE & may_hold(tx.backend, parts))
        shown = (
            index_entries_of(row, rules, rules.ranking, tx.clock())
            for rows in pages
            for row in rows
        )
        return (each.entry for each in shown if each.entry)

    def explain(self, name: str, text: str, asked: ExplainOptions) -> Explanation:
        with self._database.read() as tx:
            rules = lists.rules(tx, collection_rows.one(tx, name))
            text = rules.matching.clean(text)
            key = rules.matching.key(text)
            rows = tx.lookup(schema.sentences, SentenceRow, name, [(key,)])
        stored = sentence_rows.from_row(rows[0]) if rows else StoredSentence(key=key, text=text)
        now = self._database.clock()
        sentence = _sentence(stored, rules, now) if stored.alive else None
        return explain(stored, sentence, asked, rules, partial(self._registry.borrow, name), now)


def _sentence(stored: StoredSentence, rules: Rules, now: float) -> Sentence:
    """Return the sentence as the API shows it to an admin."""
    start, end = (datetime.fromtimestamp(at, UTC) if at else None for at in stored.pin or Pin())
    return Sentence(
        text=stored.text,
        count=stored.count,
        seeded=min(stored.seeded, MAX_COUNT),
        learned=min(stored.learned, MAX_COUNT),
        visitors=stored.visitors,
        pinned=stored.pinned,
        hidden_by=rules.hidden_by(stored.text, stored, stored.pin, now),
        created_at=datetime.fromtimestamp(stored.first_used_at, UTC),
        used_at=datetime.fromtimestamp(stored.last_used_at, UTC),
        tags={tag: count_of(own.seeded, own.learned) for tag, own in sorted(stored.tags.items())},
        data=json.loads(stored.data) if stored.data else None,
        results=stored.results,
        approved=stored.approved,
        pin_start=start,
        pin_end=end,
    )
