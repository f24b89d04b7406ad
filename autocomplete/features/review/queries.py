"""An admin's questions, answered from the database so that hidden sentences are included."""

import json
import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from typing import get_args

from cachetools import LRUCache

from autocomplete.cache.registry import ReplicaRegistry
from autocomplete.core import collection_rows, daily_commits, scans, sentence_rows, totals
from autocomplete.core.collection_rows import CollectionRow
from autocomplete.core.entries import count_of
from autocomplete.core.pins import Pin
from autocomplete.core.rules import Rules
from autocomplete.core.sentences import StoredSentence
from autocomplete.core.text import MAX_COUNT
from autocomplete.core.totals import Totals
from autocomplete.core.validation import check_page
from autocomplete.db.database import SCAN_TIMEOUT, Database
from autocomplete.db.deadline import Deadline
from autocomplete.db.transaction import Transaction
from autocomplete.errors import DatabaseUnavailableError, InvalidInputError, UnknownCollectionError
from autocomplete.features.blocks.blocking import visible_containing
from autocomplete.features.blocks.screen import blocklist_of
from autocomplete.features.contributions import imports
from autocomplete.features.editing import edits
from autocomplete.features.guard.screen import withholds
from autocomplete.features.review import hidden, listing
from autocomplete.features.review.explanations import ExplainOptions, as_a_phrase, explain
from autocomplete.features.review.hidden import Group, HiddenSentences
from autocomplete.results import Explanation, Only, Order, Sentence, SentencePage, Stats

HIDDEN: list[Group] = ["waiting", "blocked", "no_results", "dormant"]

_IDS_LISTED = 5
_CORRECTION_TIMEOUT = 0.5
_SCANS_KEPT = 16


class AdminQueries:
    """Answers an admin's questions about a collection, each from a snapshot of the database.

    It may be used from several threads. Every query raises UnknownCollectionError if the collection
    does not exist, and InvalidInputError for an argument that is out of range.
    """

    def __init__(self, database: Database, registry: ReplicaRegistry) -> None:
        self._database = database
        self._registry = registry
        self.after_fork()

    def after_fork(self) -> None:
        """Start with an empty cache and a new lock, which another thread may have held."""
        self._scans: LRUCache[str, hidden.HiddenTexts] = LRUCache(_SCANS_KEPT)
        self._scans_lock = threading.Lock()

    def page(
        self,
        name: str,
        search: str,
        order: Order,
        groups: Sequence[Group] | None,
        limit: int,
        offset: int,
    ) -> SentencePage:
        """Return one page of the sentences that contain `search` and are in one of the groups.

        An empty search, or no groups, leaves that filter off.
        """
        if order not in get_args(Order):
            raise InvalidInputError('The order must be "count" or "newest".')
        if groups is not HIDDEN and not set(groups or ()) <= set(get_args(Only)):
            raise InvalidInputError(f"only must be one of: {', '.join(get_args(Only))}.")
        check_page(limit, offset)
        with self._database.read() as tx:
            collection_row = collection_rows.one(tx, name)
            rules, stored = collection_rows.rules_of(tx, collection_row), totals.stored(tx, name)
            sums = totals.current(tx, collection_row)
            group_filter, text_filter = None, listing.TextFilter(search, rules)
            if groups == ["waiting_under_a_tag"]:
                text_filter = listing.WaitingUnderATag(search, rules)
            elif groups:
                found = self._hidden(tx, collection_row, rules, sums)
                group_filter = listing.GroupFilter(groups, rules.settings, found)
            listed = listing.page(
                tx,
                name,
                sums,
                order=order,
                search=text_filter,
                group_filter=group_filter,
                offset=offset,
                limit=limit + 1,
            )
        self._store_counted_totals(collection_row, stored, sums)
        shown = [_sentence(each, rules, self._database.clock()) for each in listed[:limit]]
        return SentencePage(shown, offset + limit if len(listed) > limit else None)

    def stats(self, name: str) -> Stats:
        """Return the collection's totals, and its number of commits on each recent day."""
        with self._database.read() as tx:
            collection_row = collection_rows.one(tx, name)
            rules, stored = collection_rows.rules_of(tx, collection_row), totals.stored(tx, name)
            sums = totals.current(tx, collection_row)
            sizes = self._hidden(tx, collection_row, rules, sums).sizes()
            per_day = daily_commits.commits_per_day(tx, name)
        self._store_counted_totals(collection_row, stored, sums)
        return Stats(
            sentences=sums.sentences,
            below_threshold=sizes["waiting"],
            pinned=sums.pinned,
            blocks=len(blocklist_of(rules).blocks),
            seeded=min(sums.seeded, MAX_COUNT),
            learned=min(sums.learned, MAX_COUNT),
            commits_per_day=per_day,
            no_results=sizes["no_results"],
        )

    def _hidden(
        self,
        tx: Transaction,
        collection_row: collection_rows.CollectionRow,
        rules: Rules,
        sums: Totals,
    ) -> HiddenSentences:
        """Find the hidden sentences. Those hidden for their text take a scan, so that is kept."""
        with self._scans_lock:
            earlier = self._scans.get(collection_row.collection)
        texts = hidden.find_texts(tx, collection_row, rules, earlier)
        with self._scans_lock:
            self._scans[collection_row.collection] = texts
        return hidden.find(tx, collection_row.collection, rules, sums, texts)

    def _store_counted_totals(
        self, collection_row: collection_rows.CollectionRow, stored: Totals, sums: Totals
    ) -> None:
        """Store the totals if they had to be counted, so that the next query need not count.

        If the database is busy or read-only, they are simply counted again.
        """
        if stored.since:
            correct = partial(totals.correct, then=collection_row, before=stored, counted=sums)
            with suppress(DatabaseUnavailableError):
                self._database.write(correct, Deadline(_CORRECTION_TIMEOUT))

    def explain(self, name: str, text: str, options: ExplainOptions) -> Explanation:
        """Return why the text is or is not suggested in the look-up that `options` describes."""
        with self._database.read() as tx:
            collection_row = collection_rows.one(tx, name)
            rules, key = (
                collection_rows.rules_of(tx, collection_row),
                _key_to_explain(tx, collection_row, text),
            )
            found = sentence_rows.read(tx, name, [key])
        stored = found.get(key, StoredSentence(key=key, text=rules.matching.clean(str(text))))
        now = self._database.clock()
        sentence = _sentence(stored, rules, now) if stored.exists else None
        current_replica = self._registry.current_replica
        found_here = explain(stored, sentence, options, rules, partial(current_replica, name), now)
        if not (sentence or found_here.place) and (other := self._twin(name, stored.text, rules)):
            reason = f'Not stored in this spelling, but as "{other}", which typing this finds.'
            return found_here if found_here.block else replace(found_here, reason=reason)
        if found_here.place or not (source := rules.settings.phrases_from):
            return found_here
        with suppress(UnknownCollectionError):
            return as_a_phrase(found_here, options, current_replica(name), current_replica(source))
        return found_here

    def _twin(self, name: str, text: str, rules: Rules) -> str | None:
        """Return a visible sentence that differs from the text only in what a prefix ignores."""
        folded = rules.matching.fold(text)
        with self._database.read(SCAN_TIMEOUT) as tx:
            found = visible_containing(self._registry, tx, name, rules, {folded})
            twins = (each for each in found if each.folded == folded and each.text != text)
            best = None if rules.is_catalogue else min(twins, default=None)
        return best.text if best else None


def _key_to_explain(tx: Transaction, collection_row: CollectionRow, given: str) -> str:
    """Return the key of what is asked about. An explanation says which item it has found.

    If no item has this id, its text will do, although that takes a scan. Raises InvalidInputError
    if several items have that text.
    """
    name, matching = collection_row.collection, collection_row.text_rules
    key = edits.key_for(collection_row, given)
    if not collection_row.is_catalogue or imports.stored_keys(tx, name, [key]):
        return key
    text = matching.clean(key)
    ids = [
        row.key
        for rows in scans.containing(tx, name, [matching.fold(text)])
        for row in rows
        if matching.key(row.text or row.key) == matching.key(text)
    ]
    if len(ids) > 1:
        listed = ", ".join(ids[:_IDS_LISTED])
        raise InvalidInputError(
            f"{len(ids):,} items have this text. Give an id, such as: {listed}."
        )
    return ids[0] if ids else key


def _sentence(stored: StoredSentence, rules: Rules, now: float) -> Sentence:
    """Return the sentence as the API shows it to an admin."""
    start, end = (datetime.fromtimestamp(at, UTC) if at else None for at in stored.pin or Pin())
    tags = {tag: count_of(own.seeded, own.learned) for tag, own in sorted(stored.tags.items())}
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
        tags=dict.fromkeys(tags, stored.count) if rules.is_catalogue else tags,
        data=json.loads(stored.data) if stored.data else None,
        results=0 if stored.hidden else stored.results,
        approved=stored.approved,
        pin_start=start,
        pin_end=end,
        id=stored.key if rules.is_catalogue else None,
        keywords=list(stored.keywords),
        sensitive=withholds(rules.settings, stored.text),
        waiting_tags=listing.waiting_tags(stored.tags, rules),
    )
