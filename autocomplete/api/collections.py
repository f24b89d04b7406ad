"""Making, configuring and dropping collections."""

from functools import partial
from typing import Any

from autocomplete.api.opened import Opened
from autocomplete.errors import ConflictError
from autocomplete.results import (
    Collection,
)
from autocomplete.store import catalog, feed, heads


class Collections(Opened):
    def collections(self) -> list[Collection]:
        with self._runtime.database.read() as tx:
            return [head.public() for head in heads.every(tx)]

    def create_collection(self, name: str, /, matching: str = "folded", **settings: Any) -> None:
        """Raises ConflictError if it exists."""
        work = partial(
            catalog.create, name=name, matching=matching, settings=settings, policy=feed.new_id()
        )
        if not self._writer.create(name, work):
            raise ConflictError(f'The collection "{name}" exists already. Choose another name.')

    def configure(self, collection: str = "default", **settings: Any) -> Collection:
        """Change the collection's settings. None gives a setting its default."""
        return self._writer.change(collection, partial(catalog.configure, values=settings))

    def drop_collection(self, name: str) -> None:
        """The collection is gone at once; its rows are then removed a chunk at a time."""
        with self._runtime.database.read() as tx:
            heads.one(tx, name)
        self._writer.drop(name)
