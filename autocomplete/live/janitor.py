"""Housekeeping in the background: trimming, pruning and sweeping whatever is due."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from autocomplete.errors import AutocompleteError
from autocomplete.live.writer import Writer
from autocomplete.log import report
from autocomplete.store import catalog, housekeeping
from autocomplete.store.deadline import Deadline
from autocomplete.store.heads import Head

_LOOK_SECONDS = 5


class Janitor:
    def __init__(self, writer: Writer, *, feed_retention: float, timeout: float) -> None:
        self._writer = writer
        self._database = writer.database
        self._retention = feed_retention
        self._timeout = timeout
        self._interval = min(housekeeping.MAX_INTERVAL, feed_retention / 2)

    def start(self) -> None:
        """Also in the child after a fork, where the thread is gone."""
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name="autocomplete-janitor", daemon=True)
        self._thread.start()

    def stop(self) -> threading.Thread:
        self._stopping.set()
        return self._thread

    def _run(self) -> None:
        while not self._stopping.wait(min(self._interval, _LOOK_SECONDS)):
            self.tidy()
        # A history that only short-lived commands write to needs trimming too.
        if self._writer.saw_housekeeping_due:
            self.tidy()

    def tidy(self) -> None:
        """One round. A failure in one collection does not keep the others waiting."""
        self._writer.saw_housekeeping_due = False
        with _contained():
            with self._database.read(patience=5) as tx:
                due, dropped = housekeeping.due(tx), catalog.unswept(tx)
            for head in due:
                with _contained():
                    self._tidy_one(head)
            for name in dropped:
                self._writer.sweep(name)

    def _tidy_one(self, head: Head) -> None:
        trim = partial(housekeeping.trim_some, head=head, feed_retention=self._retention)
        claim = partial(housekeeping.claim, head=head, interval=self._interval)
        if not self._database.write(claim, Deadline(self._timeout)):
            return
        if not self._writer.closed:
            with _contained():
                self._writer.prune(head.collection)
        while self._database.write(trim, Deadline(self._timeout)) and not self._writer.closed:
            pass


@contextmanager
def _contained() -> Iterator[None]:
    try:
        yield
    except AutocompleteError:
        pass  # The follower reports an outage, and the work is still due in a later round.
    except Exception as error:
        report("Housekeeping failed.", error)
