"""Running a query that an admin has written against their own tables."""

import pickle
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import chain
from typing import Any

from sqlalchemy import Connection, Engine, NullPool, create_engine, make_url
from sqlalchemy.exc import ArgumentError, DBAPIError, ResourceClosedError

from autocomplete.db.backends import BACKENDS
from autocomplete.db.backends.interface import Backend
from autocomplete.db.database import SCAN_TIMEOUT, Database
from autocomplete.db.transaction import CHUNK
from autocomplete.errors import InvalidInputError


@contextmanager
def rows_of(
    database: str | Database, query: str
) -> Iterator[tuple[list[str], Iterator[Sequence[Any]]]]:
    """Give the names of the query's columns, and its rows, from a temporary file.

    The database is the history's own, or the URL of any that SQLAlchemy has a driver for. Its
    connection is free again before the first row is given. Raises InvalidInputError with the
    database's own message.
    """
    with tempfile.TemporaryFile() as spool:
        names, pages = list[str](), 0
        with _connected(database) as connection, _reporting_failures():
            backend = BACKENDS.get(connection.dialect.name, Backend)
            for page in backend.query_pages(connection, query, CHUNK):
                names, pages = list(page.names), pages + 1
                pickle.dump(list(map(tuple, page.rows)), spool)
        spool.seek(0)
        yield names, chain.from_iterable(pickle.load(spool) for _ in range(pages))


@contextmanager
def _reporting_failures() -> Iterator[None]:
    try:
        yield
    except ResourceClosedError:
        raise InvalidInputError("The query gives no rows. Write a SELECT.") from None
    except DBAPIError as error:
        cause = str(error.orig).partition("\n")[0].rstrip(".")
        raise InvalidInputError(f"The query failed: {cause}. Nothing was changed.") from None


@contextmanager
def _connected(database: str | Database) -> Iterator[Connection]:
    with ExitStack() as stack:
        if isinstance(database, Database):
            yield stack.enter_context(database.read(SCAN_TIMEOUT)).connection
        else:
            with _reporting_failures():
                connection = stack.enter_context(_engine(database).connect())
            yield connection


def _engine(address: str) -> Engine:
    """Return the engine for a URL, which may have any form that `database_url` takes."""
    backend = BACKENDS.get(address.partition(":")[0].partition("+")[0])
    try:
        url = backend.url_of_existing(address) if backend else make_url(address)
        if url.get_dialect().is_async:
            raise InvalidInputError(
                f'The driver "{url.get_driver_name()}" is asynchronous. Leave it out of the URL.'
            )
        return create_engine(url, poolclass=NullPool)
    except InvalidInputError:
        raise
    except (ArgumentError, ImportError, ValueError):
        raise InvalidInputError(
            "The URL to query is not valid, or its driver is not installed. Check it."
        ) from None
