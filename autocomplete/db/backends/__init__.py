"""All that differs between SQLite and Postgres. The rest of the store sees only `Backend`."""

from autocomplete.db.backends.interface import Backend
from autocomplete.db.backends.postgres import Postgres
from autocomplete.db.backends.sqlite import Sqlite
from autocomplete.errors import InvalidInputError

_BACKENDS: dict[str, type[Backend]] = {
    "sqlite": Sqlite,
    "postgresql": Postgres,
    "postgres": Postgres,
}


def backend_for(kind: str) -> type[Backend]:
    """`kind` is a URL's scheme without the driver, or the name of an engine's dialect."""
    if kind not in _BACKENDS:
        raise InvalidInputError(
            f'The database kind "{kind}" is not supported. Use sqlite:///FILE or postgresql://...'
        )
    return _BACKENDS[kind]
