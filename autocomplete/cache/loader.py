"""Keeping one collection's replica current, and replacing it without a gap."""

import threading
import time
from collections.abc import Callable

from autocomplete.cache.segments import SegmentProvider
from autocomplete.core import collection_rows
from autocomplete.core.change import Change
from autocomplete.core.index.segment_header import FileStamp, identity
from autocomplete.core.limits import ReplicaLimits
from autocomplete.core.replica import Replica, Segment
from autocomplete.db.database import Database
from autocomplete.log import log

_BUILD_LOCK_TIMEOUT = 0.5


class ReplicaLoader:
    """Owns one collection's replica: it loads it, has it follow the feed, and replaces it.

    The old replica answers until the new one has caught up, so look-ups never go back in time. Any
    thread may call these methods. The thread that needs a result does the work itself, so none has
    to poll for it.
    """

    def __init__(
        self,
        name: str,
        database: Database,
        segments: SegmentProvider,
        lock: threading.Lock,
        limits: ReplicaLimits,
        on_replaced: Callable[[Replica | None], None],
    ) -> None:
        self.name = name
        self.replica: Replica | None = None
        self._database, self._segments, self._lock, self._limits = database, segments, lock, limits
        self._on_replaced = on_replaced
        self._seen_stamp: FileStamp | None = None
        """The state of the cache file when it was last adopted or rejected."""
        self._waiting_since: float | None = None
        self._has_discarded_a_build = False
        self.reset_threads()

    def reset_threads(self) -> None:
        """Make new locks. A forked child calls this, since the threads that held them are gone."""
        self._follow_lock = threading.Lock()
        self._refresh_lock = threading.Lock()
        self._incoming: Replica | None = None

    def apply_own(self, change: Change) -> bool:
        """Show a change of this process in the replica, and in the one that is about to replace it.

        Returns False if either needs the feed or a new segment to show it.
        """
        # Read them in this order: a replica moves from the first to the second, and must not be
        # missed in between.
        replicas = [each for each in (self._incoming, self.replica) if each]
        shown = [each.apply_own(change) for each in replicas]
        return all(shown)

    def follow(self, timeout: float = -1) -> bool:
        """Catch up with the feed, and return True.

        Returns False if another thread was doing so for the whole timeout. The default is to wait
        without a limit.
        """
        if not self._follow_lock.acquire(timeout=timeout):
            return False
        try:
            if self.replica and not self._catch_up(self.replica):
                self._replace(None)
        finally:
            self._follow_lock.release()
        return True

    def follow_to(self, newest_id: int) -> bool:
        """Catch up to that change id, or return False at once if another thread is following.

        The database is not read if all the new changes are this process's own.
        """
        if not self._follow_lock.acquire(blocking=False):
            return False
        try:
            replica = self.replica
            if replica:
                replica.advance_over_own_changes()
        finally:
            self._follow_lock.release()
        return replica is None or not replica.is_behind(newest_id) or self.follow(timeout=0)

    def unload(self) -> None:
        with self._follow_lock:
            self._replace(None)

    def needs_segment(self) -> bool:
        """Return True if there is no replica, its segment is outdated, or its file has changed."""
        replica = self.replica
        if replica is None or replica.needs_segment(self._database.clock()):
            return True
        return (
            replica.stamp is not None and self._segments.file_stamp(self.name) != self._seen_stamp
        )

    def drop_if_damaged(self) -> None:
        """Drop the replica if its cache file was overwritten in place.

        The file is mapped into memory, so such a write corrupts the replica too.
        """
        replica = self.replica
        if replica is None or replica.stamp is None:
            return
        current = self._segments.file_stamp(self.name)
        if current and current.inode == replica.stamp.inode and current != replica.stamp:
            self._replace(None)
            self._segments.log_rejection(self.name, "was changed while it was in use")

    def load(self) -> Replica:
        """Return the replica, after reading or building its segment if it is not loaded."""
        while (replica := self.replica) is None:
            with self._refresh_lock:
                if self.replica is None:
                    self._refresh_and_wait()
        return replica

    def wait_until_complete(self) -> None:
        """Wait for the segment that the writes up to now need, if they need one."""
        if self.replica and not self.replica.is_complete:
            with self._refresh_lock:
                # A build that was under way may predate those writes, but the next cannot.
                if self.replica and not self.replica.is_complete:
                    self._refresh_and_wait()

    def refresh_segment_if_due(self) -> None:
        """Get a new segment if one is due, unless another process is building it."""
        with self._refresh_lock:
            if self.needs_segment():
                self._try_refresh()

    def _refresh_and_wait(self) -> None:
        """Get a new segment, however long that takes.

        A caller is waiting, so this competes for the build lock all the time, and usually gets it
        before the routine rebuilds of other processes do.
        """
        while not self._try_refresh(_BUILD_LOCK_TIMEOUT):
            pass

    def _try_refresh(self, timeout: float = 0) -> bool:
        """Adopt another process's cache file, or else build a segment.

        Returns False if another process held the build lock for the whole timeout, or if the
        segment was discarded.
        """
        if self._adopt_cache_file():
            return True
        replica, folder = self.replica, self._segments.folder
        if replica and not replica.needs_segment(self._database.clock()):
            if self._seen_stamp:
                return True  # Somebody's file has taken the place of ours, which is still mapped.
            log.warning('The cache file of "%s" is gone, and is written again.', self.name)
        if folder is None or self._segments.is_small(self.name):
            return self._install(self._segments.build(self.name))
        with folder.build_lock(self.name, timeout) as is_locked:
            if not is_locked and not self._has_waited_too_long():
                return False
            self._waiting_since = None
            if self._adopt_cache_file():
                return True
            if replica is None and self._seen_stamp is None:
                log.info('"%s" has no cache file, so it is read from the database.', self.name)
            return self._install(self._segments.build(self.name))

    def _has_waited_too_long(self) -> bool:
        """Return True if another process has held the build lock so long that it may be stuck."""
        self._waiting_since = self._waiting_since or time.monotonic()
        return time.monotonic() - self._waiting_since > self._limits.build_lock_seconds

    def _adopt_cache_file(self) -> bool:
        """Switch to the cache file if it is new to this loader and usable. Return True if so."""
        stamp = self._segments.file_stamp(self.name)
        if stamp == self._seen_stamp:
            return False
        segment = self._segments.from_file(self.name) if stamp else None
        taken = segment is not None and self._install(segment, only_if_complete=True)
        if segment and taken:
            self._waiting_since = None
            log.info('Using the cache file of "%s".', self.name)
        else:
            self._seen_stamp = stamp
        return taken

    def _install(self, segment: Segment, *, only_if_complete: bool = False) -> bool:
        """Make a replica of the segment, catch it up, and put it in the old replica's place.

        With `only_if_complete`, it returns False and keeps the old replica if the feed cannot bring
        the new one fully up to date. It does the same after a build that has missed deletions, as
        one across a freeze may. But it takes the second of two such builds, in case every build
        outlasts the feed.
        """
        replica = self._incoming = Replica(segment, self._lock, self._limits, self._database.clock)
        try:
            if segment.stamp:  # Do the long part while the old replica goes on following.
                self._catch_up(replica)
            with self._follow_lock:  # So that the new one is not behind what the old one showed.
                same_collection = self._catch_up(replica)
                if only_if_complete and not (same_collection and replica.is_complete):
                    reason = "is too far behind"
                    if replica.needs_reload:
                        reason = "is from before a restore, or misses a delete"
                    self._segments.log_rejection(self.name, reason)
                    return False
                if replica.needs_reload and not self._has_discarded_a_build:
                    self._has_discarded_a_build = True
                    return False
                self._has_discarded_a_build = False
                replica.recently_used = self.replica.recently_used if self.replica else True
                self._replace(replica if same_collection else None)
                self._seen_stamp = replica.stamp or self._segments.file_stamp(self.name)
                return True
        finally:
            self._incoming = None

    def _catch_up(self, replica: Replica) -> bool:
        """Apply the feed to the replica. Return False if its name now means another collection."""
        own = replica.own_positions()
        with self._database.read() as tx:
            collection_row = collection_rows.one(tx, self.name)
            if identity(collection_row) != replica.header.identity:
                return False
            if replica.is_behind(collection_row.change_id):
                replica.catch_up(tx, collection_row, own)
        return True

    def _replace(self, replica: Replica | None) -> None:
        self.replica = replica
        if replica is None:
            self._seen_stamp = None
        self._on_replaced(replica)
