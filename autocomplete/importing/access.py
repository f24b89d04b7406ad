"""Reading and changing a collection of a running service, a chunk at a time."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar

from autocomplete.admin.writer import AdminWriter
from autocomplete.importing.replacing import CollectionAccess
from autocomplete.store import collection_rows
from autocomplete.store.change import Change

T = TypeVar("T")

CHUNK_TIMEOUT = 60
"""The seconds that the change which writes one chunk may take."""

_SCAN_TIMEOUT = 600


def target(writer: AdminWriter, collection: str) -> CollectionAccess:
    """Return access to the collection through the writer, or raise UnknownCollectionError."""
    read = partial(writer.database.read, _SCAN_TIMEOUT)
    with read() as tx:
        collection_rows.one(tx, collection)

    def change(edit: Callable[[Change], T]) -> T:
        return writer.change(collection, edit, CHUNK_TIMEOUT, show=False)

    return CollectionAccess(collection, read, change)
