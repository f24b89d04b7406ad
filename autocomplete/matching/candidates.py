"""Narrowing a million sentences down to the few that a pattern may fit.

The filter picks *anchors*: ranges of sorted words, such that every fitting sentence holds one of
them. It keeps those sentences, the *owners*, whose sketch has the bits of what was typed. If many
are left, it *sifts* them: it compares all their words with all the typed ones, as symbols.
"""

from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from autocomplete.index.arrays import Array
from autocomplete.matching import symbols
from autocomplete.matching.alignment import Part, QueryPattern
from autocomplete.matching.budget import Budget
from autocomplete.matching.postings import Postings, Range
from autocomplete.matching.symbols import KEY_BYTES, LOST_PER_EDIT, Shapes

FEW = 5
"""This many sentences are tried one by one before any are sifted."""
MAX_ANCHOR_WORDS = 3000
"""Anchors of this many words take about as long as looking up every edit of a word."""
LETTERS_WITH_ONE_EDIT = 5
"""A word with two edits is sure to be found only if this many first letters hold at most one.

That is because the look-up of a word tries single edits only.
"""

_FIRST_BATCH = 64
_LARGEST_BATCH = 1024
_SAMPLES = 512
_WORDS_PER_EDIT = 2  # An edit may be in a part that joins two words.


class _Probe(NamedTuple):
    """A part, or one of its stems, encoded as symbols."""

    part: Part
    symbols: bytes
    finished: bool
    edits: int
    covers: int
    """A bit mask of the typed words that the probe accounts for."""


class Probes:
    """All of a pattern's parts and their stems, encoded as symbols."""

    def __init__(self, pattern: QueryPattern) -> None:
        self.words = len(pattern.words)
        words = sorted(pattern.words)
        self.overlap = any(later.startswith(word) for word, later in pairwise(words))
        self.each: list[_Probe] = []
        self.sketches = [-1] * self.words
        """For each typed word, the bits that it needs in any of its forms."""
        for part in pattern.parts:
            covers = (1 << part.after) - (1 << part.first)
            forms = [
                _Probe(part, symbols.encode(part.text), not part.unfinished, part.edits, covers)
            ]
            for stem in part.stems:
                forms.append(_Probe(part, symbols.encode(stem), True, 0, covers))
            self.each += forms
            for probe in forms if part.after == part.first + 1 else ():
                self.sketches[part.first] &= symbols.sketch_of(probe.symbols)
        self.heads = b"".join([symbols.head_of(probe.symbols) for probe in self.each])
        self._within: dict[tuple[_Probe, int], Shapes] = {}

    def sketch(self, without: int = 0) -> int:
        """Return the sketch of the typed words, leaving out those whose bit is set in `without`."""
        sketch = 0
        for word, bits in enumerate(self.sketches):
            sketch |= 0 if without >> word & 1 else bits
        return sketch

    @cached_property
    def exact(self) -> tuple[Shapes, Array]:
        """Return the shape of each probe, and the mask of the typed words that it covers."""
        shapes = b"".join([symbols.shape_of(probe.symbols, probe.finished) for probe in self.each])
        longest = max([len(probe.symbols) for probe in self.each])
        return Shapes(shapes, longest), np.array([[probe.covers] for probe in self.each], np.uint32)

    def within(self, probe: _Probe, edits: int) -> Shapes:
        """Return the shapes of all the words that are at most this many edits from the probe."""
        if (probe, edits) not in self._within:
            self._within[probe, edits] = symbols.shapes_within(probe.symbols, probe.finished, edits)
        return self._within[probe, edits]


class CandidateFilter:
    """Finds the sentences in one set of postings that may fit a pattern.

    It may give sentences that do not fit, and it gives fewer once the budget is spent.
    """

    def __init__(self, postings: Postings, probes: Probes, budget: Budget) -> None:
        self._postings, self._probes, self._budget = postings, probes, budget
        self._ranges: list[list[Range]] = [[] for _ in range(probes.words)]
        """For each typed word, the words that may account for it without an edit."""
        self._sizes = [0] * probes.words
        for probe, (first, after) in zip(probes.each, postings.ranges(probes.heads), strict=True):
            if first < after:
                for word in range(probe.part.first, probe.part.after):
                    self._ranges[word].append((first, after))
                    self._sizes[word] += after - first

    def batches(self, edits: int) -> Iterator[list[int]]:
        """Yield, ascending, the numbers of the sentences that may fit with this many edits.

        A batch ends with the last number that it has looked at, unless no other follows. So a
        reader who wants only the best can stop before the rest is sifted.
        """
        numbers = self._corrected(edits) if edits else self._exact()
        if len(numbers) <= (FEW if edits else 2 * FEW):
            yield sorted(set(numbers.tolist()))
            return
        tried = 0 if edits and self._probes.words > 1 else FEW
        for batch, is_last in _ascending(numbers, self._budget):
            if tried:
                yield list(dict.fromkeys(few := batch[:tried].tolist()))
                batch, tried = batch[batch.searchsorted(few[-1], "right") :], 0
            if len(batch):
                kept = self._sift(batch, edits).tolist()
                yield list(dict.fromkeys(kept if is_last else [*kept, int(batch[-1])]))

    def _exact(self) -> Array:
        """Return the candidates for a fit without edits, anchored on the rarest typed word."""
        rarest = self._sizes.index(min(self._sizes))
        return self._owners(self._ranges[rarest], surely=self._probes.sketch())

    def _corrected(self, edits: int) -> Array:
        """Return the candidates for a fit with edits, from the cheapest anchors that suffice."""
        sizes, probes = self._sizes, self._probes
        correctable = [probe for probe in probes.each if probe.edits]
        if not correctable or sizes.count(0) > _WORDS_PER_EDIT * edits:
            return self._exact()
        by_rarity = sorted(range(len(sizes)), key=sizes.__getitem__)
        spared = self._anchors_beyond_edits(by_rarity, correctable, edits)
        if spared is not None and _size(spared) <= MAX_ANCHOR_WORDS:
            return self._owners(spared, edits)
        if self._postings.size <= _FIRST_BATCH:
            return np.arange(self._postings.size)
        rarest = by_rarity[0]
        found = [self._owners(self._ranges[rarest], edits)]
        for probe in correctable:
            if probe.covers >> rarest & 1:
                others = probes.sketch(without=probe.covers) if edits == 1 else 0
                found.append(self._owners(self._near(probe, edits), edits, surely=others))
        return np.concatenate(found)

    def _owners(self, ranges: list[Range], edits: int = 0, surely: int = 0) -> Array:
        """Return the sentences that hold a word in these ranges, and whose sketch may fit.

        A sketch must have all the bits in `surely`, and may lack only as many of the other typed
        bits as the edits can lose.
        """
        postings = self._postings
        if not (ranges and self._budget.spend_on_numbers(_size(ranges))):
            return postings.owners[:0]
        owners, wanted = _gathered(postings.owners, ranges), self._probes.sketch()
        may_lose = LOST_PER_EDIT * edits
        if wanted.bit_count() <= may_lose or len(owners) <= 2:
            wanted = surely
        if not wanted:
            return owners
        lacking = ~_gathered(postings.sketches, ranges) & np.uint64(wanted)
        if wanted == surely:
            return owners.compress(lacking == 0)
        kept = np.bitwise_count(lacking) <= may_lose
        return owners.compress(kept & (lacking & np.uint64(surely) == 0) if surely else kept)

    def _anchors_beyond_edits(
        self, by_rarity: list[int], correctable: list[_Probe], edits: int
    ) -> list[Range] | None:
        """Return the ranges of more typed words than the edits can touch, or None if too few.

        A fitting sentence then holds at least one of those words unchanged.
        """
        anchors, touched = [], 0
        for word in by_rarity:
            if not touched >> word & 1:
                holding = [probe.covers for probe in correctable if probe.covers >> word & 1]
                if not holding:
                    return self._ranges[word]
                anchors += self._ranges[word]
                if (edits := edits - 1) < 0:
                    return anchors
                for covers in holding:
                    touched |= covers
        return None

    def _near(self, probe: _Probe, edits: int) -> list[Range]:
        """Return the ranges of the words that start at most one edit away from the probe."""
        twice = min(probe.edits, edits) > 1
        heads = symbols.heads_near(
            probe.symbols[:LETTERS_WITH_ONE_EDIT] if twice else probe.symbols
        )
        affordable = self._budget.spend_on_keys(len(heads) // KEY_BYTES)
        return self._postings.ranges_found(heads) if affordable else []

    def _sift(self, numbers: Array, edits: int) -> Array:
        """Return those of the sentences whose words may account for every typed word."""
        words, bounds, counts = self._postings.words(numbers)
        shapes, covers = self._probes.exact
        if not self._budget.spend_on_words(words.shape[1], shapes.cost):
            return numbers[:0]
        covered = shapes.match(words) * covers
        missing = np.bitwise_or.reduceat(np.bitwise_or.reduce(covered), bounds)
        missing ^= (1 << self._probes.words) - 1
        if edits:
            self._correct(missing, words, counts, edits)
        elif self._probes.overlap:  # One word cannot stand for both of "la la".
            most = np.add.reduceat(np.bitwise_count(covered).max(0), bounds, dtype=int)
            missing |= most < self._probes.words
        kept: Array = numbers[missing == 0]
        return kept

    def _correct(self, missing: Array, words: Array, counts: Array, edits: int) -> None:
        """Clear each sentence's missing typed words where an edit would find them."""
        gaps = set(missing.tolist())
        owners = np.arange(len(missing)).repeat(counts)
        missing_by_word = missing.take(owners)
        for probe in self._probes.each:
            for spent in range(1, min(probe.edits, edits) + 1):
                most_left = _WORDS_PER_EDIT * (edits - spent)
                helped = [
                    (missing_by_word == gap).nonzero()[0]
                    for gap in gaps
                    if gap & probe.covers and (gap & ~probe.covers).bit_count() <= most_left
                ]
                if helped:
                    tried, shapes = np.concatenate(helped), self._probes.within(probe, spent)
                    if self._budget.spend_on_words(len(tried), shapes.cost):
                        found = tried[shapes.match(words.take(tried, 1)).any(0)]
                        missing[owners.take(found)] &= 0xFFFFFFFF ^ probe.covers


def _gathered(array: Array, ranges: list[Range]) -> Array:
    pieces = [array[first:after] for first, after in ranges]
    return pieces[0] if len(pieces) == 1 else np.concatenate(pieces)


def _size(ranges: list[Range]) -> int:
    return sum([after - first for first, after in ranges])


def _ascending(numbers: Array, budget: Budget) -> Iterator[tuple[Array, bool]]:
    """Yield the numbers in sorted batches that grow, each with whether it is the last.

    Numbers may repeat. Sorting in batches saves work when the caller stops early.
    """
    wanted = _FIRST_BATCH
    while budget.spend_on_numbers(len(numbers)):
        if len(numbers) <= 3 * wanted:
            yield np.sort(numbers), True
            return
        step = len(numbers) // _SAMPLES + 1
        lower = numbers <= np.sort(numbers[::step])[wanted // step + 1]
        batch = numbers.compress(lower)
        batch.sort()
        yield batch, len(batch) == len(numbers)
        numbers, wanted = numbers[~lower], min(4 * wanted, _LARGEST_BATCH)
        if not len(numbers):
            return
