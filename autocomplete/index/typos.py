"""`typo` matches: walking the sentences' trie while spending edits.

A plain walk is slow near the root, where an edit must try thousands of children and two edits
millions of pairs. Two small maps over the sentences' first eight characters avoid that:

- `_initials` gives the first characters that occur before characters 2 to 4.
- `_stems` gives the *stems* (first four characters) that occur before characters 5 to 8.

The walk spends at most one edit in the stem. With both there, the rest was typed right, and
`_stems` finds the stem from it.
"""

from collections.abc import Iterator

from autocomplete.index.distance import begins_within
from autocomplete.index.entries import END, FIELD, unpack
from autocomplete.index.trie import BURST, Trie

STEM = 4


def allowed_edits(prefix: str) -> int:
    return min(len(prefix) // STEM, 2)


class Typos:
    def __init__(self, sentences: Trie) -> None:
        self._trie = sentences
        self._initials: dict[str, str] = {}
        self._stems: dict[str, str] = {}
        for leaf in sentences.leaves():
            for head in {entry[: 2 * STEM].partition(FIELD)[0] for entry in unpack(leaf)}:
                for table, key, item, _ in self._listings(head):
                    if item not in (listed := table.get(key, "")):
                        table[key] = listed + item

    def _listings(self, head: str) -> Iterator[tuple[dict[str, str], str, str, str]]:
        if len(head) >= STEM:
            yield self._initials, head[1:STEM], head[0], head[:STEM]
        if len(head) == 2 * STEM:
            yield self._stems, head[STEM:], head[:STEM] + END, head

    def update(self, replaced: list[tuple[str | None, str | None]]) -> None:
        for old, new in replaced:
            if old and new:
                continue
            head = (new or old or "")[: 2 * STEM].partition(FIELD)[0]
            for table, key, item, prefix in self._listings(head):
                listed = table.get(key, "")
                if new and item not in listed:
                    table[key] = listed + item
                elif not new and not self._trie.has(prefix):
                    if remaining := listed.replace(item, ""):
                        table[key] = remaining
                    else:
                        table.pop(key, None)

    def search(self, typed: str, edits: int, limit: int) -> set[str]:
        """Entries that need an edit and at most `edits`, among them the `limit` best."""
        walk = _Walk(self._trie, self._initials)
        walk.run("", typed, edits, 0)
        if edits == 2:
            guesses = _Walk(self._trie, self._initials)
            self._guess_stems(typed, guesses)
            walk.prefixes |= {
                prefix for prefix in guesses.prefixes if begins_within(prefix, typed, 2)
            }
        return {entry for prefix in walk.prefixes for entry in self._best(prefix, typed, limit)}

    def _best(self, prefix: str, typed: str, limit: int) -> Iterator[str]:
        """The best entries under the prefix, leaving out those that match without an edit."""
        trie = self._trie
        while typed.startswith(prefix) and prefix != typed:
            cell = trie.descend(prefix)
            if not isinstance(cell, tuple):
                yield from (e for e in trie.top(prefix, BURST) if not e.startswith(typed))
                return
            for other in cell[0].replace(typed[len(prefix)], ""):
                yield from trie.top(prefix + other, limit)
            prefix += typed[len(prefix)]
        if not prefix.startswith(typed):
            yield from trie.top(prefix, limit)

    def _guess_stems(self, typed: str, guesses: "_Walk") -> None:
        """Collect all prefixes that need two edits in the stem, along with some that need more."""
        # The stem was typed as two to six characters; a swap may also straddle its end.
        rests = [(end, typed[end:]) for end in range(2, 7)]
        rests += [(end + 1, typed[end - 1] + typed[end + 1 :]) for end in range(3, 6)]
        for end, rest in rests:
            near = typed[:end]
            for stem in self._stems.get(rest[:STEM], "").split(END)[:-1]:
                # Two edits leave two of its characters.
                kept = (stem[0] in near) + (stem[1] in near) + (stem[2] in near) + (stem[3] in near)
                if kept >= 2 and self._trie.has(stem + rest):
                    guesses.prefixes.add(stem + rest)
        if len(typed) < 6 + STEM:
            # Extra characters can leave too short a rest to look up; try without each.
            for extra in range(STEM + 1):
                guesses.run("", typed[:extra] + typed[extra + 1 :], 1, 0)


class _Walk:
    """Collects prefixes under which every sentence matches."""

    def __init__(self, trie: Trie, initials: dict[str, str]) -> None:
        self.prefixes: set[str] = set()
        self._trie = trie
        self._initials = initials
        self._seen: set[tuple[str, str]] = set()

    def run(self, done: str, rest: str, edits: int, depth: int) -> None:
        """Match `rest` after the sentence prefix `done`, whose first `depth` lead to a node."""
        cell = self._trie.descend(done, depth)
        while isinstance(cell, tuple):
            if len(rest) <= edits:
                self.prefixes.add(done)
                return
            if edits == 1:
                self._spend_last(done, cell[0], rest)
            else:
                self._spend_first(done, cell[0], rest)
            done, rest = done + rest[0], rest[1:]
            cell = self._trie.descend(done, len(done) - 1)
        if cell:
            self._scan(cell, done, rest, edits)

    def _options(self, done: str, children: str, rest: str) -> str:
        """The characters worth trying in place of, or in front of, the next typed one."""
        if done:
            return children.replace(FIELD, "")
        return "".join({*self._initials.get(rest[1:STEM], ""), *self._initials.get(rest[:3], "")})

    def _spend_first(self, done: str, children: str, rest: str) -> None:
        moves = [(done, rest[1:]), (done + rest[1::-1], rest[2:])]
        for option in self._options(done, children, rest):
            moves.append((done + option, rest))
            if option != rest[0]:
                moves.append((done + option, rest[1:]))
        for edited, left in moves:
            if (unedited := STEM - len(edited)) > 0:
                edited, left = edited + left[:unedited], left[unedited:]
            # Repeated letters lead to one state in many ways.
            if (edited, left) not in self._seen:
                self._seen.add((edited, left))
                self.run(edited, left, 1, len(done))

    def _spend_last(self, done: str, children: str, rest: str) -> None:
        get, has, depth, after = self._trie.cells.get, self._trie.has, len(done), rest[1:]
        edited = [done + after, done + rest[1::-1] + rest[2:]]
        for option in self._options(done, children, rest):
            child = get(done + option, ())
            if type(child) is tuple or after in child:
                edited += (done + option + after, done + option + rest)
        for prefix in edited:
            if has(prefix, depth):
                self.prefixes.add(prefix)

    def _scan(self, leaf: str, done: str, rest: str, edits: int) -> None:
        start = END + done
        if start not in leaf:
            return
        # Of edits + 1 pieces with gaps between them, one is untouched, even by swaps.
        size = (len(rest) - edits) // (edits + 1)
        if size > 0 and not (
            start + rest[:size] in leaf
            or rest[edits * (size + 1) :] in leaf
            or (edits == 2 and rest[size + 1 : 2 * size + 1] in leaf)
        ):
            return
        for entry in leaf.split(start)[1:]:
            ending = entry.partition(FIELD)[0]
            if begins_within(ending, rest, edits):
                self.prefixes.add(f"{done}{ending}\1")
