"""Making a write durable, and then showing it in this process."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any, Protocol, TypeVar

from autocomplete.core import lifecycle
from autocomplete.core.change import Change, ChangeWriter
from autocomplete.core.replica import Replica
from autocomplete.db.deadline import Deadline
from autocomplete.db.ids import new_id
from autocomplete.db.transaction import Transaction
from autocomplete.errors import AutocompleteError, ConflictError, DatabaseUnavailableError

T = TypeVar("T")


class Replicas(Protocol):
    """What a writer needs of the replicas of its process, which `cache.registry` provides."""

    replicas: dict[str, Replica]
    template: str | None

    def apply_own(self, change: Change) -> bool: ...
    def sync(self, name: str, seconds: float | None = None) -> None: ...
    def note_exists(self, name: str) -> None: ...
    def is_known_public(self, name: str) -> bool: ...
    def drop(self, name: str) -> None: ...


class Writer:
    """Makes an admin's writes, and shows them in this process.

    When a method returns, its write is durable, and this process's suggestions reflect it unless
    `show=False` was passed. Long jobs are split into many changes, so that commits get a turn.
    After `closed` is set, the methods raise AutocompleteError.
    """

    def __init__(
        self, changes: ChangeWriter, replicas: Replicas, timeout: float, visitor_secret: str
    ) -> None:
        self.changes = changes
        self.database = changes.database
        self.closed = False
        self.saw_housekeeping_due = False
        self.on_housekeeping_due: list[Callable[[], None]] = []
        """Each is called after a write that finds its collection's housekeeping due."""
        self.replicas = replicas
        self.timeout = timeout
        self.visitor_secret = visitor_secret

    def housekeeping_deadline(self) -> Deadline:
        """Return a deadline for one write of housekeeping, which also runs while closing."""
        return Deadline(self.timeout)

    def _deadline(self, seconds: float | None = None) -> Deadline:
        """Return a deadline for one write. Raises AutocompleteError if the history is closed."""
        if self.closed:
            raise AutocompleteError("The history is closed. Open it again.")
        return Deadline(seconds or self.timeout)

    def publish(self, change: Change) -> bool:
        """Apply a committed change to this process's replica.

        Return False if the replica has to read the feed instead, which `show` makes it do.
        """
        due_at = change.collection_row.tidy_at
        if due_at is not None and due_at <= change.now:
            self.saw_housekeeping_due = True
            for listener in self.on_housekeeping_due:
                listener()
        return self.replicas.apply_own(change)

    def change(
        self,
        collection: str,
        edit: Callable[[Change], T],
        seconds: float | None = None,
        *,
        show: bool = True,
    ) -> T:
        """Run the edit as one change to the collection, and return the edit's result.

        `seconds` replaces the usual timeout. A long job passes `show=False`, and calls `show` once
        at its end.
        """
        result, change = self.changes.change(collection, edit, self._deadline(seconds))
        if not self.publish(change) and show:
            self.show(collection)
        return result

    def show(self, collection: str) -> None:
        """Make this process's replica reflect all that has been written to the collection.

        That includes publishing the catalogue in its `phrases_from`.
        """
        registry = self.replicas
        registry.sync(collection)
        replica = registry.replicas.get(collection)
        source = replica.rules.settings.phrases_from if replica else None
        if source and not registry.is_known_public(source):
            registry.sync(source)

    def change_in_steps(
        self, collection: str, step: Callable[[Change], T | None], *, show: bool = True
    ) -> T:
        """Repeat a step, each time in a change of its own, until it gives a result."""
        while (result := self.change(collection, step, show=show)) is None:
            pass
        return result

    def create(
        self, collection: str, work: Callable[[Transaction], T], seconds: float | None = None
    ) -> T:
        """Run work that may create the collection, make it known here, and return the result."""
        made = self.database.write(work, self._deadline(seconds))
        self.replicas.note_exists(collection)
        self.show(collection)
        return made

    def create_new(
        self,
        name: str,
        matching: str | None,
        settings: Mapping[str, Any],
        *,
        kind: str | None = None,
        template: str | None = None,
        then: Callable[[Transaction, str, str], None] | None = None,
        may_revive: bool = True,
    ) -> None:
        """Make a collection, as `lifecycle.create` describes. Raises ConflictError if it exists.

        If it has a template, `then` is called in the same transaction with both of their names.
        """
        version = new_id()
        options: dict[str, Any] = {"kind": kind, "template": template, "may_revive": may_revive}

        def work(tx: Transaction) -> bool:
            made = lifecycle.create(tx, name, version, matching, settings, **options)
            if made and then and template:
                then(tx, template, name)
            return made

        if not self.create(name, work):
            raise ConflictError(f'The collection "{name}" exists already. Choose another name.')

    def record_template(self) -> None:
        """Store the setting `new_collections_from`, if this process has it, for migrations."""
        if (template := self.replicas.template) is None:
            return
        with self.database.read() as tx:
            if lifecycle.recorded_template(tx) == template:
                return
        with suppress(DatabaseUnavailableError):  # A read-only database can still be served.
            record = partial(lifecycle.record_template, template=template)
            self.database.write(record, self._deadline())

    def drop(self, collection: str, *, permanently: bool = False) -> None:
        """Drop the collection at once, and then remove its rows."""
        drop = partial(lifecycle.drop, name=collection, permanently=permanently)
        self.database.write(drop, self._deadline())
        self.replicas.drop(collection)
        self.sweep(collection)

    def sweep(self, collection: str) -> None:
        """Remove the rows of a dropped collection."""
        while self.database.write(partial(lifecycle.sweep_some, name=collection), self._deadline()):
            pass
