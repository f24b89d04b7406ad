"""The index of one scope: all of a collection's sentences, or those under one of its tags.

Each scope has its own prefix index and tails, because a sentence has other counts under each tag.
The word index is shared, so that a query is expanded once, however many tags it names.
"""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

import numpy as np

from autocomplete.core.entries import Entry
from autocomplete.core.index import segment_entries
from autocomplete.core.index.arrays import Array, Arrays
from autocomplete.core.index.prefix_index import PrefixIndex
from autocomplete.core.index.segment_entries import SegmentEntries
from autocomplete.core.rules import Rules
from autocomplete.features.matching import postings
from autocomplete.features.matching.tails import Tails
from autocomplete.features.matching.word_index import Candidates, WordIndex


class BuiltScope(NamedTuple):
    """The arrays of one scope, and its entries in the order of their ids."""

    arrays: dict[str, Array]
    ranked: list[Entry]
    """It is empty if only prefix matches are on, which need no list of the entries."""
    by_id: Array
    """For each id, the position of its entry among those that were passed to `build`."""


def build(entries: Iterable[Entry], rules: Rules) -> BuiltScope:
    """Build a scope's prefix index, and its tails if those are on."""
    if not rules.settings.matchers:
        arrays, by_id = segment_entries.build("sentences", entries)
        return BuiltScope(arrays, [], by_id)
    kept = list(entries)
    arrays, by_id = segment_entries.build("sentences", kept)
    if "tails" in rules.settings.matchers:
        arrays |= Tails.build(kept, rules)
    return BuiltScope(arrays, [kept[at] for at in by_id.tolist()], by_id)


def members(collection_ids: Array) -> dict[str, Array]:
    """Return the arrays that translate the word index's ids into the ids under one tag.

    `collection_ids` has, for each id under the tag, the same sentence's id without the tag.
    """
    ids = collection_ids.astype(np.uint32)
    own_ids = ids.argsort()
    return {"members": ids[own_ids], "members.ids": own_ids.astype(np.uint32)}


class ScopeIndex:
    """A scope's prefix index and tails, which it keeps in step with each other and the words."""

    def __init__(
        self, arrays: Arrays, rules: Rules, words: WordIndex | None, *, is_tag: bool
    ) -> None:
        """Open the arrays that `build` made. The rules must have the settings of that build."""
        self.sentences = sentences = PrefixIndex(SegmentEntries(arrays, "sentences"))
        self.tails = Tails(arrays, sentences, rules) if "tails" in rules.settings.matchers else None
        self._words = words
        self._changed: dict[str, Entry] = {}  # The overlay by key, as the word index names it.
        self._members = None
        if words and is_tag:
            self._members = arrays.array("members"), arrays.array("members.ids")

    @property
    def changes(self) -> int:
        """Roughly how many sentences differ from the segment's."""
        return self.sentences.changes

    @property
    def version(self) -> int:
        """The version of the prefix index, which a reader notes before it looks for candidates."""
        return self.sentences.version

    def best_first(self, prefix: str, expected: int) -> Iterator[Entry]:
        """Yield the entries that start with the prefix, best first, of which few may be read."""
        return self.sentences.best_first(prefix, expected)

    def with_text(self, folded: str) -> Iterator[Entry]:
        """Yield the entries that have exactly this folded form, best first."""
        return self.sentences.with_text(folded)

    def set(self, folded: str, key: str, entry: Entry | None) -> Entry | None:
        """Set a sentence's entry, or remove it if it is None, and return the one that was there."""
        old = self.sentences.replace(folded, key, entry)
        if old != entry:
            if self._words and entry:
                self._changed[key] = entry
                self._words.add(entry)
            elif self._changed.get(key) == old:  # A renamed item is there under its new text.
                self._changed.pop(key, None)
            if self.tails:
                self.tails.update(old, entry)
            self.sentences.publish()
        return old

    def entries_among(
        self, candidates: Candidates, version: int, too_low: Entry | None
    ) -> Iterator[Entry] | None:
        """Return the current entries of the candidates in this scope, best first, or None.

        `version` is that of the prefix index from before the candidates were found. Entries from
        `too_low` on may be left out.
        """
        ids, keys = candidates
        if self._members:
            members, own_ids = self._members
            shared = postings.intersection(ids.astype(members.dtype, copy=False), members)
            ids = np.sort(own_ids[members.searchsorted(shared)]) if len(shared) else shared
        run = []
        if keys:
            changed = filter(None, map(self._changed.get, self._changed.keys() & keys))
            run = sorted(entry for entry in changed if too_low is None or entry < too_low)
        if not (run or len(ids)):
            return None
        distinct_ids = (id_ for id_, _ in groupby(ids.data))
        return self.sentences.merge(version, distinct_ids, [run] if run else [])
