"""Who is making the present change, for the audit trail."""

import getpass
import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

from autocomplete.results import Via


class Actor(NamedTuple):
    """Whoever makes a change, and the way by which they do so."""

    name: str
    via: Via


_current: ContextVar[Actor | None] = ContextVar("actor", default=None)


def current_actor() -> Actor:
    """Return the actor of this thread or task. Unless one was named, it is the system user."""
    return _current.get() or Actor(_system_user(), "python")


@contextmanager
def acting(via: Via, name: str | None = None) -> Iterator[None]:
    """Attribute the changes within the block to this way, and to this name if one is given."""
    token = _current.set(Actor(name or current_actor().name, via))
    try:
        yield
    finally:
        _current.reset(token)


def _system_user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # A container's user may have no name.
        return f"uid {os.getuid()}"
