"""Giving a visitor to the commits that a host's view makes on a visitor's behalf.

A commit that names nobody is the owner's own, and is suggested at once. But a view passes on what a
stranger has typed, so its commits have to count as that stranger's.
"""

from collections.abc import Callable
from typing import NamedTuple

from autocomplete.commits.validation import CommitRequest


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
