"""The work inside the committer's transaction: applying each request wholly or not at all."""

from collections.abc import Mapping, Sequence

from autocomplete.commits.contributions import CleanEvent, clean_event
from autocomplete.commits.validation import CommitRequest
from autocomplete.db.transaction import Transaction
from autocomplete.errors import (
    AutocompleteError,
    ClosedCollectionError,
    ConflictError,
    InvalidInputError,
    SchemaError,
)
from autocomplete.model.items import unknown_item
from autocomplete.model.settings import answers_without_a_token, unknown_collection
from autocomplete.results import Committed
from autocomplete.store import collection_rows, tags, visits
from autocomplete.store.change import Change
from autocomplete.store.commit_rows import RowsToRead, prefetch
from autocomplete.store.idempotency import IdempotencyKeys
from autocomplete.store.ledger import Ledger, open_ledger
from autocomplete.store.recent import RecentSearches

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
            visits=visits.keys_for(change.collection_row, contributions),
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
        self._tags = tags.TagRegistry(change, rows.tags)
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
