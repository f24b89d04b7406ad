"""The parts of the pytest fixtures: a database that is quick to empty, and the Flask extension."""

import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from typing import Any
from unittest.mock import patch

from sqlalchemy import StaticPool, create_engine

from autocomplete.cli.common import Host
from autocomplete.extension import AppState
from autocomplete.history import Autocomplete
from autocomplete.web.site import Site


class ScratchDatabase:
    """An SQLite database in memory that is migrated once, and is then restored for each test.

    Its engine is kept too, since that holds the statements that SQLAlchemy has compiled.
    """

    def __init__(self) -> None:
        self._connection = sqlite3.connect(":memory:", check_same_thread=False)
        self._engine = create_engine(
            "sqlite://", creator=lambda: self._connection, poolclass=StaticPool
        )
        Autocomplete(self._engine).close()
        self._empty = sqlite3.connect(":memory:")
        self._connection.backup(self._empty)

    def open(self, settings: Mapping[str, Any]) -> Autocomplete:
        """Empty the database, and return a history on it. The last one must have been closed."""
        self._empty.backup(self._connection)
        return Autocomplete(self._engine, **settings)

    def close(self) -> None:
        self._engine.dispose()
        self._empty.close()


@contextmanager
def behind_the_extension(history: Autocomplete) -> Iterator[None]:
    """Make the routes, the commands and the `history` of every `FlaskAutocomplete` use this one."""

    @cache
    def site_of(state: AppState) -> Site:
        registry = history.runtime.registry
        registry.template = registry.template or state.settings.new_collections_from
        return state.site_for(history)

    def host_of(state: AppState) -> Host:
        return Host(history.runtime.database.engine, state.settings, site_of(state).history)

    with patch.multiple(AppState, site=lambda state: site_of(state), host=host_of):
        yield
