"""Letting a fork happen only while this process has no SQLite transaction open.

SQLite keeps one record of its locks for the whole process. A child inherits that record but not
the locks, so a connection that is open across a fork silently loses commits.
"""

import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from sqlalchemy import Engine

from autocomplete.errors import DatabaseUnavailableError

_READ_SECONDS = 0.2  # The longest that a fork holds up other transactions for the sake of a read.


@dataclass(eq=False)
class _ConnectionUse:
    """One thread's use of a connection, which lasts for one transaction."""

    engine: Engine
    writes: bool
    thread: int = field(default_factory=threading.get_ident)


class _ForkGate:
    """A gate that every SQLite transaction passes, and that is closed during a fork.

    The process's fork hooks call `close` before the fork, and one of the two `open_` methods after
    it.
    """

    def __init__(self) -> None:
        self.engines: weakref.WeakSet[Engine] = weakref.WeakSet()
        """The engines of SQLite files, whose idle connections are closed before a fork."""
        self._changed = threading.Condition()
        self._uses: set[_ConnectionUse] = set()
        self._forks = 0  # How many forks have the gate closed.
        self._inherited: set[str] = set()

    @contextmanager
    def holding_off_forks(
        self, engine: Engine, *, write: bool, timeout: float | None = None
    ) -> Iterator[None]:
        """Hold off forks while the engine is in use, after waiting for one that is under way.

        Raises TimeoutError if that wait takes over `timeout` seconds.
        """
        if engine.url.database in self._inherited:
            raise DatabaseUnavailableError(
                "This process was forked from inside a read of the SQLite database, such as an "
                "export, so it cannot use that database. Fork before or after the read."
            )
        use = _ConnectionUse(engine, write)
        with self._changed:
            if not self._changed.wait_for(lambda: not self._forks, timeout):
                raise TimeoutError("the process is forking")
            self._uses.add(use)
        try:
            yield
        finally:
            with self._changed:
                self._uses.discard(use)
                self._changed.notify_all()

    def _others(self) -> set[_ConnectionUse]:
        return {use for use in self._uses if use.thread != threading.get_ident()}

    def _readers(self) -> set[_ConnectionUse]:
        return {use for use in self._others() if not use.writes}

    def close(self) -> None:
        """Wait until no other thread has a transaction open, and then close idle connections.

        No transaction can begin until the gate is opened again.
        """
        self._changed.acquire()
        self._forks += 1
        while not self._changed.wait_for(lambda: not self._readers(), _READ_SECONDS):
            # This is a long read, such as an export or a build. Commits go on until it ends.
            slow = self._readers()
            self._forks -= 1
            self._changed.notify_all()
            while slow & self._uses:
                self._changed.wait()
            self._forks += 1
        self._changed.wait_for(lambda: not self._others())
        for engine in self.engines:
            engine.dispose()

    def open_in_parent(self) -> None:
        """Let the transactions that have waited for the fork begin."""
        self._forks -= 1
        self._changed.notify_all()
        self._changed.release()

    def open_in_child(self) -> None:
        """Open the gate, except to the files that the forking thread itself was using."""
        files = (use.engine.url.database for use in self._uses if use.engine in self.engines)
        self._inherited.update(filter(None, files))
        self._changed, self._forks = threading.Condition(), 0


# Fork hooks cannot be removed, and the record of locks is the process's, so there is one gate.
GATE = _ForkGate()
