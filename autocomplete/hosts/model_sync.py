"""What the hooks for SQLAlchemy and for Django share: sending changed rows to a catalogue."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import count
from typing import Any
from weakref import WeakSet

from autocomplete.core.text import FOLDED
from autocomplete.db.transaction import CHUNK
from autocomplete.errors import DatabaseUnavailableError, InvalidInputError
from autocomplete.features.catalogue.items import clean_id, clean_item
from autocomplete.history import Autocomplete
from autocomplete.log import report
from autocomplete.results import Replaced

History = Autocomplete | Callable[[], Autocomplete]
"""A history, or a function that returns it once it is needed."""

AsItem = Callable[[Any], Mapping[str, Any] | None]
"""A function that returns an object's item, or None if the object is not to be in the catalogue."""

Read = Callable[[list[Any]], Iterable[tuple[Any, Any]]]
"""A function that reads the rows with these primary keys, as pairs of a key and an object."""


@dataclass(eq=False)
class Snapshot:
    """The items of some rows by id, as they were read. None stands for an item that is to go."""

    number: int
    """A snapshot with a higher number is the newer one."""
    items: dict[str, dict[str, Any] | None] = field(default_factory=dict)
    overtaken: set[str] = field(default_factory=set)
    """The ids of which a newer snapshot has been sent."""


class ModelSync(ABC):
    """Keeps one catalogue in step with one model, until `close` is called.

    The hooks only note primary keys. Those rows are read when the host's transaction ends, on its
    own connection, and are sent once it has committed. So what reaches the catalogue is always
    something that was committed, whatever savepoints were rolled back on the way.
    """

    def __init__(self, history: History, collection: str, as_item: AsItem) -> None:
        self._history, self._collection, self._as_item = history, collection, as_item
        self._numbers = count()
        self._unsent: WeakSet[Snapshot] = WeakSet()
        self._unsent_lock, self._sending = threading.Lock(), threading.Lock()

    @abstractmethod
    def close(self) -> None:
        """Remove the hooks."""

    def _open(self) -> Autocomplete:
        return self._history if isinstance(self._history, Autocomplete) else self._history()

    def _item(self, key: Any, instance: Any) -> dict[str, Any] | None:
        """Return the object's item, whose id is always its primary key."""
        if (fields := self._as_item(instance)) is None:
            return None
        if clean_id(fields.get("id", key)) != clean_id(key):
            raise InvalidInputError('The id of a synced item is its primary key. Leave out "id".')
        return {**fields, "id": key}

    def _replace(self, rows: Iterable[tuple[Any, Any]], force: bool) -> Replaced:
        """Make the catalogue equal to these pairs of a primary key and an object."""
        items = (item for key, instance in rows if (item := self._item(key, instance)))
        return self._open().replace_items(items, self._collection, force=force)

    @contextmanager
    def _sparing_the_host(self) -> Iterator[None]:
        """Log a failure, which must never fail the host's own transaction."""
        try:
            yield
        except Exception as error:
            report(f'The catalogue "{self._collection}" has missed a change. Resync it.', error)

    def _snapshot(self, keys: Collection[Any], read: Read) -> Snapshot:
        """Read the items with these keys. An invalid one is logged, and is left out."""
        with self._unsent_lock:
            self._unsent.add(snapshot := Snapshot(next(self._numbers)))
        listed, items = list(keys), dict.fromkeys(map(clean_id, keys))
        for start in range(0, len(listed), CHUNK):
            for key, instance in read(listed[start : start + CHUNK]):
                try:
                    if item := self._item(key, instance):
                        clean_item(item, FOLDED)
                    items[clean_id(key)] = item
                except InvalidInputError as error:
                    report(
                        f'An invalid item is left out of the catalogue "{self._collection}".', error
                    )
        snapshot.items = items
        return snapshot

    def _send(self, snapshot: Snapshot) -> None:
        """Put the snapshot's items into the catalogue, and remove those that are gone."""
        with self._sparing_the_host():
            history = self._open()
            # In an outage, the host's threads must not queue up behind each other's timeouts.
            if not self._sending.acquire(timeout=history.runtime.timeout):
                raise DatabaseUnavailableError("Earlier changes are still being sent.")
            try:
                items = self._take_items(snapshot)
                if wanted := list(filter(None, items.values())):
                    history.put_items(wanted, self._collection)
                if gone := [id_ for id_, item in items.items() if not item]:
                    history.remove_items(gone, self._collection)
            finally:
                self._sending.release()

    def _take_items(self, snapshot: Snapshot) -> dict[str, dict[str, Any] | None]:
        """Return the items to send, and keep older snapshots from overwriting those afterwards."""
        with self._unsent_lock:
            self._unsent.discard(snapshot)
            for older in self._unsent:
                if older.number < snapshot.number:
                    older.overtaken.update(snapshot.items)
        return {id_: item for id_, item in snapshot.items.items() if id_ not in snapshot.overtaken}
