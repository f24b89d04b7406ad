"""What SQLite needs to be durable, fair between writers and safe across a fork."""

import fcntl
import os
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from sqlalchemy import URL, Connection, Engine, StaticPool, create_engine, event

from autocomplete.errors import InvalidInputError
from autocomplete.store.deadline import Deadline

_SWITCH_TO_WAL_SECONDS = 10


def _path(url: URL) -> Path | None:
    name = url.database or ":memory:"
    if "uri" in url.query:
        name = unquote(name.removeprefix("file:"))
    return None if name == ":memory:" or url.query.get("mode") == "memory" else Path(name).resolve()


def make_engine(url: URL) -> Engine:
    path = _path(url)
    if path and "uri" not in url.query:
        url = url.set(database=str(path))  # The process may change its directory.
    engine = create_engine(
        url,
        hide_parameters=True,
        connect_args={"check_same_thread": False, "timeout": 1},
        **({"max_overflow": -1} if path else {"poolclass": StaticPool}),
    )
    event.listen(engine, "connect", _prepare)
    return engine


def _prepare(connection: sqlite3.Connection, _: Any) -> None:
    deadline = Deadline(_SWITCH_TO_WAL_SECONDS)
    while True:
        try:
            connection.execute("PRAGMA journal_mode=WAL")
            break
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode == sqlite3.SQLITE_READONLY:
                break  # It can still be read.
            # The first switch ignores the busy timeout.
            if not is_busy(error) or not deadline.remaining:
                raise
            time.sleep(0.02)
    connection.execute("PRAGMA synchronous=FULL")
    connection.execute("PRAGMA secure_delete=ON")


def is_busy(error: BaseException | None) -> bool:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_BUSY


def is_refusal(error: BaseException | None) -> bool:
    """Whether a COMMIT that failed like this certainly wrote nothing."""
    return is_busy(error) or getattr(error, "sqlite_errorcode", 0) == sqlite3.SQLITE_FULL


def begin(connection: Connection, *, write: bool) -> None:
    """The driver sends no BEGIN before reads or DDL, and a deferred one fails to become a write."""
    driver: Any = connection.connection.driver_connection
    if not driver.in_transaction:
        connection.exec_driver_sql("BEGIN IMMEDIATE" if write else "BEGIN")


class Sqlite:
    def __init__(self, engine: Engine) -> None:
        if sqlite3.sqlite_version_info < (3, 35):
            raise InvalidInputError(
                f"This Python has SQLite {sqlite3.sqlite_version}. Use 3.35 or later, or Postgres."
            )
        self._engine = engine
        self.path = _path(engine.url)
        self.shared = self.path is not None
        if not self.shared and not isinstance(engine.pool, StaticPool):
            raise InvalidInputError(
                "This in-memory SQLite engine gives each thread a database of its own. "
                'Use a file, or pass the URL "sqlite://".'
            )
        self._inode = 0
        self._idle = threading.Condition()
        self._users = 0
        self._forking = False

    def is_transient(self, error: BaseException) -> bool:
        return is_busy(error)

    @contextmanager
    def connect(self, deadline: Deadline, *, write: bool) -> Iterator[Connection]:
        with self._idle:
            # A database in memory has one connection, which its users take in turn.
            self._idle.wait_for(lambda: not self._forking and (self.shared or not self._users))
            self._users += 1
        try:
            self._notice_replaced_file()
            with ExitStack() as stack:
                connection = stack.enter_context(self._engine.connect())
                if write and self.path:
                    # SQLite's busy handler starves writers, so they queue here. Whoever waits
                    # holds the turnstile, which stops a long job from taking the lock again.
                    # Checkpoints run inside COMMIT, so they too never race with a write.
                    with _lock(f"{self.path}-turnstile", deadline):
                        stack.enter_context(_lock(f"{self.path}-lock", deadline))
                    stack.callback(connection.close)
                begin(connection, write=write)
                yield connection
        finally:
            with self._idle:
                self._users -= 1
                self._idle.notify_all()

    def _notice_replaced_file(self) -> None:
        """Commits to a file that was deleted or replaced would be acknowledged and lost."""
        if self.path is None or not (self._inode or self.path.exists()):
            return
        inode = os.stat(self.path).st_ino
        if self._inode and inode != self._inode:
            self._engine.dispose()
        self._inode = inode

    def before_fork(self) -> None:
        """A connection that is open across a fork silently loses commits."""
        self._idle.acquire()
        self._forking = True
        self._idle.wait_for(lambda: not self._users)
        if self.shared:
            self._engine.dispose()

    def after_fork(self, *, child: bool) -> None:
        self._forking = False
        if child:
            self._idle = threading.Condition()
        else:
            self._idle.notify_all()
            self._idle.release()

    def close(self) -> None:
        """There is nothing to release but the engine."""


@contextmanager
def _lock(path: str, deadline: Deadline) -> Iterator[None]:
    descriptor = os.open(path, os.O_RDONLY | os.O_CREAT, 0o666)
    try:
        while True:
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                if not deadline.remaining:
                    raise TimeoutError("the database is locked by another writer") from None
                time.sleep(0.0005)
        yield
    finally:
        fcntl.flock(descriptor, fcntl.LOCK_UN)
        os.close(descriptor)
