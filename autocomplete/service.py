"""`Autocomplete`: the Python API. Here it suggests and learns; its other jobs are in `api/`."""

import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any

from autocomplete.api.collections import Collections
from autocomplete.api.files import Files
from autocomplete.api.lists import Lists
from autocomplete.api.sentences import Sentences
from autocomplete.errors import InvalidInputError
from autocomplete.model.details import clean_tags
from autocomplete.model.sentences import TOP
from autocomplete.model.settings import MATCH_KINDS, check_name
from autocomplete.model.text import check_label
from autocomplete.model.uses import MAX_BATCH, Given, Use, checked_use, fields_of
from autocomplete.results import (
    Committed,
    Suggestion,
)
from autocomplete.store import edits
from autocomplete.store.change import Change
from autocomplete.store.commits import CommitRequest
from autocomplete.store.transaction import CHUNK

_Tags = str | Iterable[str] | None


class Autocomplete(Sentences, Lists, Collections, Files):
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
        replica = replica or self._runtime.registry.load(collection)
        kinds = None if matches is None else _check_kinds(matches)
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
    ) -> Committed:
        """Record that the sentence was submitted, overall and under each of the `tags`.

        `results` is how many the search found. `typed` is what was in the field, and `picked` the
        place of the suggestion that was chosen, from 1.

        With an `idempotency_key`, a repeat within 24 hours counts nothing and gives the first
        answer; the same key with another text, count or tags raises ConflictError.
        """
        use = checked_use(
            text, count, visitor, tags=tags, results=results, typed=typed, picked=picked
        )
        [committed], _ = self._submit(
            collection, [self._prepared(collection, use)], idempotency_key
        )
        return committed

    def commit_many(
        self,
        sentences: Iterable[Given] | Mapping[str, int],
        collection: str = "default",
        *,
        visitor: str | None = None,
        idempotency_key: str | None = None,
        tags: _Tags = None,
    ) -> list[Committed]:
        """Commit up to 1,000 sentences, or none.

        Each is a `text`, `(text, count)`, `(text, count, visitor)`, or a mapping of `commit`'s
        arguments. `visitor` and `tags` are for those that name none.
        """
        uses = self._uses(collection, sentences, {"visitor": visitor, "tags": clean_tags(tags)})
        return self._submit(collection, uses, idempotency_key)[0] if uses else []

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
                uses.append(self._prepared(collection, checked_use(**common | fields_of(item))))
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

    def _submit(
        self, collection: str, uses: list[Use], key: str | None, *, may_add_tags: bool = True
    ) -> tuple[list[Committed], Change]:
        key = key if key is None else check_label(key, "idempotency key")
        request = CommitRequest(uses, key, may_add_tags)
        answer, ticket = self._runtime.committer.submit(collection, request)
        if not ticket.shown:
            self._runtime.registry.sync(collection, ticket.expires_at - time.monotonic())
        assert ticket.change
        return answer, ticket.change


class Inside:
    """What the package's own layers need of a history beyond its public API."""

    def __init__(self, history: Autocomplete) -> None:
        self._history = history
        self._runtime = history._runtime
        self.must_load = self._runtime.registry.must_load
        """Whether suggesting from that collection would first go to the database."""
        follower = self._runtime.follower
        self.stale_seconds: Callable[[], float] = lambda: follower.stale_seconds
        """Without the history, which a listener must not keep from being collected."""

    def observe(
        self, *, batch: Callable[[int], None], failure: Callable[[], None], poll: Callable[[], None]
    ) -> None:
        """Be told of each transaction of commits, each commit that fails, and each poll."""
        self._runtime.committer.on_batch.append(batch)
        self._runtime.committer.on_failure.append(failure)
        self._runtime.follower.on_poll.append(poll)

    def sizes(self) -> dict[str, int]:
        """How many sentences each loaded collection can suggest."""
        return {name: len(each.index) for name, each in list(self._history._replicas.items())}

    def commit_in_public(
        self,
        collection: str,
        given: Sequence[Mapping[str, Any]],
        key: str | None,
        *,
        batch: bool,
        trusted: bool,
    ) -> list[tuple[str, int | None]]:
        """Texts and counts, as far as `show_counts` lets the public see them."""
        history = self._history
        self._runtime.registry.require_served(collection)
        if batch:
            uses = history._uses(collection, given, {})
        else:
            uses = [history._prepared(collection, checked_use(**each)) for each in given]
        if not uses:
            return []
        committed, change = history._submit(collection, uses, key, may_add_tags=trusted)
        if change.settings.show_counts:
            return [(each.text, each.count) for each in committed]
        # Another spelling than the one sent would also reveal that someone else searched for it.
        return [(change.matching.clean(use.text), None) for use in uses]

    def replay(self, collection: str, uses: Sequence[Use]) -> None:
        """Commit clean uses, each as of its own time."""
        for start in range(0, len(uses), MAX_BATCH):
            self._history._submit(collection, list(uses[start : start + MAX_BATCH]), None)
        self._runtime.writer.show(collection)

    def set_seeds(self, collection: str, counts: Mapping[str, int]) -> None:
        """Make these the seeded counts of clean texts; what was learned stays."""
        writer, rows = self._runtime.writer, list(counts.items())
        for start in range(0, len(rows), CHUNK):
            edit = partial(edits.set_seeds, rows=rows[start : start + CHUNK])
            writer.change(collection, edit, show=False)
        writer.show(collection)


def _check_kinds(matches: Iterable[str]) -> list[str]:
    kinds = matches.split(",") if isinstance(matches, str) else list(matches)
    if not all(kind in MATCH_KINDS for kind in kinds):
        raise InvalidInputError(f"The kinds of match are: {', '.join(MATCH_KINDS)}.")
    return kinds
