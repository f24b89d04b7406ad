"""Running a query that an admin has written against their own tables."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

from sqlalchemy import Engine, NullPool, create_engine, make_url
from sqlalchemy.exc import ArgumentError, DBAPIError, ResourceClosedError

from autocomplete.db.transaction import CHUNK
from autocomplete.errors import InvalidInputError

_READ_ONLY = {"postgresql": "SET TRANSACTION READ ONLY", "sqlite": "PRAGMA query_only = ON"}


@contextmanager
def rows_of(
    database: str | Engine, query: str
) -> Iterator[tuple[list[str], Iterator[Sequence[Any]]]]:
    """Give the names of the query's columns, and its rows, which are fetched a page at a time.

    The query is sent as it is written, and may not change anything. The database may be any that
    SQLAlchemy has a driver for. Raises InvalidInputError with the database's own message.
    """
    try:
        with ExitStack() as stack:
            connection = stack.enter_context(_engine(database).connect())
            connection.detach()  # So that no pool hands out a connection that is now read-only.
            if statement := _READ_ONLY.get(connection.dialect.name):
                connection.exec_driver_sql(statement)
            paged = connection.execution_options(yield_per=CHUNK, no_parameters=True)
            result = stack.enter_context(paged.exec_driver_sql(query))
            yield list(result.keys()), iter(result)
    except ResourceClosedError:
        raise InvalidInputError("The query gives no rows. Write a SELECT.") from None
    except DBAPIError as error:
        cause = str(error.orig).partition("\n")[0].rstrip(".")
        raise InvalidInputError(f"The query failed: {cause}. Nothing was changed.") from None


def _engine(database: str | Engine) -> Engine:
    """Return the engine for a URL. A Postgres URL gets the driver that this package installs."""
    if isinstance(database, Engine):
        return database
    try:
        url = make_url(database)
        if url.drivername in ("postgres", "postgresql"):
            url = url.set(drivername="postgresql+psycopg")
        return create_engine(url, poolclass=NullPool)
    except (ArgumentError, ImportError, ValueError):
        raise InvalidInputError(
            "The URL to query is not valid, or its driver is not installed. Check it."
        ) from None
