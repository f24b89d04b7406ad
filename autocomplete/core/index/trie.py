"""An immutable trie of records, stored in flat arrays. A lower id means a better record.

Every node lists records, best first. An *inner node* has more than `LEAF` records below it, and
lists copies of the best ten. A *leaf* lists all the records of some neighbouring branches of its
parent. Each node is filed under its *path*, the shortest prefix that leads to its first record. So
one binary search of the paths finds the node that lists the best records for any prefix.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from autocomplete.core.entries import TOP
from autocomplete.core.index.arrays import Array, Arrays, narrow, of_bytes

# No text holds these two bytes, and they sort below every byte that a text can hold.
START = b"\0"
"""The byte that stands before each record."""
FIELD = b"\1"
"""The byte that ends a record's text. The trie does not interpret what follows it."""
LEAF = 64
"""The largest number of records in a leaf."""

_AFTER_ALL = b"\xff"  # Sorts above every byte of UTF-8.


class _Node(NamedTuple):
    """A node of the trie while it is being built."""

    path: bytes
    start: int
    end: int
    """The records below the node are those from `start` up to here, in sort key order."""
    parent: int

    @property
    def is_inner(self) -> bool:
        return self.end - self.start > LEAF


def build(
    name: str, sort_keys: Sequence[bytes], records: Sequence[bytes], by_id: Array
) -> dict[str, Array]:
    """Lay the records out as a trie, in arrays whose names start with `name`.

    A record's sort key begins with its text and FIELD, and no sort key is a prefix of another. Both
    sequences are in the order of the sort keys, and `by_id` holds each id's position in them.
    """
    nodes, ids = _nodes(sort_keys), np.empty_like(by_id)
    ids[by_id] = np.arange(len(ids))
    sizes = [node.end - node.start for node in nodes if not node.is_inner]
    leaves = np.arange(len(sizes)).repeat(sizes) * len(ids)
    in_leaves = np.sort(leaves + ids) - leaves  # This sorts the ids within each leaf.
    # The inner nodes' copies come after all leaves, so the records below a node are neighbours.
    tops: list[int] = []
    firsts, afters = [], []
    for node in nodes:
        first, after = node.start, node.end
        if node.is_inner:
            first = len(ids) + len(tops)
            tops += _smallest(ids[node.start : node.end], TOP)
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
        f"{name}.paths": of_bytes(START.join(node.path for node in nodes)),
        f"{name}.parents": narrow(node.parent for node in nodes),
        f"{name}.starts": narrow(node.start for node in nodes),
        f"{name}.ends": narrow(node.end for node in nodes),
        f"{name}.firsts": narrow(firsts),
        f"{name}.opens": narrow(offsets[firsts]),
        f"{name}.closes": narrow(offsets[afters]),
    }


def _nodes(sort_keys: Sequence[bytes]) -> list[_Node]:
    """Return all nodes in the order of their paths. The root is first, and is its own parent."""
    nodes, waiting = [], [_Node(b"", 0, len(sort_keys), parent=0)]
    while waiting:
        node = waiting.pop()
        nodes.append(node)
        if node.is_inner:
            waiting += reversed(list(_children(sort_keys, node, len(nodes) - 1)))
    return nodes


def _children(sort_keys: Sequence[bytes], node: _Node, number: int) -> Iterator[_Node]:
    """Yield the children of an inner node, whose own index among the nodes is `number`."""
    start, ends = node.start, zip(sort_keys[node.start], sort_keys[node.end - 1], strict=False)
    depth = next(at for at, (first, last) in enumerate(ends, 1) if first != last)
    while start < node.end:
        path, end = sort_keys[start][:depth], node.end
        if end - start > LEAF:  # Take as many whole branches as fit into a leaf, or else one.
            end = bisect_left(sort_keys, sort_keys[start + LEAF][:depth], start, start + LEAF)
            if end == start:
                end = bisect_left(sort_keys, path + _AFTER_ALL, start, node.end)
        yield _Node(path, start, end, number)
        start = end


def _smallest(ids: Array, count: int) -> list[int]:
    """Return the `count` smallest ids in ascending order."""
    return sorted((np.partition(ids, count)[:count] if count < len(ids) else ids).tolist())


class Trie:
    """Reads the arrays that `build` made, in place. A node is referred to by its number."""

    def __init__(self, arrays: Arrays, name: str) -> None:
        self._buffer = arrays.buffer
        self._base = arrays.offset(f"{name}.records")
        self._end = self._base + len(arrays.array(f"{name}.records"))
        self._ids = arrays.array(f"{name}.ids")
        # For each id, these say where its record is.
        self._offsets = arrays.numbers(f"{name}.offsets")
        self._lengths = arrays.numbers(f"{name}.lengths")
        # These have an item for each node. The paths are the only part that is on the heap.
        self._paths = arrays.array(f"{name}.paths").tobytes().split(START)
        self._parents = arrays.numbers(f"{name}.parents")
        self._starts = arrays.numbers(f"{name}.starts")
        self._ends = arrays.numbers(f"{name}.ends")
        # For each node's list: the position of its first id, and where its bytes start and end.
        self._firsts = arrays.numbers(f"{name}.firsts")
        self._opens = arrays.numbers(f"{name}.opens")
        self._closes = arrays.numbers(f"{name}.closes")

    def __len__(self) -> int:
        return len(self._offsets)

    def record(self, id_: int) -> bytes:
        start = self._base + self._offsets[id_]
        return self._buffer[start : start + self._lengths[id_]]

    def node_for(self, prefix: bytes) -> int:
        """Return the node that lists the best records for the prefix.

        Whatever starts with the prefix, stored or not, belongs to this node or to one below it.
        """
        return bisect_right(self._paths, prefix) - 1

    def path_to_root(self, node: int) -> Iterator[int]:
        """Yield the node, and then each node above it."""
        while node:
            yield node
            node = self._parents[node]
        yield node

    def listing(self, node: int) -> bytes:
        """Return the records that the node lists, best first, each after a START."""
        base = self._base
        return self._buffer[base + self._opens[node] : base + self._closes[node]]

    def listed(self, node: int, prefix: bytes) -> list[int]:
        """Return the ids of the node's listed records that start with the prefix, best first."""
        *befores, _ = self.listing(node).split(START + prefix)
        position, ids = self._firsts[node] - 1, []
        for before in befores:
            position += before.count(START) + 1
            ids.append(self._ids.item(position))
        return ids

    def ids(self, prefix: bytes) -> Array:
        """Return the ids of all records that start with the prefix, in any order."""
        node = self.node_for(prefix)
        listed = self.listed(node, prefix)
        return self._below(node) if listed and self.is_inner(node) else np.array(listed, np.int64)

    def ranked(self, prefix: bytes) -> Iterator[int]:
        """Yield the ids of all records that start with the prefix, best first, sorting lazily."""
        node = self.node_for(prefix)
        best = self.listed(node, prefix)
        yield from best
        if best and self.is_inner(node):
            ids = self._below(node)
            while (done := len(best)) < len(ids):
                best = _smallest(ids, 8 * done)
                yield from best[done:]

    def is_inner(self, node: int) -> bool:
        """Return True if the node lists only the best of the records below it."""
        return bool(self._firsts[node] != self._starts[node])

    def last_listed(self, node: int) -> int:
        """Return the id of the worst record that an inner node lists."""
        return int(self._ids.item(self._firsts[node] + TOP - 1))

    def _below(self, node: int) -> Array:
        """Return the ids of all records below an inner node."""
        return self._ids[self._starts[node] : self._ends[node]]

    def records_containing(self, part: bytes) -> Iterator[bytes]:
        """Yield the records that contain these bytes. A record may come more than once."""
        buffer = self._buffer
        found = buffer.find(part, self._base, self._end)
        while found >= 0:
            start, after = buffer.rfind(START, self._base, found) + 1, buffer.find(START, found)
            yield buffer[start:after]
            found = buffer.find(part, after, self._end)
