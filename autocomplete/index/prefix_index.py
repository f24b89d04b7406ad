"""Frozen entries with an overlay on top: together they are the entries as they are now."""

import heapq
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from autocomplete.index.frozen import FrozenEntries, slot_of
from autocomplete.index.overlay import Overlay
from autocomplete.index.trie import FIELD
from autocomplete.model.sentences import Entry

_MOST_MERGED = 2000


class _Merged(NamedTuple):
    """A node's top list, with the overlay's entries."""

    version: int
    entries: list[Entry]


class PrefixIndex:
    """One thread at a time may change it, while any number read without a lock.

    An entry that changes goes into the overlay, and its frozen id is masked. A reader notes
    `version` before it reads an overlay, and obeys only the masks up to that. So it may meet an
    entry in both layers, but never in neither.
    """

    def __init__(self, frozen: FrozenEntries) -> None:
        self.frozen = frozen
        self.overlay = Overlay()
        self.version = 0
        self.unbeaten = frozen.entry(0) if len(frozen) else Entry(1, "", "", "", 0)
        """No entry ranks before it."""
        self.touched: dict[int, int] = {}
        """The cells whose frozen list may be outdated, each with its last change's version."""
        self._touching: set[int] = set()  # From the next version on.
        self._merged: dict[tuple[str, int], _Merged] = {}  # By prefix and limit.
        self._masks: dict[int, int] = {}  # From which version on each id is masked.
        self._masked_keys: set[str] = set()

    def __len__(self) -> int:
        return len(self.frozen) - len(self._masks) + self.overlay.size

    @property
    def changes(self) -> int:
        """About how many entries differ from the frozen ones."""
        return max(self.overlay.size, len(self._masks))

    def get(self, folded: str, key: str) -> Entry | None:
        if entry := self.overlay.get(folded, key):
            return entry
        found = self.frozen.find(folded, key)
        return found.entry if found and found.id not in self._masks else None

    def replace(self, folded: str, key: str, new: Entry | None) -> Entry | None:
        """Returns the entry that was there. Call `publish` once all overlays have the new one."""
        if new and new < self.unbeaten:
            self.unbeaten = new
        if old := self.overlay.get(folded, key):
            self.overlay.set(folded, key, new)
        else:
            found = self.frozen.find(folded, key)
            old = found.entry if found and found.id not in self._masks else None
            if old == new:
                return old
            if found and old:
                self._masked_keys.add(key)
                self._masks[found.id] = self.version + 1
            if new:
                self.overlay.set(folded, key, new)
        self._touch(slot_of(folded, key), min(filter(None, (old, new))))
        return old

    def _touch(self, slot: bytes, entry: Entry) -> None:
        """Most changes are far from the top lists of the nodes above them."""
        own, *above = self.frozen.lineage(self.frozen.cell(slot))
        self._touching.add(own)
        reaches = True
        for node in above:
            reaches = reaches and entry <= self.frozen.entry(self.frozen.last_listed(node))
            if reaches or node in self.touched:
                self._touching.add(node)

    def publish(self) -> None:
        self.version += 1
        self.touched.update(dict.fromkeys(self._touching, self.version))
        self._touching.clear()

    def best(self, prefix: str, limit: int) -> list[Entry]:
        """The first of `ranked`, without its generators where that can be. Do not change it."""
        cell = self.frozen.cell(encoded := prefix.encode())
        if (version := self.touched.get(cell)) is None:
            return self.frozen.best(cell, encoded, limit)
        if (merged := self._merged.get((prefix, limit))) and merged.version == version:
            return merged.entries
        entries = self._with_overlay(self.frozen.best(cell, encoded, limit), prefix, limit)
        if self.frozen.is_node(cell):
            if len(self._merged) >= _MOST_MERGED:
                self._merged = {}
            self._merged[prefix, limit] = _Merged(version, entries)
        return entries

    def _with_overlay(self, found: list[Entry], prefix: str, limit: int) -> list[Entry]:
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
        """The entries that start with the prefix, best first; past a limit, only some."""
        version, runs = self.version, self.overlay.runs(prefix)
        runs = runs if limit is None else heapq.nsmallest(limit, runs)
        return self.merge(version, self.frozen.ranked(prefix.encode()), runs)

    def merge(
        self, version: int, ids: Iterable[int], runs: Sequence[Iterable[Entry]]
    ) -> Iterator[Entry]:
        """Frozen ids and lists from an overlay, each best first, as one stream."""
        masks, entry = self._masks, self.frozen.entry
        frozen = (entry(id_) for id_ in ids if masks.get(id_, version + 1) > version)
        return distinct(heapq.merge(frozen, *runs)) if runs else frozen

    def now(self, ids: Iterable[int]) -> Iterator[Entry]:
        """The overlay's entries, and those of the frozen ones that are not masked; in any order."""
        version = self.version
        return chain(self.overlay, self.merge(version, ids, ()))

    def has_word(self, word: str) -> bool:
        """Whether an entry is the word, or starts with it and a space."""
        version, runs = self.version, self.overlay.runs(word + " ")
        if runs or self.overlay.has(word):
            return True
        for prefix in (word.encode() + b" ", word.encode() + FIELD):
            ids = self.frozen.ids(prefix)
            if len(ids) > len(self._masks) or any(self.merge(version, map(int, ids), ())):
                return True
        return False

    def about_how_many(self, prefix: str) -> int:
        """Start with the prefix. Those that have changed count twice, and removed ones once."""
        runs = self.overlay.runs(prefix) if self.overlay.size else ()
        return len(self.frozen.ids(prefix.encode())) + sum(map(len, runs))

    def count_better(self, entry: Entry, prefix: str) -> int:
        """How many of those that start with the prefix rank before the entry."""
        frozen, encoded = self.frozen, prefix.encode()
        own = frozen.count_better(entry)
        better = int(np.count_nonzero(frozen.ids(encoded) < own))
        masked = sum(id_ < own and frozen.record(id_).startswith(encoded) for id_ in [*self._masks])
        newer = (other for run in self.overlay.runs(prefix) for other in run)
        return better - masked + sum(other < entry for other in newer)


def distinct(entries: Iterable[Entry]) -> Iterator[Entry]:
    keys = set()
    for entry in entries:
        if entry.key not in keys:
            keys.add(entry.key)
            yield entry
