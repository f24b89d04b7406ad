"""`Autocomplete`: the Python API. Here it suggests and learns; its other jobs are in `api/`."""

import asyncio
import time
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any

from autocomplete.api.collections import Collections
from autocomplete.api.files import Files
from autocomplete.api.lists import Lists
from autocomplete.api.people import People
from autocomplete.api.sentences import Sentences
from autocomplete.errors import InvalidInputError, UnknownCollectionError
from autocomplete.live.committer import Ticket
from autocomplete.live.replica import Replica
from autocomplete.model.details import clean_tags
from autocomplete.model.sentences import TOP
from autocomplete.model.settings import MATCH_KINDS, check_name
from autocomplete.model.text import EXACT, check_label
from autocomplete.model.uses import MAX_BATCH, Given, Use, checked_use, fields_of, with_defaults
from autocomplete.results import (
    Committed,
    Suggestion,
)
from autocomplete.store import catalog, feed
from autocomplete.store.change import Change
from autocomplete.store.commits import CommitRequest

_Tags = str | Iterable[str] | None


class Autocomplete(Sentences, People, Lists, Collections, Files):
    """A history of submitted sentences. It may be shared by threads, and survives a fork.

    `database` is a URL or the host's own Engine; `settings` are those of docs/settings.md.
    Opening it upgrades the schema and loads the collections, unless there are very many.

    Every write is durable, and shown by this process, on return. One that cannot be made in time
    raises DatabaseUnavailableError.
    """

    def suggest(
        self,
        prefix: str,
        limit: int = 3,
        collection: str = "default",
        *,
        matches: Iterable[str] | None = None,
        tags: _Tags = None,
        prefer: _Tags = None,
    ) -> list[Suggestion]:
        """The most often submitted sentences that start with the prefix.

        Once the collection is loaded it reads only memory. `matches` narrows its kinds of match.
        With `tags` it suggests only what was counted under one of them; `prefer` puts that first.
        """
        if type(limit) is not int or not 0 < limit <= TOP:
            raise InvalidInputError(f"The limit must be an integer from 1 to {TOP}.")
        try:
            replica = self._replicas[collection]
        except (KeyError, TypeError):
            replica = None
        kinds = None if matches is None else _check_kinds(matches)
        replica = replica or self._load(collection)
        if replica is None:
            EXACT.clean_prefix(prefix)
            return []
        if tags is None and prefer is None:
            return replica.suggest(prefix, limit, kinds)
        return replica.suggest(prefix, limit, kinds, clean_tags(tags), clean_tags(prefer))

    def _load(self, collection: str) -> Replica | None:
        """None if its first commit is yet to make it."""
        registry = self._runtime.registry
        try:
            return registry.load(collection)
        except UnknownCollectionError:
            if self._runtime.template is None or not registry.serves(collection):
                raise
        return None

    def commit(
        self,
        text: str,
        collection: str = "default",
        *,
        count: int = 1,
        visitor: str | None = None,
        idempotency_key: str | None = None,
        tags: _Tags = None,
        results: int | None = None,
        typed: str | None = None,
        picked: int | None = None,
        user: str | None = None,
    ) -> Committed:
        """Record that the sentence was submitted, overall and under each of the `tags`.

        `results` is how many the search found. `typed` is what was in the field, and `picked` the
        place of the suggestion that was chosen, from 1. `user` is a visitor who has signed in.

        With an `idempotency_key`, a repeat within 24 hours counts nothing and gives the first
        answer; the same key with another text, count or tags raises ConflictError.
        """
        use = checked_use(
            text, count, visitor, user=user, tags=tags, results=results, typed=typed, picked=picked
        )
        request = commit_request([self._prepared(collection, use)], idempotency_key)
        [committed], _ = self._submit(collection, request)
        return committed

    async def acommit(
        self,
        text: str,
        collection: str = "default",
        *,
        count: int = 1,
        visitor: str | None = None,
        idempotency_key: str | None = None,
        tags: _Tags = None,
        results: int | None = None,
        typed: str | None = None,
        picked: int | None = None,
        user: str | None = None,
    ) -> Committed:
        """`commit` for asyncio. One that is cancelled may land all the same.

        It borrows a thread only to load or make the collection, or to read changed rules.
        """
        use = checked_use(
            text, count, visitor, user=user, tags=tags, results=results, typed=typed, picked=picked
        )
        runtime = self._runtime
        if use.typed and runtime.registry.must_load(check_name(collection)):
            use = await asyncio.to_thread(self._prepared, collection, use)
        else:
            use = self._prepared(collection, use)
        request = commit_request([use], idempotency_key)
        [committed], _ = await self._asubmit(collection, request, bounded=False)
        return committed

    def commit_many(
        self,
        sentences: Iterable[Given] | Mapping[str, int],
        collection: str = "default",
        *,
        visitor: str | None = None,
        idempotency_key: str | None = None,
        tags: _Tags = None,
        user: str | None = None,
    ) -> list[Committed]:
        """Commit up to 1,000 sentences, or none.

        Each is a `text`, `(text, count)`, `(text, count, visitor)`, or a mapping of `commit`'s
        arguments. `visitor`, `user` and `tags` are for those that name none.
        """
        common = {"visitor": visitor, "user": user, "tags": clean_tags(tags)}
        uses = self._uses(collection, sentences, common)
        return self._submit(collection, commit_request(uses, idempotency_key))[0] if uses else []

    def _uses(
        self,
        collection: str,
        sentences: Iterable[Given] | Mapping[str, int],
        common: dict[str, Any],
    ) -> list[Use]:
        if isinstance(sentences, str):
            raise InvalidInputError("Give a list of sentences, or call commit() for one.")
        uses = []
        items = sentences.items() if isinstance(sentences, Mapping) else sentences
        for number, item in enumerate(items, 1):
            if number > MAX_BATCH:
                raise InvalidInputError(f"A batch holds at most {MAX_BATCH} sentences. Split it.")
            try:
                fields = with_defaults(fields_of(item), common)
                uses.append(self._prepared(collection, checked_use(**fields)))
            except InvalidInputError as error:
                raise InvalidInputError(f"Sentence {number}: {error}") from None
        return uses

    def _prepared(self, collection: str, use: Use) -> Use:
        # Refuse bad input now, whatever the database's state. The store has the last word.
        if replica := self._replicas.get(check_name(collection)):
            replica.rules.matching.clean(use.text)
        if use.typed and not use.picked and self._runtime.registry.serves(collection):
            return use._replace(unanswered=not self.suggest(use.typed, 1, collection))
        return use

    def _submit(self, collection: str, request: CommitRequest) -> tuple[list[Committed], Change]:
        try:
            answer, ticket = self._runtime.committer.submit(collection, request)
        except UnknownCollectionError as error:
            self._make_for(collection, request, error)
            answer, ticket = self._runtime.committer.submit(collection, request)
        if not ticket.shown:
            self._show(ticket)
        assert ticket.change
        return answer, ticket.change

    async def _asubmit(
        self, collection: str, request: CommitRequest, *, bounded: bool
    ) -> tuple[list[Committed], Change]:
        submit = partial(self._runtime.committer.asubmit, collection, request, bounded=bounded)
        try:
            answer, ticket = await submit()
        except UnknownCollectionError as error:
            await asyncio.to_thread(self._make_for, collection, request, error)
            answer, ticket = await submit()
        if not ticket.shown:
            await asyncio.to_thread(self._show, ticket)
        assert ticket.change
        return answer, ticket.change

    def _make_for(self, name: str, request: CommitRequest, unknown: UnknownCollectionError) -> None:
        if (template := self._runtime.template) is None or request.only_if_public:
            raise unknown
        texts, policy = [use.text for use in request.uses], feed.new_id()
        self._writer.create(name, lambda tx: catalog.create_like(tx, name, template, texts, policy))

    def _show(self, ticket: Ticket) -> None:
        self._runtime.registry.sync(ticket.collection, ticket.expires_at - time.monotonic())


def commit_request(uses: Sequence[Use], key: str | None) -> CommitRequest:
    return CommitRequest(uses, key if key is None else check_label(key, "idempotency key"))


def _check_kinds(matches: Iterable[str]) -> list[str]:
    kinds = matches.split(",") if isinstance(matches, str) else list(matches)
    if not all(kind in MATCH_KINDS for kind in kinds):
        raise InvalidInputError(f"The kinds of match are: {', '.join(MATCH_KINDS)}.")
    return kinds
