"""Polling the database, so that this process's replicas follow whoever writes to it."""

import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from autocomplete.cache.registry import ReplicaRegistry
from autocomplete.core import collection_rows
from autocomplete.core.limits import ReplicaLimits
from autocomplete.db.database import Database
from autocomplete.db.transaction import Transaction
from autocomplete.errors import DatabaseUnavailableError, UnknownCollectionError
from autocomplete.log import log, report

_POLL_TIMEOUT = 3
_POLLS_BETWEEN_LISTINGS = 100
_RETRY_SECONDS = 1
_STALE = "Suggestions come from memory and may grow stale."
_NOT_LOADED = "Nothing can be suggested until then."


class Follower:
    """Notices changes in the database, and has the loaded collections follow them.

    `poll` applies the feed and notes which collections need a new segment, and `refresh_segments`
    provides those. Each runs on a thread of its own, so replicas keep following while a segment is
    built. A failure in one collection does not affect the others.
    """

    def __init__(
        self, database: Database, registry: ReplicaRegistry, limits: ReplicaLimits
    ) -> None:
        self.on_poll: list[Callable[[], None]] = []
        """The functions to call after every poll, whether or not it succeeded."""
        self.has_loaded = False
        """Whether `load_at_start` has succeeded. Until it has, each poll tries it again."""
        self._database, self._registry, self._limits = database, registry, limits
        self._fresh_at = self._polled_at = self._idle_checked_at = time.monotonic()
        self._polls = 0
        self._outage = False
        self._round_robin: deque[str] = deque()
        self._due: dict[str, None] = {}  # The collections that need a segment, in order.
        self._retry_at: dict[str, float] = {}  # When each failed collection is tried again.

    def load_at_start(self) -> None:
        """Load the collections that this process holds from its start.

        Raises DatabaseUnavailableError in an outage. Any other failure of a collection is logged,
        and later polls try that collection again.
        """
        with self._database.read() as tx:
            newest = self._newest_change_ids(tx, everything=True)
        loaders = [self._registry.loader(name) for name, id_ in newest.items() if id_ is not None]
        self._registry.is_listed = True
        for loader in loaders:
            with self._isolating_failures(loader.name, include_outages=False):
                loader.load()
        self._fresh_at = self._polled_at = time.monotonic()
        self.has_loaded = True

    @property
    def stale_seconds(self) -> float:
        """The age of the newest state of the database that every replica is known to show."""
        return time.monotonic() - self._fresh_at if self._database.backend.shared else 0

    @property
    def has_work(self) -> bool:
        """True if some collection is waiting for a new segment."""
        return bool(self._due)

    def poll(self, after_thaw: bool = False) -> None:
        """Apply the newest changes to the replicas, and then call the listeners.

        A failure is not raised. The log says when an outage begins, and when it ends.
        """
        try:
            if self.has_loaded:
                self._poll(after_thaw)
            else:
                self.load_at_start()
        except Exception as error:
            if not self._outage:
                report(_STALE if self.has_loaded else _NOT_LOADED, error)
            self._outage = True
        else:
            if self._outage:
                log.warning("The database answers again.")
            self._outage = False
        with self._registry.lock:  # So that no fork happens while a listener holds its own lock.
            for listener in self.on_poll:
                listener()

    def _poll(self, after_thaw: bool) -> None:
        """Follow each collection that has changed, and unload those that are gone or idle."""
        began, registry = time.monotonic(), self._registry
        for loader in list(registry.loaders.values()):
            loader.drop_if_damaged()
        with self._database.read(_POLL_TIMEOUT) as tx:
            newest = self._newest_change_ids(tx)
        self._polled_at, fresh = began, True
        for name, change_id in newest.items():
            if change_id is not None:
                fresh &= self._follow(name, change_id, after_thaw)
            elif name in registry.loaders and self._is_gone(name):
                self._forget(name)
        if fresh and not self._retry_at:
            self._fresh_at = began
        if registry.on_demand and began - self._idle_checked_at > self._limits.idle_seconds:
            self._idle_checked_at = began
            self._unload_idle()

    def _newest_change_ids(
        self, tx: Transaction, *, everything: bool = False
    ) -> dict[str, int | None]:
        """Return the newest change id of each collection that this poll should look at.

        The id is None if the collection does not exist. Among many collections only some are looked
        at, unless `everything` is set, so a poll's cost does not grow with their number. This is
        also where the registry is told whether to load on demand.
        """
        registry, few = self._registry, self._limits.few_collections
        self._polls += 1
        is_sharded = self._database.backend.is_sharded
        if registry.only is None and is_sharded and not everything:
            registry.on_demand = True  # Listing the collections would query every shard.
        elif registry.only is None and (
            not registry.on_demand or self._polls % _POLLS_BETWEEN_LISTINGS == 0
        ):
            listed = collection_rows.some_newest_change_ids(tx, few + 1)
            registry.on_demand = is_sharded or len(listed) > few
            if len(listed) <= few:
                return dict.fromkeys(list(registry.loaders)) | listed
        watched = set(registry.loaders) if registry.only is None else registry.only
        names, changed = list(watched), {}
        has_just_polled = time.monotonic() - self._polled_at < collection_rows.RECENT_SECONDS - 1
        if len(watched) > few and has_just_polled and not everything:
            # Ask for those that changed recently. That depends on the writers' clocks, so all
            # the others are checked as well, a few at each poll.
            changed = {
                n: id_ for n, id_ in collection_rows.recently_changed(tx).items() if n in watched
            }
            self._round_robin = self._round_robin or deque(names)
            names = [self._round_robin.popleft() for _ in range(min(few, len(self._round_robin)))]
            names += list(self._retry_at)
        return dict.fromkeys(names) | collection_rows.newest_change_ids(tx, names) | changed

    def _is_gone(self, name: str) -> bool:
        """Return True if the collection does not exist.

        It takes a new snapshot, since this process may have created the collection during the poll.
        """
        with self._database.read(_POLL_TIMEOUT) as tx:
            return name not in collection_rows.named(tx, [name])

    def _follow(self, name: str, change_id: int, after_thaw: bool) -> bool:
        """Bring one collection up to that change, and return True if it no longer counts as stale.

        If it needs a new segment, it is queued for the builder thread.
        """
        registry = self._registry
        loader = registry.loaders.get(name) if registry.on_demand else registry.loader(name)
        if loader is None or time.monotonic() < self._retry_at.get(name, 0):
            return loader is None
        followed = True
        if loader.replica and loader.replica.is_behind(change_id):
            with self._isolating_failures(name):
                if after_thaw:  # The builder may be following with a snapshot from before it.
                    followed = loader.follow(_POLL_TIMEOUT)
                else:
                    followed = loader.follow_to(change_id)
        if after_thaw and loader.replica and loader.replica.needs_reload:
            loader.unload()  # It has missed deletions, so look-ups wait for a new one instead.
        if loader.needs_segment():
            self._due[name] = None
        elif name in self._retry_at and loader.replica and not loader.replica.is_behind(change_id):
            del self._retry_at[name]
        replica = loader.replica
        if replica is None:
            return registry.on_demand
        return followed and not replica.needs_reload and not replica.has_deferred_rows

    def refresh_segments(self) -> None:
        """Give a new segment to each collection that needs one."""
        for name in list(self._due):
            if loader := self._registry.loaders.get(name):
                with self._isolating_failures(name):
                    loader.refresh_segment_if_due()
            self._due.pop(name, None)

    def _unload_idle(self) -> None:
        """Unload the collections that have had no look-up since the last call.

        One that is ahead of its cache file stays loaded until that file has been written again.
        """
        for name, loader in list(self._registry.loaders.items()):
            replica = loader.replica
            if replica and (replica.recently_used or replica.is_ahead_of_its_file):
                replica.recently_used = False
            else:
                self._forget(name)

    def _forget(self, name: str) -> None:
        self._registry.drop(name)
        self._retry_at.pop(name, None)

    @contextmanager
    def _isolating_failures(self, name: str, *, include_outages: bool = True) -> Iterator[None]:
        """Log an error in one collection and schedule a retry, instead of raising it.

        Without `include_outages`, DatabaseUnavailableError is raised all the same.
        """
        try:
            yield
        except UnknownCollectionError:
            pass  # It was dropped meanwhile, as the next poll will find.
        except Exception as error:
            if isinstance(error, DatabaseUnavailableError) and not include_outages:
                raise
            if name not in self._retry_at and not self._registry.closed:
                report(f'The collection "{name}" cannot be brought up to date.', error)
            self._retry_at[name] = time.monotonic() + _RETRY_SECONDS
