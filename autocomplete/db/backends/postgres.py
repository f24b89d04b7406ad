"""What Postgres needs to fail in time and to recover, also behind PgBouncer in transaction mode."""

import re
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from sqlalchemy import (
    URL,
    Column,
    ColumnElement,
    Connection,
    Engine,
    Subquery,
    Text,
    cast,
    create_engine,
    func,
    make_url,
    select,
)
from sqlalchemy.engine.interfaces import IsolationLevel
from sqlalchemy.exc import DBAPIError

from autocomplete.db.backends import citus
from autocomplete.db.backends.interface import Backend, Page
from autocomplete.db.backends.watchdog import Watchdog
from autocomplete.db.deadline import Deadline
from autocomplete.errors import InvalidInputError
from autocomplete.log import log

_SCHEMA_LOCK = int.from_bytes(b"autocomp")
_SCHEMA_LOCK_TIMEOUT = "200ms"

_IDLE = 0  # libpq's status outside a transaction.

# SQLSTATE codes and classes.
_READ_ONLY = "25006"
_UNSUPPORTED = "0A000"  # Citus says so if the tables were distributed since we last looked.
_CONTENTION = ("40", "55P03")  # Deadlock or serialisation; lock timeout.
_OUTAGE = ("08", "53300", "57", "25P03")  # Connection; too many; shutdown; idle timeout.

_AUTHORITY = re.compile(r"(?P<start>[^/]+://(?:[^/@]*@)?)(?P<hosts>[^/?]*)(?P<rest>.*)", re.DOTALL)
_HOST = re.compile(r"(?:\[(?P<ipv6>[^\]]+)\]|(?P<name>[^:@]*))(?::(?P<port>\d*))?")


class Postgres(Backend):
    """The backend for Postgres, with or without Citus.

    It keeps no state in a session, so its connections may be a host's or come from a pooler.
    """

    drivers = ("psycopg", "psycopg2")
    elements = "jsonb_array_elements(CAST(CAST(:{rows} AS text) AS jsonb)) AS e"
    # LIMIT keeps the planner from turning the probes into a scan of the collection.
    probe = ", LATERAL (SELECT * FROM {table} AS t WHERE {match} LIMIT 1) AS t"
    chains_writes = True
    shared = True
    path = None

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._watchdog = Watchdog()

    @staticmethod
    def make_engine(address: str) -> Engine:
        url = Postgres.url_of_existing(address)
        defaults: dict[str, Any] = {"connect_timeout": 3}
        hosts = url.normalized_query.get("host", ())
        if "," in ",".join(hosts):
            # Otherwise, after a failover, every new connection could go to a standby.
            defaults["target_session_attrs"] = "read-write"
        arguments = {name: value for name, value in defaults.items() if name not in url.query}
        if url.get_driver_name() == "psycopg":
            arguments["client_encoding"] = "utf8"
        try:
            return create_engine(
                url,
                hide_parameters=True,
                connect_args=arguments,
                pool_size=3,
                pool_timeout=3,
            )
        except ImportError:
            raise InvalidInputError(
                'The Postgres driver is missing. Install this package with its extra "postgres".'
            ) from None

    @staticmethod
    def url_of_existing(address: str) -> URL:
        url = _read_url(address)
        return url.set(drivername=f"postgresql+{url.drivername.partition('+')[2] or 'psycopg'}")

    @staticmethod
    def query_pages(connection: Connection, query: str, size: int) -> Iterator[Page]:
        # The query travels as a value. Pasted into SQL, it could end the read-only transaction.
        connection.exec_driver_sql("SET TRANSACTION READ ONLY")
        connection.execute(select(func.set_config("autocomplete.query", query, True)))
        connection.exec_driver_sql(
            "DO $$ DECLARE own refcursor := 'autocomplete_query'; BEGIN OPEN own NO SCROLL"
            " FOR EXECUTE current_setting('autocomplete.query'); END $$"
        )
        while True:
            result = connection.exec_driver_sql(f"FETCH {size} FROM autocomplete_query")
            yield (page := Page(result.keys(), result.all()))
            if len(page.rows) < size:
                return

    @contextmanager
    def connect(self, deadline: Deadline, *, write: bool) -> Iterator[Connection]:
        with ExitStack() as stack:
            try:
                connection = stack.enter_context(self._begun(deadline, write=write))
            except DBAPIError as error:
                # The server may have closed the connection while it was idle in the pool.
                if not (error.connection_invalidated and deadline.remaining):
                    raise
                connection = stack.enter_context(self._begun(deadline, write=write))
            yield connection

    @contextmanager
    def _begun(self, deadline: Deadline, *, write: bool) -> Iterator[Connection]:
        with self._engine.connect() as connection:
            driver: Any = connection.connection.driver_connection
            with self._watchdog.watching(driver.fileno(), deadline), _unprepared(connection):
                autocommit, isolation = driver.autocommit, driver.isolation_level
                try:
                    _begin(connection, deadline, write=write, sharded=self.is_sharded)
                    yield connection
                except DBAPIError as error:
                    if write and _state(error.orig) == _READ_ONLY:
                        # It may be a demoted primary's, and stay read-only for good.
                        connection.invalidate()
                    elif _state(error.orig) == _UNSUPPORTED:
                        connection.rollback()
                        self.look_for_shards(connection)
                    raise
                finally:
                    connection.rollback()  # Still watched: this too hangs on a frozen server.
                    if not driver.closed:
                        driver.rollback()  # An engine with skip_autocommit_rollback has not.
                        driver.autocommit, driver.isolation_level = autocommit, isolation

    def commit(self, connection: Connection) -> None:
        connection.commit()

    def back_up(self, connection: Connection, target: Path) -> None:
        raise InvalidInputError(
            'Only SQLite is backed up this way. Use pg_dump, or "autocomplete db copy".'
        )

    def rest(self) -> None:
        self._watchdog.stop()
        self._engine.dispose()

    def after_fork(self) -> None:
        self._engine.dispose(close=False)  # The parent keeps its connections.
        self._watchdog = Watchdog()

    def close(self, *, owns_engine: bool) -> None:
        self._watchdog.stop()
        if owns_engine:
            self._engine.dispose()

    def is_transient(self, error: BaseException) -> bool:
        if (state := _state(error)) == _UNSUPPORTED:
            return self.is_sharded
        return not state or state.startswith((*_OUTAGE, *_CONTENTION, _READ_ONLY))

    @staticmethod
    def is_contention(error: BaseException) -> bool:
        return _state(error).startswith(_CONTENTION)

    @staticmethod
    def is_refusal(error: BaseException) -> bool:
        return False

    @staticmethod
    @contextmanager
    def join(connection: Connection) -> Iterator[None]:
        with _unprepared(connection):
            if not getattr(connection.connection.dbapi_connection, "autocommit", False):
                yield
                return
            connection.exec_driver_sql("BEGIN")
            try:
                yield
            except BaseException:
                connection.exec_driver_sql("ROLLBACK")
                raise
            connection.exec_driver_sql("COMMIT")

    @staticmethod
    def lock_schema(connection: Connection) -> None:
        connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_SCHEMA_LOCK})")
        encoding = connection.exec_driver_sql("SHOW server_encoding").scalar()
        if encoding != "UTF8":
            raise InvalidInputError(
                f"The database's encoding is {encoding}. Create one with ENCODING 'UTF8'."
            )

    @staticmethod
    def change_schema(connection: Connection, step: Callable[[], None]) -> None:
        # ALTER TABLE waits for every reader, and all who come later wait behind it. So it gives
        # up soon, and tries again.
        usual = connection.exec_driver_sql("SHOW lock_timeout").scalar()
        connection.execute(select(func.set_config("lock_timeout", _SCHEMA_LOCK_TIMEOUT, True)))
        connection.exec_driver_sql("SAVEPOINT autocomplete_schema")
        while True:
            try:
                step()
                break
            except DBAPIError as error:
                if not _state(error.orig).startswith(_CONTENTION):
                    raise
            connection.exec_driver_sql("ROLLBACK TO SAVEPOINT autocomplete_schema")
            log.warning("The migration waits for another transaction, such as a dump or an export.")
            time.sleep(1)
        connection.exec_driver_sql("RELEASE SAVEPOINT autocomplete_schema")
        connection.execute(select(func.set_config("lock_timeout", usual, True)))

    is_distributed = staticmethod(citus.is_distributed)
    distribute = staticmethod(citus.distribute)

    @staticmethod
    def field(index: int, column: Column[Any]) -> str:
        if isinstance(column.type, Text):
            return f"(e.value->>{index})"
        return f"CAST(e.value->>{index} AS {column.type})"

    @staticmethod
    def pack(rows: Subquery) -> ColumnElement[str]:
        return cast(func.json_agg(func.json_build_array(*rows.c)), Text)

    @staticmethod
    def byte_length(text: ColumnElement[str]) -> ColumnElement[int]:
        return func.octet_length(text)


def _read_url(address: str) -> URL:
    """Parse a URL as libpq would. Raises ValueError or ArgumentError if it cannot be read.

    libpq allows a list of hosts or a socket's folder where SQLAlchemy allows only one host, so
    those are moved to the query string.
    """
    parts = _AUTHORITY.fullmatch(address)
    if parts and ("," in parts["hosts"] or "%" in parts["hosts"]):
        names, ports = [], []
        for listed in parts["hosts"].split(","):
            if not (host := _HOST.fullmatch(listed)):
                raise ValueError
            names.append(unquote(host["ipv6"] or host["name"]))
            ports.append(host["port"] or "")
        url = make_url(parts["start"] + parts["rest"]).update_query_dict({"host": ",".join(names)})
        return url.update_query_dict({"port": ",".join(ports)}) if any(ports) else url
    url = make_url(address)
    if "@" in (url.host or ""):
        raise ValueError  # The host would show the end of the password.
    return url


def _state(error: BaseException | None) -> str:
    """Return the error's SQLSTATE code with either driver, or "" if the server sent none."""
    return getattr(error, "sqlstate", None) or getattr(error, "pgcode", None) or ""


@contextmanager
def _unprepared(connection: Connection) -> Iterator[None]:
    """Keep the driver from preparing statements within the block.

    PgBouncer may run the next transaction on a server that has not prepared them.
    """
    driver: Any = connection.connection.driver_connection
    threshold = getattr(driver, "prepare_threshold", None)
    if threshold is not None:
        driver.prepare_threshold = None
    try:
        yield
    finally:
        if threshold is not None:
            driver.prepare_threshold = threshold


def _begin(connection: Connection, deadline: Deadline, *, write: bool, sharded: bool) -> None:
    """Begin a transaction with our isolation level and timeouts. A write is made synchronous."""
    driver: Any = connection.connection.driver_connection
    driver.commit()  # A host's "checkout" listener may have run a query.
    # The level goes into the driver's BEGIN, and so precedes any query of a "begin" listener.
    isolation: IsolationLevel = "READ COMMITTED" if write else "REPEATABLE READ"
    connection.dialect.set_isolation_level(driver, isolation)
    connection.begin()
    begin = ""
    if connection.dialect.driver == "psycopg" and driver.info.transaction_status == _IDLE:
        # Without such a query, our own BEGIN can share a round trip with the settings.
        driver.autocommit, begin = True, f"BEGIN ISOLATION LEVEL {isolation};"
    # All settings are local to the transaction, as the connection may be a host's, or pooled.
    # The idle timeout frees the collection from a worker that was paused mid-write.
    milliseconds = int(min(deadline.seconds, 86_400) * 1000) + 1
    for_locks = min(milliseconds, int((deadline.lock_seconds or 86_400) * 1000))
    durable = (
        "SELECT set_config('synchronous_commit', 'on', true)"
        " WHERE current_setting('synchronous_commit') = 'off'"
    )
    connection.exec_driver_sql(
        f"{begin} {citus.SETTINGS if sharded else ''} SET LOCAL lock_timeout = {for_locks};"
        f" SET LOCAL idle_in_transaction_session_timeout = {milliseconds};"
        f" {durable if write else 'SET TRANSACTION READ ONLY'}"
    )
