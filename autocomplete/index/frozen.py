"""Immutable entries, by id and by prefix. An entry's id is its place in the ranking."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from operator import attrgetter

import numpy as np

from autocomplete.index import sorted_texts
from autocomplete.index.arrays import Array, Arrays, narrow
from autocomplete.index.sorted_texts import FIELD, START, SortedTexts
from autocomplete.model.sentences import Entry

_FIELD = FIELD.decode()
_RARE = "\2"
_new_tuple = tuple.__new__


def sort(entries: list[Entry]) -> None:
    """Into the order that `build` takes."""
    entries.sort(key=attrgetter("key"))
    entries.sort(key=attrgetter("folded"))


def build(name: str, entries: Sequence[Entry]) -> dict[str, Array]:
    records = list(map(_record, entries))
    offsets = sorted_texts.record_offsets(records)
    ranks = np.fromiter((entry.rank for entry in entries), np.int64, len(entries))
    by_id = np.argsort(ranks, kind="stable")  # Ties keep the order of their texts.
    return sorted_texts.build(name, records, narrow(np.argsort(by_id))) | {
        f"{name}.starts": narrow(offsets[by_id] + len(START)),
        f"{name}.lengths": narrow(np.diff(offsets)[by_id] - len(START)),
    }


def _record(entry: Entry) -> bytes:
    """A field is left empty if it is what one would expect."""
    rank, folded, key, text, times, aligned, tags, data = entry
    rare = ""
    if tags or data or times != -rank or not aligned:
        rare = _RARE.join(
            ["" if aligned else "~", "" if times == -rank else str(times), tags, data]
        )
    key, text = "" if key == folded else key, "" if text == key else text
    return f"{folded}{_FIELD}{key}{_FIELD}{text}{_FIELD}{rare}{_FIELD}{rank}".encode()


def _entry(record: bytes) -> Entry:
    folded, key, text, rare, digits = record.decode().split(_FIELD)
    key, rank = key or folded, int(digits)
    if not rare:
        # As Entry(...) would, in a third of the time. This is the inner loop of a look-up.
        return _new_tuple(Entry, (rank, folded, key, text or key, -rank, True, "", ""))
    unaligned, times, tags, data = rare.split(_RARE)
    return Entry(rank, folded, key, text or key, int(times or -rank), not unaligned, tags, data)


def _rank(record: bytes) -> int:
    return int(record.rpartition(FIELD)[2])


class FrozenEntries:
    def __init__(self, arrays: Arrays, name: str) -> None:
        self.texts = SortedTexts(arrays, name)
        self.records = arrays.array(f"{name}.records")
        self.starts = arrays.array(f"{name}.starts")
        """By id: where in `records` the folded text is."""
        self._buffer = arrays.buffer
        self._base = arrays.offset(f"{name}.records")
        self._ids = arrays.numbers(f"{name}.ids")
        self._starts = arrays.numbers(f"{name}.starts")
        self._lengths = arrays.numbers(f"{name}.lengths")

    def __len__(self) -> int:
        return len(self._starts)

    def entry(self, id_: int) -> Entry:
        start = self._base + self._starts[id_]
        return _entry(self._buffer[start : start + self._lengths[id_]])

    def best(self, prefix: bytes, limit: int) -> list[Entry]:
        """Of those that start with the prefix. A narrow span is read from its bytes alone."""
        at, window = self.texts.near(prefix)
        if window is None:
            return list(map(self.entry, self.texts.tops[at : at + limit]))
        rests = window.split(START + prefix)
        if len(rests) == 1:
            return []
        rests[-1] = rests[-1].partition(START)[0]
        if len(rests) == 2:
            return [_entry(prefix + rests[1])]
        del rests[0]
        rests.sort(key=_rank)
        return [_entry(prefix + rest) for rest in rests[:limit]]

    def find(self, folded: str, key: str) -> int | None:
        """The id of the entry with this key."""
        start, end = self.texts.span(folded.encode() + FIELD)
        if start == end:
            return None
        ids = self._ids
        position = bisect_left(ids, key, start, end - 1, key=lambda id_: self.entry(id_).key)
        return int(ids[position]) if self.entry(ids[position]).key == key else None

    def count_better(self, entry: Entry) -> int:
        """How many rank before it, which is the id that it would get."""
        return bisect_left(range(len(self)), entry, key=self.entry)

    def holding(self, part: str) -> Iterator[int]:
        """The ids of at least those entries whose folded text holds the part."""
        buffer, needle, end = self._buffer, part.encode(), self._base + len(self.records)
        found = buffer.find(needle, self._base, end)
        while found >= 0:
            start, after = buffer.rfind(START, self._base, found) + 1, buffer.find(START, found)
            entry = _entry(buffer[start:after])
            if (id_ := self.find(entry.folded, entry.key)) is not None:
                yield id_
            found = buffer.find(needle, after, end)
