"""What SQLite needs to be durable, fair between writers and safe across a fork."""

import fcntl
import os
import shutil
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from sqlalchemy import (
    URL,
    Column,
    ColumnElement,
    Connection,
    Engine,
    LargeBinary,
    StaticPool,
    Subquery,
    cast,
    create_engine,
    event,
    func,
    make_url,
)

from autocomplete.db.backends.database_file import DatabaseFile
from autocomplete.db.backends.forks import GATE
from autocomplete.db.backends.interface import Backend, Page
from autocomplete.db.deadline import Deadline
from autocomplete.errors import InvalidInputError

_SWITCH_TO_WAL_SECONDS = 10


class Sqlite(Backend):
    """The backend for an SQLite file, or for a database in memory.

    Writers to a file queue on two lock files beside it. A database in memory has a single
    connection, which the threads use in turn.
    """

    drivers = ("pysqlite", "pysqlcipher")
    elements = "json_each(:{rows}) AS e"
    probe = "CROSS JOIN {table} AS t WHERE {match}"
    chains_writes = False

    def __init__(self, engine: Engine) -> None:
        if sqlite3.sqlite_version_info < (3, 35):
            raise InvalidInputError(
                f"This Python has SQLite {sqlite3.sqlite_version}. Use 3.35 or later, or Postgres."
            )
        self._engine = engine
        self.path = _path(engine.url)
        self.shared = self.path is not None
        if self.shared:
            GATE.engines.add(engine)
        elif not isinstance(engine.pool, StaticPool):
            raise InvalidInputError(
                "This in-memory SQLite engine gives each thread a database of its own. "
                'Use a file, or pass the URL "sqlite://".'
            )
        self._inode = 0
        self._memory_lock = threading.Lock()

    @staticmethod
    def make_engine(address: str) -> Engine:
        url = make_url(address)
        path = _path(url)
        if path and "uri" not in url.query:
            url = url.set(database=str(path))  # The process may change its directory.
        engine = create_engine(
            url,
            hide_parameters=True,
            connect_args={"check_same_thread": False, "timeout": 1},
            **({"max_overflow": -1, "pool_use_lifo": True} if path else {"poolclass": StaticPool}),
        )
        event.listen(engine, "connect", _prepare)
        return engine

    @staticmethod
    def url_of_existing(address: str) -> URL:
        url = make_url(address)
        if (path := _path(url)) and not path.exists():
            raise InvalidInputError(f"There is no database file {path}. Check the URL.")
        return url

    @staticmethod
    def query_pages(connection: Connection, query: str, size: int) -> Iterator[Page]:
        connection.exec_driver_sql("PRAGMA query_only = ON")
        try:
            yield from Backend.query_pages(connection, query, size)
        finally:
            connection.exec_driver_sql("PRAGMA query_only = OFF")

    @contextmanager
    def connect(self, deadline: Deadline, *, write: bool) -> Iterator[Connection]:
        with ExitStack() as stack:
            if not self.shared:  # A database in memory has one connection, which is taken in turn.
                stack.enter_context(self._memory_lock)
            stack.enter_context(GATE.holding_off_forks(self._engine, write=write))
            self._notice_replaced_file()
            connection = stack.enter_context(self._engine.connect())
            if write and self.path:
                stack.enter_context(self._write_lock(deadline))
            stack.callback(_roll_back, connection)
            # A host's "begin" listener, or a driver with autocommit=False, opens a transaction
            # of its own choosing. A deferred one can fail to become a write; an immediate one
            # would make our reads block writers.
            connection.begin()
            driver = _driver(connection)
            if driver.in_transaction:
                driver.execute("COMMIT")
            driver.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            yield connection

    @contextmanager
    def _write_lock(self, deadline: Deadline) -> Iterator[None]:
        """Queue behind our other writers, in all processes. Raises TimeoutError at the deadline.

        SQLite's own busy handler starves writers. Here, whoever waits holds the turnstile, which
        stops a long job from taking the lock again. Every checkpoint runs under this lock too, so
        none races with a write.
        """
        with ExitStack() as stack:
            with _lock(f"{self.path}-turnstile", deadline):
                stack.enter_context(_lock(f"{self.path}-lock", deadline))
            yield

    def file(self) -> DatabaseFile | None:
        return DatabaseFile(self.path, self._locked) if self.path else None

    @contextmanager
    def _locked(self, deadline: Deadline) -> Iterator[sqlite3.Connection]:
        """Give a connection with no transaction open, under the write lock."""
        # The garbage collector may close a history in the very thread that is forking.
        with GATE.holding_off_forks(self._engine, write=True, timeout=deadline.remaining):
            self._notice_replaced_file()
            with self._engine.connect() as connection, self._write_lock(deadline):
                yield _driver(connection)

    def commit(self, connection: Connection) -> None:
        if _autocommit(connection) is True:
            connection.exec_driver_sql("COMMIT")
        connection.commit()

    def _notice_replaced_file(self) -> None:
        """Reconnect if the file has been replaced, and raise OSError if it has been deleted.

        Commits to the old file would be acknowledged and then lost.
        """
        if self.path is None or not (self._inode or self.path.exists()):
            return
        inode = os.stat(self.path).st_ino
        if self._inode and inode != self._inode:
            self._engine.dispose()
        self._inode = inode

    def back_up(self, connection: Connection, target: Path) -> None:
        with closing(sqlite3.connect(target)) as copy:
            _driver(connection).backup(copy)
        if self.path:  # Whoever cannot read the database must not read its backup.
            shutil.copymode(self.path, target)

    def rest(self) -> None:
        if self.shared:
            self._engine.dispose()

    def after_fork(self) -> None:
        self.rest()  # After a fork without hooks, the parent's idle connections are still open.
        self._memory_lock = threading.Lock()

    def close(self, *, owns_engine: bool) -> None:
        # Closing the one connection to a database in memory while a thread uses it would crash the
        # process. That connection is then left to the garbage collector.
        if owns_engine and self._memory_lock.acquire(blocking=False):
            try:
                self._engine.dispose()
            finally:
                self._memory_lock.release()

    def is_transient(self, error: BaseException) -> bool:
        return _is_busy(error)

    @staticmethod
    def is_contention(error: BaseException) -> bool:
        return _is_busy(error)

    @staticmethod
    def is_refusal(error: BaseException) -> bool:
        return _is_busy(error) or getattr(error, "sqlite_errorcode", 0) == sqlite3.SQLITE_FULL

    @staticmethod
    @contextmanager
    def join(connection: Connection) -> Iterator[None]:
        if not connection.in_transaction():
            connection.begin()  # This runs the host's listener, as any statement would.
        driver = _driver(connection)
        if driver.in_transaction:
            yield
            return
        # The driver sends no BEGIN before reads or DDL.
        connection.exec_driver_sql("BEGIN IMMEDIATE")
        if _autocommit(connection) is not True and driver.isolation_level is not None:
            yield
            return
        try:
            yield
            connection.exec_driver_sql("COMMIT")
        finally:
            if driver.in_transaction:
                connection.exec_driver_sql("ROLLBACK")

    @staticmethod
    def lock_schema(connection: Connection) -> None:
        """Do nothing, because a write has locked the whole database already."""

    @staticmethod
    def change_schema(connection: Connection, step: Callable[[], None]) -> None:
        step()

    @staticmethod
    def is_distributed(connection: Connection) -> bool:
        return False

    @staticmethod
    def distribute(connection: Connection, shards: int | None = None) -> int:
        raise InvalidInputError(
            'Only Postgres with Citus can be distributed. Move there with "autocomplete db copy".'
        )

    @staticmethod
    def field(index: int, column: Column[Any]) -> str:
        return f"json_extract(e.value, '$[{index}]')"

    @staticmethod
    def pack(rows: Subquery) -> ColumnElement[str]:
        return func.json_group_array(func.json_array(*rows.c))

    @staticmethod
    def byte_length(text: ColumnElement[str]) -> ColumnElement[int]:
        return func.length(cast(text, LargeBinary))


def _path(url: URL) -> Path | None:
    """Return the absolute path of the URL's file, or None for a database in memory."""
    name = url.database or ":memory:"
    if "uri" in url.query:
        name = unquote(name.removeprefix("file:"))
    return None if name == ":memory:" or url.query.get("mode") == "memory" else Path(name).resolve()


def _prepare(connection: sqlite3.Connection, _: Any) -> None:
    """Set up a new connection of our own engine: write-ahead log, durability and caches."""
    deadline = Deadline(_SWITCH_TO_WAL_SECONDS)
    while True:
        try:
            connection.execute("PRAGMA journal_mode=WAL")
            break
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode == sqlite3.SQLITE_READONLY:
                break  # It can still be read.
            # The first switch ignores the busy timeout.
            if not _is_busy(error) or not deadline.remaining:
                raise
            time.sleep(0.02)
    connection.execute("PRAGMA synchronous=FULL")
    connection.execute("PRAGMA secure_delete=ON")
    # A chunk of an import lands all over the index by count, and rewrites the same pages as the
    # chunks before it. So keep those pages, and copy them from the log less often.
    connection.execute("PRAGMA cache_size=-32768")
    connection.execute("PRAGMA wal_autocheckpoint=10000")
    # Otherwise a statement that changes over 16 pages first copies them to a temporary file.
    connection.execute("PRAGMA temp_store=MEMORY")


def _is_busy(error: BaseException) -> bool:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_BUSY


def _driver(connection: Connection) -> Any:
    return connection.connection.driver_connection


def _autocommit(connection: Connection) -> object:
    """Return the driver's autocommit mode, which exists from Python 3.12 on.

    If it is True, the driver's commit() and rollback() do nothing. If it is False, they need an
    open transaction.
    """
    return getattr(_driver(connection), "autocommit", None)


def _roll_back(connection: Connection) -> None:
    """Roll back whatever is uncommitted and close the connection, in any autocommit mode."""
    if not connection.invalidated:
        driver, autocommit = _driver(connection), _autocommit(connection)
        if autocommit is True and driver.in_transaction:
            driver.execute("ROLLBACK")
        elif autocommit is False and not driver.in_transaction:
            driver.execute("BEGIN")
    connection.close()


@contextmanager
def _lock(path: str, deadline: Deadline) -> Iterator[None]:
    """Hold an exclusive lock on the file at this path. Raises TimeoutError at the deadline."""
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
