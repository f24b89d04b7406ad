"""Keeping this process's caches equal to the database, whoever writes to it."""

import threading
import time
from collections.abc import Callable, Collection
from contextlib import suppress

from autocomplete.errors import SchemaError, UnknownCollectionError
from autocomplete.live.cache import Cache
from autocomplete.log import log, report
from autocomplete.store import heads
from autocomplete.store.change import Change
from autocomplete.store.database import Database

POLL_SECONDS = 0.05
_POLL_PATIENCE = 3


class Follower:
    """Polls the feed. Caches are built on a second thread, while the old ones keep answering."""

    def __init__(self, database: Database, only: Collection[str] | None) -> None:
        self.caches: dict[str, Cache] = {}
        self.lock = threading.Lock()
        """Held while any cache changes."""
        self.on_poll: list[Callable[[], None]] = []
        self.unreadable: dict[str, str] = {}
        """Why this code cannot follow a collection."""
        self._database = database
        self._only = None if only is None else frozenset(only)
        self._built: dict[str, Cache] = {}  # Finished, but not yet caught up.
        self._wanted: set[str] = set()
        self._fresh_at = time.monotonic()
        with database.read() as tx:
            names = [head.collection for head in heads.every(tx)]
        for name in filter(self.loads, names):
            with suppress(UnknownCollectionError, SchemaError):
                self.caches[name] = self._build(name)
        self._poll()

    def start(self) -> None:
        """Also in the child after a fork, where the threads are gone."""
        self._changed = threading.Condition()
        self._poll_now = threading.Event()
        self._build_now = threading.Event()
        self._stopping = self._failing = False
        self._polled_at = 0.0  # When the last finished poll began.
        jobs = (
            {"follower": self._follow, "builder": self._build_wanted}
            if self._only != frozenset()
            else {}
        )
        self._threads = [
            threading.Thread(target=job, name=f"autocomplete-{name}", daemon=True)
            for name, job in jobs.items()
        ]
        for thread in self._threads:
            thread.start()

    def stop(self) -> list[threading.Thread]:
        self._stopping = True
        self._poll_now.set()
        self._build_now.set()
        return self._threads

    def loads(self, name: str) -> bool:
        return self._only is None or name in self._only

    @property
    def stale_seconds(self) -> float:
        """The age of the newest state of the database that every cache is known to show."""
        return time.monotonic() - self._fresh_at if self._database.backend.shared else 0

    def apply_own(self, change: Change) -> bool:
        """Show a write of this process at once. False if it must `sync` instead."""
        name = change.collection
        # In this order, since a cache moves from the first to the second.
        caches = [cache for cache in (self._built.get(name), self.caches.get(name)) if cache]
        applied = [cache.apply_own(change) for cache in caches]
        return all(applied) if caches else not self.loads(name)

    def sync(self, name: str, seconds: float) -> None:
        """Wait, for at most that long, until the cache shows all that was written before now."""
        if not self.loads(name):
            return
        asked_at = time.monotonic()
        self._poll_now.set()

        def settled() -> bool:
            # In an outage there is nothing to wait for; the write is durable all the same.
            return self._polled_at > asked_at and (self._failing or name not in self._wanted)

        with self._changed:
            self._changed.wait_for(lambda: self._stopping or settled(), seconds)

    def _follow(self) -> None:
        while True:
            # Nobody else writes to a database in memory; there a poll only moves the cursor.
            self._poll_now.wait(POLL_SECONDS if self._database.backend.shared else 5)
            self._poll_now.clear()
            if self._stopping:
                return
            began = time.monotonic()
            try:
                self._poll()
            except Exception as error:
                if not self._failing:
                    report("Suggestions come from memory and may grow stale.", error)
                self._failing = True
            else:
                if self._failing:
                    log.warning("The database answers again.")
                self._failing = False
            with self.lock:  # So that no fork happens while the hook holds a lock of its own.
                for listener in self.on_poll:
                    listener()
            if self._wanted:
                self._build_now.set()
            with self._changed:
                self._polled_at = began
                self._changed.notify_all()

    def _poll(self) -> None:
        began = time.monotonic()
        built = dict(self._built)
        with self._database.read(_POLL_PATIENCE) as tx:
            found = [head for head in heads.every(tx) if self.loads(head.collection)]
        self._note_unreadable(found)
        newest = {head.collection: head.batch for head in found}
        for name, cache in [*self.caches.items(), *built.items()]:
            if name in newest and name not in self.unreadable and cache.is_behind(newest[name]):
                own = cache.own_marks()
                with suppress(UnknownCollectionError), self._database.read() as tx:
                    cache.catch_up(tx, own)
        self.caches |= built
        for name in self.caches.keys() - newest.keys():
            del self.caches[name]
        caches = self.caches
        self._wanted = {n for n in newest if n not in caches or caches[n].needs_rebuild}
        self._wanted -= self.unreadable.keys()
        for name in built:
            del self._built[name]
        behind = any(name not in caches or caches[name].lost for name in self._wanted)
        if not behind and not self.unreadable:
            self._fresh_at = began

    def _note_unreadable(self, found: list[heads.Head]) -> None:
        unreadable = {}
        for head in found:
            try:
                _ = head.text_rules, head.parsed_settings
            except SchemaError as error:
                unreadable[head.collection] = str(error)
                if head.collection not in self.unreadable:
                    report("Its suggestions no longer change.", error)
        self.unreadable = unreadable

    def _build(self, name: str) -> Cache:
        with self._database.read(patience=600) as tx:
            cache = Cache(tx, name, self.lock)
        return cache.finish()

    def _build_wanted(self) -> None:
        while self._build_now.wait() and not self._stopping:
            self._build_now.clear()
            for name in list(self._wanted):
                if name in self._built or name not in self._wanted or self._stopping:
                    continue
                try:
                    self._built[name] = self._build(name)
                except UnknownCollectionError:
                    pass  # Dropped meanwhile.
                except Exception as error:
                    report(f'Cannot load the collection "{name}" yet.', error)
                    time.sleep(1)
                self._poll_now.set()
