"""Keeping a catalogue in step with a Django model. Django is imported only once this is used."""

import threading
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

from autocomplete.db.transaction import CHUNK
from autocomplete.hosts.model_sync import AsItem, History, ModelSync
from autocomplete.results import Replaced


class DjangoSync(ModelSync):
    """Keeps a catalogue in step with a Django model.

        products = DjangoSync(history, Product, "products", lambda p: {"text": p.name})

    `history` may also be a function that returns the history. The last argument returns an object's
    item without its `id`, which is the primary key, or None to keep the object out. Changes are
    sent after the transaction has committed, and never if it rolls back. A failure to send is
    logged.

    The signals do not tell of `update()`, `bulk_create()`, `bulk_update()`, changes to related
    rows, saves through a proxy model, or other programs. After those, call `resync`.
    """

    def __init__(self, history: History, model: Any, collection: str, as_item: AsItem) -> None:
        from django.db.models.signals import post_delete, post_save

        """Start to send the model's changes to the catalogue called `collection`."""
        super().__init__(history, collection, as_item)
        self._model, self._signals = model, (post_save, post_delete)
        self._rows = model._default_manager  # noqa: SLF001 (Django documents this name.)
        self._noted = threading.local()  # The keys by database alias, as each thread has its own.
        for signal in self._signals:
            signal.connect(self._note, sender=model, weak=False)

    def resync(self, *, force: bool = False) -> Replaced:
        """Make the catalogue equal to all of the model's rows, as `replace_items` does."""
        return self._replace(_with_keys(self._rows.iterator(CHUNK)), force)

    def close(self) -> None:
        """Disconnect the signals, so that no more changes are sent."""
        for signal in self._signals:
            signal.disconnect(self._note, sender=self._model)

    def _note(self, instance: Any, using: str, **_: Any) -> None:
        from django.db import transaction

        vars(self._noted).setdefault(using, set()).add(instance.pk)
        transaction.on_commit(partial(self._send_noted, using), using=using)

    def _send_noted(self, using: str) -> None:
        """Send all of a transaction's rows at its first callback, so that the others have none."""
        rows = self._rows.using(using)
        keys = vars(self._noted).pop(using, ())
        self._send(keys, lambda some: _with_keys(rows.filter(pk__in=some)))


def _with_keys(instances: Iterable[Any]) -> Iterator[tuple[Any, Any]]:
    return ((instance.pk, instance) for instance in instances)
