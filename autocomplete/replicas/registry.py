"""Which collections this process has loaded."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from autocomplete.db.database import Database
from autocomplete.errors import AutocompleteError, UnknownCollectionError
from autocomplete.log import report
from autocomplete.model.settings import check_name, unknown_collection
from autocomplete.replicas.limits import ReplicaLimits
from autocomplete.replicas.loader import ReplicaLoader
from autocomplete.replicas.replica import Replica
from autocomplete.replicas.segments import SegmentProvider
from autocomplete.settings import HistorySettings
from autocomplete.store import collection_rows
from autocomplete.store.change import Change


class ReplicaRegistry:
    """A collection with a slot is loaded or about to be."""

    def __init__(
        self,
        database: Database,
        segments: SegmentProvider,
        settings: HistorySettings,
        limits: ReplicaLimits,
    ) -> None:
        self.replicas: dict[str, Replica] = {}
        self.loaders: dict[str, ReplicaLoader] = {}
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
        return name not in self.replicas and (self.on_demand or name in self.loaders)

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
                collection_row = collection_rows.named(tx, [name]).get(name)
            if collection_row and not collection_row.is_private:
                return
        raise unknown_collection(name)

    def load(self, name: str) -> Replica:
        self.require_served(name)
        if name not in self.loaders:
            if not self.on_demand:
                raise unknown_collection(name) from None
            with self._database.read(patience=10) as tx:
                collection_rows.one(tx, name)  # So that made-up names get no slot.
        with _as_our_error(name):
            return self.loader(name).load()

    def load_or_none(self, name: str) -> Replica | None:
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
            self.loader(name)
            self.sync(name)
            return self.load(name)
        with _as_our_error(name):
            return self._new_loader(name, served=False).load()

    def loader(self, name: str) -> ReplicaLoader:
        return self.loaders.get(name) or self.loaders.setdefault(name, self._new_loader(name))

    def _new_loader(self, name: str, *, served: bool = True) -> ReplicaLoader:
        def on_replaced(replica: Replica | None) -> None:
            if replica is None:
                self.replicas.pop(name, None)
            # The slot may have been dropped while it was loading. It must be followed again.
            elif served and self.loaders.setdefault(name, loader) is loader:
                self.replicas[name] = replica

        loader = ReplicaLoader(
            name, self._database, self._segments, self.lock, self._limits, on_replaced
        )
        return loader

    def drop(self, name: str) -> None:
        if loader := self.loaders.pop(name, None):
            loader.unload()

    def note(self, name: str) -> None:
        """The collection exists, as a write of this process has shown."""
        if self.serves(name) and not self.on_demand:
            self.loader(name)

    def apply_own(self, change: Change) -> bool:
        """Show a write of this process at once. False if it must `sync` instead."""
        self.note(change.collection)
        loader = self.loaders.get(change.collection)
        return loader.apply_own(change) if loader else True

    def sync(self, name: str, seconds: float | None = None) -> None:
        """Make the replica show all that was written before now; in a hurry, only the feed.

        In an outage there is nothing to wait for, and the writes are durable all the same.
        """
        if loader := self.loaders.get(name):
            with suppress(AutocompleteError):
                if seconds is None:
                    loader.follow()
                    loader.make_whole()
                else:
                    loader.follow(wait=max(seconds, 0))

    def after_fork(self) -> None:
        self._segments.after_fork()
        for loader in self.loaders.values():
            loader.reset_threads()


@contextmanager
def _as_our_error(name: str) -> Iterator[None]:
    try:
        yield
    except AutocompleteError:
        raise
    except Exception as error:
        report(f'Cannot load the collection "{name}".', error)
        raise AutocompleteError(f'Cannot load the collection "{name}". See the log.') from None
