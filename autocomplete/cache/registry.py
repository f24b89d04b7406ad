"""The collections that this process has loaded, and the way to load the others."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from autocomplete.cache.loader import ReplicaLoader
from autocomplete.cache.segments import SegmentProvider
from autocomplete.core import collection_rows
from autocomplete.core.change import Change
from autocomplete.core.limits import ReplicaLimits
from autocomplete.core.replica import Replica
from autocomplete.core.settings import check_name, is_public, unknown_collection
from autocomplete.db.database import Database
from autocomplete.errors import AutocompleteError, UnknownCollectionError
from autocomplete.log import report
from autocomplete.settings import HistorySettings


class ReplicaRegistry:
    """Holds a loader for each collection that is loaded, or is about to be.

    Look-ups read `replicas` without a lock. With few collections, every one has a loader, so a name
    without a loader is known to be missing and costs no query.
    """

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
        """True if there are too many collections to load all, so each is loaded on first use."""
        self.is_listed = False
        """False until the database has first said which collections there are."""
        self.closed = False
        self.lock = threading.Lock()
        """This lock is held while any replica changes, and across a fork."""
        self._database, self._segments, self._limits = database, segments, limits

    @property
    def _may_lack_loaders(self) -> bool:
        return self.on_demand or not self.is_listed

    def serves(self, name: str) -> bool:
        return self.only is None or name in self.only

    def require_served(self, name: str) -> None:
        """Raise UnknownCollectionError if the `collections` setting leaves this collection out."""
        if not self.serves(check_name(name)):
            raise UnknownCollectionError(
                f'This process does not load "{name}". Add it to the "collections" setting.'
            ) from None

    def must_load(self, name: str) -> bool:
        """Return True if `load` would have to query the database, and so may block."""
        return name not in self.replicas and (self._may_lack_loaders or name in self.loaders)

    def is_known_public(self, name: str) -> bool:
        """Return True if the collection is loaded and answers outsiders. It makes no query."""
        replica = self.replicas.get(name)
        return replica is not None and is_public(name, replica.rules.settings.private)

    def is_known_not_private(self, name: str) -> bool:
        """Return True if the collection is loaded and answers this machine. It makes no query."""
        replica = self.replicas.get(name)
        return replica is not None and not replica.rules.settings.private

    def may_be_unloaded(self, name: str) -> bool:
        """Return True if the collection may exist although it is not loaded.

        Only a query can then tell whether it is public.
        """
        return self._may_lack_loaders or self.must_load(name)

    def private_setting(self, name: str, timeout: float, *, up_to_date: bool) -> bool | None:
        """Return the collection's setting `private`, or True if there is no such collection.

        A closed collection takes the same steps as a missing one, so a stranger cannot tell them
        apart. Unless `up_to_date` is set, one that was created since the last poll may be missed.
        """
        self.require_served(name)
        if up_to_date or self.may_be_unloaded(name):
            with self._database.read(timeout) as tx:
                collection_row = collection_rows.named(tx, [name]).get(name)
            return collection_row.private if collection_row else True
        replica = self.replicas.get(name)
        return replica.rules.settings.private if replica else True

    def load(self, name: str) -> Replica:
        """Return the collection's replica, loading it first if necessary.

        Raises UnknownCollectionError if it does not exist or is not served here, and another
        AutocompleteError if it cannot be loaded.
        """
        self.require_served(name)
        if name not in self.loaders:
            if not self._may_lack_loaders:
                raise unknown_collection(name) from None
            with self._database.read(10) as tx:
                collection_rows.one(tx, name)  # So that made-up names get no loader.
        with _reporting_load_errors(name):
            return self.loader(name).load()

    def load_or_none(self, name: str) -> Replica | None:
        """Do as `load` does, but return None if a first commit would create the collection."""
        try:
            return self.load(name)
        except UnknownCollectionError:
            if self.template is None or not self.serves(name):
                raise
        return None

    def current_replica(self, name: str) -> Replica:
        """Return an up-to-date replica, even of a collection that this process does not serve.

        In that case it is loaded for this call alone, and follows no later change.
        """
        if self.serves(name):
            self.loader(name)
            self.sync(name)
            return self.load(name)
        with _reporting_load_errors(name):
            return self._new_loader(name, served=False).load()

    def loader(self, name: str) -> ReplicaLoader:
        """Return the collection's loader, and register a new one if it has none."""
        return self.loaders.get(name) or self.loaders.setdefault(name, self._new_loader(name))

    def _new_loader(self, name: str, *, served: bool = True) -> ReplicaLoader:
        """Make a loader. If `served` is set, each replica that it loads is put into `replicas`."""

        def on_replaced(replica: Replica | None) -> None:
            if replica is None:
                self.replicas.pop(name, None)
            # The loader may have been dropped while it was loading. It is put back, to be followed.
            elif served and self.loaders.setdefault(name, loader) is loader:
                self.replicas[name] = replica

        loader = ReplicaLoader(
            name, self._database, self._segments, self.lock, self._limits, on_replaced
        )
        return loader

    def drop(self, name: str) -> None:
        """Unload the collection, and forget its loader."""
        if loader := self.loaders.pop(name, None):
            loader.unload()

    def note_exists(self, name: str) -> None:
        """Record that the collection exists, as a write of this process has just shown."""
        if self.serves(name) and not self.on_demand:
            self.loader(name)

    def apply_own(self, change: Change) -> bool:
        """Put a durable change of this process straight into the replica, ahead of the feed.

        Return False if the replica cannot take it, as when the change is very large or was made
        under other rules. The caller must then call `sync` before it reports success.
        """
        self.note_exists(change.collection)
        loader = self.loaders.get(change.collection)
        return loader.apply_own(change) if loader else True

    def sync(self, name: str, seconds: float | None = None) -> None:
        """Make the replica show everything that was written before this call.

        With `seconds`, it only applies the feed: it waits for no new segment, and at most that long
        for another thread. An outage is not raised, because the writes are durable all the same.
        """
        if loader := self.loaders.get(name):
            with suppress(AutocompleteError):
                if seconds is None:
                    loader.follow()
                    loader.wait_until_complete()
                else:
                    loader.follow(timeout=max(seconds, 0))

    def after_fork(self, *, was_paused: bool) -> None:
        """Forget the parent's builder processes and locks. Call it in a forked child.

        Unless the parent `was_paused`, the thread that held the lock may have left a replica half
        changed, and so they are all loaded again.
        """
        self._segments.after_fork()
        is_torn = self.lock.locked() and not was_paused
        if self.lock.locked():
            self.lock.release()
        for loader in self.loaders.values():
            loader.reset_threads()
            if is_torn:
                loader.unload()


@contextmanager
def _reporting_load_errors(name: str) -> Iterator[None]:
    """Log an unexpected error while loading, and raise an AutocompleteError in its place."""
    try:
        yield
    except AutocompleteError:
        raise
    except Exception as error:
        report(f'Cannot load the collection "{name}".', error)
        raise AutocompleteError(f'Cannot load the collection "{name}". See the log.') from None
