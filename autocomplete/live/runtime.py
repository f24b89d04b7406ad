"""The life of one open history: its threads, its forks, its writes and its housekeeping."""

import os
import threading
import time
import weakref
from collections.abc import Callable, Collection
from contextlib import suppress
from functools import partial
from typing import TypeVar

from sqlalchemy import Engine

from autocomplete.errors import AutocompleteError, UnknownCollectionError
from autocomplete.live.flusher import Flusher
from autocomplete.live.follower import Follower
from autocomplete.live.log import report
from autocomplete.settings import HistorySettings, reveal
from autocomplete.store import catalog, housekeeping, migrate
from autocomplete.store.database import Database
from autocomplete.store.deadline import Deadline
from autocomplete.store.revision import Revision
from autocomplete.store.transaction import CHUNK, Transaction

T = TypeVar("T")

_RELOAD_PATIENCE = 600  # A change of `matches` rebuilds the cache.


class Runtime:
    def __init__(self, source: str | Engine, settings: HistorySettings) -> None:
        self.settings = settings
        self.visitor_secret = reveal(settings.visitor_secret) or ""
        self.closed = False
        self.database = Database(source)
        try:
            migrate.ensure_current(self.database, settings.auto_migrate)
            only: Collection[str] | None = settings.collections
            self.follower = Follower(self.database, only)
        except BaseException:
            self.database.close()
            raise
        self.flusher = Flusher(
            self.database,
            self._publish,
            timeout=settings.commit_timeout,
            max_waiting=settings.max_waiting_commits,
            visitor_secret=self.visitor_secret,
        )
        self._tidy_interval = min(60, settings.feed_retention / 2)
        self._tidy_is_due = False
        self._start()
        _open.add(self)

    def _start(self) -> None:
        self.follower.start()
        self.flusher.start()
        self._closing = threading.Event()
        self._janitor = threading.Thread(
            target=self._keep_house, name="autocomplete-janitor", daemon=True
        )
        self._janitor.start()

    def close(self) -> None:
        if self.closed:
            return
        self.closed = True
        _open.discard(self)
        self._join([self.flusher.stop()], self.settings.commit_timeout)
        self._closing.set()
        self._join([*self.follower.stop(), self._janitor], 2)
        self.database.close()

    @staticmethod
    def _join(threads: list[threading.Thread], seconds: float) -> None:
        deadline = Deadline(seconds)
        for thread in threads:
            if thread is not threading.current_thread():  # The collector may close us anywhere.
                thread.join(deadline.remaining)

    def _publish(self, revision: Revision) -> bool:
        self._tidy_is_due |= revision.tidy_is_due
        return self.follower.apply_own(revision)

    def _deadline(self, seconds: float | None) -> Deadline:
        if self.closed:
            raise AutocompleteError("The history is closed. Open it again.")
        return Deadline(seconds or self.settings.commit_timeout)

    def revise(
        self, collection: str, change: Callable[[Revision], T], seconds: float | None = None
    ) -> T:
        """Make a revision. It is durable, and shown by this process, on return."""
        result, revision = self.database.revise(collection, change, self._deadline(seconds))
        if not self._publish(revision):
            self.follower.sync(collection, _RELOAD_PATIENCE)
        return result

    def write(
        self, collection: str, work: Callable[[Transaction], T], seconds: float | None = None
    ) -> T:
        """Do idempotent work that is no revision, such as making a collection, and follow it."""
        result = self.database.write(work, self._deadline(seconds))
        self.follower.sync(collection, _RELOAD_PATIENCE)
        return result

    def prune(self, collection: str) -> int:
        """Apply `retention_days` and `max_sentences`. Returns how many sentences went."""
        removed = 0
        while True:
            with self.database.read() as tx:
                candidates = housekeeping.prunable(tx, catalog.head(tx, collection))
            before = removed
            for start in range(0, len(candidates), CHUNK):
                chunk = candidates[start : start + CHUNK]
                removed += self.revise(
                    collection, partial(housekeeping.prune_some, candidates=chunk)
                )
            if removed == before:
                return removed

    def _keep_house(self) -> None:
        while not self._closing.wait(min(self._tidy_interval, 5)):
            self._tidy()
        # A history that only short-lived commands write to needs trimming too.
        if self._tidy_is_due:
            self._tidy()

    def _tidy(self) -> None:
        self._tidy_is_due = False
        try:
            with self.database.read(patience=5) as tx:
                due = catalog.heads(tx, "tidy_at <= :now", now=int(time.time()))
            for head in due:
                with suppress(UnknownCollectionError):
                    self._tidy_one(head)
        except AutocompleteError:
            pass  # The follower reports an outage, and the work is still due in the next round.
        except Exception as error:
            report("Housekeeping failed.", error)

    def _tidy_one(self, head: catalog.Head) -> None:
        def write(work: Callable[[Transaction], bool]) -> bool:
            return self.database.write(work, Deadline(self.settings.commit_timeout))

        if write(lambda tx: housekeeping.claim(tx, head, self._tidy_interval)):
            if not self.closed:
                self.prune(head.name)
            retention = self.settings.feed_retention
            while write(lambda tx: housekeeping.trim_some(tx, head, retention)) and not self.closed:
                pass

    def before_fork(self) -> None:
        self.database.backend.before_fork()
        self.follower.lock.acquire()

    def after_fork(self, *, child: bool) -> None:
        self.follower.lock.release()
        self.database.backend.after_fork(child=child)
        if child:
            self._start()


# Fork hooks cannot be removed, so there is one set for the process.
_open: "weakref.WeakSet[Runtime]" = weakref.WeakSet()
_forking: list[Runtime] = []
_one_fork = threading.Lock()


def _before_fork() -> None:
    _one_fork.acquire()
    _forking[:] = _open
    for runtime in _forking:
        runtime.before_fork()


def _after_fork(*, child: bool) -> None:
    while _forking:
        _forking.pop().after_fork(child=child)
    _one_fork.release()


os.register_at_fork(
    before=_before_fork,
    after_in_parent=partial(_after_fork, child=False),
    after_in_child=partial(_after_fork, child=True),
)
