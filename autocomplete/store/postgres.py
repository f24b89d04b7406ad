"""What Postgres needs to fail in time, also behind PgBouncer in transaction mode."""

import os
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from sqlalchemy import URL, Connection, Engine, create_engine

from autocomplete.errors import InvalidInputError
from autocomplete.store.deadline import Deadline

_SCHEMA_LOCK = int.from_bytes(b"autocomp")
# SQLSTATE: connection, rollback, too many connections, lock timeout, shutdown, idle timeout.
_TRANSIENT = ("08", "40", "53300", "55P03", "57", "25P03")


def make_engine(url: URL) -> Engine:
    arguments: dict[str, Any] = {} if "connect_timeout" in url.query else {"connect_timeout": 3}
    if url.drivername in ("postgresql", "postgresql+psycopg"):
        url = url.set(drivername="postgresql+psycopg")
        # PgBouncer may run the next transaction on a server that has not prepared the statement.
        arguments |= {"prepare_threshold": None, "client_encoding": "utf8"}
    try:
        return create_engine(
            url, hide_parameters=True, connect_args=arguments, pool_size=3, pool_timeout=3
        )
    except ImportError:
        raise InvalidInputError(
            'The Postgres driver is missing. Install this package with its extra "postgres".'
        ) from None


def lock_schema(connection: Connection) -> None:
    connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_SCHEMA_LOCK})")
    encoding = connection.exec_driver_sql("SHOW server_encoding").scalar()
    if encoding != "UTF8":
        raise InvalidInputError(
            f"The database's encoding is {encoding}. Create one with ENCODING 'UTF8'."
        )


class Postgres:
    shared = True

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._watchdog = _Watchdog()

    def is_transient(self, error: BaseException) -> bool:
        state = getattr(error, "sqlstate", None) or getattr(error, "pgcode", None)
        return not state or state.startswith(_TRANSIENT)

    @contextmanager
    def connect(self, deadline: Deadline, *, write: bool) -> Iterator[Connection]:
        with self._engine.connect() as connection:
            driver: Any = connection.connection.driver_connection
            if driver.autocommit:
                connection.execution_options(isolation_level="READ COMMITTED")
            with self._watchdog.watching(driver, deadline):
                # Only transaction-local settings: the connection may be a host's, or pooled.
                # The idle timeout frees the collection from a worker that was paused mid-write.
                milliseconds = int(min(deadline.seconds, 86_400) * 1000) + 1
                level = "READ COMMITTED" if write else "REPEATABLE READ READ ONLY"
                connection.exec_driver_sql(
                    f"SET TRANSACTION ISOLATION LEVEL {level};"
                    f" SET LOCAL lock_timeout = {milliseconds};"
                    f" SET LOCAL idle_in_transaction_session_timeout = {milliseconds};"
                    " SELECT set_config('synchronous_commit', 'on', true)"
                    " WHERE current_setting('synchronous_commit') = 'off'"
                )
                try:
                    yield connection
                finally:
                    connection.rollback()  # Still watched: this too hangs on a frozen server.

    def before_fork(self) -> None:
        """The parent keeps its connections."""

    def after_fork(self, *, child: bool) -> None:
        if child:
            self._engine.dispose(close=False)
            self._watchdog = _Watchdog()

    def close(self) -> None:
        self._watchdog.stop()


class _Watchdog:
    """Shuts down the sockets of overdue transactions.

    A frozen server trips neither statement timeouts nor TCP keepalives.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._watched: dict[socket.socket, Deadline] = {}
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._run, name="autocomplete-watchdog", daemon=True)
        self._thread.start()

    @contextmanager
    def watching(self, driver: Any, deadline: Deadline) -> Iterator[None]:
        # A duplicate, so that the number cannot come to mean another socket.
        duplicate = socket.socket(fileno=os.dup(driver.fileno()))
        with self._lock:
            self._watched[duplicate] = deadline
        try:
            yield
        finally:
            with self._lock:
                del self._watched[duplicate]
            duplicate.close()

    def _run(self) -> None:
        while not self._stopped.wait(0.05):
            with self._lock:
                for duplicate, deadline in self._watched.items():
                    if not deadline.remaining:
                        with suppress(OSError):
                            duplicate.shutdown(socket.SHUT_RDWR)

    def stop(self) -> None:
        self._stopped.set()
        if self._thread is not threading.current_thread():
            self._thread.join()
