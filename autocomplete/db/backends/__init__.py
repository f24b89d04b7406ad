"""All that differs between SQLite and Postgres. Other code sees only the interface `Backend`."""

from autocomplete.db.backends.interface import Backend
from autocomplete.db.backends.postgres import Postgres
from autocomplete.db.backends.sqlite import Sqlite
from autocomplete.errors import InvalidInputError

BACKENDS: dict[str, type[Backend]] = {
    "sqlite": Sqlite,
    "postgresql": Postgres,
    "postgres": Postgres,
}


def backend_for(kind: str) -> type[Backend]:
    """Return the backend for a URL's scheme without its driver, or for a dialect's name.

    Raises InvalidInputError if that kind of database is not supported.
    """
    if kind not in BACKENDS:
        raise InvalidInputError(
            f'The database kind "{kind}" is not supported. Use sqlite:///FILE or postgresql://...'
        )
    return BACKENDS[kind]
