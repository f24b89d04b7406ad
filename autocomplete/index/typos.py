"""`typo` matches: the sentences that begin within one or two edits of what was typed.

The first `LEVELS` characters of all sentences are stored as a trie, an array for each level. The
walk takes a whole level at a time through the automaton. Where it gets to the bottom alive, it
goes on in the texts themselves, as it does from the start for the overlay.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from autocomplete.index.arrays import Array, Arrays, narrow
from autocomplete.index.automaton import DEAD, automaton
from autocomplete.index.distance import begins_within, matched_length
from autocomplete.index.layers import Layers
from autocomplete.index.matcher import Match, Matcher, Query
from autocomplete.index.sorted_texts import ascending
from autocomplete.model.sentences import Entry
from autocomplete.model.text import Matching

LEVELS = 8

_CHARACTERS_PER_EDIT = 4
_MAX_EDITS = 2
_FEW = 12  # Up to this many texts, checking each is quicker than a step with numpy.

# A character is its UTF-8 bytes as one number. The bytes 0 and 1 end a text, and are never passed.
_WIDTHS = np.array([0, 0] + [1] * 190 + [2] * 32 + [3] * 16 + [4] * 16)
_MASKS = ((1 << 8 * _WIDTHS) - 1).astype(np.uint32)
_END = 0
_NO_CHARACTER = 2**32 - 1
_NONE = np.zeros(0, np.intp)


class _Level(NamedTuple):
    characters: Array
    """Of each node, by its place in the alphabet."""
    positions: Array
    """Of each node's first sentence, and of the end."""
    children: Array
    """The first of each node of the level above, and the end."""


def _read(texts: Array, cursors: Array) -> tuple[Array, Array]:
    """The character at each cursor, and the cursors after them."""
    four_bytes: Array = np.ndarray((len(texts) - 3,), "<u4", texts.data, strides=(1,))
    first = texts[cursors]
    return four_bytes[cursors] & _MASKS[first], cursors + _WIDTHS[first]


def _ranges(bounds: Array, which: Array) -> tuple[Array, Array]:
    """For each of `which`, the numbers from its bound up to the next; and how many those are."""
    ends = bounds[1:].take(which).astype(np.intp)
    lengths = ends - bounds.take(which)
    numbers = (ends - lengths.cumsum()).repeat(lengths)
    numbers += np.arange(len(numbers))
    return numbers, lengths


class _Walk:
    def __init__(self, typed: str, edits: int) -> None:
        self._typed, self._edits = typed, edits
        self._automaton = automaton(edits)
        codes = [int.from_bytes(character.encode(), "little") for character in typed]
        self._codes = [_NO_CHARACTER] * edits + codes
        self.start = self._automaton.start

    def _window(self, depth: int) -> list[int]:
        return self._codes[depth : depth + 2 * self._edits + 1]

    def _step(self, states: Array, equal: Array, depth: int) -> tuple[Array, Array]:
        """The states after the character at that depth, and the indexes that match with it.

        Those that match are dead from then on, since all that follows matches too.
        """
        states += equal
        states = self._automaton.following.take(states)
        whole = len(self._typed) - (depth + 1) + self._edits  # The bit for all that was typed.
        if whole > 2 * self._edits:
            return states, _NONE
        [matching] = (self._automaton.within.take(states) & 1 << whole).nonzero()
        states[matching if whole else ...] = DEAD
        return states, matching

    def through_levels(
        self, levels: Sequence[_Level], alphabet: Mapping[int, int]
    ) -> tuple[list[Array], Array, Array]:
        """The positions that match, and those still undecided with their states."""
        matched = []
        nodes, states = _NONE, np.full(1, self.start)
        for depth, level in enumerate(levels):
            equal = np.zeros(len(alphabet), np.uint8)
            equal[alphabet[_END]] = self._automaton.ended
            for bit, code in enumerate(self._window(depth)):
                if code in alphabet:
                    equal[alphabet[code]] |= 1 << bit
            if whole_level := len(states) == len(level.children) - 1:
                characters, fan_out = level.characters, np.diff(level.children)
            else:
                nodes, fan_out = _ranges(level.children, nodes)
                characters = level.characters.take(nodes)
            states, matching = self._step(states.repeat(fan_out), equal.take(characters), depth)
            if len(matching):
                matched.append(
                    _ranges(level.positions, matching if whole_level else nodes[matching])[0]
                )
            [alive] = (states != DEAD).nonzero()
            nodes, states = alive if whole_level else nodes.take(alive), states.take(alive)
            if not len(nodes):
                return matched, _NONE, _NONE
        undecided, sizes = _ranges(level.positions, nodes)
        return matched, undecided, states.repeat(sizes)

    def through_texts(
        self, texts: Array, cursors: Array, states: Array, depth: int
    ) -> tuple[list[Array], Array]:
        """The indexes of the cursors that match, and of the few that are left to check.

        The cursors are at the start of their texts, and the states are those at that depth.
        """
        matched, indexes = [], np.arange(len(cursors))
        for _ in range(depth if len(indexes) > _FEW else 0):
            cursors = cursors + _WIDTHS[texts[cursors]]
        while len(indexes) > _FEW:
            characters, cursors = _read(texts, cursors)
            equal = (characters == _END) * self._automaton.ended
            for bit, code in enumerate(self._window(depth)):
                equal[characters == code] |= 1 << bit
            states, matching = self._step(states, equal, depth)
            matched.append(indexes[matching])
            [alive] = (states != DEAD).nonzero()
            indexes, cursors, states = indexes[alive], cursors[alive], states[alive]
            depth += 1
        return matched, indexes

    def matches(self, entry: Entry) -> bool:
        return begins_within(entry.folded, self._typed, self._edits)


class Typos(Matcher):
    @staticmethod
    def build(
        entries: Sequence[Entry], built: dict[str, Array], matching: Matching
    ) -> dict[str, Array]:
        texts, size = built["sentences.records"], len(entries)
        cursors = built["sentences.starts"][built["sentences.ids"]].astype(np.int64)
        begins_node = np.arange(size) == 0
        arrays, codes, above = {}, [], np.array([0, size])
        for depth in range(LEVELS):
            characters, cursors = _read(texts, cursors)
            begins_node[1:] |= characters[1:] != characters[:-1]
            positions = np.append(np.flatnonzero(begins_node), size)
            codes.append(characters[positions[:-1]])
            arrays[f"typos.{depth}.positions"] = narrow(positions)
            arrays[f"typos.{depth}.children"] = narrow(np.searchsorted(positions, above))
            above = positions
        arrays["typos.alphabet"] = alphabet = np.unique(np.concatenate([[_END], *codes]))
        for depth, level in enumerate(codes):
            arrays[f"typos.{depth}.characters"] = narrow(np.searchsorted(alphabet, level))
        return arrays

    def __init__(self, arrays: Arrays, sentences: Layers, matching: Matching) -> None:
        self._sentences = sentences
        self._alphabet = {code: n for n, code in enumerate(arrays.numbers("typos.alphabet"))}
        self._levels = [
            _Level(*(arrays.array(f"typos.{depth}.{part}") for part in _Level._fields))
            for depth in range(LEVELS)
        ]

    def update(self, old: Entry | None, new: Entry | None) -> None:
        """It reads the sentences' own overlay."""

    def search(self, query: Query) -> Iterator[Match]:
        """Fewer edits first."""
        typed, sentences = query.folded, self._sentences
        for edits in range(1, min(len(typed) // _CHARACTERS_PER_EDIT, _MAX_EDITS) + 1):
            walk, version = _Walk(typed, edits), sentences.version
            recent = sorted(e for e in self._in_overlay(walk) if not e.folded.startswith(typed))
            for entry in sentences.merge(version, self._in_segment(walk, typed), [recent]):
                end = matched_length(entry.folded, typed, edits)
                yield Match(entry.text, entry.folded, entry.times, 0, end)

    def _in_segment(self, walk: _Walk, typed: str) -> Iterator[int]:
        """Ids, best first, without those that need no edit."""
        frozen = self._sentences.frozen
        if not len(frozen):
            return iter(())
        ids = frozen.texts.ids
        matched, undecided, states = walk.through_levels(self._levels, self._alphabet)
        cursors = frozen.starts[ids[undecided]].astype(np.int64)
        later, unchecked = walk.through_texts(frozen.records, cursors, states, LEVELS)
        checked = [each for each in undecided[unchecked] if walk.matches(frozen.entry(ids[each]))]
        positions = np.concatenate(
            [*matched, *(undecided[each] for each in later), np.array(checked, np.int64)]
        )
        start, end = frozen.texts.span(typed.encode())
        return ascending(ids[positions[(positions < start) | (positions >= end)]])

    def _in_overlay(self, walk: _Walk) -> list[Entry]:
        chunks = self._sentences.overlay.chunks()
        entries: list[Entry] = []
        for chunk in chunks:
            entries += chunk.entries
        if len(entries) <= _FEW:
            return list(filter(walk.matches, entries))
        joined = b"".join([b"\0", *(chunk.folded_texts() for chunk in chunks), bytes(3)])
        texts = np.frombuffer(joined, np.uint8)
        cursors = np.flatnonzero(texts == 0)[: len(entries)] + 1
        states = np.full(len(entries), walk.start)
        matched, unchecked = walk.through_texts(texts, cursors, states, 0)
        found = [entries[index] for indexes in matched for index in indexes.tolist()]
        return found + [entries[index] for index in unchecked if walk.matches(entries[index])]
