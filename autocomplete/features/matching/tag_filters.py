"""Narrowing a look-up to the sentences that have certain tags, ranked by their overall counts.

`tags` on searches does not come here: a search has a count of its own under each tag, and so each
tag has an index. A filter serves where there is no such count, which is for `all_tags` and for
every tag of a catalogue.
"""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from autocomplete.core.entries import Entry
from autocomplete.core.index.arrays import Array, Arrays
from autocomplete.features.matching.scope_index import ScopeIndex
from autocomplete.features.matching.word_index import Candidates

Groups = frozenset[frozenset[str]]
"""A sentence passes a filter if it has at least one tag from each of these groups."""

_FILTERS_KEPT = 32


class TagFilters:
    """Makes the filters of one segment, and keeps the latest ones."""

    def __init__(self, arrays: Arrays, collection: ScopeIndex) -> None:
        ids, bounds = arrays.array("tagged"), arrays.header["tagged"]

        def make(groups: Groups) -> FilteredScope:
            passes = np.ones(len(collection.sentences.segment), bool)
            for group in groups:
                has_one = np.zeros_like(passes)
                for tag in group & bounds.keys():
                    has_one[ids[slice(*bounds[tag])]] = True
                passes &= has_one
            return FilteredScope(collection, groups, passes)

        self.scope_for = lru_cache(_FILTERS_KEPT)(make)


class FilteredScope:
    """The sentences of a collection that pass one filter. It answers as a `ScopeIndex` does.

    An entry names its tags, so a sentence whose tags change moves to the overlay. The flags for the
    segment's entries therefore never go out of date.
    """

    model = None

    def __init__(self, collection: ScopeIndex, groups: Groups, passes: Array) -> None:
        """`passes` has a flag for each id of the collection's segment."""
        self._collection, self._groups, self._passes = collection, groups, passes

    @property
    def version(self) -> int:
        return self._collection.version

    def _accepts(self, entry: Entry) -> bool:
        tags = entry.tags.split(",")
        return not any(group.isdisjoint(tags) for group in self._groups)

    def with_text(self, folded: str) -> Iterator[Entry]:
        return filter(self._accepts, self._collection.with_text(folded))

    def best_first(self, prefix: str, expected: int) -> Iterator[Entry]:
        index = self._collection.sentences
        version, runs = index.version, index.overlay.runs(prefix)
        ids = index.segment.ids(prefix.encode())
        passing = np.sort(ids[self._passes[ids]])
        return filter(self._accepts, index.merge(version, passing.data, runs))

    def entries_among(
        self, candidates: Candidates, version: int, too_low: Entry | None
    ) -> Iterator[Entry] | None:
        ids, keys = candidates
        passing = Candidates(ids[self._passes[ids]], keys)
        entries = self._collection.entries_among(passing, version, too_low)
        return entries and filter(self._accepts, entries)


SearchedScope = ScopeIndex | FilteredScope
"""A part of a collection that a look-up can search."""
