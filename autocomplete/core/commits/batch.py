"""The work inside the committer's transaction: applying each request wholly or not at all."""

from collections.abc import Mapping, Sequence

from sqlalchemy import Table

from autocomplete.core import collection_rows
from autocomplete.core.change import Change
from autocomplete.core.commits.events import CommitRequest, SearchEvent
from autocomplete.core.commits.idempotency import IdempotencyKeys
from autocomplete.core.counts import Contribution
from autocomplete.core.ledger import Ledger, Wants
from autocomplete.core.settings import answers_without_a_token, unknown_collection, wrong_kind
from autocomplete.db.transaction import Key, Transaction, Wanted
from autocomplete.errors import (
    AutocompleteError,
    ClosedCollectionError,
    ConflictError,
    InvalidInputError,
)
from autocomplete.results import Committed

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
    batches = {name: CommitBatch(each, requests[name], secret) for name, each in changes.items()}
    # One read keeps a transaction on Postgres at five round trips, whatever it involves.
    wanted: dict[Table, dict[str, Sequence[Key]]] = {}
    kinds = {}
    for name, batch in batches.items():
        for table, kind, keys in batch.wants():
            wanted.setdefault(table, {})[name], kinds[table] = keys, kind
    tx.prefetch(*(Wanted(table, kinds[table], keys) for table, keys in wanted.items()))
    return answers | {name: batch.apply() for name, batch in batches.items()}


class CommitBatch:
    """The requests to one collection within one transaction."""

    def __init__(self, change: Change, requests: Sequence[CommitRequest], secret: str) -> None:
        """Check the requests against the collection's rules, without reading any row yet."""
        self._change, self._requests = change, requests
        self._cleaned = [self._clean(request) for request in requests]
        accepted = [each for own in self._cleaned if isinstance(own, list) for each in own]
        self._ledger = Ledger(change, accepted, secret, are_commits=True)
        keys = {request.idempotency_key for request in requests if request.idempotency_key}
        self._idempotency = IdempotencyKeys(change, keys) if keys else None

    def wants(self) -> Wants:
        """Return the rows that `apply` will look up."""
        return self._ledger.wants() + (self._idempotency.wants() if self._idempotency else [])

    def _clean(self, request: CommitRequest) -> list[Contribution] | AutocompleteError:
        """Return what the request would add, or the error if the collection's rules refuse it."""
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
            return _contributions_of(change, request.events)
        except InvalidInputError as error:
            return error

    def apply(self) -> list[Answer]:
        """Answer the requests in order. A refused one gets its error, and changes nothing."""
        with self._ledger:
            answers = [
                self._answer(request, cleaned) if isinstance(cleaned, list) else cleaned
                for request, cleaned in zip(self._requests, self._cleaned, strict=True)
            ]
        if self._idempotency:
            self._idempotency.save()
        return answers

    def _answer(self, request: CommitRequest, contributions: list[Contribution]) -> Answer:
        """Count the request, unless its idempotency key shows that it has been counted before."""
        keys = self._idempotency if request.idempotency_key else None
        try:
            if (counts := keys.earlier_counts(request) if keys else None) is None:
                self._ledger.check(request, contributions)
        except (ConflictError, InvalidInputError) as error:
            return error
        if counts is None:
            counts = list(map(self._count, request.events, contributions))
            if keys:
                keys.remember(request, counts)
        return list(map(Committed, map(self._shown_text, contributions), counts))

    def _count(self, event: SearchEvent, contribution: Contribution) -> int:
        """Apply one search. Return its sentence's new count, or 0 if the search is ignored."""
        if contribution.is_ignored:
            return 0
        # A search that is replayed from a log has a time, and is not one of today's commits.
        if self._ledger.apply(contribution).learned and event.at is None:
            self._change.commits += 1
        return self._change.sentences[contribution.key].count

    def _shown_text(self, contribution: Contribution) -> str:
        """Return the spelling in which the sentence is suggested, or the search's if it is not."""
        sentence = self._change.sentences.get(contribution.key)
        return sentence.text if sentence and sentence.exists else contribution.text


def _contributions_of(change: Change, events: Sequence[SearchEvent]) -> list[Contribution]:
    """Return what the searches or picks would add, or raise InvalidInputError if one is refused."""
    matching, decay, is_catalogue = change.matching, change.decay, change.settings.is_catalogue
    contributions = []
    for event in events:
        if event.is_pick != is_catalogue:
            raise wrong_kind(change.collection, "items" if event.is_pick else "searches")
        if event.is_pick:
            made = Contribution.for_item(event.text, learned=event.times)
        else:
            text = matching.clean(event.text)
            made = Contribution.of(matching.key(text), text, learned=event.times, tags=event.tags)
        made.results, made.extras = event.results, event.extras()
        made.date(event.at or decay.now, decay)
        contributions.append(made)
    return contributions
