"""A burst trie with cached top lists.

All cells sit in one dict, keyed by their path. A path gets a *node* (its children's characters
and its ten best entries) once over 32 entries lie below it. Below the nodes, a *leaf* is one
string that holds its entries in rank order.

One writer replaces immutable cells, children before parents, so readers take no lock.
"""

import heapq
from bisect import insort
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from autocomplete.index.entries import END, Rank, by_weight, pack, unpack

TOP = 10
BURST = 32

Node = tuple[str, tuple[str, ...]]
Cell = Node | str


@dataclass(slots=True)
class _Change:
    """What happened below a node."""

    gone: list[str] = field(default_factory=list)
    added: list[str] = field(default_factory=list)
    toggled: str = ""  # The characters of children that came or went.


class Trie:
    def __init__(self, batches: Iterable[list[str]] = (), rank: Rank = by_weight) -> None:
        """Build from batches of entries that are in string order throughout."""
        self.cells: dict[str, Cell] = {"": END}
        self._rank = rank
        self.size = self._grow(batches, "")

    def descend(self, prefix: str, depth: int = 4) -> Cell | None:
        """The prefix's own cell, or the leaf above it. `depth` is a guess at the last node's."""
        get = self.cells.get
        cell = get(prefix)
        if cell is not None:
            return cell
        while True:
            while (cell := get(prefix[:depth])) is None:
                depth -= 1
            while type(cell) is tuple and depth < len(prefix):
                depth += 1
                node, cell = cell, get(prefix[:depth])
            # A missing child means no match, unless the writer collapsed the node meanwhile.
            if cell is not None or get(prefix[: depth - 1]) is node:
                return cell

    def top(self, prefix: str, limit: int = TOP) -> list[str]:
        """The best entries that start with the prefix. Only a leaf gives more than TOP."""
        cell = self.descend(prefix)
        if cell is None:
            return []
        if not isinstance(cell, str):
            return list(cell[1][:limit])
        found = []
        needle = END + prefix
        start = cell.find(needle)
        while start >= 0 and (end := cell.find(END, start + 1)) >= 0:
            found.append(cell[start + 1 : end])
            if len(found) == limit:
                break
            start = cell.find(needle, end)
        return found

    def has(self, prefix: str, depth: int = 4) -> bool:
        cell = self.descend(prefix, depth)
        return cell is not None and (type(cell) is tuple or END + prefix in cell)

    def ranked(self, prefix: str) -> Iterator[str]:
        """Every entry that starts with the prefix, best first. The first ten are cheap."""
        best = self.top(prefix, BURST)
        yield from best
        if len(best) != TOP or not isinstance(self.cells.get(prefix), tuple):
            return
        heap: list[tuple[tuple[int, str], str, str | None]] = [((0, ""), "", prefix)]
        while heap:
            _, entry, path = heapq.heappop(heap)
            if path is None:
                if entry not in best:
                    yield entry
            elif isinstance(cell := self.cells.get(path, END), str):
                for entry in unpack(cell):
                    heapq.heappush(heap, (self._rank(entry), entry, None))
            else:
                for child in cell[0]:
                    for entry in self._best(path + child, 1):
                        heapq.heappush(heap, (self._rank(entry), "", path + child))

    def leaves(self) -> list[str]:
        return [cell for cell in list(self.cells.values()) if isinstance(cell, str)]

    def update(self, changes: Mapping[str, str | None]) -> list[tuple[str | None, str | None]]:
        """Set or empty slots. Returns the (old, new) entries of those that changed."""
        by_leaf: dict[str, list[str]] = {}
        path = END
        for slot in sorted(changes):
            if not slot.startswith(path):
                path = self._leaf_path(slot)
            by_leaf.setdefault(path, []).append(slot)
        replaced: list[tuple[str | None, str | None]] = []
        levels: dict[int, dict[str, _Change]] = {}

        def tell_parent(path: str, gone: list[str], added: list[str], toggled: bool) -> None:
            if path and (gone or added):
                level = levels.setdefault(len(path) - 1, {})
                change = level.get(path[:-1]) or level.setdefault(path[:-1], _Change())
                change.gone += gone
                change.added += added
                if toggled:
                    change.toggled += path[-1]

        for path, slots in by_leaf.items():
            leaf = self.cells.get(path, END)
            assert isinstance(leaf, str)
            gone, added = [], []
            for slot in slots:
                start = leaf.find(END + slot) + 1
                old, new = leaf[start : leaf.find(END, start)] or None, changes[slot]
                if old != new:
                    replaced.append((old, new))
                    if old:
                        gone.append(old)
                    if new:
                        added.append(new)
            if gone or added:
                tell_parent(path, gone, added, self._rewrite_leaf(path, leaf, gone, added))
        while levels:
            for path, change in levels.pop(max(levels)).items():
                tell_parent(path, *self._refresh_node(path, change))
        return replaced

    def _leaf_path(self, slot: str) -> str:
        get = self.cells.get
        depth = 5 if type(get(slot[:4])) is tuple else 0
        while type(get(slot[:depth])) is tuple:
            depth += 1
        return slot[:depth]

    def _rewrite_leaf(self, path: str, leaf: str, gone: list[str], added: list[str]) -> bool:
        """Returns whether the leaf came or went."""
        self.size += len(added) - len(gone)
        entries = unpack(leaf)
        for entry in gone:
            entries.remove(entry)
        if len(entries) + len(added) > BURST:
            self._grow([sorted(entries + added)], path)
        elif entries or added or not path:
            for entry in added:
                insort(entries, entry, key=self._rank)
            self.cells[path] = pack(entries)
        else:
            del self.cells[path]
            return True
        return leaf == END

    def _refresh_node(self, path: str, change: _Change) -> tuple[list[str], list[str], bool]:
        """Returns what left and entered its top list, and whether the node is gone."""
        node = self.cells[path]
        assert isinstance(node, tuple)
        children, old_top = node
        if change.toggled:
            children = "".join(set(children) ^ set(change.toggled))
        rank = self._rank
        cut = rank(old_top[-1])
        gone = [entry for entry in change.gone if entry in old_top]
        added = [entry for entry in change.added if rank(entry) < cut]
        if len(gone) > len(added):
            top = self._merge(path, children)
            added = [entry for entry in change.added if entry in top]
        elif added:
            top = [entry for entry in old_top if entry not in gone]
            for entry in added:
                insort(top, entry, key=rank)
            del top[TOP:]
        else:
            if change.toggled:
                self.cells[path] = (children, old_top)
            return [], [], False
        if len(top) == TOP:
            self.cells[path] = (children, tuple(top))
            return gone, added, False
        # The top list now holds all that is left, so the node becomes a leaf again.
        if top or not path:
            self.cells[path] = pack(top)
        else:
            del self.cells[path]
        for child in children:
            del self.cells[path + child]
        return gone, added, not top

    def _best(self, path: str, limit: int) -> list[str]:
        cell = self.cells.get(path, END)
        if isinstance(cell, str):
            return cell.split(END, limit + 1)[1:-1]
        return list(cell[1][:limit])

    def _merge(self, path: str, children: str) -> list[str]:
        paths = [path + child for child in children]
        if len(paths) > TOP:
            paths = sorted(paths, key=lambda child: self._rank(self._best(child, 1)[0]))[:TOP]
        entries = [entry for child in paths for entry in self._best(child, TOP)]
        return sorted(entries, key=self._rank)[:TOP]

    def _grow(self, batches: Iterable[list[str]], root: str) -> int:
        """Make the cells at and below `root`, without recursion. Returns the number of entries."""
        cells, rank = self.cells, self._rank
        # The open nodes are the prefixes of `path` from `root` on; these are their children.
        path, children = root, [""]
        window: list[str] = []
        total = 0

        def close_node() -> None:
            nonlocal path
            mine = children.pop()
            cells[path] = (mine, tuple(self._merge(path, mine)))
            if children:
                children[-1] += path[-1]
                path = path[:-1]

        def make_leaves(look_ahead: int) -> None:
            nonlocal path
            start, size = 0, len(window)
            while start < size - look_ahead:
                first = window[start]
                while not first.startswith(path):
                    close_node()
                leaf = first[: len(path) + 1]
                if start + BURST < size and window[start + BURST].startswith(leaf):
                    path = leaf
                    children.append("")
                    continue
                end = start + 1
                while end < size and window[end].startswith(leaf):
                    end += 1
                entries = window[start:end]
                cells[leaf] = pack(sorted(entries, key=rank) if end - start > 1 else entries)
                children[-1] += leaf[-1]
                start = end
            del window[:start]

        for batch in batches:
            total += len(batch)
            window += batch
            make_leaves(BURST)
        if total <= BURST:
            cells[root] = pack(sorted(window, key=rank))
        else:
            make_leaves(0)
            while children:
                close_node()
        return total
