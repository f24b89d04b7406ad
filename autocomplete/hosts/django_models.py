"""Keeping a catalogue in step with a Django model. Django is imported only once this is used."""

import threading
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import product
from typing import Any
from weakref import WeakSet

from autocomplete.db.transaction import CHUNK
from autocomplete.hosts.model_sync import AsItem, History, ModelSync, Snapshot
from autocomplete.results import Replaced


class DjangoSync(ModelSync):
    """Keeps a catalogue in step with a Django model.

        products = DjangoSync(history, Product, "products", lambda p: {"text": p.name})

    `history` may also be a function that returns the history. The last argument returns an object's
    item without its `id`, which is the primary key, or None to keep the object out. Changes are
    sent after the transaction has committed, and never if it rolls back. A failure to send is
    logged.

    Saves through the model's children and proxies count too. The signals do not tell of `update()`,
    `bulk_create()`, `bulk_update()`, changes to related rows, or other programs. After those, call
    `resync`.
    """

    def __init__(self, history: History, model: Any, collection: str, as_item: AsItem) -> None:
        """Start to send the model's changes to the catalogue called `collection`."""
        from django.db.models.signals import class_prepared, post_delete, post_save

        super().__init__(history, collection, as_item)
        self._model, self._signals = model, (post_save, post_delete)
        self._rows = model._default_manager  # noqa: SLF001 (Django documents this name.)
        self._key_name = model._meta.pk.attname  # noqa: SLF001 (And this one.)
        self._noted = threading.local()  # The keys by database alias, as each thread has its own.
        self._senders: list[Any] = []
        self._extended: WeakSet[Any] = WeakSet()
        self._listen_to(model)
        class_prepared.connect(self._listen_to, weak=False)

    def _listen_to(self, sender: Any, **_: Any) -> None:
        """Connect the signals of a class and its descendants, if they are kinds of the model.

        A receiver for all senders would keep Django from deleting any model's rows in bulk.
        """
        if issubclass(sender, self._model):
            self._senders.append(sender)
            for signal in self._signals:
                signal.connect(self._note, sender=sender, weak=False)
            for child in sender.__subclasses__():
                self._listen_to(child)

    def resync(self, *, force: bool = False) -> Replaced:
        """Make the catalogue equal to all of the model's rows, as `replace_items` does."""
        return self._replace(_with_keys(self._rows.iterator(CHUNK)), force)

    def close(self) -> None:
        """Disconnect the signals, so that no more changes are sent."""
        from django.db.models.signals import class_prepared

        class_prepared.disconnect(self._listen_to)
        for signal, sender in product(self._signals, self._senders):
            signal.disconnect(self._note, sender=sender)

    def _note(self, instance: Any, using: str, **_: Any) -> None:
        from django.db import transaction

        keys, connection = vars(self._noted), transaction.get_connection(using)
        # A child's own primary key need not be that of the model.
        keys.setdefault(using, set()).add(getattr(instance, self._key_name))
        if connection.commit_on_exit if connection.in_atomic_block else connection.get_autocommit():
            transaction.on_commit(partial(self._send_noted, using), using=using)
        elif connection not in self._extended:
            self._send_at_manual_commit(connection)

    def _read_noted(self, using: str) -> Snapshot:
        rows, keys = self._rows.using(using), vars(self._noted).pop(using, ())
        return self._snapshot(keys, lambda some: _with_keys(rows.filter(pk__in=some)))

    def _send_noted(self, using: str) -> None:
        """Send all of a transaction's rows at its first callback, so that the others have none."""
        if using in vars(self._noted):
            with self._sparing_the_host():
                self._send(self._read_noted(using))

    def _send_at_manual_commit(self, connection: Any) -> None:
        """Extend the connection's next `commit`. With autocommit off, Django has no hook for it.

        The rows are read beforehand, or that would begin a transaction which nobody ends.
        """
        from django.db import transaction

        commit = connection.commit
        self._extended.add(connection)

        def commit_and_send() -> None:
            self._extended.discard(connection)
            connection.commit, snapshot = commit, None
            with self._sparing_the_host(), transaction.atomic(connection.alias):
                snapshot = self._read_noted(connection.alias)
            commit()
            if snapshot:
                self._send(snapshot)

        connection.commit = commit_and_send


def _with_keys(instances: Iterable[Any]) -> Iterator[tuple[Any, Any]]:
    return ((instance.pk, instance) for instance in instances)
