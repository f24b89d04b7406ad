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
class _User:
    engine: Engine
    writes: bool
    thread: int = field(default_factory=threading.get_ident)


class _Gate:
    def __init__(self) -> None:
        self.engines: weakref.WeakSet[Engine] = weakref.WeakSet()
        """Their idle connections are closed before a fork."""
        self._changed = threading.Condition()
        self._users: set[_User] = set()
        self._forks = 0  # That have the gate closed.
        self._inherited: set[str] = set()

    @contextmanager
    def passing(
        self, engine: Engine, *, write: bool, patience: float | None = None
    ) -> Iterator[None]:
        """Hold off forks while the engine is in use, after waiting for one that is under way.

        Raises TimeoutError if that wait takes over `patience` seconds.
        """
        if engine.url.database in self._inherited:
            raise DatabaseUnavailableError(
                "This process was forked from inside a read of the SQLite database, such as an "
                "export, so it cannot use that database. Fork before or after the read."
            )
        user = _User(engine, write)
        with self._changed:
            if not self._changed.wait_for(lambda: not self._forks, patience):
                raise TimeoutError("the process is forking")
            self._users.add(user)
        try:
            yield
        finally:
            with self._changed:
                self._users.discard(user)
                self._changed.notify_all()

    def _others(self) -> set[_User]:
        return {user for user in self._users if user.thread != threading.get_ident()}

    def _readers(self) -> set[_User]:
        return {user for user in self._others() if not user.writes}

    def close(self) -> None:
        self._changed.acquire()
        self._forks += 1
        while not self._changed.wait_for(lambda: not self._readers(), _READ_SECONDS):
            # An export or a build. Commits go on while the fork waits for it.
            slow = self._readers()
            self._forks -= 1
            self._changed.notify_all()
            while slow & self._users:
                self._changed.wait()
            self._forks += 1
        self._changed.wait_for(lambda: not self._others())
        for engine in self.engines:
            engine.dispose()

    def open_in_parent(self) -> None:
        self._forks -= 1
        self._changed.notify_all()
        self._changed.release()

    def open_in_child(self) -> None:
        files = (user.engine.url.database for user in self._users if user.engine in self.engines)
        self._inherited.update(filter(None, files))
        self._changed, self._forks = threading.Condition(), 0


# Fork hooks cannot be removed, and the record of locks is the process's, so there is one gate.
GATE = _Gate()
