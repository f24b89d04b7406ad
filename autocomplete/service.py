"""`Autocomplete`: the Python API. Here it suggests and learns; its other jobs are in `api/`."""

import asyncio
from collections.abc import Iterable, Mapping

from autocomplete.api.collections import Collections
from autocomplete.api.files import Files
from autocomplete.api.lists import Lists
from autocomplete.api.people import People
from autocomplete.api.sentences import Sentences
from autocomplete.commits.service import commit_request
from autocomplete.errors import InvalidInputError
from autocomplete.inside import Inside
from autocomplete.model.details import clean_tags
from autocomplete.model.search_events import Given, checked_event
from autocomplete.model.sentences import TOP
from autocomplete.model.settings import MATCH_KINDS, check_name
from autocomplete.model.text import EXACT
from autocomplete.results import Committed, Suggestion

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
        replica = replica or self._runtime.registry.load_or_none(collection)
        if replica is None:
            EXACT.clean_prefix(prefix)
            return []
        if tags is None and prefer is None:
            return replica.suggest(prefix, limit, kinds)
        return replica.suggest(prefix, limit, kinds, clean_tags(tags), clean_tags(prefer))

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
        use = checked_event(
            text, count, visitor, user=user, tags=tags, results=results, typed=typed, picked=picked
        )
        request = commit_request([self._learner.prepared(collection, use)], idempotency_key)
        [committed] = self._learner.learn(collection, request).sentences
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
        use = checked_event(
            text, count, visitor, user=user, tags=tags, results=results, typed=typed, picked=picked
        )
        if use.typed and self._runtime.registry.must_load(check_name(collection)):
            use = await asyncio.to_thread(self._learner.prepared, collection, use)
        else:
            use = self._learner.prepared(collection, use)
        request = commit_request([use], idempotency_key)
        [committed] = (await self._learner.alearn(collection, request, bounded=False)).sentences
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
        uses = self._learner.prepared_batch(collection, sentences, common)
        if not uses:
            return []
        return self._learner.learn(collection, commit_request(uses, idempotency_key)).sentences


def inside_of(history: Autocomplete) -> Inside:
    """For the package's own layers. It does not keep the history open."""
    return Inside(history._runtime)  # noqa: SLF001


def _check_kinds(matches: Iterable[str]) -> list[str]:
    kinds = matches.split(",") if isinstance(matches, str) else list(matches)
    if not all(kind in MATCH_KINDS for kind in kinds):
        raise InvalidInputError(f"The kinds of match are: {', '.join(MATCH_KINDS)}.")
    return kinds
