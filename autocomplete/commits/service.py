"""A commit's way: from what a caller gives, through the committer, to being shown."""

import asyncio
import time
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from autocomplete.admin.writer import AdminWriter
from autocomplete.commits.batch import CommitRequest
from autocomplete.commits.queue import Committer, Ticket
from autocomplete.db.ids import new_id
from autocomplete.db.transaction import Transaction
from autocomplete.errors import InvalidInputError, UnknownCollectionError
from autocomplete.model.search_events import (
    MAX_BATCH,
    Given,
    SearchEvent,
    checked_event,
    fields_of,
    with_defaults,
)
from autocomplete.model.settings import check_name
from autocomplete.model.text import check_label
from autocomplete.replicas.registry import ReplicaRegistry
from autocomplete.results import Committed
from autocomplete.store import catalog
from autocomplete.store.change import Change


class Learned(NamedTuple):
    sentences: list[Committed]
    change: Change


def commit_request(uses: Sequence[SearchEvent], key: str | None) -> CommitRequest:
    return CommitRequest(uses, key if key is None else check_label(key, "idempotency key"))


class Learner:
    def __init__(
        self, committer: Committer, registry: ReplicaRegistry, writer: AdminWriter
    ) -> None:
        self._committer, self._registry, self._writer = committer, registry, writer

    def prepared(self, collection: str, use: SearchEvent) -> SearchEvent:
        """With `typed`, it may have to load the collection."""
        registry = self._registry
        # Refuse bad input now, whatever the database's state. The store has the last word.
        if replica := registry.replicas.get(check_name(collection)):
            replica.rules.matching.clean(use.text)
        if use.typed and not use.picked and registry.serves(collection):
            replica = replica or registry.load_or_none(collection)
            return use._replace(unanswered=not (replica and replica.suggest(use.typed, 1, None)))
        return use

    def prepared_batch(
        self,
        collection: str,
        sentences: Iterable[Given] | Mapping[str, int],
        common: dict[str, Any],
    ) -> list[SearchEvent]:
        if isinstance(sentences, str):
            raise InvalidInputError("Give a list of sentences, or call commit() for one.")
        uses = []
        items = sentences.items() if isinstance(sentences, Mapping) else sentences
        for number, item in enumerate(items, 1):
            if number > MAX_BATCH:
                raise InvalidInputError(f"A batch holds at most {MAX_BATCH} sentences. Split it.")
            try:
                fields = with_defaults(fields_of(item), common)
                uses.append(self.prepared(collection, checked_event(**fields)))
            except InvalidInputError as error:
                raise InvalidInputError(f"Sentence {number}: {error}") from None
        return uses

    def learn(self, collection: str, request: CommitRequest) -> Learned:
        try:
            answer, ticket = self._committer.submit(collection, request)
        except UnknownCollectionError as error:
            self._make_for(collection, request, error)
            answer, ticket = self._committer.submit(collection, request)
        if not ticket.shown:
            self._show(ticket)
        assert ticket.change
        return Learned(answer, ticket.change)

    async def alearn(self, collection: str, request: CommitRequest, *, bounded: bool) -> Learned:
        submit = partial(self._committer.asubmit, collection, request, bounded=bounded)
        try:
            answer, ticket = await submit()
        except UnknownCollectionError as error:
            await asyncio.to_thread(self._make_for, collection, request, error)
            answer, ticket = await submit()
        if not ticket.shown:
            await asyncio.to_thread(self._show, ticket)
        assert ticket.change
        return Learned(answer, ticket.change)

    def _make_for(self, name: str, request: CommitRequest, unknown: UnknownCollectionError) -> None:
        if (template := self._registry.template) is None or request.only_if_public:
            raise unknown
        rules_version = new_id()

        def create(tx: Transaction) -> bool:
            matching = catalog.template_for(tx, name, template).text_rules
            for use in request.uses:  # A commit that will be refused makes no collection.
                matching.clean(use.text)
            return catalog.create(tx, name, rules_version, template=template)

        self._writer.create(name, create)

    def _show(self, ticket: Ticket) -> None:
        self._registry.sync(ticket.collection, ticket.expires_at - time.monotonic())
