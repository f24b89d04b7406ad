"""All writes other than commits: edits, imports, and creating, pruning and dropping."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

from autocomplete.cache.registry import ReplicaRegistry
from autocomplete.core import collection_rows, lifecycle, scans
from autocomplete.core.change import Change, ChangeWriter, recorded
from autocomplete.db.deadline import Deadline
from autocomplete.db.ids import new_id
from autocomplete.db.transaction import CHUNK, Transaction
from autocomplete.errors import AutocompleteError, ConflictError, DatabaseUnavailableError
from autocomplete.features.audit import trail
from autocomplete.features.editing import clearing, edits, pruning
from autocomplete.features.insight import report
from autocomplete.features.rules_file import applying
from autocomplete.features.tags import registry

T = TypeVar("T")

_SCAN_TIMEOUT = 600


class AdminWriter:
    """Makes an admin's writes, and shows them in this process.

    When a method returns, its write is durable, and this process's suggestions reflect it unless
    `show=False` was passed. Long jobs are split into many changes, so that commits get a turn.
    After `closed` is set, the methods raise AutocompleteError.
    """

    def __init__(self, changes: ChangeWriter, registry: ReplicaRegistry, timeout: float) -> None:
        self.changes = changes
        self.database = changes.database
        self.closed = False
        self.saw_housekeeping_due = False
        self.on_housekeeping_due: list[Callable[[], None]] = []
        """Each is called after a write that finds its collection's housekeeping due."""
        self._registry = registry
        self._timeout = timeout

    def housekeeping_deadline(self) -> Deadline:
        """Return a deadline for one write of housekeeping, which also runs while closing."""
        return Deadline(self._timeout)

    def _deadline(self, seconds: float | None = None) -> Deadline:
        """Return a deadline for one write. Raises AutocompleteError if the history is closed."""
        if self.closed:
            raise AutocompleteError("The history is closed. Open it again.")
        return Deadline(seconds or self._timeout)

    def publish(self, change: Change) -> bool:
        """Apply a committed change to this process's replica.

        Return False if the replica has to read the feed instead, which `show` makes it do.
        """
        due_at = change.collection_row.tidy_at
        if due_at is not None and due_at <= change.now:
            self.saw_housekeeping_due = True
            for listener in self.on_housekeeping_due:
                listener()
        return self._registry.apply_own(change)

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
        registry = self._registry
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
        self._registry.note_exists(collection)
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
        with_pins: bool = False,
        may_revive: bool = True,
    ) -> None:
        """Make a collection, as `catalog.create` describes. Raises ConflictError if it exists."""
        version = new_id()
        options: dict[str, Any] = {"kind": kind, "template": template, "may_revive": may_revive}

        def work(tx: Transaction) -> bool:
            made = lifecycle.create(tx, name, version, matching, settings, **options)
            if made and with_pins and template:
                applying.copy_pins(tx, template, name)
            return made

        if not self.create(name, work):
            raise ConflictError(f'The collection "{name}" exists already. Choose another name.')

    def record_template(self) -> None:
        """Store the setting `new_collections_from`, if this process has it, for migrations."""
        if (template := self._registry.template) is None:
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
        self._registry.drop(collection)
        self.sweep(collection)

    def sweep(self, collection: str) -> None:
        """Remove the rows of a dropped collection."""
        while self.database.write(partial(lifecycle.sweep_some, name=collection), self._deadline()):
            pass

    def clear(self, collection: str) -> int:
        """Remove all sentences and the records about them. Return how many sentences there were."""
        entry, cleared, after = trail.Entry("clear", {}), 0, ""

        def remove_sentences(change: Change) -> list[str] | None:
            keys = clearing.remove_some_sentences(change, after)
            entry.detail["sentences"] = cleared + len(keys or ())
            return keys

        records = recorded(entry, clearing.remove_some_records)
        self.change_in_steps(collection, records, show=False)
        step = recorded(entry, remove_sentences)
        while keys := self.change_in_steps(collection, step, show=False):
            cleared, after = cleared + len(keys), keys[-1]
        self.show(collection)
        return cleared

    def drop_tag(self, collection: str, tag: str) -> bool:
        """Remove a tag from the collection and its sentences, and return True if it existed.

        The tag itself goes first, so that public commits can add no more to it.
        """
        existed = self.change(collection, partial(registry.remove, tag=tag))
        with self.database.read(_SCAN_TIMEOUT) as tx:
            keys = scans.keys_with_tag(tx, collection, tag)
        for start in range(0, len(keys), CHUNK):
            step = partial(edits.untag, keys=keys[start : start + CHUNK], tag=tag)
            self.change_in_steps(collection, step, show=False)
        self.show(collection)
        return existed

    def trim_insight(self, collection: str) -> None:
        """Drop the daily statistics of the sentences that are too long unused for any report."""
        keys = [""]
        while keys and not self.closed:
            with self.database.read(_SCAN_TIMEOUT) as tx:
                keys = report.expired(tx, collection, after=keys[-1])
            if keys:
                self.change(collection, partial(report.trim, keys=keys), show=False)

    def prune(self, collection: str, *, by_admin: bool = True) -> int:
        """Apply `retention_days` and `max_sentences`, and return how many sentences were removed.

        Sentences that arrive meanwhile wait for the next call, or a trickle of commits would never
        let this one end. Housekeeping is not recorded in the audit trail, and waits for no replica.
        """
        entry, removed = trail.Entry("prune", {}), 0

        def remove(change: Change, candidates: list[pruning.Candidate]) -> int | None:
            some = pruning.remove(change, candidates)
            if by_admin:
                entry.detail["sentences"] = removed + (some or 0)
                change.audit.append(entry)
            return some

        for choose in (pruning.expired, pruning.excess):
            more = True
            while more:
                with self.database.read() as tx:
                    candidates = choose(tx, collection_rows.one(tx, collection))
                for start in range(0, len(candidates), CHUNK):
                    step = partial(remove, candidates=candidates[start : start + CHUNK])
                    removed += self.change_in_steps(collection, step, show=False)
                more = len(candidates) == pruning.MOST_AT_ONCE
        if removed and by_admin:
            self.show(collection)
        return removed
