"""An immutable trie of records with ids, laid flat. A lower id is a better one.

It is cut into *cells*, each of which lists records best first. A *node* stands for over `LEAF`
records, and lists copies of the top ten. A *leaf* lists all records of some neighbouring children
of a node. Each cell is filed under the shortest prefix that leads to its first record, so one
bisection finds the cell that has the best records for any prefix.
"""

from bisect import bisect_left, bisect_right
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
LEAF = 64

_BEYOND = b"\xff"  # Sorts above every byte of UTF-8.


class _Cell(NamedTuple):
    path: bytes
    start: int
    end: int
    """The positions of the records below it."""
    parent: int

    @property
    def is_node(self) -> bool:
        return self.end - self.start > LEAF


def build(
    name: str, slots: Sequence[bytes], records: Sequence[bytes], by_id: Array
) -> dict[str, Array]:
    """A record's *slot* begins with its text and FIELD, and no slot begins another.

    Both lists are in the order of the slots, and `by_id` has each id's position in them.
    """
    cells, ids = _cells(slots), np.empty_like(by_id)
    ids[by_id] = np.arange(len(ids))
    sizes = [cell.end - cell.start for cell in cells if not cell.is_node]
    leaves = np.arange(len(sizes)).repeat(sizes) * len(ids)
    in_leaves = np.sort(leaves + ids) - leaves  # Sorted within each.
    # The nodes' copies come after all leaves, so that the records below a node are neighbours.
    tops: list[int] = []
    firsts, afters = [], []
    for cell in cells:
        first, after = cell.start, cell.end
        if cell.is_node:
            first = len(ids) + len(tops)
            tops += _smallest(ids[cell.start : cell.end], TOP)
            after = first + TOP
        firsts.append(first)
        afters.append(after)
    listed = np.concatenate([in_leaves, np.array(tops, ids.dtype)])
    lengths = np.fromiter(map(len, records), np.int64, len(records))[by_id]
    offsets = np.concatenate([[0], np.cumsum(lengths[listed] + len(START))])
    starts = np.empty_like(ids)
    starts[in_leaves] = offsets[: len(ids)] + len(START)
    joined = START.join([b"", *map(records.__getitem__, by_id[listed].tolist()), b""])
    return {
        f"{name}.records": of_bytes(joined),
        f"{name}.ids": narrow(listed),
        f"{name}.offsets": narrow(starts),
        f"{name}.lengths": narrow(lengths),
        f"{name}.paths": of_bytes(START.join(cell.path for cell in cells)),
        f"{name}.parents": narrow(cell.parent for cell in cells),
        f"{name}.starts": narrow(cell.start for cell in cells),
        f"{name}.ends": narrow(cell.end for cell in cells),
        f"{name}.firsts": narrow(firsts),
        f"{name}.opens": narrow(offsets[firsts]),
        f"{name}.closes": narrow(offsets[afters]),
    }


def _cells(slots: Sequence[bytes]) -> list[_Cell]:
    """In the order of their paths. The root is its own parent."""
    cells, waiting = [], [_Cell(b"", 0, len(slots), parent=0)]
    while waiting:
        cells.append(cell := waiting.pop())
        if cell.is_node:
            waiting += reversed(list(_children(slots, cell, len(cells) - 1)))
    return cells


def _children(slots: Sequence[bytes], node: _Cell, number: int) -> Iterator[_Cell]:
    start, ends = node.start, zip(slots[node.start], slots[node.end - 1], strict=False)
    depth = next(at for at, (first, last) in enumerate(ends, 1) if first != last)
    while start < node.end:
        path, end = slots[start][:depth], node.end
        if end - start > LEAF:  # As many whole children as fit into a leaf, or else one.
            end = bisect_left(slots, slots[start + LEAF][:depth], start, start + LEAF)
            end = end if end > start else bisect_left(slots, path + _BEYOND, start, node.end)
        yield _Cell(path, start, end, number)
        start = end


def _smallest(ids: Array, count: int) -> list[int]:
    """In order."""
    return sorted((np.partition(ids, count)[:count] if count < len(ids) else ids).tolist())


class Trie:
    def __init__(self, arrays: Arrays, name: str) -> None:
        self._buffer = arrays.buffer
        self._base = arrays.offset(f"{name}.records")
        self._end = self._base + len(arrays.array(f"{name}.records"))
        self._ids = arrays.array(f"{name}.ids")
        # By id: where its record is.
        self._offsets = arrays.numbers(f"{name}.offsets")
        self._lengths = arrays.numbers(f"{name}.lengths")
        # By cell. The paths are the only part on the heap.
        self._paths = arrays.array(f"{name}.paths").tobytes().split(START)
        self._parents = arrays.numbers(f"{name}.parents")
        self._starts = arrays.numbers(f"{name}.starts")
        self._ends = arrays.numbers(f"{name}.ends")
        # Its list: the position of the first id, and the bytes.
        self._firsts = arrays.numbers(f"{name}.firsts")
        self._opens = arrays.numbers(f"{name}.opens")
        self._closes = arrays.numbers(f"{name}.closes")

    def __len__(self) -> int:
        return len(self._offsets)

    def record(self, id_: int) -> bytes:
        start = self._base + self._offsets[id_]
        return self._buffer[start : start + self._lengths[id_]]

    def cell(self, prefix: bytes) -> int:
        """Whatever starts with the prefix, stored or not, belongs to this cell or below it."""
        return bisect_right(self._paths, prefix) - 1

    def lineage(self, cell: int) -> Iterator[int]:
        """The cell, and the nodes above it."""
        while cell:
            yield cell
            cell = self._parents[cell]
        yield cell

    def listing(self, cell: int) -> bytes:
        """Its records, each after a START."""
        base = self._base
        return self._buffer[base + self._opens[cell] : base + self._closes[cell]]

    def listed(self, cell: int, prefix: bytes) -> list[int]:
        """The ids of those of its records that start with the prefix."""
        *befores, _ = self.listing(cell).split(START + prefix)
        position, ids = self._firsts[cell] - 1, []
        for before in befores:
            position += before.count(START) + 1
            ids.append(self._ids.item(position))
        return ids

    def ids(self, prefix: bytes) -> Array:
        """Of all records that start with the prefix, in any order."""
        listed = self.listed(cell := self.cell(prefix), prefix)
        return self._below(cell) if listed and self.is_node(cell) else np.array(listed, np.int64)

    def ranked(self, prefix: bytes) -> Iterator[int]:
        """The same, best first. It sorts only as many as are asked for."""
        yield from (best := self.listed(cell := self.cell(prefix), prefix))
        if best and self.is_node(cell):
            ids = self._below(cell)
            while (done := len(best)) < len(ids):
                yield from (best := _smallest(ids, 8 * done))[done:]

    def is_node(self, cell: int) -> bool:
        return bool(self._firsts[cell] != self._starts[cell])

    def last_listed(self, node: int) -> int:
        return int(self._ids.item(self._firsts[node] + TOP - 1))

    def _below(self, node: int) -> Array:
        return self._ids[self._starts[node] : self._ends[node]]

    def holding(self, part: bytes) -> Iterator[bytes]:
        """The records that hold these bytes, some more than once."""
        buffer = self._buffer
        found = buffer.find(part, self._base, self._end)
        while found >= 0:
            start, after = buffer.rfind(START, self._base, found) + 1, buffer.find(START, found)
            yield buffer[start:after]
            found = buffer.find(part, after, self._end)
