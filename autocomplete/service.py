"""`Autocomplete`: the Python API, joining the store and the caches."""

import os
import time
import weakref
from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any, Self, TextIO

from sqlalchemy import Engine

from autocomplete import importing
from autocomplete.errors import (
    ConflictError,
    InvalidInputError,
    SchemaError,
    UnknownCollectionError,
)
from autocomplete.files import export
from autocomplete.files.columns import Format, ReadOptions
from autocomplete.index.trie import TOP
from autocomplete.live.runtime import Runtime
from autocomplete.results import (
    Block,
    Collection,
    Committed,
    Explanation,
    ImportReport,
    SentencePage,
    Stats,
    Suggestion,
)
from autocomplete.rules.settings import MATCH_KINDS, check_name
from autocomplete.settings import HistorySettings, validate
from autocomplete.store import browsing, catalog, edits, heads, visits
from autocomplete.store.commits import CommitRequest, Use
from autocomplete.store.database import DEFAULT_URL
from autocomplete.store.feed import new_id
from autocomplete.text import EXACT, check_characters, check_count

MAX_BATCH = 1000

_Sentence = str | tuple[str, int] | tuple[str, int, str | None]


class Autocomplete:
    """A history of submitted sentences. It may be shared by threads, and survives a fork.

    `database` is a URL or the host's own Engine; `settings` are those of docs/settings.md.
    Opening it upgrades the schema and builds the caches.

    Every write is durable, and shown by this process, on return. One that cannot be made in time
    raises DatabaseUnavailableError.
    """

    def __init__(self, database: str | Engine = DEFAULT_URL, **settings: Any) -> None:
        # The underscores keep these from users; the package's own web layer reads them.
        self._runtime = runtime = Runtime(database, validate(HistorySettings, settings))
        self._writer = runtime.writer
        self._caches = runtime.follower.caches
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
        """The most often submitted sentences that start with the prefix. It reads only memory.

        `matches` narrows the collection's kinds of match.
        """
        if type(limit) is not int or not 0 < limit <= TOP:
            raise InvalidInputError(f"The limit must be an integer from 1 to {TOP}.")
        try:
            cache = self._caches[collection]
        except (KeyError, TypeError):
            self._require_loads(collection)
            if reason := self._runtime.follower.unreadable.get(collection):
                raise SchemaError(reason) from None
            raise heads.unknown_collection(collection) from None
        return cache.suggest(prefix, limit, None if matches is None else _check_kinds(matches))

    def _require_loads(self, collection: str) -> None:
        if not self._runtime.follower.loads(check_name(collection)):
            raise UnknownCollectionError(
                f'This process does not load "{collection}". Add it to the "collections" setting.'
            ) from None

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
        return self._submit(collection, uses, idempotency_key)[0]

    def commit_many(
        self,
        sentences: Iterable[_Sentence] | Mapping[str, int],
        collection: str = "default",
        *,
        visitor: str | None = None,
        idempotency_key: str | None = None,
    ) -> list[Committed]:
        """Commit up to 1,000 of `text`, `(text, count)` or `(text, count, visitor)`, or none."""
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
        return self._submit(collection, uses, idempotency_key) if uses else []

    def _use(self, collection: str, text: str, count: int, visitor: str | None) -> Use:
        # Refuse bad input now, whatever the database's state. The store has the last word.
        cache = self._caches.get(check_name(collection))
        if cache:
            cache.matching.clean(text)
        else:
            check_characters(text)
        return Use(
            text, check_count(count), visitor if visitor is None else _label(visitor, "visitor")
        )

    def _submit(self, collection: str, uses: list[Use], key: str | None) -> list[Committed]:
        request = CommitRequest(uses, key if key is None else _label(key, "idempotency key"))
        answer, ticket = self._runtime.committer.submit(collection, request)
        if not ticket.shown:
            self._runtime.follower.sync(collection, ticket.expires_at - time.monotonic())
        return answer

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
        while some := self._writer.change(collection, forget_some):
            forgotten += some
        if not forgotten:
            self._writer.change(collection, partial(visits.require_findable, secret=secret))
        return forgotten

    def prune(self, collection: str = "default") -> int:
        """Apply `retention_days` and `max_sentences` now. Returns how many sentences went."""
        return self._writer.prune(collection)

    def sentences(
        self,
        collection: str = "default",
        *,
        search: str = "",
        order: browsing.Order = "count",
        hidden: bool = False,
        limit: int = 50,
        offset: int = 0,
    ) -> SentencePage:
        """A page of the stored sentences that hold `search`; if `hidden`, only the hidden ones."""
        with self._runtime.database.read() as tx:
            return browsing.Browser(tx, collection).page(search, order, hidden, limit, offset)

    def explain(
        self, text: str, collection: str = "default", *, prefix: str | None = None
    ) -> Explanation:
        """The sentence's counts, its rank for the prefix, and the rule that hides or lifts it."""
        with self._runtime.database.read() as tx:
            return browsing.Browser(tx, collection).explain(text, prefix)

    def stats(self, collection: str = "default") -> Stats:
        with self._runtime.database.read() as tx:
            return browsing.Browser(tx, collection).stats()

    # Collections

    def collections(self) -> list[Collection]:
        with self._runtime.database.read() as tx:
            return [head.public() for head in heads.every(tx)]

    def create_collection(self, name: str, /, matching: str = "folded", **settings: Any) -> None:
        """Raises ConflictError if it exists."""
        work = partial(
            catalog.create, name=name, matching=matching, settings=settings, policy=new_id()
        )
        if not self._writer.write(name, work):
            raise ConflictError(f'The collection "{name}" exists already. Choose another name.')

    def configure(self, collection: str = "default", **settings: Any) -> Collection:
        """Change the collection's settings. None gives a setting its default."""
        return self._writer.change(collection, partial(catalog.configure, values=settings))

    def drop_collection(self, name: str) -> None:
        """The collection is gone at once; its rows are then removed a chunk at a time."""
        with self._runtime.database.read() as tx:
            heads.one(tx, name)
        self._writer.write(name, partial(catalog.drop, name=name))
        self._writer.sweep(name)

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
        progress: importing.OnProgress = lambda stage, done, total: None,
    ) -> ImportReport:
        """Add a file's counts, as `autocomplete import` does. A refused file changes nothing."""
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
        self, out: TextIO, collection: str = "default", *, format: export.ExportFormat = "jsonl"
    ) -> None:
        """Write one snapshot of the sentences, hidden ones too. Open `out` with `newline=""`."""
        with self._runtime.database.read(patience=3600) as tx:
            export.write(browsing.records(tx, heads.one(tx, collection).collection), out, format)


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
