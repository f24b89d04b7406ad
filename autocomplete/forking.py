"""Keeping open histories usable across a fork, as under gunicorn's `--preload`.

A fork copies memory and locks, but no threads. These hooks make each history pause at a safe point,
and start its threads again in the child. Python cannot remove a fork hook, so one set is registered
for the whole process.
"""

import os
import threading
import weakref
from functools import partial
from typing import Protocol

from autocomplete.db.backends.forks import GATE


class Forkable(Protocol):
    """What the hooks need of an open history. `Runtime` is the one implementation."""

    def before_fork(self) -> None: ...

    def after_fork(self, *, child: bool) -> None: ...


OPEN: weakref.WeakSet[Forkable] = weakref.WeakSet()
"""The histories that have been started and not closed."""

_forking: list[Forkable] = []
_one_fork = threading.Lock()


def _before_fork() -> None:
    """Wait until no SQLite transaction is open and no replica is being changed."""
    _one_fork.acquire()
    # This comes first, because it may wait long, and no other lock may be held meanwhile.
    GATE.close()
    _forking[:] = OPEN
    for each in _forking:
        each.before_fork()


def _after_fork(*, child: bool) -> None:
    """Release what `_before_fork` took, in the parent or in the child."""
    if child:
        GATE.open_in_child()
    else:
        GATE.open_in_parent()
    while _forking:
        _forking.pop().after_fork(child=child)
    _one_fork.release()


os.register_at_fork(
    before=_before_fork,
    after_in_parent=partial(_after_fork, child=False),
    after_in_child=partial(_after_fork, child=True),
)
