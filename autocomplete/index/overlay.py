"""Entries that can change, filed under texts.

They sit in sorted chunks, each of which also keeps its entries in rank order. One writer replaces
whole chunks, so readers take no lock.
"""

from bisect import bisect_left, bisect_right, insort
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from autocomplete.model.sentences import Entry
from autocomplete.model.text import MAX_LENGTH

_MAX_CHUNK = 64
_BEYOND = "\U0010ffff" * (MAX_LENGTH + 1)

_Slot = tuple[str, ...]
"""A text and an entry's key. The text alone sorts before all of its slots."""


@dataclass(slots=True)
class Chunk:
    slots: list[_Slot]
    entries: list[Entry]
    """One for each slot."""
    ranked: list[Entry]
    _texts: bytes | None = field(default=None, init=False)

    @classmethod
    def of(cls, slots: list[_Slot], entries: list[Entry]) -> "Chunk":
        return cls(slots, entries, sorted(entries))

    def between(self, low: _Slot, high: _Slot) -> list[Entry]:
        start = bisect_left(self.slots, low)
        return sorted(self.entries[start : bisect_left(self.slots, high, start)])

    def folded_texts(self) -> bytes:
        """Of the entries, each with a zero byte after it."""
        if self._texts is None:
            self._texts = "".join(f"{entry.folded}\0" for entry in self.entries).encode()
        return self._texts


class _Layout(NamedTuple):
    chunks: list[Chunk]
    bounds: list[_Slot]
    """The lowest slot that each chunk but the first may hold."""


class Overlay:
    def __init__(self) -> None:
        self.size = 0
        self._layout = _Layout([Chunk.of([], [])], [])

    def chunks(self) -> list[Chunk]:
        return list(self._layout.chunks)

    def __iter__(self) -> Iterator[Entry]:
        return (entry for chunk in self.chunks() for entry in chunk.entries)

    def get(self, text: str, key: str) -> Entry | None:
        chunks, bounds = self._layout
        chunk = chunks[bisect_right(bounds, (text, key))]
        at = bisect_left(chunk.slots, (text, key))
        return chunk.entries[at] if chunk.slots[at : at + 1] == [(text, key)] else None

    def has(self, text: str) -> bool:
        return bool(self._runs((text,), (text, _BEYOND)))

    def runs(self, prefix: str) -> Sequence[list[Entry]]:
        """The entries under all texts that start with the prefix, as lists in rank order."""
        return self._runs((prefix,), (prefix + _BEYOND,))

    def _runs(self, low: _Slot, high: _Slot) -> Sequence[list[Entry]]:
        chunks, bounds = self._layout
        first = bisect_right(bounds, low)
        if first == len(bounds) or bounds[first] > high:
            return [run] if (run := chunks[first].between(low, high)) else []
        last = bisect_left(bounds, high, first)
        edges = [chunks[first].between(low, high), chunks[last].between(low, high)]
        return [run for run in edges if run] + [chunk.ranked for chunk in chunks[first + 1 : last]]

    def set(self, text: str, key: str, entry: Entry | None) -> None:
        chunks, bounds = self._layout
        slot = (text, key)
        number = bisect_right(bounds, slot)
        old = chunks[number]
        slots, entries, ranked = old.slots.copy(), old.entries.copy(), old.ranked.copy()
        at = bisect_left(slots, slot)
        if slots[at : at + 1] == [slot]:
            del slots[at], ranked[bisect_left(ranked, entries.pop(at))]
        if entry:
            slots.insert(at, slot)
            entries.insert(at, entry)
            insort(ranked, entry)
        if len(slots) > _MAX_CHUNK:
            self._split(number, slots, entries)
        elif slots or not bounds:
            chunks[number] = Chunk(slots, entries, ranked)
        else:
            self._drop(number)
        self.size += len(slots) - len(old.slots)

    def _split(self, number: int, slots: list[_Slot], entries: list[Entry]) -> None:
        chunks, bounds = self._layout.chunks.copy(), self._layout.bounds.copy()
        half = len(slots) // 2
        chunks[number] = Chunk.of(slots[:half], entries[:half])
        chunks.insert(number + 1, Chunk.of(slots[half:], entries[half:]))
        bounds.insert(number, slots[half])
        self._layout = _Layout(chunks, bounds)

    def _drop(self, number: int) -> None:
        chunks, bounds = self._layout.chunks.copy(), self._layout.bounds.copy()
        del chunks[number], bounds[max(number - 1, 0)]
        self._layout = _Layout(chunks, bounds)
