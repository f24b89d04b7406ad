"""Reviewing and changing single sentences."""

from functools import partial

from autocomplete.api.opened import Opened
from autocomplete.model.text import check_count, check_label
from autocomplete.results import (
    Explanation,
    Order,
    SentencePage,
    Stats,
)
from autocomplete.store import edits, visits


class Sentences(Opened):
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

    def forget(self, visitor: str, collection: str = "default") -> int:
        """Take back what the visitor added, as far as it is on record, and erase the record.

        Returns the number of sentences. If it is interrupted, calling it again finishes it.
        Raises ConflictError if it finds nothing, although the visitor may have added something.
        """
        visitor, secret = check_label(visitor, "visitor"), self._runtime.visitor_secret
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
