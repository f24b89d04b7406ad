"""Carrying the open histories across a fork. Hooks cannot be removed, so there is one set."""

import os
import threading
import weakref
from functools import partial
from typing import Protocol

from autocomplete.db.backends.forks import GATE


class Forkable(Protocol):
    def before_fork(self) -> None: ...

    def after_fork(self, *, child: bool) -> None: ...


OPEN: weakref.WeakSet[Forkable] = weakref.WeakSet()

_forking: list[Forkable] = []
_one_fork = threading.Lock()


def _before_fork() -> None:
    _one_fork.acquire()
    GATE.close()  # First, since it may wait long, and nothing else may be held meanwhile.
    _forking[:] = OPEN
    for each in _forking:
        each.before_fork()


def _after_fork(*, child: bool) -> None:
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
