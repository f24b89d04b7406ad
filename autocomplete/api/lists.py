"""Blocks, allowed words and synonyms."""

import os
from collections.abc import Iterable
from functools import partial

from autocomplete.api.opened import Opened
from autocomplete.model.text import listed
from autocomplete.results import Block, Blocked
from autocomplete.store import heads, lists


class Lists(Opened):
    def block(
        self,
        texts: str | Iterable[str],
        collection: str = "default",
        *,
        exact: bool = False,
        dry_run: bool = False,
    ) -> Blocked:
        """Hide every sentence that holds the word or phrase, or if `exact` only that sentence.

        Counts are kept. Returns how many of the blocks are new, with what they hide.
        """
        texts, exact = listed(texts), bool(exact)
        foreseen = self._runtime.reviewer.foresee_blocks(collection, texts, exact)
        if dry_run:
            return foreseen
        change = partial(lists.set_blocked, texts=texts, exact=exact, blocked=True)
        return Blocked(self._writer.change(collection, change), foreseen.hides, foreseen.examples)

    def unblock(
        self, texts: str | Iterable[str], collection: str = "default", *, exact: bool = False
    ) -> int:
        change = partial(lists.set_blocked, texts=listed(texts), exact=bool(exact), blocked=False)
        return self._writer.change(collection, change)

    def blocks(self, collection: str = "default") -> list[Block]:
        with self._runtime.database.read() as tx:
            return lists.blocks(tx, heads.one(tx, collection).collection)

    def allow(self, texts: str | Iterable[str], collection: str = "default") -> int:
        """No block applies within these words or phrases. Returns how many are new."""
        change = partial(lists.set_allowed, texts=listed(texts), allowed=True)
        return self._writer.change(collection, change)

    def disallow(self, texts: str | Iterable[str], collection: str = "default") -> int:
        change = partial(lists.set_allowed, texts=listed(texts), allowed=False)
        return self._writer.change(collection, change)

    def allowed(self, collection: str = "default") -> list[str]:
        with self._runtime.database.read() as tx:
            return lists.allowed(tx, heads.one(tx, collection).collection)

    def set_synonyms(
        self, groups: Iterable[Iterable[str]] | str | os.PathLike[str], collection: str = "default"
    ) -> int:
        """Replace all synonyms with these groups, or a Solr file's. Returns how many there are."""
        from autocomplete.files import solr

        change = partial(lists.set_synonyms, groups=solr.groups_from(groups))
        return self._writer.change(collection, change)

    def synonyms(self, collection: str = "default") -> list[list[str]]:
        with self._runtime.database.read() as tx:
            return lists.synonyms(tx, heads.one(tx, collection).collection)
