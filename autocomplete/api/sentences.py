"""Reviewing and changing single sentences."""

from collections.abc import Iterable, Mapping
from datetime import date, datetime
from functools import partial
from typing import Any

from autocomplete.admin.explanations import ExplainOptions
from autocomplete.admin.queries import HIDDEN
from autocomplete.api.opened import Opened
from autocomplete.db.transaction import CHUNK
from autocomplete.errors import InvalidInputError
from autocomplete.model.details import (
    check_results,
    check_season,
    clean_data,
    clean_tag,
    clean_tags,
)
from autocomplete.model.search_events import MAX_BATCH
from autocomplete.model.text import check_characters, check_count, listed
from autocomplete.results import (
    Explanation,
    Insight,
    Only,
    Order,
    SentencePage,
    Stats,
)
from autocomplete.store import collection_rows, edits
from autocomplete.store import tags as stored_tags

_Tags = str | Iterable[str] | None


class Sentences(Opened):
    def delete(self, text: str, collection: str = "default") -> bool:
        """Remove the sentence with its pin. Returns whether it was stored."""
        return self._writer.change_in_steps(collection, partial(edits.delete, text=text))

    def set_count(
        self, text: str, count: int, collection: str = "default", *, tags: _Tags = None
    ) -> None:
        """Replace the sentence's count with a seeded one, and show it in this spelling.

        `tags` replace its tags. Otherwise it keeps those that show it.
        """
        count, under = check_count(count, minimum=0), None if tags is None else clean_tags(tags)
        change = partial(edits.set_count, text=text, count=count, under=under)
        self._writer.change_in_steps(collection, change)

    def set_data(self, text: str, data: dict[str, Any] | None, collection: str = "default") -> bool:
        """Attach a JSON object, or with None remove it. Returns whether the sentence is stored."""
        check_characters(text)
        return bool(
            self._writer.change(collection, partial(edits.set_data, data={text: clean_data(data)}))
        )

    def set_results(self, results: Mapping[str, int | None], collection: str = "default") -> int:
        """Say how many results each search finds now, without counting it.

        One that finds none is not suggested. Returns how many of the sentences are stored.
        """
        if not isinstance(results, Mapping):
            raise InvalidInputError('Give a mapping of text to results, such as {"oak desk": 0}.')
        with self._runtime.database.read() as tx:
            clean = collection_rows.one(tx, collection).text_rules.clean
        rows, stored = [(clean(text), check_results(n)) for text, n in results.items()], 0
        for start in range(0, len(rows), CHUNK):
            change = partial(edits.set_results, results=dict(rows[start : start + CHUNK]))
            stored += self._writer.change(collection, change, show=False)
        self._writer.show(collection)
        return stored

    def approve(self, text: str | Iterable[str], collection: str = "default") -> int:
        """Show stored sentences at their own rank, whatever the thresholds, also under the tags
        that they have now. Returns how many of them that changed.
        """
        return self._set_approved(listed(text), collection, approved=True)

    def unapprove(self, text: str | Iterable[str], collection: str = "default") -> int:
        return self._set_approved(listed(text), collection, approved=False)

    def _set_approved(self, texts: list[str], collection: str, *, approved: bool) -> int:
        if len(texts) > MAX_BATCH:
            raise InvalidInputError(f"Give at most {MAX_BATCH:,} sentences at a time.")
        for text in texts:
            check_characters(text)
        change = partial(edits.set_approved, texts=texts, approved=approved)
        return self._writer.change(collection, change)

    def pin(
        self,
        text: str,
        collection: str = "default",
        *,
        start: datetime | None = None,
        end: datetime | None = None,
    ) -> bool:
        """Put the sentence first wherever it matches. Returns whether that is a change."""
        since, until = check_season(start, end)
        change = partial(edits.set_pinned, text=text, pinned=True, start=since, end=until)
        return self._writer.change(collection, change)

    def unpin(self, text: str, collection: str = "default") -> bool:
        return self._writer.change(collection, partial(edits.set_pinned, text=text, pinned=False))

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
        only: Only | None = None,
        limit: int = 50,
        offset: int = 0,
    ) -> SentencePage:
        """A page of the stored sentences that hold `search`; if `hidden`, only the hidden ones.

        `only` narrows it to those that are "waiting", "blocked", "no_results" or "pinned".
        """
        groups = [only] if only else HIDDEN if hidden else None
        return self._runtime.admin_queries.page(collection, search, order, groups, limit, offset)

    def explain(
        self,
        text: str,
        collection: str = "default",
        *,
        prefix: str | None = None,
        tags: _Tags = None,
        prefer: _Tags = None,
    ) -> Explanation:
        """The sentence's counts, its place for the prefix, and the rule that hides or lifts it."""
        asked = ExplainOptions(prefix, clean_tags(tags), clean_tags(prefer))
        return self._runtime.admin_queries.explain(collection, text, asked)

    def stats(self, collection: str = "default") -> Stats:
        return self._runtime.admin_queries.stats(collection)

    def insight(
        self,
        collection: str = "default",
        *,
        days: int = 7,
        until: date | None = None,
        limit: int = 20,
    ) -> Insight:
        """Reports on so many days up to `until`, by default today, in UTC."""
        return self._runtime.admin_queries.insight(collection, days, until, limit)

    def tags(self, collection: str = "default") -> list[str]:
        with self._runtime.database.read() as tx:
            return stored_tags.every(tx, collection_rows.one(tx, collection).collection)

    def drop_tag(self, tag: str, collection: str = "default") -> bool:
        """Remove the tag with its counts; the sentences stay. Returns whether it existed."""
        return self._writer.drop_tag(collection, clean_tag(tag))
