"""The entries that have changed since a segment was built, searchable by prefix.

They are kept in sorted chunks, each of which also lists its entries in rank order. The single
writer replaces whole chunks, so readers take no lock.
"""

from bisect import bisect_left, bisect_right, insort
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from autocomplete.core.entries import Entry
from autocomplete.core.text import MAX_LENGTH

_MAX_CHUNK = 64
_AFTER_ALL = "\U0010ffff" * (MAX_LENGTH + 1)

_SortKey = tuple[str, ...]
"""A text and an entry's key. A tuple of the text alone sorts before all that have a key."""


@dataclass(slots=True)
class Chunk:
    """A run of neighbouring entries. Its lists never change once readers can see it."""

    sort_keys: list[_SortKey]
    entries: list[Entry]
    """The entry for each of the sort keys."""
    ranked: list[Entry]
    """The same entries, best first."""

    @classmethod
    def of(cls, sort_keys: list[_SortKey], entries: list[Entry]) -> "Chunk":
        return cls(sort_keys, entries, sorted(entries))

    def between(self, low: _SortKey, high: _SortKey) -> list[Entry]:
        """Return the entries from `low` up to but not including `high`, best first."""
        start = bisect_left(self.sort_keys, low)
        return sorted(self.entries[start : bisect_left(self.sort_keys, high, start)])


class _Layout(NamedTuple):
    """The chunks and their bounds, in one object so that a writer can replace both at once."""

    chunks: list[Chunk]
    bounds: list[_SortKey]
    """The lowest sort key that each chunk but the first may hold."""


class Overlay:
    """A sorted map from a text and a key to an entry, for one writer and any number of readers."""

    def __init__(self) -> None:
        self.size = 0
        self._layout = _Layout([Chunk.of([], [])], [])

    def chunks(self) -> list[Chunk]:
        return list(self._layout.chunks)

    def __iter__(self) -> Iterator[Entry]:
        return (entry for chunk in self.chunks() for entry in chunk.entries)

    def get(self, text: str, key: str) -> Entry | None:
        """Return the entry that is filed under this text and key, or None."""
        chunks, bounds = self._layout
        chunk = chunks[bisect_right(bounds, (text, key))]
        at = bisect_left(chunk.sort_keys, (text, key))
        return chunk.entries[at] if chunk.sort_keys[at : at + 1] == [(text, key)] else None

    def runs_with_text(self, text: str) -> Sequence[list[Entry]]:
        """Return the entries that are filed under exactly this text, as lists in rank order."""
        return self._runs((text,), (text, _AFTER_ALL))

    def runs(self, prefix: str) -> Sequence[list[Entry]]:
        """Return the entries whose text starts with the prefix, as lists in rank order."""
        return self._runs((prefix,), (prefix + _AFTER_ALL,))

    def _runs(self, low: _SortKey, high: _SortKey) -> Sequence[list[Entry]]:
        """Return the entries from `low` up to `high`, as one ranked list for each chunk."""
        chunks, bounds = self._layout
        first = bisect_right(bounds, low)
        if first == len(bounds) or bounds[first] > high:
            return [run] if (run := chunks[first].between(low, high)) else []
        last = bisect_left(bounds, high, first)
        edges = [chunks[first].between(low, high), chunks[last].between(low, high)]
        return [run for run in edges if run] + [chunk.ranked for chunk in chunks[first + 1 : last]]

    def set(self, text: str, key: str, entry: Entry | None) -> None:
        """File the entry under this text and key, or remove what is there if it is None."""
        chunks, bounds = self._layout
        sort_key = (text, key)
        number = bisect_right(bounds, sort_key)
        old = chunks[number]
        sort_keys, entries, ranked = old.sort_keys.copy(), old.entries.copy(), old.ranked.copy()
        at = bisect_left(sort_keys, sort_key)
        if sort_keys[at : at + 1] == [sort_key]:
            del sort_keys[at], ranked[bisect_left(ranked, entries.pop(at))]
        if entry:
            sort_keys.insert(at, sort_key)
            entries.insert(at, entry)
            insort(ranked, entry)
        if len(sort_keys) > _MAX_CHUNK:
            self._split(number, sort_keys, entries)
        elif sort_keys or not bounds:
            chunks[number] = Chunk(sort_keys, entries, ranked)
        else:
            self._drop(number)
        self.size += len(sort_keys) - len(old.sort_keys)

    def _split(self, number: int, sort_keys: list[_SortKey], entries: list[Entry]) -> None:
        """Replace a chunk that has grown too large by two that share these entries."""
        chunks, bounds = self._layout.chunks.copy(), self._layout.bounds.copy()
        half = len(sort_keys) // 2
        chunks[number] = Chunk.of(sort_keys[:half], entries[:half])
        chunks.insert(number + 1, Chunk.of(sort_keys[half:], entries[half:]))
        bounds.insert(number, sort_keys[half])
        self._layout = _Layout(chunks, bounds)

    def _drop(self, number: int) -> None:
        """Remove a chunk that has become empty."""
        chunks, bounds = self._layout.chunks.copy(), self._layout.bounds.copy()
        del chunks[number], bounds[max(number - 1, 0)]
        self._layout = _Layout(chunks, bounds)
