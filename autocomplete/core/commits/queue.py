"""The commits that wait to be written, and the future on which each caller waits."""

import asyncio
import threading
import time
from collections.abc import Callable, Generator
from concurrent.futures import Future
from contextlib import suppress
from typing import Any, NamedTuple

from autocomplete.core.change import Change
from autocomplete.core.commits.events import CommitRequest
from autocomplete.db.deadline import Deadline
from autocomplete.db.transaction import CHUNK
from autocomplete.errors import AutocompleteError, CommitRefusedError, DatabaseUnavailableError
from autocomplete.log import log, report
from autocomplete.results import Committed

# Busy callers come straight back with their next commit. Without a moment's wait for them, they
# would split into two groups that take turns, and every transaction would be half as full.
_GATHER_SECONDS = 0.002


class CommitResult(NamedTuple):
    """What a commit gives once it is durable."""

    sentences: list[Committed]
    """One for each of the request's searches."""
    change: Change
    """The change that wrote it, which knows the collection's rules at that moment."""


class CommitFuture:
    """A commit that has been queued. Call `result` on it, or await it, exactly once.

    Either way it ends within `commit_timeout`. It gives a CommitResult once the commit is durable
    and this process suggests accordingly, or it raises an AutocompleteError. A
    DatabaseUnavailableError says whether the commit may have been written.
    """

    def __init__(self, queue: "CommitQueue", request: CommitRequest, expires_at: float) -> None:
        self.request = request
        self.expires_at = expires_at
        """The monotonic time by which a transaction that carries this commit must have ended."""
        self.attempt: Deadline | None = None
        """The deadline of the latest such transaction, which knows how far that got."""
        self.outcome: CommitResult | AutocompleteError | None = None
        """It is set as soon as it is known, so a caller whose time runs out can still read it."""
        self._queue = queue
        self._completed: Future[None] = Future()
        self._completed.set_running_or_notify_cancel()  # So that asyncio cannot cancel it.

    def complete(self) -> None:
        """Wake the caller. Without an `outcome`, the commit has failed as its `attempt` says."""
        self._completed.set_result(None)

    def result(self) -> CommitResult:
        """Block this thread until the commit is complete."""
        try:
            with suppress(TimeoutError):
                self._completed.result(self._seconds_left())
        finally:
            self._queue.withdraw(self)
        return self._checked_outcome()

    def __await__(self) -> Generator[Any, None, CommitResult]:
        """Wait without holding a thread. A commit that is cancelled may be written all the same."""
        try:
            completed = asyncio.wrap_future(self._completed)
            with suppress(TimeoutError):
                yield from asyncio.wait_for(completed, self._seconds_left()).__await__()
        finally:
            self._queue.withdraw(self)
        return self._checked_outcome()

    def _seconds_left(self) -> float:
        return max(self.expires_at + self._queue.margin - time.monotonic(), 0)

    def _checked_outcome(self) -> CommitResult:
        outcome = self.outcome or (self.attempt or Deadline(0)).write_error()
        if isinstance(outcome, CommitResult):
            self._queue.note_success()
            return outcome
        if isinstance(outcome, DatabaseUnavailableError):
            self._queue.note_failure(outcome)
        raise outcome


class CommitQueue:
    """Callers on any thread submit commits, and the committer's thread takes them in batches."""

    def __init__(self, timeout: float, max_waiting: int) -> None:
        """The arguments are the settings `commit_timeout` and `max_waiting_commits`."""
        self.on_failure: list[Callable[[], None]] = []
        """Each is called for every commit that fails because of the database."""
        self.margin = min(0.15, timeout / 8)
        """The time that is set aside to tell a caller that the database has not answered."""
        self._database_seconds = timeout - 2 * self.margin
        self._max_waiting = max_waiting
        self._is_failing = False
        self.reset()

    def reset(self) -> None:
        """Start empty. The child of a fork calls this, since the waiting callers are not in it."""
        self._lock = threading.Lock()
        self._arrived = threading.Condition(self._lock)
        self._queued: list[CommitFuture] = []
        self._blocking_threads: set[CommitFuture] = set()
        self._wake_at_length = 1
        self._is_closed = False

    def submit(self, request: CommitRequest, *, holds_thread: bool = True) -> CommitFuture:
        """Queue the commit, and return its future.

        Raises DatabaseUnavailableError if the history is closed, or if `max_waiting_commits`
        threads are waiting already. A caller that awaits holds no thread, and so is not limited.
        """
        future = CommitFuture(self, request, time.monotonic() + self._database_seconds)
        with self._lock:
            refusal = self._refusal(holds_thread)
            if refusal is None:
                self._queued.append(future)
                if holds_thread:
                    self._blocking_threads.add(future)
                self._wake_committer()
                return future
        self.note_failure(refusal)
        raise refusal

    def _refusal(self, holds_thread: bool) -> CommitRefusedError | None:
        if holds_thread and (waiting := len(self._blocking_threads)) >= self._max_waiting:
            return CommitRefusedError(
                f"{waiting} commits are already waiting for the database "
                "(max_waiting_commits). The write did not land; it is safe to try again."
            )
        if self._is_closed:
            return CommitRefusedError("The history is closed. The write did not land.")
        return None

    def _wake_committer(self) -> None:
        if len(self._queued) >= self._wake_at_length:
            self._arrived.notify()

    def withdraw(self, future: CommitFuture) -> None:
        """Note that the caller has stopped waiting. A commit that is still queued is dropped."""
        with self._lock:
            self._blocking_threads.discard(future)
            future.expires_at = 0  # So that it is never put back.
            if future.outcome is None and future in self._queued:
                self._queued.remove(future)

    def wait_for_commits(self, returning: int) -> bool:
        """Block until something is queued. Return False once the queue is closed and empty.

        `returning` is the number of callers who have just been answered. If they are several, it
        waits a moment for them to come back.
        """
        with self._lock:
            if returning > 1:
                self._wake_at_length = len(self._queued) + returning
                self._arrived.wait(_GATHER_SECONDS)
                self._wake_at_length = 1
            self._arrived.wait_for(lambda: self._queued or self._is_closed)
            return bool(self._queued)

    def take(self, deadline: Deadline, *, one_collection: bool) -> list[CommitFuture]:
        """Remove the oldest commits that fill one transaction, and make the deadline theirs.

        The deadline is moved to the earliest of their own. No transaction then outlives one of its
        callers, so an error that says "did not land" stays true.
        """
        batch: list[CommitFuture] = []
        left, events = [], 0
        with self._lock:
            for future in self._queued:
                is_other = batch and future.request.collection != batch[0].request.collection
                if events >= CHUNK or (one_collection and is_other):
                    left.append(future)
                    continue
                batch.append(future)
                events += len(future.request.events)
                if future.attempt:
                    deadline.cause = future.attempt.cause
                future.attempt, deadline.at = deadline, min(deadline.at, future.expires_at)
            self._queued = left
        return batch

    def put_back(
        self, futures: list[CommitFuture], cause: str, *, first: bool
    ) -> list[CommitFuture]:
        """Queue commits again of which nothing was written. Return those that are out of time.

        `cause` is what their callers are told if the time runs out.
        """
        not_written, soon = Deadline(0), time.monotonic() + self.margin
        not_written.cause = cause
        with self._lock:
            for future in futures:
                future.attempt = not_written
            place = 0 if first else len(self._queued)
            self._queued[place:place] = [each for each in futures if each.expires_at > soon]
            self._wake_committer()
            return [each for each in futures if each.expires_at <= soon]

    def close(self) -> None:
        """Refuse further commits. Those that are queued are still written."""
        with self._lock:
            self._is_closed = True
            self._arrived.notify()

    def note_failure(self, error: DatabaseUnavailableError) -> None:
        """Count a commit that failed because of the database, and log the first of a series."""
        if not self._is_failing:
            report("Commits are failing.", error)
        self._is_failing = True
        for listener in self.on_failure:
            listener()

    def note_success(self) -> None:
        """Log the end of a series of failures, if this commit ends one."""
        if self._is_failing:
            self._is_failing = False
            log.warning("Commits succeed again.")
