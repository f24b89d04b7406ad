"""Housekeeping: trimming, pruning and sweeping whatever is due, in the database and on disk."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Protocol

from autocomplete.core import housekeeping, lifecycle
from autocomplete.core.collection_rows import CollectionRow
from autocomplete.core.hooks import hooks
from autocomplete.core.limits import ReplicaLimits
from autocomplete.core.writer import Writer
from autocomplete.db.deadline import Deadline
from autocomplete.db.transaction import Transaction
from autocomplete.errors import AutocompleteError
from autocomplete.log import report

CHECK_SECONDS = 5
"""How often a process checks whether any housekeeping is due."""


class CacheFiles(Protocol):
    """What removes the cache files that are outdated. `cache.segments` provides it."""

    def sweep(self) -> None: ...
    def sweep_dropped(self) -> None: ...


class Housekeeper:
    """Does the housekeeping that is due. Every process has one, and they share the work."""

    def __init__(self, writer: Writer, files: CacheFiles, limits: ReplicaLimits) -> None:
        self.writer = writer
        self._database = writer.database
        self._segments = files
        self._limits = limits
        self._timeout = timeout = writer.timeout
        self._last_done_at: dict[object, float] = {}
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
        self.writer.saw_housekeeping_due = False
        with logging_failures():
            with self._database.read(5) as tx:
                self._database.backend.look_for_shards(tx.connection)
                round_ = housekeeping.HousekeepingRound.of(tx, self.writer.changes.schedule)
                due, dropped = round_.due(tx), lifecycle.unswept(tx)
            claimed = [row for row in due if self._trim(round_, row)]
            for name in dropped:
                self.repeat(partial(lifecycle.sweep_some, name=name))
            for housekeep in hooks().housekeep:
                with logging_failures():
                    housekeep(self, claimed)
            self._database.vacuum_if_due(round_.schedule.feed_retention, self._timeout)
        if time.monotonic() - self._swept_at > self._limits.sweep_seconds:
            self._swept_at = time.monotonic()
            with logging_failures():
                self._segments.sweep()

    def run_at_close(self) -> None:
        """Do a last round at close, since a short-lived command never gets to a regular one."""
        if self.writer.saw_housekeeping_due or self._database.own_file:
            self.tidy()
        with logging_failures():
            self._segments.sweep_dropped()

    def _trim(self, round_: housekeeping.HousekeepingRound, row: CollectionRow) -> bool:
        """Trim one collection and return True, unless another process has claimed this round."""
        with logging_failures():
            claim = partial(round_.claim, collection_row=row)
            if self._database.write(claim, self.writer.housekeeping_deadline()):
                self.repeat(partial(round_.trim_some, collection_row=row))
                return True
        return False

    def is_time_for(self, job: object, seconds: float) -> bool:
        """Return True at the first call for this job, and then at most once in so many seconds."""
        now = self._database.clock()
        if is_due := abs(now - self._last_done_at.get(job, 0)) >= seconds:
            self._last_done_at[job] = now
        return is_due

    def repeat(self, step: Callable[[Transaction], bool]) -> None:
        """Write one step after another, until one returns False or a closing process must end."""
        while self._database.write(step, self.writer.housekeeping_deadline()):
            if self.writer.closed:
                self._closing = self._closing or Deadline(self._closing_trim_seconds)
                if not self._closing.remaining:
                    return


@contextmanager
def logging_failures() -> Iterator[None]:
    """Keep an error in one part of the housekeeping from stopping the other parts."""
    try:
        yield
    except AutocompleteError:
        pass  # The follower reports an outage, and the work is still due in a later round.
    except Exception as error:
        report("Housekeeping failed.", error)
