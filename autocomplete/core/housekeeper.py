"""Housekeeping: trimming, pruning and sweeping whatever is due, in the database and on disk."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from autocomplete.cache.segments import SegmentProvider
from autocomplete.clock import DAY
from autocomplete.core import housekeeping, lifecycle
from autocomplete.core.collection_rows import CollectionRow
from autocomplete.core.limits import ReplicaLimits
from autocomplete.core.writer import AdminWriter
from autocomplete.db.deadline import Deadline
from autocomplete.db.transaction import Transaction
from autocomplete.errors import AutocompleteError
from autocomplete.features.audit import trail
from autocomplete.log import report

CHECK_SECONDS = 5
"""How often a process checks whether any housekeeping is due."""

_AUDIT_SECONDS = 3600


class Housekeeper:
    """Does the housekeeping that is due. Every process has one, and they share the work."""

    def __init__(
        self, writer: AdminWriter, segments: SegmentProvider, limits: ReplicaLimits, timeout: float
    ) -> None:
        """Set up the housekeeper. `timeout` is the setting `commit_timeout`."""
        self._writer = writer
        self._database = writer.database
        self._segments = segments
        self._limits = limits
        self._timeout = timeout
        self._day = self._audit_expired_at = 0.0
        self._trimmed: set[str] = set()
        # The first sweep waits, because a starting worker may be about to use an old cache file.
        self._swept_at = time.monotonic()
        # Erased text must leave a file of ours even if only short-lived commands open it.
        self._closing_trim_seconds = timeout if self._database.own_file else 0
        self._closing: Deadline | None = None

    @property
    def closing_seconds(self) -> float:
        """How long a closing process should allow for the last trimming and a VACUUM."""
        return 2 * self._closing_trim_seconds

    def tidy(self) -> None:
        """Do one round. A failure in one collection does not keep the others waiting."""
        self._writer.saw_housekeeping_due = False
        with _logging_failures():
            with self._database.read(5) as tx:
                self._database.backend.look_for_shards(tx.connection)
                round_ = housekeeping.HousekeepingRound.of(tx, self._writer.changes.schedule)
                due, dropped = round_.due(tx), lifecycle.unswept(tx)
            for collection_row in due:
                with _logging_failures():
                    self._tidy_one(round_, collection_row)
            for name in dropped:
                self._repeat(partial(lifecycle.sweep_some, name=name))
            self._expire_audit_trail()
            self._database.vacuum_if_due(round_.schedule.feed_retention, self._timeout)
        if time.monotonic() - self._swept_at > self._limits.sweep_seconds:
            self._swept_at = time.monotonic()
            with _logging_failures():
                self._segments.sweep()

    def run_at_close(self) -> None:
        """Do a last round at close, since a short-lived command never gets to a regular one."""
        if self._writer.saw_housekeeping_due or self._database.own_file:
            self.tidy()
        with _logging_failures():
            self._segments.sweep_dropped()

    def _tidy_one(
        self, round_: housekeeping.HousekeepingRound, collection_row: CollectionRow
    ) -> None:
        """Prune and trim one collection, unless another process has claimed this round."""
        writer, database = self._writer, self._database
        claim = partial(round_.claim, collection_row=collection_row)
        if not database.write(claim, writer.housekeeping_deadline()):
            return
        if not writer.closed:
            with _logging_failures():
                writer.prune(collection_row.collection, by_admin=False)
                self._trim_insight(collection_row.collection)
        self._repeat(partial(round_.trim_some, collection_row=collection_row))

    def _expire_audit_trail(self) -> None:
        """Remove the expired entries of all collections, also of dropped ones, once an hour."""
        if abs(self._database.clock() - self._audit_expired_at) >= _AUDIT_SECONDS:
            self._audit_expired_at = self._database.clock()
            with self._database.read() as tx:
                overdue = trail.overdue(tx)
            for name, before in overdue.items():
                self._repeat(partial(trail.expire_some, name=name, before=before))

    def _repeat(self, step: Callable[[Transaction], bool]) -> None:
        """Write one step after another, until one returns False or a closing process must end."""
        while self._database.write(step, self._writer.housekeeping_deadline()):
            if self._writer.closed:
                self._closing = self._closing or Deadline(self._closing_trim_seconds)
                if not self._closing.remaining:
                    return

    def _trim_insight(self, name: str) -> None:
        """Trim the collection's daily statistics, at most once a day since that takes a scan."""
        today = self._database.clock() // DAY
        if self._day != today:
            self._day, self._trimmed = today, set()
        if name not in self._trimmed:
            self._trimmed.add(name)
            self._writer.trim_insight(name)


@contextmanager
def _logging_failures() -> Iterator[None]:
    """Keep an error in one part of the housekeeping from stopping the other parts."""
    try:
        yield
    except AutocompleteError:
        pass  # The follower reports an outage, and the work is still due in a later round.
    except Exception as error:
        report("Housekeeping failed.", error)
