"""Reading and changing one collection a chunk at a time, in a service or in a migration."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import partial
from typing import NamedTuple, Protocol, TypeVar

from autocomplete.core import collection_rows
from autocomplete.core.change import Change, recorded
from autocomplete.core.writer import AdminWriter
from autocomplete.db.transaction import Transaction
from autocomplete.features.audit.trail import Entry

T = TypeVar("T")


class _Changer(Protocol):
    """Runs an edit as one change, and returns the edit's result."""

    def __call__(self, edit: Callable[[Change], T], /) -> T: ...


class CollectionAccess(NamedTuple):
    """A way to read and change one collection.

    It lets the same code work for the service, where each change is a transaction of its own, and
    for a migration, where all of them share the migration's transaction.
    """

    name: str
    read: Callable[[], AbstractContextManager[Transaction]]
    change: _Changer

    def recording(self, entry: Entry) -> "CollectionAccess":
        """Return the same access, but with this entry of the audit trail in every change."""

        def change(edit: Callable[[Change], T]) -> T:
            return self.change(recorded(entry, edit))

        return self._replace(change=change)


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


class Mode(NamedTuple):
    """The options of an import that say how rows are written. `ReadOptions` say how to read."""

    tags: tuple[str, ...] = ()
    """Tags that are added to every row's own."""
    source: str | None = None
    """The name of the source whose rows the file replaces, if any."""
    force: bool = False
    """Whether the file may empty that source or the catalogue, or remove over half of it."""
    again: bool = False
    """Whether to add a file even if it has been imported before."""
    dry_run: bool = False
    visitor_secret: str = ""
    replaces_items: bool = False
    """Whether the items that the file lacks are removed from the catalogue."""
    undo: bool = False
    """Whether to take back an earlier import of the file."""
