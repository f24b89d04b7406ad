"""Blocks, allowed words and synonyms."""

import os
from collections.abc import Iterable
from functools import partial

from autocomplete.api.opened import Opened
from autocomplete.model.text import listed
from autocomplete.results import Block, Blocked
from autocomplete.store import collection_rows, lists
from autocomplete.store.change import Change

_Blocks = str | Block | Iterable[str | Block]
_EXAMPLES = 5


def _texts_by_exactness(given: _Blocks, exact: bool) -> dict[bool, list[str]]:
    """Sort texts and blocks into the exact ones, under True, and the others, under False."""
    texts: dict[bool, list[str]] = {False: [], True: []}
    for each in [given] if isinstance(given, str | Block) else given:
        block = each if isinstance(each, Block) else Block(each, exact=False)
        texts[bool(exact or block.exact)].append(block.text)
    return texts


def _set_blocked(change: Change, texts: dict[bool, list[str]], blocked: bool) -> int:
    """Add or remove both kinds of block in one change. Return how many blocks that changed."""
    return sum(lists.set_blocked(change, texts[exact], exact, blocked) for exact in texts)


class Lists(Opened):
    """The methods of `Autocomplete` for a collection's blocks, allowed words and synonyms."""

    def block(
        self,
        texts: _Blocks,
        collection: str = "default",
        *,
        exact: bool = False,
        dry_run: bool = False,
    ) -> Blocked:
        """Hide every sentence that holds the word or phrase, or if `exact` only that sentence.

        It also takes what `blocks` returns, and then the exact blocks stay exact. Counts are
        kept. Returns how many of the blocks are new, with what they hide.
        """
        by_exactness = _texts_by_exactness(texts, exact)
        foreseen = self._foresee_blocks(collection, by_exactness)
        if dry_run:
            return foreseen
        change = partial(_set_blocked, texts=by_exactness, blocked=True)
        return Blocked(self._writer.change(collection, change), foreseen.hides, foreseen.examples)

    def _foresee_blocks(self, collection: str, texts: dict[bool, list[str]]) -> Blocked:
        """Say what adding the blocks would do. A sentence that both kinds hide counts once."""
        foresee = partial(self._runtime.admin_queries.foresee_blocks, collection)
        if not (texts[False] and texts[True]):
            exact = bool(texts[True])
            return foresee(texts[exact], exact)
        phrases, sentences = foresee(texts[False], False), foresee(texts[True], True)
        with self._runtime.database.read() as tx:
            rules = lists.rules(tx, collection_rows.one(tx, collection))
        clean = lists.clean_blocks(texts[False], False, rules.matching).values()
        by_phrase = rules.blocklist.with_blocks(Block(text, exact=False) for text in clean)
        not_covered = [t for t in map(rules.matching.clean, texts[True]) if not by_phrase.find(t)]
        further = foresee(not_covered, True)
        examples = [*phrases.examples, *further.examples][:_EXAMPLES]
        return Blocked(phrases + sentences, phrases.hides + further.hides, examples)

    def unblock(self, texts: _Blocks, collection: str = "default", *, exact: bool = False) -> int:
        """Remove blocks, which are given as for `block`. Returns how many were removed."""
        change = partial(_set_blocked, texts=_texts_by_exactness(texts, exact), blocked=False)
        return self._writer.change(collection, change)

    def blocks(self, collection: str = "default") -> list[Block]:
        with self._runtime.database.read() as tx:
            return lists.blocks(tx, collection_rows.one(tx, collection).collection)

    def allow(self, texts: str | Iterable[str], collection: str = "default") -> int:
        """No block applies within these words or phrases. Returns how many are new."""
        change = partial(lists.set_allowed, texts=listed(texts), allowed=True)
        return self._writer.change(collection, change)

    def disallow(self, texts: str | Iterable[str], collection: str = "default") -> int:
        change = partial(lists.set_allowed, texts=listed(texts), allowed=False)
        return self._writer.change(collection, change)

    def allowed(self, collection: str = "default") -> list[str]:
        with self._runtime.database.read() as tx:
            return lists.allowed(tx, collection_rows.one(tx, collection).collection)

    def set_synonyms(
        self, groups: Iterable[Iterable[str]] | str | os.PathLike[str], collection: str = "default"
    ) -> int:
        """Replace all synonyms with these groups, or a file's. Returns how many there are.

        The file is in Solr's format, or is JSON from `synonyms --json` or from Algolia.
        """
        from autocomplete.formats import solr

        change = partial(lists.set_synonyms, groups=solr.groups_from(groups))
        return self._writer.change(collection, change)

    def synonyms(self, collection: str = "default") -> list[list[str]]:
        with self._runtime.database.read() as tx:
            return lists.synonyms(tx, collection_rows.one(tx, collection).collection)
