"""Opening a database, and running transactions that end in time or fail with a clear error."""

import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Self, TypeVar

from sqlalchemy import URL, Engine
from sqlalchemy.exc import ArgumentError, SQLAlchemyError

from autocomplete.clock import DAY, Clock, system_clock
from autocomplete.db.backends import backend_for
from autocomplete.db.deadline import Deadline
from autocomplete.db.transaction import ON_ERASURE, Transaction
from autocomplete.errors import DatabaseUnavailableError, InvalidInputError
from autocomplete.log import log

T = TypeVar("T")

SCAN_TIMEOUT = 600
"""The timeout in seconds for a read that may go through a whole collection."""

_SCHEME = re.compile(r"(?P<kind>\w+)(?:\+(?P<driver>\w+))?://")


def _check_driver(kind: str, driver: str, *, is_async: bool = False) -> None:
    """Raise InvalidInputError unless the driver is a synchronous one that we support."""
    drivers = backend_for(kind).drivers
    if is_async or driver not in drivers:
        noun = "async driver" if is_async else "driver"
        raise InvalidInputError(
            f'The {noun} "{driver}" is not supported. Pass a URL without a '
            f"driver, or a synchronous Engine that uses {drivers[0]}."
        )


def _make_engine(address: str) -> Engine:
    """Create an engine from a URL. No error quotes the URL, which may hold a password."""
    try:
        if not (scheme := _SCHEME.match(address)):
            raise ValueError
        if scheme["driver"]:
            _check_driver(scheme["kind"], scheme["driver"])
        return backend_for(scheme["kind"]).make_engine(address)
    except InvalidInputError:
        raise
    except (ArgumentError, ValueError, ImportError):
        raise InvalidInputError(
            "The database_url cannot be read. Write sqlite:///FILE or "
            "postgresql://USER:PASSWORD@HOST/NAME, and percent-encode signs in the password."
        ) from None


def _engine_for(source: object) -> Engine:
    """Return a new engine for a URL, or the host's own engine once it has been checked."""
    if isinstance(source, URL):
        source = source.render_as_string(hide_password=False)
    if isinstance(source, str):
        return _make_engine(source)
    if not isinstance(source, Engine):
        raise InvalidInputError(
            f"The database must be a URL or a synchronous Engine, not {type(source).__name__}. "
            "Pass its URL, or an Engine from create_engine()."
        )
    _check_driver(source.dialect.name, source.dialect.driver, is_async=source.dialect.is_async)
    return source


def _driver_error(error: BaseException) -> BaseException:
    """Return the driver's own error, because SQLAlchemy's wrapper may quote a sentence."""
    return getattr(error, "orig", None) or error


def _cause(error: BaseException) -> str:
    """Return the first line of the driver's message. Later lines may quote a sentence."""
    return str(_driver_error(error)).strip().partition("\n")[0].rstrip(".") or type(error).__name__


class Database:
    """One database, with the three kinds of transaction: `read`, `write` and `exclusive`.

    Given a URL, it creates an engine and disposes of it at `close`. Given a host's engine, it
    borrows that and leaves it as it is. A failure of the database is raised as
    DatabaseUnavailableError, with a message that quotes no stored text.
    """

    def __init__(
        self,
        source: str | Engine,
        clock: Clock = system_clock,
    ) -> None:
        self.clock = clock
        self.before_use: Callable[[], None] = lambda: None
        """It is called before each read and write, and may raise to refuse that."""
        self.engine = engine = _engine_for(source)
        self.backend = backend_for(engine.dialect.name)(engine)
        self.name = engine.url.set(query={}).render_as_string(hide_password=True)
        self._owned = engine is not source
        self._failures = (SQLAlchemyError, engine.dialect.loaded_dbapi.Error, OSError)
        self.own_file = self.backend.file() if self._owned else None
        """The SQLite file, if it is ours to checkpoint and vacuum."""
        if self.own_file:
            engine.update_execution_options(**{ON_ERASURE: self.own_file.note_erasure})

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Release the connections, after moving the latest commits into an SQLite file of ours.

        SQLite does that by itself only when the last connection of all processes closes.
        """
        if not self._checkpoint():
            log.info("The latest commits to %s may be only in its -wal file for now.", self.name)
        self.backend.close(owns_engine=self._owned)

    def _checkpoint(self) -> bool:
        """Empty the write-ahead log of an SQLite file of ours.

        Return False if the file is busy, read-only or gone. The commits are durable either way.
        """
        try:
            return self.own_file is None or self.own_file.checkpoint()
        except (*self._failures, DatabaseUnavailableError):
            return False

    def vacuum_if_due(self, least_delay: float, most_seconds: float) -> None:
        """Clear the traces of erased text from an SQLite file of ours, when it is time to.

        A file that would keep commits waiting for over `most_seconds` is not rewritten.
        """
        if self.own_file:
            with self._reporting("vacuum"):
                self.own_file.vacuum_if_due(
                    self.clock(),
                    least_delay=least_delay,
                    most_seconds=most_seconds,
                )

    @contextmanager
    def read(self, timeout: float = 60) -> Iterator[Transaction]:
        """Give a read-only transaction that sees one snapshot.

        The argument is a timeout in seconds for each statement and each pause between two. It is
        enforced on Postgres, where a server can stop answering.
        """
        self.before_use()
        deadline = Deadline(timeout)
        with self._reporting("read"), self.backend.connect(deadline, write=False) as connection:
            try:
                yield Transaction(connection, self.clock, deadline.renew)
                return
            except OSError as error:  # It is the block's own, such as a full disk under an export.
                failure = error
        raise failure

    @contextmanager
    def exclusive(self) -> Iterator[Transaction]:
        """Give a write transaction of any length, for work such as a migration.

        Only one runs at a time across all processes, and this waits for its turn. It commits if the
        block ends without an error.
        """
        with self._reporting("write to"):
            while True:
                began = False
                try:
                    with self.backend.connect(Deadline(DAY), write=True) as connection:
                        self.backend.lock_schema(connection)
                        began = True
                        yield Transaction(connection, self.clock)
                        self.backend.commit(connection)
                        return
                except self._failures as error:
                    if began or not self.backend.is_contention(_driver_error(error)):
                        raise

    def write(self, work: Callable[[Transaction], T], deadline: Deadline) -> T:
        """Run the work in a transaction and commit it, retrying after transient failures.

        The work may run more than once, even after a commit whose answer was lost, so it must be
        idempotent. `ChangeWriter` sees to that for changes. Raises DatabaseUnavailableError
        at the deadline or after a lasting failure, and that error says whether the write may have
        been committed.
        """
        self.before_use()
        pause = 0.01
        while True:
            try:
                with self.backend.connect(deadline, write=True) as connection:
                    result = work(Transaction(connection, self.clock))
                    # Marked before the check, so a caller that gave up never misses a late COMMIT.
                    before, deadline.may_have_landed = deadline.may_have_landed, True
                    if not deadline.remaining:
                        deadline.may_have_landed = before
                        raise TimeoutError(deadline.cause)
                    try:
                        self.backend.commit(connection)
                    except self._failures as error:
                        if self.backend.is_refusal(_driver_error(error)):
                            deadline.may_have_landed = before
                        raise
                    return result
            except self._failures as error:
                if deadline.remaining or isinstance(error, TimeoutError):
                    deadline.cause = _cause(error)
                if deadline.lock_seconds and not deadline.may_have_landed:
                    deadline.gave_up_on_lock = self.backend.is_contention(_driver_error(error))
                transient = self.backend.is_transient(_driver_error(error))
                if not transient or deadline.gave_up_on_lock or deadline.remaining <= pause:
                    raise deadline.write_error() from None
            time.sleep(pause)
            pause = min(2 * pause, 0.2)

    @contextmanager
    def _reporting(self, verb: str) -> Iterator[None]:
        """Turn a database failure into a DatabaseUnavailableError that says what to check."""
        try:
            yield
        except self._failures as error:
            raise DatabaseUnavailableError(
                f"Cannot {verb} the database {self.name}: {_cause(error)}. "
                "Check database_url, and that the database is running and writable."
            ) from None
