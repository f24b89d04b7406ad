"""Making changes to collections exactly once, however often the database has to be tried."""

from collections.abc import Callable, Collection
from contextlib import nullcontext
from typing import TypeVar

from autocomplete.db.database import Database
from autocomplete.db.deadline import Deadline
from autocomplete.db.transaction import Transaction
from autocomplete.store import collection_rows
from autocomplete.store.change import Change, begin, finish
from autocomplete.store.housekeeping_schedule import HousekeepingSchedule

T = TypeVar("T")


class ChangeWriter:
    """Runs edits as changes, each of which also schedules its collection's housekeeping."""

    def __init__(self, database: Database, schedule: HousekeepingSchedule) -> None:
        self.database = database
        self.schedule = schedule

    def change(
        self, collection: str, edit: Callable[[Change], T], deadline: Deadline
    ) -> tuple[T, Change]:
        """Run the edit as one change, and return its result with the committed change.

        The edit may be called several times, but takes effect exactly once. Raises
        UnknownCollectionError if the collection does not exist, and DatabaseUnavailableError if the
        write fails.
        """

        def edit_one(tx: Transaction, changes: dict[str, Change]) -> T:
            if collection not in changes:
                raise collection_rows.missing(tx, collection)
            changes[collection].collection_row.require_known()
            return edit(changes[collection])

        result, changes = self.change_several([collection], edit_one, deadline, batching=False)
        return result, changes[collection]

    def change_several(
        self,
        names: Collection[str],
        edit: Callable[[Transaction, dict[str, Change]], T],
        deadline: Deadline,
        *,
        batching: bool = True,
    ) -> tuple[T, dict[str, Change]]:
        """Run the edit on a change to each collection, exactly once and in one transaction.

        The edit gets no change for a collection that does not exist, and may get none for one that
        another writer has locked. With `batching`, it must not count on reading what it has
        written.
        """
        last_try: tuple[T, dict[str, Change]] | None = None

        def work(tx: Transaction) -> tuple[T, dict[str, Change]]:
            nonlocal last_try
            # Taking the locks waits for the outcome of an earlier try.
            changes = begin(tx, names, wait=deadline.may_have_landed)
            # With shards, a statement about several collections would go to every shard.
            may_batch = batching and not self.database.backend.is_sharded
            with tx.batching() if may_batch else nullcontext():
                # If the previous try was committed after all, these changes stay empty.
                if not (last_try and deadline.may_have_landed and landed(last_try[1], changes)):
                    deadline.may_have_landed = False
                    last_try = edit(tx, changes), changes
                finish(tx, changes.values(), self.schedule)
            return last_try

        def landed(earlier: dict[str, Change], now: dict[str, Change]) -> bool:
            """Return True if the earlier try was committed. Raise if the feed cannot tell."""
            for name in earlier.keys() & now.keys():
                if (outcome := now[name].has_landed(earlier[name])) is not None:
                    return outcome
            if earlier:
                raise deadline.write_error()
            return False

        return self.database.write(work, deadline)
