"""Checking a commit before it is queued, so that bad input is refused even during an outage."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from autocomplete import lookups
from autocomplete.cache.registry import ReplicaRegistry
from autocomplete.core.commits.arguments import Commit, Search
from autocomplete.core.commits.events import (
    MAX_BATCH,
    CommitInput,
    CommitRequest,
    SearchEvent,
    checked_event,
    search_in_batch,
)
from autocomplete.core.settings import check_name
from autocomplete.core.text import check_label
from autocomplete.errors import InvalidInputError
from autocomplete.features.catalogue.items import ItemId, clean_id


def validate_one(registry: ReplicaRegistry, commit: Commit) -> CommitRequest:
    """Return the request for one search. With a `typed` text, it may load the collection."""
    event = _event(registry, check_name(commit.collection), commit)
    return CommitRequest(commit.collection, [event], _checked_key(commit.idempotency_key))


def validate_without_waiting(registry: ReplicaRegistry, commit: Commit) -> CommitRequest:
    """Do what `validate_one` does, but never read the database.

    In a collection that is not loaded, it cannot note whether the typed text had a suggestion.
    """
    if may_load(registry, commit):
        key = _checked_key(commit.idempotency_key)
        return CommitRequest(commit.collection, [checked_event(commit)], key)
    return validate_one(registry, commit)


def validate_batch(
    registry: ReplicaRegistry,
    collection: str,
    sentences: Iterable[CommitInput] | Mapping[str, int],
    defaults: dict[str, Any],
    key: str | None,
) -> CommitRequest:
    """Return the request for several searches. An error gives the number of the faulty one.

    `defaults` has the visitor, the user and the tags of those that name none.
    """
    if isinstance(sentences, str):
        raise InvalidInputError("Give a list of sentences, or call commit() for one.")
    check_name(collection)
    events = []
    items = sentences.items() if isinstance(sentences, Mapping) else sentences
    for number, item in enumerate(items, 1):
        if number > MAX_BATCH:
            raise InvalidInputError(f"A batch holds at most {MAX_BATCH} sentences. Split it.")
        try:
            events.append(_event(registry, collection, search_in_batch(item, defaults)))
        except InvalidInputError as error:
            raise InvalidInputError(f"Sentence {number}: {error}") from None
    return CommitRequest(collection, events, _checked_key(key) if events else None)


def validate_pick(
    collection: str, id: ItemId, visitor: str | None, user: str | None, key: str | None
) -> CommitRequest:
    """Return the request for one pick of an item. Only the transaction knows if that exists."""
    event = checked_event(Search(clean_id(id), visitor=visitor, user=user))._replace(is_pick=True)
    return CommitRequest(check_name(collection), [event], _checked_key(key))


def may_load(registry: ReplicaRegistry, commit: Commit) -> bool:
    """Return True if `validate_one` may have to read the database."""
    return bool(commit.typed) and lookups.may_block(registry, check_name(commit.collection))


def _event(registry: ReplicaRegistry, collection: str, search: Search) -> SearchEvent:
    """Check one search, and note whether what was typed before it had any suggestion."""
    event = checked_event(search)
    # Only the collection knows its text rules. If it is not loaded, the transaction applies them.
    if replica := registry.replicas.get(collection):
        replica.rules.matching.clean(event.text)
    if not event.typed or event.picked or not registry.serves(collection):
        return event
    replica = replica or registry.load_or_none(collection)
    had_suggestion = replica and lookups.suggest(registry, replica, event.typed, 1)
    return event._replace(unanswered=not had_suggestion)


def _checked_key(key: str | None) -> str | None:
    return None if key is None else check_label(key, "idempotency key")


class Sender(NamedTuple):
    """Who has sent the request that a host is answering."""

    peer: str | None
    """The address that the host knows them by, which may be a proxy's."""
    visitor: str | None
    """The visitor that the routes would give their commit."""
    is_owner: bool


FINDERS: list[Callable[[], Sender | None]] = []
"""Each gives the sender of the present request, if its web framework is answering one."""


def present_sender() -> Sender | None:
    """Return who has sent the request that this thread is answering, if it is answering one."""
    for find in FINDERS:
        if sender := find():
            return sender
    return None


def for_the_sender(request: CommitRequest) -> CommitRequest:
    """Return the request with the sender in each search that names nobody, or only the peer."""
    if all(event.is_by_user for event in request.events) or not (sender := present_sender()):
        return request
    events = [
        event._replace(visitor=sender.visitor, is_own=sender.is_owner)
        if not event.is_by_user and event.visitor in (None, sender.peer)
        else event
        for event in request.events
    ]
    return request._replace(events=events)
