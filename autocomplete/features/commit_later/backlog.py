"""The commits that `commit_later` has accepted, and the thread that sees them written.

That thread is an ordinary caller of the commit queue. It joins the commits to one collection into a
batch with an idempotency key of its own, so it can repeat the batch through an outage without
counting anything twice.
"""

import multiprocessing
import threading
from collections.abc import Callable
from dataclasses import dataclass
from uuid import uuid4

from autocomplete.core.commits.events import MAX_BATCH, CommitRequest
from autocomplete.core.commits.queue import CommitFuture, CommitQueue
from autocomplete.errors import (
    AutocompleteError,
    CommitRefusedError,
    DatabaseUnavailableError,
    InvalidInputError,
)
from autocomplete.log import log, report

_THREAD_NAME = "autocomplete-backlog"
_GATHER_SECONDS = 0.1
"""The pause before each round. A batch leaves a row for its key, so batches should be few."""


@dataclass(eq=False)
class _Batch:
    """Commits that are still to be written. They are one request, until that is refused."""

    requests: list[CommitRequest]


class CommitBacklog:
    """Holds a bounded number of commits in memory until they are written or have to be dropped.

    Its thread runs only while there are any. It is no daemon, so that a process which ends normally
    waits for it, even one that skips `atexit` as a child of `multiprocessing` does.
    """

    def __init__(self, queue: CommitQueue, max_queued: int) -> None:
        self.on_drop: list[Callable[[int], None]] = []
        """Each is called with a number of commits that will never be written."""
        self._queue, self._max_queued = queue, max_queued
        self.reset()

    def reset(self) -> None:
        """Start empty. The child of a fork calls this, since the parent writes its own commits."""
        self._changed = threading.Condition()
        self._hurry = threading.Event()
        self._batches: dict[_Batch, None] = {}
        self._unsent: dict[str, _Batch] = {}  # By collection, the batch that may still grow.
        self._thread: threading.Thread | None = None
        self._overflow = 0
        self._is_closed = False
        self.size = 0

    def add(self, request: CommitRequest) -> bool:
        """Accept one commit, and return True. Return False if it has to be dropped."""
        with self._changed:
            if self._is_closed:
                self._drop(1, CommitRefusedError("The history is closed."))
                return False
            if self.size >= self._max_queued:
                self._note_overflow()
                return False
            self._join_a_batch(request)
            self.size += 1
            if self._thread is None:
                self._thread = threading.Thread(target=self._run, name=_THREAD_NAME, daemon=False)
                self._thread.start()
            return True

    def _join_a_batch(self, request: CommitRequest) -> None:
        """Add the commit to its collection's unsent batch. One with its own key travels alone."""
        batch = self._unsent.pop(request.collection, None)
        if request.idempotency_key:
            self._batches[_Batch([request])] = None
            return
        if batch is None or len(batch.requests[0].events) >= MAX_BATCH:
            batch = _Batch([request._replace(events=[], idempotency_key=uuid4().hex)])
            self._batches[batch] = None
        [joined] = batch.requests
        batch.requests = [joined._replace(events=[*joined.events, *request.events])]
        self._unsent[request.collection] = batch

    def flush(self, seconds: float | None) -> bool:
        """Wait for the commits that have been accepted so far. Return False if time runs out."""
        with self._changed:
            if waiting := set(self._batches):
                self._hurry.set()
            return self._changed.wait_for(lambda: waiting.isdisjoint(self._batches), seconds)

    def flush_in_a_pool(self, seconds: float) -> None:
        """Flush if this is a worker of Celery or `multiprocessing.Pool`, which only its name tells.

        Those are ended by a signal or by `os._exit`, and so never wait for our thread.
        """
        if "PoolWorker" in multiprocessing.current_process().name and not self.flush(seconds):
            log.warning(
                "The database is unavailable. Queued commits that are lost if this worker ends "
                "before it is back: %s.",
                f"{self.size:,}",
            )

    def close(self) -> None:
        """Refuse further commits, and wait until the rest are written or have been given up."""
        with self._changed:
            self._is_closed, thread = True, self._thread
        self._hurry.set()
        if thread and thread is not threading.current_thread():  # The collector may run on it.
            thread.join()

    def _run(self) -> None:
        while self._go_on():
            self._hurry.wait(_GATHER_SECONDS)
            self._hurry.clear()
            is_ending = self._is_closed or _is_process_ending()
            if not self._write_round() and is_ending:
                self._give_up()

    def _go_on(self) -> bool:
        """Return True if there is more to write. If not, the next commit starts a new thread."""
        with self._changed:
            if not self._batches:
                self._thread = None
            return bool(self._batches)

    def _write_round(self) -> bool:
        """Submit every batch once. Return True if any commit was written or refused."""
        with self._changed:
            self._unsent.clear()
            batches = list(self._batches)
        sent = [(batch, list(map(self._submit, batch.requests))) for batch in batches]
        has_progressed = False
        for batch, futures in sent:
            pairs = zip(batch.requests, futures, strict=True)
            left = [each for pair in pairs for each in self._still_to_write(*pair)]
            has_progressed |= left != batch.requests
            self._settle(batch, left)
        return has_progressed

    def _submit(self, request: CommitRequest) -> CommitFuture | None:
        try:
            return self._queue.submit(request, holds_thread=False)
        except CommitRefusedError:  # The history was closed by the garbage collector.
            return None

    def _still_to_write(
        self, request: CommitRequest, future: CommitFuture | None
    ) -> list[CommitRequest]:
        """Wait for the request's outcome, and return what the next round has to send for it."""
        try:
            return [] if future and future.result() else [request]
        except DatabaseUnavailableError:
            return [request]
        except AutocompleteError as error:
            if isinstance(error, InvalidInputError) and len(request.events) > 1:
                # One bad commit must not take the others of its batch with it.
                singles = ([event] for event in request.events)
                return [request._replace(events=e, idempotency_key=uuid4().hex) for e in singles]
            self._drop(len(request.events), error)
            return []

    def _settle(self, batch: _Batch, left: list[CommitRequest]) -> None:
        """Keep only these requests of the batch, and wake those who wait for it."""
        with self._changed:
            self.size -= sum(len(each.events) for each in batch.requests)
            self.size += sum(len(each.events) for each in left)
            batch.requests = left
            if not left:
                del self._batches[batch]
                self._changed.notify_all()
                self._report_overflow()

    def _give_up(self) -> None:
        """Drop all commits, because the process or the history ends during an outage."""
        with self._changed:
            self._drop(self.size, DatabaseUnavailableError("The database is still unavailable."))
            self._unsent.clear()
            for batch in list(self._batches):
                self._settle(batch, [])

    def _drop(self, commits: int, error: AutocompleteError) -> None:
        report(f"Queued commits are dropped: {commits:,}.", error)
        for listener in self.on_drop:
            listener(commits)

    def _note_overflow(self) -> None:
        """Count a commit that finds no room. The log gets the first of a series, and the total."""
        if not self._overflow:
            log.warning("The queue of commit_later is full (max_queued_commits). More are dropped.")
        self._overflow += 1
        for listener in self.on_drop:
            listener(1)

    def _report_overflow(self) -> None:
        if self._overflow:
            log.warning("Commits dropped while the queue was full: %s.", f"{self._overflow:,}")
            self._overflow = 0


def _is_process_ending() -> bool:
    """Return True if only backlogs keep the process alive."""
    others = (each for each in threading.enumerate() if each.name != _THREAD_NAME)
    return not any(each.is_alive() and not each.daemon for each in others)
