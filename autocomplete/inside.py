"""What the package's own layers need of a history beyond its public API."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from autocomplete.commits.batch import CommitRequest
from autocomplete.commits.service import Learned, Learner, commit_request
from autocomplete.db.transaction import CHUNK
from autocomplete.errors import DatabaseUnavailableError
from autocomplete.model.search_events import MAX_BATCH, SearchEvent, checked_event
from autocomplete.results import Collection
from autocomplete.runtime import Runtime
from autocomplete.store import collection_rows, edits

Shown = list[tuple[str, int | None]]
"""Texts and counts, as far as `show_counts` lets the public see them."""


class PendingCommit(NamedTuple):
    """Checked, and yet to be written: by a thread that waits, or by an event loop."""

    learner: Learner
    collection: str
    request: CommitRequest
    answer: Callable[[Shown], object]

    def wait(self) -> object:
        if not self.request.uses:
            return self.answer([])
        return self._answered(self.learner.learn(self.collection, self.request))

    async def settle(self) -> object:
        done = await self.learner.alearn(self.collection, self.request, bounded=True)
        return self._answered(done)

    def _answered(self, learned: Learned) -> object:
        change = learned.change
        if change.settings.show_counts:
            return self.answer([(each.text, each.count) for each in learned.sentences])
        # Another spelling than the one sent would also reveal that someone else searched for it.
        return self.answer([(change.matching.clean(use.text), None) for use in self.request.uses])


class Inside:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self.must_load = self._runtime.registry.must_load
        """Whether suggesting from that collection would first go to the database."""
        self.is_known_public = self._runtime.registry.is_known_public
        self.may_be_unloaded = self._runtime.registry.may_be_unloaded

    def stale_seconds(self) -> float:
        return self._runtime.follower.stale_seconds

    def observe(
        self, *, batch: Callable[[int], None], failure: Callable[[], None], poll: Callable[[], None]
    ) -> None:
        """Be told of each transaction of commits, each commit that fails, and each poll."""
        self._runtime.committer.on_batch.append(batch)
        self._runtime.committer.on_failure.append(failure)
        self._runtime.follower.on_poll.append(poll)

    def sizes(self) -> dict[str, int]:
        """How many sentences each loaded collection can suggest."""
        replicas = list(self._runtime.registry.replicas.items())
        return {name: len(each.index) for name, each in replicas}

    def collections(self, names: Iterable[str] | None) -> list[Collection]:
        """Those of the names that exist, or all."""
        with self._runtime.database.read() as tx:
            if names is None:
                return [collection_row.public() for collection_row in collection_rows.every(tx)]
            found = collection_rows.named(tx, wanted := sorted(names))
        return [found[name].public() for name in wanted if name in found]

    def create_for_a_tenant(
        self, name: str, matching: str | None, settings: Mapping[str, Any]
    ) -> None:
        """Make a collection from the template, as the tenant's first commit would."""
        self._runtime.writer.create_new(name, matching, settings, self._runtime.registry.template)

    def require_public(self, collection: str, *, to_commit: bool) -> None:
        """Raises the same UnknownCollectionError for a private collection as for a missing one."""
        runtime = self._runtime
        try:
            runtime.registry.require_public(collection, runtime.timeout, up_to_date=to_commit)
        except DatabaseUnavailableError as error:
            if to_commit:
                runtime.committer.note_failure(error)
            raise

    def commit_in_public(
        self,
        collection: str,
        given: Sequence[Mapping[str, Any]],
        key: str | None,
        answer: Callable[[Shown], object],
        *,
        batch: bool,
        may_add_tags: bool,
        only_if_public: bool,
    ) -> PendingCommit:
        learner = self._runtime.learner
        self._runtime.registry.require_served(collection)
        if batch:
            uses = learner.prepared_batch(collection, given, {})
        else:
            uses = [learner.prepared(collection, checked_event(**each)) for each in given]
        request = commit_request(uses, key)._replace(
            may_add_tags=may_add_tags, only_if_public=only_if_public
        )
        return PendingCommit(learner, collection, request, answer)

    def replay(self, collection: str, uses: Sequence[SearchEvent]) -> None:
        """Commit clean uses, each as of its own time."""
        for start in range(0, len(uses), MAX_BATCH):
            self._runtime.learner.learn(collection, CommitRequest(uses[start : start + MAX_BATCH]))
        self._runtime.writer.show(collection)

    def set_seeds(self, collection: str, counts: Mapping[str, int]) -> None:
        """Make these the seeded counts of clean texts; what was learned stays."""
        writer, rows = self._runtime.writer, list(counts.items())
        for start in range(0, len(rows), CHUNK):
            edit = partial(edits.set_seeds, rows=rows[start : start + CHUNK])
            writer.change(collection, edit, show=False)
        writer.show(collection)
