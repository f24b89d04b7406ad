"""The work inside the committer's transaction: applying each request wholly or not at all."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from autocomplete.core import collection_rows, tables
from autocomplete.core.change import Change
from autocomplete.core.commits.events import CommitRequest, SearchEvent
from autocomplete.core.commits.idempotency import IdempotencyKeys, IdempotencyRow
from autocomplete.core.counts import Contribution
from autocomplete.core.ledger import Ledger, open_ledger
from autocomplete.core.sentence_rows import SentenceRow
from autocomplete.core.settings import (
    CollectionSettings,
    answers_without_a_token,
    unknown_collection,
    wrong_kind,
)
from autocomplete.db.transaction import Transaction, Wanted
from autocomplete.errors import (
    AutocompleteError,
    ClosedCollectionError,
    ConflictError,
    InvalidInputError,
    SchemaError,
)
from autocomplete.features.catalogue.items import unknown_item
from autocomplete.features.guard.personal import holds_personal_data
from autocomplete.features.insight.daily_stats import Day
from autocomplete.features.recent import tables as recent_tables
from autocomplete.features.recent.latest import RecentRow, RecentSearches, user_hash
from autocomplete.features.tags import registry
from autocomplete.features.tags import tables as tags_tables
from autocomplete.features.tags.registry import TagRow
from autocomplete.features.visitors import records
from autocomplete.features.visitors import tables as visitors_tables
from autocomplete.features.visitors.records import VisitKey, VisitRow, visitor_hash
from autocomplete.results import Committed


class CleanEvent(NamedTuple):
    """A search that its collection's rules have checked."""

    contribution: Contribution
    user: str | None
    """The hash under which the search joins a user's recent searches, if it does."""
    is_ignored: bool
    """It holds personal data, and the collection has `ignore_personal_data`."""
    is_replayed: bool
    """It comes from a log, so it is not one of today's commits."""


Answer = list[Committed] | AutocompleteError
"""What a request gets: a sentence and its count for each search, or the reason for a refusal."""


def apply_requests(
    tx: Transaction,
    changes: Mapping[str, Change],
    requests: Mapping[str, Sequence[CommitRequest]],
    secret: str,
) -> dict[str, list[Answer]]:
    """Apply the requests, and return an answer to each, by collection and in order.

    `changes` has a change for each collection that could be locked. A collection that exists, but
    is locked by another writer, is left out of the result. `secret` is the `visitor_secret`.
    """
    answers: dict[str, list[Answer]] = {}
    if not_locked := requests.keys() - changes.keys():
        for name in not_locked - collection_rows.named(tx, not_locked).keys():
            answers[name] = [unknown_collection(name) for _ in requests[name]]
    batches = {}
    for name, change in changes.items():
        try:
            batches[name] = CommitBatch(change, requests[name], secret)
        except SchemaError as error:  # A later release has stored rules that this one cannot read.
            answers[name] = [SchemaError(str(error)) for _ in requests[name]]
    prefetch(tx, {name: batch.rows for name, batch in batches.items()})
    return answers | {name: batch.apply() for name, batch in batches.items()}


class CommitBatch:
    """The requests to one collection within one transaction.

    Making it checks the requests and works out which `rows` they need, so that those of all
    collections can be read in one statement before any batch is applied.
    """

    def __init__(self, change: Change, requests: Sequence[CommitRequest], secret: str) -> None:
        self._change, self._requests, self._secret = change, requests, secret
        self._cleaned = [self._clean(request) for request in requests]
        accepted = (each for own in self._cleaned if isinstance(own, list) for each in own)
        # Personal data that is ignored must not reach the database even as part of a query.
        counted = [event for event in accepted if not event.is_ignored]
        contributions = [event.contribution for event in counted]
        keys = {request.idempotency_key for request in requests if request.idempotency_key}
        self._idempotency = IdempotencyKeys(change, keys)
        self.rows = RowsToRead(
            sentences=dict.fromkeys(contribution.key for contribution in contributions),
            visits=records.keys_for(change.collection_row, contributions),
            users=list({(event.user,) for event in counted if event.user}),
            tags={tag for contribution in contributions for tag in contribution.tags},
            idempotency_keys=self._idempotency.row_keys,
        )

    def _clean(self, request: CommitRequest) -> list[CleanEvent] | AutocompleteError:
        """Apply the collection's own rules to the request. Return the error if they refuse it."""
        change = self._change
        if request.lacks_a_token and not answers_without_a_token(
            change.collection, change.settings.private, to_outsider=request.is_from_outsider
        ):
            return unknown_collection(change.collection)
        accepted = change.settings.accepts_commits
        if accepted == "nobody" or (accepted == "trusted" and not request.is_trusted):
            return ClosedCollectionError(
                f'"{change.collection}" has accepts_commits={accepted}, so it refuses this commit '
                "or pick. "
                + ("Send the commit_token." if accepted == "trusted" else "Change that setting.")
            )
        try:
            return [clean_event(change, event, self._secret) for event in request.events]
        except InvalidInputError as error:
            return error

    def apply(self) -> list[Answer]:
        """Answer the requests in order. A refused one gets its error, and changes nothing."""
        change, rows = self._change, self.rows
        self._recent_searches = RecentSearches(change, rows.users)
        self._tags = registry.TagRegistry(change, rows.tags)
        self._idempotency.load()
        answers: list[Answer] = []
        with open_ledger(change, rows.sentences, rows.visits, self._secret) as ledger:
            for request, events in zip(self._requests, self._cleaned, strict=True):
                answers.append(
                    events
                    if not isinstance(events, list)
                    else self._answer(request, events, ledger)
                )
        self._recent_searches.save()
        self._idempotency.save()
        return answers

    def _answer(self, request: CommitRequest, events: list[CleanEvent], ledger: Ledger) -> Answer:
        """Count the request, unless its idempotency key shows that it has been counted before."""
        key = request.idempotency_key
        try:
            counts = self._idempotency.earlier_counts(key, request.events) if key else None
            if counts is None:
                self._require_picked_items(request)
                if request.is_lenient and not request.is_trusted:
                    self._skip_unknown_tags(events)
                used = [t for each in events if not each.is_ignored for t in each.contribution.tags]
                self._tags.require(used, may_add=request.is_trusted)
        except (ConflictError, InvalidInputError) as error:
            return error
        if counts is None:
            counts = [self._count(event, ledger) for event in events]
            if key:
                self._idempotency.remember(key, request.events, counts)
        return list(map(Committed, map(self._shown_text, events), counts))

    def _skip_unknown_tags(self, events: list[CleanEvent]) -> None:
        """Take the tags that the public may not use out of the events."""
        for event in (each for each in events if not each.is_ignored):
            for tag in self._tags.closed_to_the_public(event.contribution.tags):
                del event.contribution.tags[tag]
                self._change.skipped_tags.add(tag)

    def _require_picked_items(self, request: CommitRequest) -> None:
        """Raise UnknownItemError if a picked item is not stored, since a pick must not make one."""
        for event in request.events:
            if event.is_pick and not self._change.sentences[event.text].exists:
                raise unknown_item()

    def _count(self, event: CleanEvent, ledger: Ledger) -> int:
        """Apply one search. Return its sentence's new count, or 0 if the search is ignored."""
        if event.is_ignored:
            return 0
        change, contribution = self._change, event.contribution
        if ledger.apply(contribution).learned and not event.is_replayed:
            change.commits += 1
        if event.user:
            self._recent_searches.add(event.user, contribution.key, contribution.text)
        return change.sentences[contribution.key].count

    def _shown_text(self, event: CleanEvent) -> str:
        """Return the spelling in which the sentence is suggested, or the search's if it is not."""
        sentence = self._change.sentences.get(event.contribution.key)
        return sentence.text if sentence and sentence.exists else event.contribution.text


def clean_event(change: Change, event: SearchEvent, secret: str) -> CleanEvent:
    """Return what the search or the pick would add, or raise InvalidInputError if it is refused."""
    matching, settings, decay = change.matching, change.settings, change.decay
    if event.is_pick != settings.is_catalogue:
        raise wrong_kind(change.collection, "items" if event.is_pick else "searches")
    if event.is_pick:
        contribution = Contribution.for_item(event.text, learned=event.times)
    else:
        text = matching.clean(event.text)
        key = matching.key(text)
        contribution = Contribution.of(key, text, learned=event.times, tags=event.tags)
    contribution.results = event.results
    contribution.date(event.at or decay.now, decay)
    if event.counts_for_insight or settings.insight:
        day = _day(event, contribution.text)
        contribution.add_to_daily_totals(day, decay, _unanswered(change, event))
    user, has_history = None, event.is_by_user and settings.user_history > 0
    if event.visitor is not None and not (event.is_own or event.is_pick):
        contribution.credit_to_visitor()
    if event.visitor is not None and (has_history or _is_recorded(event, settings)):
        contribution.visitor = visitor_hash(change.collection_row, event.visitor, secret)
        if has_history and not event.is_pick:
            user = user_hash(change.collection_row, event.visitor, secret)
    return CleanEvent(contribution, user, contribution.is_ignored(settings), event.at is not None)


def _is_recorded(event: SearchEvent, settings: CollectionSettings) -> bool:
    """Return True if the visitor gets a record. The guard needs none of the owner's address."""
    is_owners_address = event.is_own and not event.is_by_user
    return settings.limits_visitors if is_owners_address else settings.tracks_visitors


def _day(event: SearchEvent, text: str) -> Day:
    """Return what the search adds to its day's statistics."""
    if not event.picked:
        return Day(event.times)
    saved = 0 if event.typed is None else max(len(text) - len(event.typed), 0)
    return Day(event.times, picked=event.times, keystrokes_saved=event.times * saved)


def _unanswered(change: Change, event: SearchEvent) -> str | None:
    """Return the key of what was typed, if it got no suggestion and may be kept."""
    if not (event.unanswered and event.typed):
        return None
    if change.settings.ignore_personal_data and holds_personal_data(event.typed):
        return None
    return change.matching.key(change.matching.clean_prefix(event.typed).strip()) or None


class RowsToRead(NamedTuple):
    """The keys of the rows that the commits to one collection will look up, by table."""

    sentences: Collection[str]
    visits: list[VisitKey]
    users: list[tuple[str]]
    tags: Collection[str]
    idempotency_keys: list[tuple[str]]


def prefetch(tx: Transaction, by_collection: Mapping[str, RowsToRead]) -> None:
    """Fetch the rows of all of these collections, for the transaction's later look-ups."""
    each = by_collection.items()
    sentences = {name: [(key,) for key in rows.sentences] for name, rows in each}
    tags = {name: [(tag,) for tag in rows.tags] for name, rows in each}
    tx.prefetch(
        Wanted(tables.sentences, SentenceRow, sentences),
        Wanted(visitors_tables.visits, VisitRow, {name: rows.visits for name, rows in each}),
        Wanted(recent_tables.recent, RecentRow, {name: rows.users for name, rows in each}),
        Wanted(tags_tables.tags, TagRow, tags),
        Wanted(tables.idempotency, IdempotencyRow, {n: rows.idempotency_keys for n, rows in each}),
    )
