"""`Autocomplete`: the Python API, joining the store and the caches."""

import os
import time
import weakref
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any, Self, TextIO

from sqlalchemy import Engine

from autocomplete.errors import ConflictError, InvalidInputError
from autocomplete.files.columns import Format, ReadOptions
from autocomplete.live.runtime import Runtime
from autocomplete.model.sentences import TOP
from autocomplete.model.settings import MATCH_KINDS, check_name
from autocomplete.model.text import EXACT, check_characters, check_count
from autocomplete.results import (
    Block,
    Collection,
    Committed,
    Explanation,
    ExportFormat,
    ImportReport,
    Order,
    SentencePage,
    Stats,
    Suggestion,
)
from autocomplete.settings import DEFAULT_URL, HistorySettings, validate
from autocomplete.store import catalog, edits, feed, heads, visits
from autocomplete.store.change import Change
from autocomplete.store.commits import CommitRequest, Use
from autocomplete.store.records import Record, SentenceRow
from autocomplete.store.transaction import CHUNK

MAX_BATCH = 1000

_Sentence = str | tuple[str, int] | tuple[str, int, str | None]


class Autocomplete:
    """A history of submitted sentences. It may be shared by threads, and survives a fork.

    `database` is a URL or the host's own Engine; `settings` are those of docs/settings.md.
    Opening it upgrades the schema and loads the collections, unless there are very many.

    Every write is durable, and shown by this process, on return. One that cannot be made in time
    raises DatabaseUnavailableError.
    """

    def __init__(self, database: str | Engine = DEFAULT_URL, **settings: Any) -> None:
        self._runtime = runtime = Runtime(database, validate(HistorySettings, settings))
        self._writer = runtime.writer
        self._replicas = runtime.registry.replicas
        runtime.start()
        self._finalizer = weakref.finalize(self, runtime.close)

    def close(self) -> None:
        """Finish the waiting commits, then release the threads and the connections."""
        self._finalizer()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def stale_seconds(self) -> float:
        """How long ago the caches were last known to equal the database."""
        return self._runtime.follower.stale_seconds

    # Suggesting and learning

    def suggest(
        self,
        prefix: str,
        limit: int = 3,
        collection: str = "default",
        *,
        matches: Iterable[str] | None = None,
    ) -> list[Suggestion]:
        """The most often submitted sentences that start with the prefix.

        Once the collection is loaded it reads only memory. `matches` narrows its kinds of match.
        """
        if type(limit) is not int or not 0 < limit <= TOP:
            raise InvalidInputError(f"The limit must be an integer from 1 to {TOP}.")
        try:
            replica = self._replicas[collection]
        except (KeyError, TypeError):
            replica = None
        replica = replica or self._runtime.registry.load(collection)
        return replica.suggest(prefix, limit, None if matches is None else _check_kinds(matches))

    def commit(
        self,
        text: str,
        collection: str = "default",
        *,
        count: int = 1,
        visitor: str | None = None,
        idempotency_key: str | None = None,
    ) -> Committed:
        """Record that the sentence was submitted.

        With an `idempotency_key`, a repeat within 24 hours counts nothing and gives the first
        answer; the same key with another text or count raises ConflictError.
        """
        uses = [self._use(collection, text, count, visitor)]
        [committed], _ = self._submit(collection, uses, idempotency_key)
        return committed

    def commit_many(
        self,
        sentences: Iterable[_Sentence] | Mapping[str, int],
        collection: str = "default",
        *,
        visitor: str | None = None,
        idempotency_key: str | None = None,
    ) -> list[Committed]:
        """Commit up to 1,000 of `text`, `(text, count)` or `(text, count, visitor)`, or none."""
        uses = self._uses(collection, sentences, visitor)
        return self._submit(collection, uses, idempotency_key)[0] if uses else []

    def _uses(
        self,
        collection: str,
        sentences: Iterable[_Sentence] | Mapping[str, int],
        visitor: str | None,
    ) -> list[Use]:
        if isinstance(sentences, str):
            raise InvalidInputError("Give a list of sentences, or call commit() for one.")
        uses = []
        items = sentences.items() if isinstance(sentences, Mapping) else sentences
        for number, item in enumerate(items, 1):
            if number > MAX_BATCH:
                raise InvalidInputError(f"A batch holds at most {MAX_BATCH} sentences. Split it.")
            parts = item if isinstance(item, tuple | list) else [item]
            try:
                if not 1 <= len(parts) <= len(Use._fields):
                    raise InvalidInputError("Give a text, and optionally a count and a visitor.")
                use = Use(*parts)
                who = visitor if use.visitor is None else use.visitor
                uses.append(self._use(collection, use.text, use.times, who))
            except InvalidInputError as error:
                raise InvalidInputError(f"Sentence {number}: {error}") from None
        return uses

    def _use(self, collection: str, text: str, count: int, visitor: str | None) -> Use:
        # Refuse bad input now, whatever the database's state. The store has the last word.
        if replica := self._replicas.get(check_name(collection)):
            replica.rules.matching.clean(text)
        else:
            check_characters(text)
        return Use(
            text, check_count(count), visitor if visitor is None else _label(visitor, "visitor")
        )

    def _submit(
        self, collection: str, uses: list[Use], key: str | None
    ) -> tuple[list[Committed], Change]:
        request = CommitRequest(uses, key if key is None else _label(key, "idempotency key"))
        answer, ticket = self._runtime.committer.submit(collection, request)
        if not ticket.shown:
            self._runtime.registry.sync(collection, ticket.expires_at - time.monotonic())
        assert ticket.change
        return answer, ticket.change

    # Moderation

    def delete(self, text: str, collection: str = "default") -> bool:
        """Remove the sentence with its pin. Returns whether it was stored."""
        return self._writer.change_in_steps(collection, partial(edits.delete, text=text))

    def set_count(self, text: str, count: int, collection: str = "default") -> None:
        """Replace the sentence's count with a seeded one, and show it in this spelling."""
        change = partial(edits.set_count, text=text, count=check_count(count, minimum=0))
        self._writer.change_in_steps(collection, change)

    def pin(self, text: str, collection: str = "default") -> bool:
        """Put the sentence first wherever it matches. Returns whether that is a change."""
        return self._writer.change(collection, partial(edits.set_pinned, text=text, pinned=True))

    def unpin(self, text: str, collection: str = "default") -> bool:
        return self._writer.change(collection, partial(edits.set_pinned, text=text, pinned=False))

    def block(
        self, texts: str | Iterable[str], collection: str = "default", *, exact: bool = False
    ) -> int:
        """Hide every sentence that holds the word or phrase, or if `exact` only that sentence.

        Counts are kept. Returns how many of the blocks are new.
        """
        return self._set_blocked(texts, collection, exact, blocked=True)

    def unblock(
        self, texts: str | Iterable[str], collection: str = "default", *, exact: bool = False
    ) -> int:
        return self._set_blocked(texts, collection, exact, blocked=False)

    def _set_blocked(
        self, texts: str | Iterable[str], name: str, exact: bool, blocked: bool
    ) -> int:
        listed = [texts] if isinstance(texts, str) else list(texts)
        change = partial(edits.set_blocked, texts=listed, exact=bool(exact), blocked=blocked)
        return self._writer.change(name, change)

    def blocks(self, collection: str = "default") -> list[Block]:
        with self._runtime.database.read() as tx:
            return catalog.blocks(tx, heads.one(tx, collection).collection)

    def forget(self, visitor: str, collection: str = "default") -> int:
        """Take back what the visitor added, as far as it is on record, and erase the record.

        Returns the number of sentences. If it is interrupted, calling it again finishes it.
        Raises ConflictError if it finds nothing, although the visitor may have added something.
        """
        visitor, secret = _label(visitor, "visitor"), self._runtime.visitor_secret
        forget_some = partial(visits.forget_some, visitor=visitor, secret=secret)
        forgotten = 0
        while some := self._writer.change(collection, forget_some, show=False):
            forgotten += some
        if not forgotten:
            self._writer.change(collection, partial(visits.require_findable, secret=secret))
        self._writer.show(collection)
        return forgotten

    def prune(self, collection: str = "default") -> int:
        """Apply `retention_days` and `max_sentences` now. Returns how many sentences went."""
        return self._writer.prune(collection)

    def sentences(
        self,
        collection: str = "default",
        *,
        search: str = "",
        order: Order = "count",
        hidden: bool = False,
        limit: int = 50,
        offset: int = 0,
    ) -> SentencePage:
        """A page of the stored sentences that hold `search`; if `hidden`, only the hidden ones."""
        return self._runtime.reviewer.page(collection, search, order, hidden, limit, offset)

    def explain(
        self, text: str, collection: str = "default", *, prefix: str | None = None
    ) -> Explanation:
        """The sentence's counts, its rank for the prefix, and the rule that hides or lifts it."""
        return self._runtime.reviewer.explain(collection, text, prefix)

    def stats(self, collection: str = "default") -> Stats:
        return self._runtime.reviewer.stats(collection)

    # Collections

    def collections(self) -> list[Collection]:
        with self._runtime.database.read() as tx:
            return [head.public() for head in heads.every(tx)]

    def create_collection(self, name: str, /, matching: str = "folded", **settings: Any) -> None:
        """Raises ConflictError if it exists."""
        work = partial(
            catalog.create, name=name, matching=matching, settings=settings, policy=feed.new_id()
        )
        if not self._writer.create(name, work):
            raise ConflictError(f'The collection "{name}" exists already. Choose another name.')

    def configure(self, collection: str = "default", **settings: Any) -> Collection:
        """Change the collection's settings. None gives a setting its default."""
        return self._writer.change(collection, partial(catalog.configure, values=settings))

    def drop_collection(self, name: str) -> None:
        """The collection is gone at once; its rows are then removed a chunk at a time."""
        with self._runtime.database.read() as tx:
            heads.one(tx, name)
        self._writer.drop(name)

    # Files

    def import_file(
        self,
        path: str | os.PathLike[str],
        collection: str = "default",
        *,
        format: Format | None = None,
        encoding: str | None = None,
        text_column: str | int | None = None,
        count_column: str | int | None = None,
        sheet: str | None = None,
        skip_bad_rows: bool = False,
        learned: bool = False,
        again: bool = False,
        dry_run: bool = False,
        progress: Callable[[str, int, int], None] = lambda stage, done, total: None,
    ) -> ImportReport:
        """Add a file's counts, as `autocomplete import` does. A refused file changes nothing."""
        from autocomplete import importing  # The readers are loaded when they are used.

        options = ReadOptions(
            format=format,
            encoding=encoding,
            text_column=None if text_column is None else str(text_column),
            count_column=None if count_column is None else str(count_column),
            sheet=sheet,
            skip_bad_rows=skip_bad_rows,
        )
        modes = {"learned": learned, "again": again, "dry_run": dry_run}
        return importing.import_file(self._writer, path, collection, options, progress, **modes)

    def export(
        self, out: TextIO, collection: str = "default", *, format: ExportFormat = "jsonl"
    ) -> None:
        """Write one snapshot of the sentences, hidden ones too. Open `out` with `newline=""`."""
        from autocomplete.files import export

        with self._runtime.database.read(patience=3600) as tx:
            pages = feed.scan(tx, heads.one(tx, collection).collection, SentenceRow)
            export.write((Record.from_row(row) for rows in pages for row in rows), out, format)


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
        self, collection: str, uses: Sequence[Use], key: str | None, *, batch: bool
    ) -> list[tuple[str, int | None]]:
        """Texts and counts, as far as `show_counts` lets the public see them."""
        history = self._history
        self._runtime.registry.require_served(collection)
        if batch:
            checked = history._uses(collection, list(uses), None)
        else:
            checked = [history._use(collection, *use) for use in uses]
        if not checked:
            return []
        committed, change = history._submit(collection, checked, key)
        if change.settings.show_counts:
            return [(each.text, each.count) for each in committed]
        # Another spelling than the one sent would also reveal that someone else searched for it.
        return [(change.matching.clean(use.text), None) for use in uses]

    def set_seeds(self, collection: str, counts: Mapping[str, int]) -> None:
        """Make these the seeded counts of clean texts; what was learned stays."""
        writer, rows = self._runtime.writer, list(counts.items())
        for start in range(0, len(rows), CHUNK):
            edit = partial(edits.set_seeds, rows=rows[start : start + CHUNK])
            writer.change(collection, edit, show=False)
        writer.show(collection)


def _label(value: str, what: str) -> str:
    try:
        return EXACT.clean(value)
    except InvalidInputError:
        raise InvalidInputError(
            f"The {what} must be a string of 1 to 256 characters, without control characters."
        ) from None


def _check_kinds(matches: Iterable[str]) -> list[str]:
    kinds = matches.split(",") if isinstance(matches, str) else list(matches)
    if not all(kind in MATCH_KINDS for kind in kinds):
        raise InvalidInputError(f"The kinds of match are: {', '.join(MATCH_KINDS)}.")
    return kinds
