"""Housekeeping: trimming, pruning and sweeping whatever is due, in the database and on disk."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from autocomplete.clock import DAY
from autocomplete.errors import AutocompleteError
from autocomplete.live.limits import Limits
from autocomplete.live.segments import Segments
from autocomplete.live.writer import Writer
from autocomplete.log import report
from autocomplete.store import catalog, housekeeping
from autocomplete.store.heads import Head

LOOK_SECONDS = 5


class Janitor:
    def __init__(self, writer: Writer, segments: Segments, limits: Limits) -> None:
        self._writer = writer
        self._database = writer.database
        self._segments = segments
        self._limits = limits
        self._day = 0.0
        self._trimmed: set[str] = set()
        # Not at once: a worker that is starting may be about to use an old file.
        self._swept_at = time.monotonic()

    def tidy(self) -> None:
        """One round. A failure in one collection does not keep the others waiting."""
        self._writer.saw_housekeeping_due = False
        with _contained():
            with self._database.read(patience=5) as tx:
                self._database.backend.look_for_shards(tx.connection)
                round_ = housekeeping.Round.of(tx, self._database.schedule)
                due, dropped = round_.due(tx), catalog.unswept(tx)
            for head in due:
                with _contained():
                    self._tidy_one(round_, head)
            for name in dropped:
                self._writer.sweep(name)
        if time.monotonic() - self._swept_at > self._limits.sweep_seconds:
            self._swept_at = time.monotonic()
            with _contained():
                self._segments.sweep()

    def tidy_at_the_end(self) -> None:
        """A history that only short-lived commands write to needs trimming too."""
        if self._writer.saw_housekeeping_due:
            self.tidy()

    def _tidy_one(self, round_: housekeeping.Round, head: Head) -> None:
        writer = self._writer
        if not self._database.write(partial(round_.claim, head=head), writer.any_deadline()):
            return
        if not writer.closed:
            with _contained():
                writer.prune(head.collection, show=False)
                self._trim_insight(head.collection)
        trim = partial(round_.trim_some, head=head)
        while self._database.write(trim, writer.any_deadline()) and not writer.closed:
            pass

    def _trim_insight(self, name: str) -> None:
        """Once a day, since it reads all of the collection."""
        if self._day != (today := self._database.clock() // DAY):
            self._day, self._trimmed = today, set()
        if name not in self._trimmed:
            self._trimmed.add(name)
            self._writer.trim_insight(name)


@contextmanager
def _contained() -> Iterator[None]:
    try:
        yield
    except AutocompleteError:
        pass  # The follower reports an outage, and the work is still due in a later round.
    except Exception as error:
        report("Housekeeping failed.", error)
