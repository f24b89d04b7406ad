"""What the hooks for SQLAlchemy and for Django share: sending changed rows to a catalogue."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from typing import Any

from autocomplete.core.text import FOLDED
from autocomplete.db.transaction import CHUNK
from autocomplete.errors import InvalidInputError
from autocomplete.features.catalogue.items import clean_id, clean_item
from autocomplete.history import Autocomplete
from autocomplete.log import report
from autocomplete.results import Replaced

History = Autocomplete | Callable[[], Autocomplete]
"""A history, or a function that returns it once it is needed."""

AsItem = Callable[[Any], Mapping[str, Any] | None]
"""A function that returns an object's item, or None if the object is not to be in the catalogue."""


class ModelSync(ABC):
    """Keeps one catalogue in step with one model, until `close` is called.

    The hooks only note primary keys. Once the host's transaction has committed, those rows are read
    again and sent. So what reaches the catalogue is always something that was committed, whatever
    savepoints were rolled back on the way.
    """

    def __init__(self, history: History, collection: str, as_item: AsItem) -> None:
        self._history, self._collection, self._as_item = history, collection, as_item
        # Without it, a thread that read a row earlier could send it later than another thread.
        self._lock = threading.Lock()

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

    def _send(
        self, keys: Collection[Any], read: Callable[[list[Any]], Iterable[tuple[Any, Any]]]
    ) -> None:
        """Put the rows with these keys into the catalogue, and remove those that are gone.

        The host's transaction has succeeded by now, so a failure is logged and never raised.
        """
        listed = list(keys)
        try:
            for start in range(0, len(listed), CHUNK):
                some = listed[start : start + CHUNK]
                with self._lock:
                    items = dict(self._valid_items(read(some)))
                    history = self._open()
                    if wanted := list(filter(None, items.values())):
                        history.put_items(wanted, self._collection)
                    if gone := [key for key in some if not items.get(clean_id(key))]:
                        history.remove_items(gone, self._collection)
        except Exception as error:
            report(f'The catalogue "{self._collection}" has missed a change. Resync it.', error)

    def _valid_items(
        self, rows: Iterable[tuple[Any, Any]]
    ) -> Iterator[tuple[str, dict[str, Any] | None]]:
        """Yield each id with its item. An invalid one is logged, and does not hold up the rest."""
        for key, instance in rows:
            try:
                if item := self._item(key, instance):
                    clean_item(item, FOLDED)
                yield clean_id(key), item
            except InvalidInputError as error:
                report(f'An invalid item is left out of the catalogue "{self._collection}".', error)
