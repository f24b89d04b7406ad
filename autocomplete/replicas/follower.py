"""Polling the database, so that this process's replicas follow whoever writes to it."""

import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from autocomplete.db.database import Database
from autocomplete.db.transaction import Transaction
from autocomplete.errors import DatabaseUnavailableError, UnknownCollectionError
from autocomplete.log import log, report
from autocomplete.replicas.limits import ReplicaLimits
from autocomplete.replicas.registry import ReplicaRegistry
from autocomplete.store import collection_rows

POLL_SECONDS = 0.05

_POLL_PATIENCE = 3
_RECOUNT_POLLS = 100
_RETRY_SECONDS = 1


class Follower:
    """`poll` and `renew` run on a thread each, so that replicas follow while a segment is built."""

    def __init__(
        self, database: Database, registry: ReplicaRegistry, limits: ReplicaLimits
    ) -> None:
        self.on_poll: list[Callable[[], None]] = []
        self._database, self._registry, self._limits = database, registry, limits
        self._fresh_at = self._aired_at = time.monotonic()
        self._polls = 0
        self._outage = False
        self._turns: deque[str] = deque()
        self._due: dict[str, None] = {}  # The collections that need a segment, in order.
        self._failures: dict[str, float] = {}  # When each may be tried again.

    def load_at_start(self) -> None:
        with self._database.read() as tx:
            newest = self._newest(tx, everything=True)
        for name, batch in newest.items():
            if batch is not None:
                with self._containing(name, outages=False):
                    self._registry.loader(name).load()
        self._fresh_at = time.monotonic()

    @property
    def stale_seconds(self) -> float:
        """The age of the newest state of the database that every replica is known to show."""
        return time.monotonic() - self._fresh_at if self._database.backend.shared else 0

    @property
    def has_work(self) -> bool:
        return bool(self._due)

    def poll(self) -> None:
        try:
            self._poll()
        except Exception as error:
            if not self._outage:
                report("Suggestions come from memory and may grow stale.", error)
            self._outage = True
        else:
            if self._outage:
                log.warning("The database answers again.")
            self._outage = False
        with self._registry.lock:  # So that no fork happens while a listener holds its own lock.
            for listener in self.on_poll:
                listener()

    def _poll(self) -> None:
        began, registry = time.monotonic(), self._registry
        for loader in list(registry.loaders.values()):
            loader.drop_if_damaged()
        with self._database.read(_POLL_PATIENCE) as tx:
            newest = self._newest(tx)
        fresh = True
        for name, batch in newest.items():
            if batch is not None:
                fresh &= self._follow(name, batch)
            elif name in registry.loaders and self._is_gone(name):
                self._forget(name)
        if fresh and not self._failures:
            self._fresh_at = began
        if registry.on_demand and began - self._aired_at > self._limits.idle_seconds:
            self._aired_at = began
            self._unload_idle()

    def _newest(self, tx: Transaction, *, everything: bool = False) -> dict[str, int | None]:
        """The newest change's id, or None if it is missing, of the collections to look at now."""
        registry, few = self._registry, self._limits.few_collections
        self._polls += 1
        is_sharded = self._database.backend.is_sharded
        if registry.only is None and is_sharded and not everything:
            registry.on_demand = True  # To list the collections would cost every shard.
        elif registry.only is None and (
            not registry.on_demand or self._polls % _RECOUNT_POLLS == 0
        ):
            listed = collection_rows.newest_of_first(tx, few + 1)
            registry.on_demand = is_sharded or len(listed) > few
            if len(listed) <= few:
                return dict.fromkeys(list(registry.loaders)) | listed
        watched = set(registry.loaders) if registry.only is None else registry.only
        names, changed = list(watched), {}
        if len(watched) > few and not everything:
            # Those that say they have changed, and in turn all, since that depends on clocks.
            changed = {
                n: id_ for n, id_ in collection_rows.recently_changed(tx).items() if n in watched
            }
            self._turns = self._turns or deque(names)
            names = [self._turns.popleft() for _ in range(min(few, len(self._turns)))]
            names += list(self._failures)
        return dict.fromkeys(names) | collection_rows.newest_of(tx, names) | changed

    def _is_gone(self, name: str) -> bool:
        """By a new snapshot, since this process may have made it during the poll."""
        with self._database.read(_POLL_PATIENCE) as tx:
            return name not in collection_rows.named(tx, [name])

    def _follow(self, name: str, batch: int) -> bool:
        """Returns whether the replica is current."""
        registry = self._registry
        loader = registry.loaders.get(name) if registry.on_demand else registry.loader(name)
        if loader is None or time.monotonic() < self._failures.get(name, 0):
            return loader is None
        followed = True
        if loader.replica and loader.replica.is_behind(batch):
            with self._containing(name):
                followed = loader.follow_to(batch)
        if loader.needs_renewal():
            self._due[name] = None
        elif name in self._failures and loader.replica and not loader.replica.is_behind(batch):
            del self._failures[name]
        replica = loader.replica
        if replica is None:
            return registry.on_demand
        return followed and not replica.lost and not replica.lacking

    def renew(self) -> None:
        """Give a new segment to each collection that needs one."""
        for name in list(self._due):
            if loader := self._registry.loaders.get(name):
                with self._containing(name):
                    loader.renew_if_possible()
            self._due.pop(name, None)

    def _unload_idle(self) -> None:
        for name, loader in list(self._registry.loaders.items()):
            replica = loader.replica
            if replica and (replica.used or replica.is_ahead_of_its_file):
                replica.used = False
            else:
                self._forget(name)

    def _forget(self, name: str) -> None:
        self._registry.drop(name)
        self._failures.pop(name, None)

    @contextmanager
    def _containing(self, name: str, *, outages: bool = True) -> Iterator[None]:
        """A failure in one collection stays there."""
        try:
            yield
        except UnknownCollectionError:
            pass  # Dropped meanwhile, as the next poll will find.
        except Exception as error:
            if isinstance(error, DatabaseUnavailableError) and not outages:
                raise
            if name not in self._failures and not self._registry.closed:
                report(f'The collection "{name}" cannot be brought up to date.', error)
            self._failures[name] = time.monotonic() + _RETRY_SECONDS
