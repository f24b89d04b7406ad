"""Group commit: one thread merges all waiting commits into one transaction per collection."""

import copy
import threading
import time
from collections.abc import Callable
from functools import partial

from autocomplete.errors import AutocompleteError, DatabaseUnavailableError, RefusedAtOnceError
from autocomplete.log import log, report
from autocomplete.results import Committed
from autocomplete.store.change import Change
from autocomplete.store.commits import CommitRequest, learn
from autocomplete.store.database import Database
from autocomplete.store.deadline import Deadline
from autocomplete.store.transaction import CHUNK

# Busy callers come straight back. Without a moment's wait for them they split into two groups
# that take turns, and every transaction carries half of what it could.
_GATHER_SECONDS = 0.002


class Ticket:
    """A commit that waits for its answer."""

    __slots__ = ("answer", "attempt", "collection", "done", "expires_at", "request", "shown")

    def __init__(self, collection: str, request: CommitRequest, expires_at: float) -> None:
        self.collection = collection
        self.request = request
        self.expires_at = expires_at
        self.attempt: Deadline | None = None
        self.answer: list[Committed] | AutocompleteError | None = None
        self.shown = False
        self.done = threading.Lock()
        self.done.acquire()


class Committer:
    def __init__(
        self,
        database: Database,
        publish: Callable[[Change], bool],
        *,
        timeout: float,
        max_waiting: int,
        visitor_secret: str,
    ) -> None:
        self.on_batch: list[Callable[[int], None]] = []
        """Called with the number of commits that one transaction has carried."""
        self.on_failure: list[Callable[[], None]] = []
        """Called for each commit that fails for want of the database."""
        self._failing = False
        self._database = database
        self._publish = publish
        self._secret = visitor_secret
        self._max_waiting = max_waiting
        # The database's share of the time. The rest is for telling the caller what happened.
        self._margin = min(0.15, timeout / 8)
        self._patience = timeout - 2 * self._margin

    def start(self) -> None:
        """Also in the child after a fork, where the thread and its callers are gone."""
        self._lock = threading.Lock()
        self._arrived = threading.Condition(self._lock)
        self._queue: list[Ticket] = []
        self._waiting = 0
        self._expected = 0
        self._stopping = False
        self._thread = threading.Thread(
            target=self._run, name="autocomplete-committer", daemon=True
        )
        self._thread.start()

    def stop(self) -> threading.Thread:
        """It writes what is waiting, then ends."""
        with self._lock:
            self._stopping = True
            self._arrived.notify()
        return self._thread

    def submit(self, collection: str, request: CommitRequest) -> tuple[list[Committed], Ticket]:
        try:
            answered = self._wait_for(collection, request)
        except DatabaseUnavailableError as error:
            if not self._failing:
                report("Commits are failing.", error)
            self._failing = True
            for listener in self.on_failure:
                listener()
            raise
        if self._failing:
            self._failing = False
            log.warning("Commits succeed again.")
        return answered

    def _wait_for(self, collection: str, request: CommitRequest) -> tuple[list[Committed], Ticket]:
        ticket = Ticket(collection, request, time.monotonic() + self._patience)
        with self._lock:
            if self._stopping:
                raise RefusedAtOnceError("The history is closed. The write did not land.")
            if self._waiting >= self._max_waiting:
                raise RefusedAtOnceError(
                    f"{self._waiting} commits are already waiting for the database "
                    "(max_waiting_commits). The write did not land; it is safe to try again."
                )
            self._waiting += 1
            self._queue.append(ticket)
            if len(self._queue) == (self._expected or 1):
                self._arrived.notify()
        try:
            ticket.done.acquire(timeout=self._patience + self._margin)
        finally:
            with self._lock:
                self._waiting -= 1
                if ticket.answer is None and ticket in self._queue:
                    self._queue.remove(ticket)
        answer = ticket.answer or (ticket.attempt or Deadline(0)).write_error()
        if isinstance(answer, AutocompleteError):
            raise answer
        return answer, ticket

    def _run(self) -> None:
        while True:
            with self._lock:
                if len(self._queue) < self._expected:
                    self._arrived.wait(_GATHER_SECONDS)
                self._expected = 0
                while not self._queue:
                    if self._stopping:
                        return
                    self._arrived.wait()
                batch = self._take()
                # No transaction outlives a caller: so "did not land" stays true.
                deadline = Deadline(self._patience)
                deadline.at = min(ticket.expires_at for ticket in batch)
                for ticket in batch:
                    deadline.cause = ticket.attempt.cause if ticket.attempt else deadline.cause
                    ticket.attempt = deadline
            self._flush(batch, deadline)

    def _take(self) -> list[Ticket]:
        """The oldest ticket, and as many others of its collection as make one chunk."""
        collection, size = self._queue[0].collection, 0
        batch, rest = [], []
        for ticket in self._queue:
            if ticket.collection == collection and size < CHUNK:
                batch.append(ticket)
                size += len(ticket.request.uses)
            else:
                rest.append(ticket)
        self._queue = rest
        return batch

    def _flush(self, batch: list[Ticket], deadline: Deadline) -> None:
        edit = partial(learn, requests=[t.request for t in batch], secret=self._secret)
        shown = False
        try:
            answers, change = self._database.change(batch[0].collection, edit, deadline)
            for ticket, answer in zip(batch, answers, strict=True):
                ticket.answer = answer
            shown = self._publish(change)
            for listener in self.on_batch:
                listener(len(batch))
        except AutocompleteError as error:
            if not deadline.may_have_landed and deadline.remaining < self._margin:
                # Only the oldest have run out of time; the others get another try.
                later = [t for t in batch if t.expires_at > deadline.at + self._margin]
                batch = [ticket for ticket in batch if ticket not in later]
                with self._lock:
                    self._queue[:0] = later
            for ticket in batch:
                ticket.answer = copy.copy(error)
        except Exception as error:
            report("A batch of commits failed.", error)
            deadline.cause = "an internal error, which has been logged"
        self._expected = len(batch) + len(self._queue) if len(batch) > 1 else 0
        for ticket in batch:
            ticket.shown = shown
            ticket.done.release()
