"""Keeping open histories usable across a fork, as under gunicorn's `--preload`.

A fork copies memory and locks, but no threads. Python's fork hooks make each history pause at a
safe point, and start its threads again in the child. Python cannot remove a fork hook, so one set
is registered for the whole process.

A server that forks in C, as uWSGI does, runs no hook. Its children call `notice_fork` at their
first use of a history.
"""

import os
import sys
import threading
import weakref
from typing import Protocol

from autocomplete.db.backends.forks import GATE


class Forkable(Protocol):
    """What the hooks need of an open history. `Runtime` is the one implementation."""

    def before_fork(self) -> None: ...

    def after_fork_in_parent(self) -> None: ...

    def after_fork_in_child(self, *, was_paused: bool) -> None: ...

    def resume(self) -> None: ...


OPEN: weakref.WeakSet[Forkable] = weakref.WeakSet()
"""The histories that have been started and not closed."""

_paused: list[Forkable] = []
# Each process has its own lock, because an inherited one may be held by a thread that is gone.
_locks: dict[int, "threading.RLock"] = {}
_known_pid = os.getpid()


def own_lock() -> "threading.RLock":
    """Return the lock that is held across a fork, and while threads are started after one."""
    return _locks.setdefault(os.getpid(), threading.RLock())


def is_uwsgi_master() -> bool:
    """Return True in the process from which uWSGI forks its workers.

    It forks without taking the GIL, so a worker hangs for good if one of our threads had it.
    """
    uwsgi = sys.modules.get("uwsgi")
    if uwsgi is None or not hasattr(uwsgi, "worker_id"):
        return False
    return not (uwsgi.worker_id() or uwsgi.mule_id()) and uwsgi.masterpid() in (0, os.getpid())


def notice_fork() -> None:
    """If this process is new, have every history replace what it cannot share with the parent."""
    global _known_pid
    if _known_pid == os.getpid():
        return
    with own_lock():
        if _known_pid != os.getpid():
            GATE.open_in_child()
            for each in list(OPEN):
                each.after_fork_in_child(was_paused=each in _paused)
            _paused.clear()
            _known_pid = os.getpid()


def _before_fork() -> None:
    """Wait until no SQLite transaction is open and no replica is being changed."""
    notice_fork()
    own_lock().acquire()
    # This comes first, because it may wait long, and no other lock may be held meanwhile.
    GATE.close()
    _paused[:] = OPEN
    for each in _paused:
        each.before_fork()


def _after_fork_in_parent() -> None:
    GATE.open_in_parent()
    while _paused:
        _paused.pop().after_fork_in_parent()
    own_lock().release()


def _after_fork_in_child() -> None:
    notice_fork()
    for each in list(OPEN):
        each.resume()


os.register_at_fork(
    before=_before_fork, after_in_parent=_after_fork_in_parent, after_in_child=_after_fork_in_child
)
