"""A segment's entries with an overlay on top, which together are the current entries."""

import heapq
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from autocomplete.core.entries import Entry
from autocomplete.core.index.overlay import Overlay
from autocomplete.core.index.segment_entries import SegmentEntries, sort_key_of
from autocomplete.core.index.trie import FIELD

_MAX_MERGED = 2000


class _Merged(NamedTuple):
    """An inner node's best entries merged with the overlay's, cached until the node changes."""

    version: int
    entries: list[Entry]


class PrefixIndex:
    """Finds the best current entries for a prefix.

    One thread at a time may change it, while any number read without a lock. An entry that changes
    goes into the overlay, and its id in the segment is masked. A reader notes `version` before it
    reads an overlay, and obeys only the masks up to that version. So it may meet an entry in both
    layers, but never in neither.
    """

    def __init__(self, segment: SegmentEntries) -> None:
        self.segment = segment
        self.overlay = Overlay()
        self.version = 0
        self.upper_bound = segment.entry(0) if len(segment) else Entry(1, "", "", "", 0)
        """No current entry ranks before this one. It may itself have been removed."""
        self.dirty_nodes: dict[int, int] = {}
        """The trie nodes whose list may be outdated, each with the version that last changed it."""
        self._newly_dirty: set[int] = set()  # These become dirty with the next version.
        self._merged: dict[tuple[str, int], _Merged] = {}  # By prefix and limit.
        self._masks: dict[int, int] = {}  # From which version on each id is masked.
        self._masked_keys: set[str] = set()

    def __len__(self) -> int:
        return len(self.segment) - len(self._masks) + self.overlay.size

    @property
    def changes(self) -> int:
        """Roughly how many entries differ from the segment's."""
        return max(self.overlay.size, len(self._masks))

    def get(self, folded: str, key: str) -> Entry | None:
        """Return the current entry with this folded form and key, or None."""
        if entry := self.overlay.get(folded, key):
            return entry
        found = self.segment.find(folded, key)
        return found.entry if found and found.id not in self._masks else None

    def replace(self, folded: str, key: str, new: Entry | None) -> Entry | None:
        """Set the entry, or remove it if `new` is None, and return the one that was there.

        Call `publish` once the matchers' overlays have the new entry too.
        """
        if new and new < self.upper_bound:
            self.upper_bound = new
        if old := self.overlay.get(folded, key):
            self.overlay.set(folded, key, new)
        else:
            found = self.segment.find(folded, key)
            old = found.entry if found and found.id not in self._masks else None
            if old == new:
                return old
            if found and old:
                self._masked_keys.add(key)
                self._masks[found.id] = self.version + 1
            if new:
                self.overlay.set(folded, key, new)
        self._mark_dirty(sort_key_of(folded, key), min(filter(None, (old, new))))
        return old

    def _mark_dirty(self, sort_key: bytes, entry: Entry) -> None:
        """Note the trie nodes whose lists a change to this entry may affect.

        Most entries rank too low for the lists of the nodes above them. Those nodes stay clean, and
        look-ups there need not consult the overlay.
        """
        own, *above = self.segment.path_to_root(self.segment.node_for(sort_key))
        self._newly_dirty.add(own)
        reaches = True
        for node in above:
            reaches = reaches and entry <= self.segment.entry(self.segment.last_listed(node))
            if reaches or node in self.dirty_nodes:
                self._newly_dirty.add(node)

    def publish(self) -> None:
        """Start a new version, in which the masks and dirty nodes of the last changes apply."""
        self.version += 1
        self.dirty_nodes.update(dict.fromkeys(self._newly_dirty, self.version))
        self._newly_dirty.clear()

    def best(self, prefix: str, limit: int) -> list[Entry]:
        """Return the first `limit` entries that `ranked` would yield, but faster.

        The list may be shared with other callers, so do not change it.
        """
        encoded = prefix.encode()
        node = self.segment.node_for(encoded)
        if (version := self.dirty_nodes.get(node)) is None:
            return self.segment.best(node, encoded, limit)
        if (merged := self._merged.get((prefix, limit))) and merged.version == version:
            return merged.entries
        entries = self._with_overlay(self.segment.best(node, encoded, limit), prefix, limit)
        if self.segment.is_inner(node):
            if len(self._merged) >= _MAX_MERGED:
                self._merged = {}
            self._merged[prefix, limit] = _Merged(version, entries)
        return entries

    def _with_overlay(self, found: list[Entry], prefix: str, limit: int) -> list[Entry]:
        """Return the best current entries, given the best ones that the segment has."""
        for entry in found:
            if entry.key in self._masked_keys:
                return list(islice(self.ranked(prefix, limit), limit))
        if runs := self.overlay.runs(prefix):
            if not found and len(runs) == 1:
                return runs[0][:limit]
            for run in heapq.nsmallest(limit, runs):
                found += run[:limit]
            return list(islice(distinct(sorted(found)), limit))
        return found

    def ranked(self, prefix: str, limit: int | None = None) -> Iterator[Entry]:
        """Yield the entries that start with the prefix, best first.

        With a `limit`, only that many are sure to be right, and later ones may be skipped.
        """
        version, runs = self.version, self.overlay.runs(prefix)
        runs = runs if limit is None else heapq.nsmallest(limit, runs)
        return self.merge(version, self.segment.ranked(prefix.encode()), runs)

    def with_text(self, folded: str) -> Iterator[Entry]:
        """Yield the entries that have exactly this folded form, best first."""
        version, runs = self.version, self.overlay.runs_with_text(folded)
        return self.merge(version, self.segment.ranked(folded.encode() + FIELD), runs)

    def best_first(self, prefix: str, expected: int) -> Iterator[Entry]:
        """Yield what `ranked` would, for a caller who will probably stop after `expected`."""
        best = self.best(prefix, expected)
        yield from best
        if len(best) == expected:
            yield from (entry for entry in self.ranked(prefix) if entry > best[-1])

    def merge(
        self, version: int, ids: Iterable[int], runs: Sequence[Iterable[Entry]]
    ) -> Iterator[Entry]:
        """Merge the segment's ids with an overlay's lists into one stream of entries, best first.

        Each input must be best first. The ids that were masked at `version` are left out.
        """
        masks, entry = self._masks, self.segment.entry
        unmasked = (entry(id_) for id_ in ids if masks.get(id_, version + 1) > version)
        return distinct(heapq.merge(unmasked, *runs)) if runs else unmasked

    def current_entries(self, ids: Iterable[int]) -> Iterator[Entry]:
        """Yield all of the overlay's entries, and then those of these ids that are not masked."""
        version = self.version
        return chain(self.overlay, self.merge(version, ids, ()))

    def count_better(self, entry: Entry, prefix: str) -> int:
        """Return how many of the entries that start with the prefix rank before this one."""
        segment, encoded = self.segment, prefix.encode()
        own = segment.count_better(entry)
        better = int(np.count_nonzero(segment.ids(encoded) < own))
        masked = sum(
            id_ < own and segment.record(id_).startswith(encoded) for id_ in [*self._masks]
        )
        newer = (other for run in self.overlay.runs(prefix) for other in run)
        return better - masked + sum(other < entry for other in newer)


def distinct(entries: Iterable[Entry]) -> Iterator[Entry]:
    """Yield the first entry for each key."""
    keys = set()
    for entry in entries:
        if entry.key not in keys:
            keys.add(entry.key)
            yield entry
