"""Which collections this process has loaded."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from autocomplete.errors import AutocompleteError, UnknownCollectionError
from autocomplete.live.limits import Limits
from autocomplete.live.replica import Replica
from autocomplete.live.segments import Segments
from autocomplete.live.slot import Slot
from autocomplete.log import report
from autocomplete.model.settings import check_name, unknown_collection
from autocomplete.settings import HistorySettings
from autocomplete.store import heads
from autocomplete.store.change import Change
from autocomplete.store.database import Database


class Registry:
    """A collection with a slot is loaded or about to be."""

    def __init__(
        self, database: Database, segments: Segments, settings: HistorySettings, limits: Limits
    ) -> None:
        self.replicas: dict[str, Replica] = {}
        self.slots: dict[str, Slot] = {}
        self.only = None if settings.collections is None else frozenset(settings.collections)
        self.template = settings.new_collections_from
        self.on_demand = False
        """Whether there are too many collections for all of them to have a slot."""
        self.closed = False
        self.lock = threading.Lock()
        """Held while any replica changes."""
        self._database, self._segments, self._limits = database, segments, limits

    def serves(self, name: str) -> bool:
        return self.only is None or name in self.only

    def require_served(self, name: str) -> None:
        if not self.serves(check_name(name)):
            raise UnknownCollectionError(
                f'This process does not load "{name}". Add it to the "collections" setting.'
            ) from None

    def must_load(self, name: str) -> bool:
        """Whether `load` would go to the database."""
        return name not in self.replicas and (self.on_demand or name in self.slots)

    def is_known_public(self, name: str) -> bool:
        replica = self.replicas.get(name)
        return replica is not None and not replica.rules.settings.private

    def may_be_unloaded(self, name: str) -> bool:
        """Whether only the database can say if it exists, for all that a stranger may know."""
        return self.on_demand or self.must_load(name)

    def require_public(self, name: str, patience: float, *, up_to_date: bool) -> None:
        """A private collection takes the same way as a missing one, to the same error.

        Unless `up_to_date`, one that was made within the last poll may count as missing.
        """
        if self.is_known_public(name):
            return
        self.require_served(name)
        if up_to_date or self.may_be_unloaded(name):
            with self._database.read(patience) as tx:
                head = heads.named(tx, [name]).get(name)
            if head and not head.is_private:
                return
        raise unknown_collection(name)

    def load(self, name: str) -> Replica:
        self.require_served(name)
        if name not in self.slots:
            if not self.on_demand:
                raise unknown_collection(name) from None
            with self._database.read(patience=10) as tx:
                heads.one(tx, name)  # So that made-up names get no slot.
        with _as_our_error(name):
            return self.slot(name).load()

    def load_unless_unborn(self, name: str) -> Replica | None:
        """None if its first commit is yet to make it."""
        try:
            return self.load(name)
        except UnknownCollectionError:
            if self.template is None or not self.serves(name):
                raise
        return None

    def borrow(self, name: str) -> Replica:
        """A current replica, also of a collection that this process does not serve."""
        if self.serves(name):
            self.slot(name)
            self.sync(name)
            return self.load(name)
        with _as_our_error(name):
            return self._new_slot(name, served=False).load()

    def slot(self, name: str) -> Slot:
        return self.slots.get(name) or self.slots.setdefault(name, self._new_slot(name))

    def _new_slot(self, name: str, *, served: bool = True) -> Slot:
        def on_replaced(replica: Replica | None) -> None:
            if replica is None:
                self.replicas.pop(name, None)
            # The slot may have been dropped while it was loading. It must be followed again.
            elif served and self.slots.setdefault(name, slot) is slot:
                self.replicas[name] = replica

        slot = Slot(name, self._database, self._segments, self.lock, self._limits, on_replaced)
        return slot

    def drop(self, name: str) -> None:
        if slot := self.slots.pop(name, None):
            slot.unload()

    def note(self, name: str) -> None:
        """The collection exists, as a write of this process has shown."""
        if self.serves(name) and not self.on_demand:
            self.slot(name)

    def apply_own(self, change: Change) -> bool:
        """Show a write of this process at once. False if it must `sync` instead."""
        self.note(change.collection)
        slot = self.slots.get(change.collection)
        return slot.apply_own(change) if slot else True

    def sync(self, name: str, seconds: float | None = None) -> None:
        """Make the replica show all that was written before now; in a hurry, only the feed.

        In an outage there is nothing to wait for, and the writes are durable all the same.
        """
        if slot := self.slots.get(name):
            with suppress(AutocompleteError):
                if seconds is None:
                    slot.follow()
                    slot.make_whole()
                else:
                    slot.follow(wait=max(seconds, 0))

    def after_fork(self) -> None:
        self._segments.after_fork()
        for slot in self.slots.values():
            slot.reset_threads()


@contextmanager
def _as_our_error(name: str) -> Iterator[None]:
    try:
        yield
    except AutocompleteError:
        raise
    except Exception as error:
        report(f'Cannot load the collection "{name}".', error)
        raise AutocompleteError(f'Cannot load the collection "{name}". See the log.') from None
