"""Keeping one collection's replica current, and replacing it without a gap."""

import threading
import time
from collections.abc import Callable

from autocomplete.db.database import Database
from autocomplete.index.cache_files import FileStamp
from autocomplete.log import log
from autocomplete.replicas.limits import ReplicaLimits
from autocomplete.replicas.replica import Replica
from autocomplete.replicas.segment_header import identity
from autocomplete.replicas.segments import Segment, SegmentProvider
from autocomplete.store import collection_rows
from autocomplete.store.change import Change

_TURN_PATIENCE = 0.5


class ReplicaLoader:
    """Any thread may call it. Whoever needs the result does the work, so nobody polls for it."""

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
        self._seen_file: FileStamp | None = None  # As it was when it was last used or refused.
        self._waiting_since: float | None = None
        self.reset_threads()

    def reset_threads(self) -> None:
        """Also in the child after a fork, where those who held the locks are gone."""
        self._following = threading.Lock()
        self._renewing = threading.Lock()
        self._incoming: Replica | None = None

    def apply_own(self, change: Change) -> bool:
        # In this order, since a replica moves from the first to the second.
        replicas = [each for each in (self._incoming, self.replica) if each]
        return all([each.apply_own(change) for each in replicas])  # noqa: C419

    def follow(self, wait: float = -1) -> bool:
        """Catch up with the feed. False if another thread was at it for as long as `wait`."""
        if not self._following.acquire(timeout=wait):
            return False
        try:
            if self.replica and not self._catch_up(self.replica):
                self._replace(None)
        finally:
            self._following.release()
        return True

    def follow_to(self, newest_id: int) -> bool:
        """Likewise without waiting, and without a read if all that is new is this process's own."""
        if not self._following.acquire(blocking=False):
            return False
        try:
            replica = self.replica
            if replica:
                replica.pass_own()
        finally:
            self._following.release()
        return replica is None or not replica.is_behind(newest_id) or self.follow(wait=0)

    def unload(self) -> None:
        with self._following:
            self._replace(None)

    def needs_renewal(self) -> bool:
        replica = self.replica
        if replica is None or replica.needs_segment(self._database.clock()):
            return True
        return replica.stamp is not None and self._segments.file_stamp(self.name) != self._seen_file

    def drop_if_damaged(self) -> None:
        """A file that is changed in place changes under the replica that maps it."""
        stamp = self.replica and self.replica.stamp
        now = stamp and self._segments.file_stamp(self.name)
        if stamp and now and now.inode == stamp.inode and now != stamp:
            self._replace(None)
            self._segments.refuse(self.name, "was changed while it was in use")

    def load(self) -> Replica:
        while (replica := self.replica) is None:
            with self._renewing:
                if self.replica is None:
                    self._renew_patiently()
        return replica

    def make_whole(self) -> None:
        """Wait for the segment that the writes up to now need, if they need one."""
        if self.replica and not self.replica.is_whole:
            with self._renewing:
                # One that was under way may predate those writes. The next cannot.
                if self.replica and not self.replica.is_whole:
                    self._renew_patiently()

    def renew_if_possible(self) -> None:
        with self._renewing:
            if self.needs_renewal():
                self._renew()

    def _renew_patiently(self) -> None:
        """Somebody waits for this, so it takes the next turn, ahead of routine renewals."""
        while not self._renew(_TURN_PATIENCE):
            pass

    def _renew(self, patience: float = 0) -> bool:
        """Take up another process's file, or build. False while another process is building."""
        if self._take_up_file():
            return True
        replica, folder = self.replica, self._segments.folder
        if replica and not replica.needs_segment(self._database.clock()):
            if self._seen_file:
                return True  # Somebody's file has taken the place of ours, which is still mapped.
            log.warning('The cache file of "%s" is gone, and is written again.', self.name)
        if folder is None or self._segments.is_small(self.name):
            self._install(self._segments.build(self.name))
            return True
        with folder.turn(self.name, patience) as ours:
            if not ours and not self._has_waited_too_long():
                return False
            self._waiting_since = None
            if not self._take_up_file():
                if replica is None and self._seen_file is None:
                    log.info('"%s" has no cache file, so it is read from the database.', self.name)
                self._install(self._segments.build(self.name))
        return True

    def _has_waited_too_long(self) -> bool:
        self._waiting_since = self._waiting_since or time.monotonic()
        return time.monotonic() - self._waiting_since > self._limits.turn_seconds

    def _take_up_file(self) -> bool:
        stamp = self._segments.file_stamp(self.name)
        if stamp == self._seen_file:
            return False
        segment = self._segments.from_file(self.name) if stamp else None
        taken = segment is not None and self._install(segment, only_if_whole=True)
        if segment and taken:
            self._waiting_since = None
            log.info('Using the cache file of "%s".', self.name)
        else:
            self._seen_file = stamp
        return taken

    def _install(self, segment: Segment, *, only_if_whole: bool = False) -> bool:
        replica = self._incoming = Replica(segment, self._lock, self._limits, self._database.clock)
        try:
            if segment.stamp:  # The long part, while the old replica goes on following.
                self._catch_up(replica)
            with self._following:  # So that the new one is not behind what the old one showed.
                same_collection = self._catch_up(replica)
                if only_if_whole and not (same_collection and replica.is_whole):
                    lost = "is from before a restore, or misses a delete"
                    self._segments.refuse(self.name, lost if replica.lost else "is too far behind")
                    return False
                replica.used = self.replica.used if self.replica else True
                self._replace(replica if same_collection else None)
                self._seen_file = replica.stamp or self._segments.file_stamp(self.name)
                return True
        finally:
            self._incoming = None

    def _catch_up(self, replica: Replica) -> bool:
        """False if the name has gone to a new collection."""
        own = replica.own_positions()
        with self._database.read() as tx:
            collection_row = collection_rows.one(tx, self.name)
            if identity(collection_row) != replica.origin.identity:
                return False
            if replica.is_behind(collection_row.change_id):
                replica.catch_up(tx, collection_row, own)
        return True

    def _replace(self, replica: Replica | None) -> None:
        self.replica = replica
        if replica is None:
            self._seen_file = None
        self._on_replaced(replica)
