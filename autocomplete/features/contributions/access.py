"""Reading and changing one collection a chunk at a time, in a service or in a migration."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import partial
from typing import NamedTuple, Protocol, TypeVar

from autocomplete.core import collection_rows
from autocomplete.core.change import Change
from autocomplete.core.edit_log import LoggedEdit
from autocomplete.core.writer import Writer
from autocomplete.db.database import SCAN_TIMEOUT
from autocomplete.db.transaction import Transaction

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

    def starting_with(self, first: Callable[[Change], object]) -> "CollectionAccess":
        """Return the same access, but with this step at the start of every change."""

        def change(edit: Callable[[Change], T]) -> T:
            def both(opened: Change) -> T:
                first(opened)
                return edit(opened)

            return self.change(both)

        return self._replace(change=change)

    def recording(self, entry: LoggedEdit) -> "CollectionAccess":
        """Return the same access, but with this entry of the audit trail in every change."""
        return self.starting_with(lambda change: change.log.edits.append(entry))


CHUNK_TIMEOUT = 60
"""The seconds that the change which writes one chunk may take."""


def target(writer: Writer, collection: str) -> CollectionAccess:
    """Return access to the collection through the writer, or raise UnknownCollectionError."""
    read = partial(writer.database.read, SCAN_TIMEOUT)
    with read() as tx:
        collection_rows.one(tx, collection)

    def change(edit: Callable[[Change], T]) -> T:
        return writer.change(collection, edit, CHUNK_TIMEOUT, show=False)

    return CollectionAccess(collection, read, change)
