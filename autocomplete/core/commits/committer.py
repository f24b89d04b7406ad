"""Group commit: one thread writes all waiting commits, to any collections, in one transaction.

A transaction costs about as much for a hundred commits as for one, so the busier a process is,
the less each of its commits costs.
"""

import copy
import threading
import time
from collections.abc import Callable
from functools import partial

from autocomplete.actors import acting
from autocomplete.core import lifecycle
from autocomplete.core.change import Change
from autocomplete.core.commits.batch import Answer, apply_requests
from autocomplete.core.commits.events import CommitRequest
from autocomplete.core.commits.queue import CommitFuture, CommitQueue, CommitResult
from autocomplete.core.rules import hidden_by_columns
from autocomplete.core.writer import Writer
from autocomplete.db.deadline import Deadline
from autocomplete.db.ids import new_id
from autocomplete.db.transaction import Transaction
from autocomplete.errors import AutocompleteError, InvalidInputError, UnknownCollectionError
from autocomplete.log import log, report

_LOCK_SECONDS = 0.25
"""The longest that commits to other collections wait behind one to a locked collection."""
_LOCKED_PAUSE_SECONDS = 0.005


class Committer:
    """Takes commits from the queue, writes them, publishes them and completes their futures.

    Two rare steps can be slow: making a collection from the template, and reading rules that
    another process has changed. Each gets a thread of its own, so that no other commit waits.
    """

    def __init__(
        self,
        queue: CommitQueue,
        writer: Writer,
    ) -> None:
        self.on_batch: list[Callable[[int], None]] = []
        """Each is called with the number of commits that one transaction has carried."""
        self.delay: Callable[[], float] = lambda: 0
        """It gives the seconds to wait for more commits before a transaction. `serve` sets it."""
        self._queue, self._writer, self._registry = queue, writer, writer.replicas
        self._backend = writer.database.backend
        self._timeout = writer.timeout
        self._secret = writer.visitor_secret
        self._known_to_wait: set[str] = set()

    def start(self) -> None:
        """Start the thread. The child of a fork calls this again, since it has no threads."""
        self._thread = threading.Thread(
            target=self._run, name="autocomplete-committer", daemon=True
        )
        self._thread.start()

    def stop(self) -> threading.Thread:
        """Tell the thread to write what is waiting and then end. Return it, to be joined."""
        self._queue.close()
        return self._thread

    def _run(self) -> None:
        answered = 0
        while self._queue.wait_for_commits(returning=answered):
            if seconds := self.delay():
                time.sleep(seconds)
            answered = self.write_next_batch()

    def write_next_batch(self) -> int:
        """Write the oldest queued commits in one transaction. Return how many were answered."""
        deadline = Deadline(self._timeout, _LOCK_SECONDS)
        # On Citus, a transaction on several collections would lock whole shards.
        batch = self._queue.take(deadline, one_collection=self._backend.is_sharded)
        answered = self._write(batch, deadline) if batch else []
        for future in answered:
            future.complete()
        if batch and not answered:
            time.sleep(_LOCKED_PAUSE_SECONDS)
        return len(answered)

    def _write(self, batch: list[CommitFuture], deadline: Deadline) -> list[CommitFuture]:
        """Run the transaction, and return the futures that can now be completed.

        The others are back in the queue, or have been handed to a thread that will complete them.
        """
        by_collection: dict[str, list[CommitFuture]] = {}
        for future in batch:
            by_collection.setdefault(future.request.collection, []).append(future)
        requests = {name: [each.request for each in own] for name, own in by_collection.items()}
        apply = partial(apply_requests, requests=requests, secret=self._secret)
        try:
            answers, changes = self._writer.changes.change_several(requests, apply, deadline)
        except AutocompleteError as error:
            was_only_slow = deadline.gave_up_on_lock or deadline.remaining < self._queue.margin
            if was_only_slow and not deadline.may_have_landed:
                return self._retry(batch, deadline.cause)
            return _failed(batch, error)
        except Exception as error:
            report("A batch of commits failed.", error)
            if len(by_collection) > 1 and not deadline.may_have_landed:
                # One damaged collection must not fail the others, so each is tried by itself.
                return [
                    each for own in by_collection.values() for each in self._write(own, deadline)
                ]
            deadline.cause = "an internal error, which has been logged"
            return batch
        answered = []
        for name, own in by_collection.items():
            if name in changes:
                answered += self._publish(changes[name], own, answers[name])
            elif name in answers:
                answered += self._handle_missing_collection(name, own, answers[name])
            else:
                answered += self._retry(own, "the collection is locked by another writer")
        if changes:
            for listener in self.on_batch:
                listener(sum(len(by_collection[name]) for name in changes))
        return answered

    def _retry(self, futures: list[CommitFuture], cause: str) -> list[CommitFuture]:
        # Where a transaction has only one collection, a locked one must not keep the first place.
        return self._queue.put_back(futures, cause, first=not self._backend.is_sharded)

    def _publish(
        self, change: Change, futures: list[CommitFuture], answers: list[Answer]
    ) -> list[CommitFuture]:
        """Give the futures their outcomes, and put the durable change into the replica."""
        for future, answer in zip(futures, answers, strict=True):
            future.outcome = (
                answer if isinstance(answer, Exception) else CommitResult(answer, change)
            )
        self._log_first_wait(change)
        try:
            if self._writer.publish(change):
                return futures
        except Exception as error:
            report(f'A commit to "{change.collection}" is durable, but not shown yet.', error)
        _on_another_thread(partial(self._catch_up, change.collection, futures))
        return []

    def _log_first_wait(self, change: Change) -> None:
        """Say once for each collection that the guard holds a search back, as that may surprise."""
        name = change.collection
        if name not in self._known_to_wait and any(
            each.from_visitors and hidden_by_columns(change.settings, each, each.pinned) == "guard"
            for each in change.sentences.values()
        ):
            self._known_to_wait.add(name)
            log.warning(
                'Searches in "%s" are waiting: the guard suggests a visitor\'s search once three '
                'different visitors have made it. To see them, run "autocomplete sentences --only '
                'waiting --collection %s". With the Flask extension, put "flask" before that.',
                name,
                name,
            )

    def _catch_up(self, name: str, futures: list[CommitFuture]) -> list[CommitFuture]:
        """Bring a replica that could not take the change directly up to date from the feed."""
        self._registry.sync(name, max(each.expires_at for each in futures) - time.monotonic())
        return futures

    def _handle_missing_collection(
        self, name: str, futures: list[CommitFuture], answers: list[Answer]
    ) -> list[CommitFuture]:
        """Refuse the commits, except those that may make the collection from the template."""
        template, allowed, refused = self._registry.template, [], []
        for future, answer in zip(futures, answers, strict=True):
            assert isinstance(answer, UnknownCollectionError)
            request = future.request
            if template is None or request.lacks_a_token or request.events[0].is_pick:
                refused += _failed([future], answer)
            else:
                future.attempt = None  # The transaction wrote nothing of this commit.
                allowed.append(future)
        if template is not None and allowed:
            _on_another_thread(partial(self._create_collection, name, template, allowed))
        return refused

    def _create_collection(
        self, name: str, template: str, futures: list[CommitFuture]
    ) -> list[CommitFuture]:
        """Make the collection, and queue the commits again. Return those that have failed."""
        refused = []
        for place, future in enumerate(futures):
            try:
                self._writer.create(name, partial(_create_for, future.request, template, new_id()))
            except InvalidInputError as error:
                refused += _failed([future], error)
            except AutocompleteError as error:
                return refused + _failed(futures[place:], error)
            else:
                return refused + self._retry(futures[place:], "making the collection took too long")
        return refused


def _create_for(request: CommitRequest, template: str, rules_version: int, tx: Transaction) -> bool:
    """Make the request's collection, unless the template's own rules would refuse the request."""
    model = lifecycle.template_for(tx, request.collection, template)
    model.require_kind("searches")
    for event in request.events:
        model.text_rules.clean(event.text)
    with acting("python", "first commit"):
        return lifecycle.create(
            tx, request.collection, rules_version, template=template, may_revive=False
        )


def _failed(futures: list[CommitFuture], error: AutocompleteError) -> list[CommitFuture]:
    """Give each future its own copy of the error, since raising one changes its traceback."""
    for future in futures:
        future.outcome = copy.copy(error)
    return futures


def _on_another_thread(step: Callable[[], list[CommitFuture]]) -> None:
    """Run a slow step in the background, and complete the futures that it returns."""

    def run() -> None:
        try:
            for future in step():
                future.complete()
        except Exception as error:  # The callers stop waiting when their time is up.
            report("A commit could not be finished.", error)

    threading.Thread(target=run, name="autocomplete-commit-step", daemon=True).start()
