"""Writes other than commits. Each is durable, and shown by this process, on return."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar

from autocomplete.errors import AutocompleteError
from autocomplete.live.follower import Follower
from autocomplete.store import catalog, heads, pruning
from autocomplete.store.change import Change
from autocomplete.store.database import Database
from autocomplete.store.deadline import Deadline
from autocomplete.store.transaction import CHUNK, Transaction

T = TypeVar("T")

_RELOAD_PATIENCE = 600  # A change of `matches` rebuilds the cache.


class Writer:
    def __init__(self, database: Database, follower: Follower, timeout: float) -> None:
        self.database = database
        self.closed = False
        self.saw_housekeeping_due = False
        self._follower = follower
        self._timeout = timeout

    def _deadline(self, seconds: float | None = None) -> Deadline:
        if self.closed:
            raise AutocompleteError("The history is closed. Open it again.")
        return Deadline(seconds or self._timeout)

    def publish(self, change: Change) -> bool:
        """Show a durable change in this process. False if that takes a `sync`."""
        self.saw_housekeeping_due |= (change.head.tidy_at or 0) <= change.now
        return self._follower.apply_own(change)

    def change(
        self, collection: str, edit: Callable[[Change], T], seconds: float | None = None
    ) -> T:
        result, change = self.database.change(collection, edit, self._deadline(seconds))
        if not self.publish(change):
            self._follower.sync(collection, _RELOAD_PATIENCE)
        return result

    def change_in_steps(self, collection: str, step: Callable[[Change], T | None]) -> T:
        """Repeat a step, each time in a change of its own, until it gives a result."""
        while (result := self.change(collection, step)) is None:
            pass
        return result

    def write(self, collection: str, work: Callable[[Transaction], T]) -> T:
        """Do idempotent work that is no change, such as making a collection, and follow it."""
        result = self.database.write(work, self._deadline())
        self._follower.sync(collection, _RELOAD_PATIENCE)
        return result

    def sweep(self, collection: str) -> None:
        """Remove the rows of a dropped collection."""
        while self.database.write(partial(catalog.sweep_some, name=collection), self._deadline()):
            pass

    def prune(self, collection: str) -> int:
        """Apply `retention_days` and `max_sentences`. Returns how many sentences went.

        What arrives meanwhile waits for the next call, or a trickle would never let it end.
        """
        removed = 0
        for choose in (pruning.expired, pruning.excess):
            more = True
            while more:
                with self.database.read() as tx:
                    candidates = choose(tx, heads.one(tx, collection))
                for start in range(0, len(candidates), CHUNK):
                    step = partial(pruning.remove, candidates=candidates[start : start + CHUNK])
                    removed += self.change_in_steps(collection, step)
                more = len(candidates) == pruning.MOST_AT_ONCE
        return removed
