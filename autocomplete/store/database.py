"""Opening a database, and transactions that end in time with a clear error."""

import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Self, TypeVar

from sqlalchemy import Engine, make_url
from sqlalchemy.exc import ArgumentError, DBAPIError, SQLAlchemyError

from autocomplete.errors import DatabaseUnavailableError, InvalidInputError
from autocomplete.store import postgres, sqlite
from autocomplete.store.deadline import Deadline
from autocomplete.store.revision import Revision
from autocomplete.store.transaction import Transaction, check_dialect

DEFAULT_URL = "sqlite:///autocomplete.db"

T = TypeVar("T")

_FAILURES = (SQLAlchemyError, sqlite3.Error, OSError)
_LONG = 86_400.0


def _make_engine(address: str) -> Engine:
    try:
        url = make_url(address)
        if "@" in (url.host or ""):
            raise ValueError  # The host would show the end of the password.
        if url.drivername == "postgres":
            url = url.set(drivername="postgresql")
        check_dialect(url.get_backend_name())
        make = sqlite.make_engine if url.get_backend_name() == "sqlite" else postgres.make_engine
        return make(url)
    except InvalidInputError:
        raise
    except (ArgumentError, ValueError, ImportError):
        raise InvalidInputError(
            "The database_url cannot be read. Write sqlite:///FILE or "
            "postgresql://USER:PASSWORD@HOST/NAME, and percent-encode signs in the password."
        ) from None


class Database:
    """A URL gets an engine of its own. A host's engine is borrowed, and left as it is."""

    def __init__(self, source: str | Engine) -> None:
        self._owned = not isinstance(source, Engine)
        self.engine = engine = source if isinstance(source, Engine) else _make_engine(source)
        check_dialect(engine.dialect.name)
        self.backend = (
            sqlite.Sqlite(engine) if engine.dialect.name == "sqlite" else postgres.Postgres(engine)
        )
        self.name = engine.url.set(query={}).render_as_string(hide_password=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.backend.close()
        if self._owned:
            self.engine.dispose()

    @contextmanager
    def read(self, patience: float = 60) -> Iterator[Transaction]:
        """One snapshot. No statement in it, nor pause between two, may outlast the patience."""
        deadline = Deadline(patience)
        with self._reporting("read"), self.backend.connect(deadline, write=False) as connection:
            yield Transaction(connection, deadline.renew)

    @contextmanager
    def exclusive(self) -> Iterator[Transaction]:
        """A write transaction of any length, one at a time across all processes."""
        with self._reporting("write to"):
            while True:
                began = False
                try:
                    with self.backend.connect(Deadline(_LONG), write=True) as connection:
                        began = True
                        yield join(Transaction(connection), schema=True)
                        connection.commit()
                        return
                except DBAPIError as error:
                    if began or not sqlite.is_busy(error.orig):
                        raise

    def write(self, work: Callable[[Transaction], T], deadline: Deadline) -> T:
        """Do the work in a transaction, again if the database fails in passing.

        The work may be done twice, so it must be idempotent; `revise` sees to that.
        """
        pause = 0.01
        while True:
            try:
                with self.backend.connect(deadline, write=True) as connection:
                    result = work(Transaction(connection))
                    # Marked before the check, so a caller that gave up never misses a late COMMIT.
                    before, deadline.may_have_landed = deadline.may_have_landed, True
                    if not deadline.remaining:
                        deadline.may_have_landed = before
                        raise TimeoutError(deadline.cause)
                    try:
                        connection.commit()
                    except DBAPIError as error:
                        if sqlite.is_refusal(error.orig):
                            deadline.may_have_landed = before
                        raise
                    return result
            except _FAILURES as error:
                if deadline.remaining or isinstance(error, TimeoutError):
                    deadline.cause = self._cause(error)
                transient = self.backend.is_transient(getattr(error, "orig", error))
                if not transient or deadline.remaining <= pause:
                    raise deadline.write_error() from None
            time.sleep(pause)
            pause = min(2 * pause, 0.2)

    def revise(
        self, collection: str, change: Callable[[Revision], T], deadline: Deadline
    ) -> tuple[T, Revision]:
        """Make one revision of a collection, exactly once however often it is tried."""
        tried: list[tuple[T, Revision]] = []

        def work(tx: Transaction) -> tuple[T, Revision]:
            # Taking the collection's lock waits for the outcome of an earlier try.
            revision = Revision(tx, collection)
            for earlier in tried if deadline.may_have_landed else ():
                landed = revision.follows(earlier[1])
                if landed is None:
                    raise deadline.write_error()
                if landed:
                    revision.finish()
                    return earlier
            deadline.may_have_landed = False
            tried[:] = [(change(revision), revision)]
            revision.finish()
            return tried[0]

        return self.write(work, deadline)

    @contextmanager
    def _reporting(self, verb: str) -> Iterator[None]:
        try:
            yield
        except BrokenPipeError:
            raise  # The reader of an export went away.
        except _FAILURES as error:
            raise DatabaseUnavailableError(
                f"Cannot {verb} the database {self.name}: {self._cause(error)}. "
                "Check database_url, and that the database is running and writable."
            ) from None

    def _cause(self, error: BaseException) -> str:
        """The driver's first line. Later lines, and SQLAlchemy's wrapper, may quote a sentence."""
        cause = str(getattr(error, "orig", error)).strip().partition("\n")[0].rstrip(".")
        return cause or type(error).__name__


def join(tx: Transaction, *, schema: bool = False) -> Transaction:
    """Prepare a caller's own transaction for our writes, and for changing the schema if asked."""
    if tx.connection.dialect.name == "sqlite":
        sqlite.begin(tx.connection, write=True)
    elif schema:
        postgres.lock_schema(tx.connection)
    return tx
