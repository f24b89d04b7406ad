"""All that differs between SQLite and Postgres. The rest of the store sees only `Backend`."""

from autocomplete.errors import InvalidInputError
from autocomplete.store.backends.interface import Backend
from autocomplete.store.backends.postgres import Postgres
from autocomplete.store.backends.sqlite import Sqlite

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
