"""An immutable trie, laid flat: sorted texts with ids, and top lists for the wide prefixes.

The texts that start with a prefix are neighbours, so a node of the trie is a *span* of positions.
A lower id is a better one. Every *wide* span, of over `BLOCK` texts, has its best ids stored. The
first text of each block is a *sample*, and a wide span is filed under the first sample in it.
"""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from autocomplete.index.arrays import Array, Arrays, narrow, of_bytes
from autocomplete.model.sentences import TOP

# No text holds these two, and they sort below all that it can hold.
START = b"\0"
"""Stands before each record."""
FIELD = b"\1"
"""Ends a record's text. What follows it is the owner's business."""
BLOCK = 16

_BEYOND = b"\xff"  # Sorts above every byte of UTF-8.
_PADDING = bytes(4)  # So that four bytes can be read from any place in a record.


class _Wide(NamedTuple):
    sample: int
    depth: int
    """How many bytes its texts share."""
    start: int
    end: int


def build(name: str, records: Sequence[bytes], ids: Array) -> dict[str, Array]:
    """`records` are in the order of their texts, and `ids` has one for each."""
    offsets = record_offsets(records)
    samples = (record[: record.index(FIELD) + 1] for record in records[::BLOCK])
    spans = sorted(_wide_spans(records))
    tops = np.zeros((len(spans), TOP), ids.dtype)
    for row, span in zip(tops, spans, strict=True):
        best = _smallest(ids[span.start : span.end], TOP)
        row[:] = best[-1]  # Where ids repeat, there may be too few.
        row[: len(best)] = best
    blocks = np.append(offsets[:-1:BLOCK], offsets[-1])
    first_spans = np.searchsorted([span.sample for span in spans], np.arange(len(blocks)))
    return {
        f"{name}.records": of_bytes(START.join([b"", *records, _PADDING])),
        f"{name}.blocks": narrow(blocks),
        f"{name}.samples": of_bytes(START.join(samples)),
        f"{name}.ids": ids,
        f"{name}.first_spans": narrow(first_spans),
        f"{name}.depths": narrow(span.depth for span in spans),
        f"{name}.tops": tops,
    }


def record_offsets(records: Sequence[bytes]) -> Array:
    """Of the START before each record, and of the one after the last."""
    lengths = np.fromiter(map(len, records), np.int64, len(records))
    return np.concatenate([[0], np.cumsum(lengths + len(START))])


def _shared_start(one: bytes, other: bytes) -> bytes:
    differing = (at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return one[: next(differing, len(one))]


def _wide_spans(records: Sequence[bytes]) -> Iterator[_Wide]:
    waiting = [(0, len(records))] if len(records) > BLOCK else []
    while waiting:
        start, end = waiting.pop()
        shared = _shared_start(records[start], records[end - 1])
        yield _Wide((start + BLOCK - 1) // BLOCK, len(shared), start, end)
        if FIELD in shared:
            continue
        while start + BLOCK < end:
            child = records[start][: len(shared) + 1]
            child_end = bisect_left(records, child + _BEYOND, start, end)
            if child_end - start > BLOCK:
                waiting.append((start, child_end))
            start = child_end


def _smallest(ids: Array, count: int) -> list[int]:
    """The `count` lowest distinct ids, in order."""
    taken = count
    while taken < len(ids):
        if len(best := sorted(set(np.partition(ids, taken)[:taken].tolist()))) >= count:
            return best[:count]
        taken *= 4
    return sorted(set(ids.tolist()))[:count]


def ascending(ids: Array, skip: int = 0) -> Iterator[int]:
    """The distinct ids, lowest first. It sorts only as many as are asked for."""
    count = 4 * TOP
    while len(best := _smallest(ids, count)) > skip:
        yield from best[skip:]
        if len(best) < count:
            return
        skip, count = count, 8 * count


class SortedTexts:
    def __init__(self, arrays: Arrays, name: str) -> None:
        self.ids = arrays.array(f"{name}.ids")
        """By position."""
        self._ids = arrays.numbers(f"{name}.ids")
        self._buffer = arrays.buffer
        self._base = arrays.offset(f"{name}.records")
        self._blocks = arrays.numbers(f"{name}.blocks")
        self._first_spans = arrays.numbers(f"{name}.first_spans")
        self._depths = arrays.numbers(f"{name}.depths")
        self.tops = arrays.numbers(f"{name}.tops")
        # The only part on the heap: the first text of each block.
        samples = arrays.array(f"{name}.samples").tobytes()
        self._samples = samples.split(START) if samples else []

    def span(self, prefix: bytes) -> tuple[int, int]:
        """The positions, from and up to, of the records that start with the prefix."""
        samples, needle = self._samples, START + prefix
        first = bisect_left(samples, prefix)
        before = self._block(first - 1) if first else b""
        if first < len(samples) and samples[first].startswith(prefix):
            last = bisect_left(samples, prefix + _BEYOND, first) - 1
            start = first * BLOCK - before.count(needle)
            return start, last * BLOCK + self._block(last).count(needle)
        if (found := before.find(needle)) < 0:
            return 0, 0
        start = (first - 1) * BLOCK + before.count(START, 0, found)
        return start, start + before.count(needle, found)

    def _block(self, number: int) -> bytes:
        base, blocks = self._base, self._blocks
        return self._buffer[base + blocks[number] : base + blocks[number + 1]]

    def near(self, prefix: bytes) -> tuple[int, bytes | None]:
        """For a wide span, where its ids start in `tops`, and None. For another, the position of a
        block, and the bytes from there on that hold all of the span.
        """
        samples = self._samples
        first = after = bisect_left(samples, prefix)
        if first < len(samples) and samples[first].startswith(prefix):
            after += 1
            last_span = self._first_spans[after]
            span = bisect_left(self._depths, len(prefix), self._first_spans[first], last_span)
            if span < last_span:
                return span * TOP, None
        block = first - 1 if first else 0
        base, blocks = self._base, self._blocks
        return block * BLOCK, self._buffer[base + blocks[block] : base + blocks[after]]

    def ranked(self, prefix: bytes) -> Iterator[int]:
        """The distinct ids of all records that start with the prefix, best first."""
        at, window = self.near(prefix)
        if window is None:
            yield from (best := sorted(set(self.tops[at : at + TOP])))
            start, end = self.span(prefix)
            yield from ascending(self.ids[start:end], skip=len(best))
        else:
            before, *found = window.split(START + prefix)
            start = at + before.count(START)
            yield from sorted(set(self._ids[start : start + len(found)]))
