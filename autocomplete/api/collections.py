"""Making, configuring and dropping collections."""

from functools import partial
from typing import Any

from autocomplete.api.opened import Opened
from autocomplete.results import (
    Collection,
)
from autocomplete.store import catalog, collection_rows


class Collections(Opened):
    def collections(self) -> list[Collection]:
        with self._runtime.database.read() as tx:
            return [collection_row.public() for collection_row in collection_rows.every(tx)]

    def create_collection(self, name: str, /, matching: str = "folded", **settings: Any) -> None:
        """Make a collection with these settings. Raises ConflictError if it exists."""
        self._writer.create_new(name, matching, settings)

    def configure(self, collection: str = "default", **settings: Any) -> Collection:
        """Change the collection's settings. None gives a setting its default."""
        return self._writer.change(collection, partial(catalog.configure, values=settings))

    def drop_collection(self, name: str) -> None:
        """The collection is gone at once; its rows are then removed a chunk at a time."""
        with self._runtime.database.read() as tx:
            collection_rows.one(tx, name)
        self._writer.drop(name)
