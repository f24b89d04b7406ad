"""Group commit: one thread merges all waiting commits, to any collections, into one transaction."""

import asyncio
import copy
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial

from autocomplete.commits.batch import Answer, CommitRequest
from autocomplete.commits.batch import learn as learn_batch
from autocomplete.db.deadline import Deadline
from autocomplete.db.transaction import CHUNK
from autocomplete.errors import AutocompleteError, DatabaseUnavailableError, RefusedAtOnceError
from autocomplete.log import log, report
from autocomplete.results import Committed
from autocomplete.store.change import Change
from autocomplete.store.change_writer import ChangeWriter

# Busy callers come straight back. Without a moment's wait for them they split into two groups
# that take turns, and every transaction carries half of what it could.
_GATHER_SECONDS = 0.002
# The longest that commits to other collections wait behind one to a locked collection.
_LOCK_SECONDS = 0.25
_LOCKED_PAUSE_SECONDS = 0.005


class Ticket:
    """A commit that waits for its answer."""

    __slots__ = (
        "answer",
        "attempt",
        "change",
        "collection",
        "done",
        "expires_at",
        "request",
        "shown",
        "wake",
    )

    def __init__(self, collection: str, request: CommitRequest, expires_at: float) -> None:
        self.collection = collection
        self.request = request
        self.expires_at = expires_at
        self.attempt: Deadline | None = None
        self.answer: Answer | None = None
        self.change: Change | None = None
        self.shown = False
        self.done = threading.Lock()
        self.done.acquire()
        self.wake: Callable[[], None] = self.done.release


def _answer_to(ticket: Ticket) -> list[Committed]:
    answer = ticket.answer or (ticket.attempt or Deadline(0)).write_error()
    if isinstance(answer, AutocompleteError):
        raise answer
    return answer


class Committer:
    def __init__(
        self,
        changes: ChangeWriter,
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
        self._changes, self._database = changes, changes.database
        self._publish = publish
        self._secret = visitor_secret
        self._max_waiting = max_waiting
        # The database's share of the time. The rest is for telling the caller what happened.
        self._margin = min(0.15, timeout / 8)
        self._patience = timeout - 2 * self._margin
        self._failing = False
        self._reset()

    def _reset(self) -> None:
        self._lock = threading.Lock()
        self._arrived = threading.Condition(self._lock)
        self._queue: list[Ticket] = []
        self._waiting = 0
        self._expected = 0
        self._stopping = False

    def start(self) -> None:
        """Also in the child after a fork, where the thread and its callers are gone."""
        self._reset()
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
        with self._reporting():
            ticket = self.enqueue(collection, request)
            return self.wait_for(ticket), ticket

    async def asubmit(
        self, collection: str, request: CommitRequest, *, bounded: bool
    ) -> tuple[list[Committed], Ticket]:
        """It holds no thread while it waits, so `max_waiting` applies only if `bounded`."""
        loop, done = asyncio.get_running_loop(), asyncio.Event()

        def wake() -> None:
            with suppress(RuntimeError):  # The loop is closed.
                loop.call_soon_threadsafe(done.set)

        ticket = Ticket(collection, request, time.monotonic() + self._patience)
        ticket.wake = wake
        with self._reporting():
            self._add(ticket, bounded=bounded)
            try:
                with suppress(TimeoutError):
                    async with asyncio.timeout(self._time_left(ticket)):
                        await done.wait()
            finally:
                self._withdraw(ticket, bounded=bounded)
            return _answer_to(ticket), ticket

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except DatabaseUnavailableError as error:
            self.note_failure(error)
            raise
        if self._failing:
            self._failing = False
            log.warning("Commits succeed again.")

    def note_failure(self, error: DatabaseUnavailableError) -> None:
        if not self._failing:
            report("Commits are failing.", error)
        self._failing = True
        for listener in self.on_failure:
            listener()

    def enqueue(self, collection: str, request: CommitRequest) -> Ticket:
        ticket = Ticket(collection, request, time.monotonic() + self._patience)
        self._add(ticket, bounded=True)
        return ticket

    def _add(self, ticket: Ticket, *, bounded: bool) -> None:
        with self._lock:
            if bounded and self._waiting >= self._max_waiting:
                raise RefusedAtOnceError(
                    f"{self._waiting} commits are already waiting for the database "
                    "(max_waiting_commits). The write did not land; it is safe to try again."
                )
            if self._stopping:
                raise RefusedAtOnceError("The history is closed. The write did not land.")
            self._waiting += bounded
            self._queue.append(ticket)
            if len(self._queue) == (self._expected or 1):
                self._arrived.notify()

    def wait_for(self, ticket: Ticket) -> list[Committed]:
        try:
            ticket.done.acquire(timeout=self._time_left(ticket))
        finally:
            self._withdraw(ticket, bounded=True)
        return _answer_to(ticket)

    def _time_left(self, ticket: Ticket) -> float:
        return max(ticket.expires_at + self._margin - time.monotonic(), 0)

    def _withdraw(self, ticket: Ticket, *, bounded: bool) -> None:
        with self._lock:
            self._waiting -= bounded
            if ticket.answer is None and ticket in self._queue:
                self._queue.remove(ticket)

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
            self.flush()

    def flush(self) -> None:
        """One transaction, for the oldest tickets that make a chunk."""
        with self._lock:
            if not (batch := self._take()):
                return
            # No transaction outlives a caller: so "did not land" stays true.
            deadline = Deadline(self._patience, _LOCK_SECONDS)
            deadline.at = min(ticket.expires_at for ticket in batch)
            for ticket in batch:
                deadline.cause = ticket.attempt.cause if ticket.attempt else deadline.cause
                ticket.attempt = deadline
        finished = self._write(batch, deadline)
        self._expected = len(finished) + len(self._queue) if len(finished) > 1 else 0
        for ticket in finished:
            ticket.wake()
        if not finished:
            time.sleep(_LOCKED_PAUSE_SECONDS)

    def _take(self) -> list[Ticket]:
        """Over shards, a transaction on several collections would lock whole shards."""
        batch: list[Ticket] = []
        left, uses, is_sharded = [], 0, self._database.backend.is_sharded
        for ticket in self._queue:
            if uses >= CHUNK or (is_sharded and batch and ticket.collection != batch[0].collection):
                left.append(ticket)
            else:
                batch.append(ticket)
                uses += len(ticket.request.uses)
        self._queue = left
        return batch

    def _write(self, batch: list[Ticket], deadline: Deadline) -> list[Ticket]:
        """Returns the tickets that are finished. The others are back in the queue."""
        tickets: dict[str, list[Ticket]] = {}
        for ticket in batch:
            tickets.setdefault(ticket.collection, []).append(ticket)
        requests = {name: [ticket.request for ticket in own] for name, own in tickets.items()}
        learn = partial(learn_batch, requests=requests, secret=self._secret)
        try:
            answers, changes = self._changes.change_several(tickets.keys(), learn, deadline)
        except AutocompleteError as error:
            if not deadline.may_have_landed and (
                deadline.gave_way or deadline.remaining < self._margin
            ):
                return self._try_again(batch, deadline.cause)
            for ticket in batch:
                ticket.answer = copy.copy(error)
            return batch
        except Exception as error:
            report("A batch of commits failed.", error)
            if (
                len(tickets) > 1 and not deadline.may_have_landed
            ):  # Only one of them may be at fault.
                return [done for own in tickets.values() for done in self._write(own, deadline)]
            deadline.cause = "an internal error, which has been logged"
            return batch
        finished = []
        for name, own in tickets.items():
            if name not in answers:
                finished += self._try_again(own, "the collection is locked by another writer")
                continue
            change = changes.get(name)
            for ticket, answer in zip(own, answers[name], strict=True):
                ticket.answer, ticket.change = answer, change
            shown = change is not None and self._show(change)
            for ticket in own:
                ticket.shown = shown
            finished += own
        for listener in self.on_batch if changes else ():
            listener(sum(len(tickets[name]) for name in changes))
        return finished

    def _show(self, change: Change) -> bool:
        try:
            return self._publish(change)
        except Exception as error:
            report(f'A commit to "{change.collection}" is durable, but not shown yet.', error)
            return False

    def _try_again(self, tickets: list[Ticket], cause: str) -> list[Ticket]:
        """Nothing of theirs has landed. Returns those that are out of time."""
        not_landed, soon = Deadline(0), time.monotonic() + self._margin
        not_landed.cause = cause
        with self._lock:
            for ticket in tickets:
                ticket.attempt = not_landed
            # Where a transaction has one collection, a locked one must not keep the first place.
            place = len(self._queue) if self._database.backend.is_sharded else 0
            self._queue[place:place] = [ticket for ticket in tickets if ticket.expires_at > soon]
        return [ticket for ticket in tickets if ticket.expires_at <= soon]
