"""Aligning typed words with a sentence, which is the rule for `word` and `typo` matches.

Each typed word must be in a *part*, and each part must equal some neighbouring words of the
sentence, joined; no two parts may use the same word. A part is one typed word, two neighbours
joined, or all of them joined. The part with an unfinished last word need only begin them.
"""

from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

from rapidfuzz.distance.OSA import distance

from autocomplete.model.languages import Languages
from autocomplete.model.queries import Reading
from autocomplete.model.ranking import Flaws
from autocomplete.model.words import Span, is_unspaced, numbers_in, spans_of, typed_words, words_of

MAX_WORDS = 32
"""A query with more words than this fits no sentence."""
CHARACTERS_PER_EDIT = 4
"""The typed characters that earn one edit, so one is allowed from 4 on, and two from 8."""
MAX_EDITS = 2
FIRST_IDEOGRAPH = "\u3400"

LEAST_FLAWS = Flaws(punctuation=True)
"""The flaws of the best possible fit. No fit has a higher weight."""

# A shorter word is one edit away from too many others, so it is corrected only with a neighbour.
_LEAST_CORRECTED = 3
_NO_STEMS: frozenset[str] = frozenset()
_MAX_STEPS = 100  # Bounds the search for the best fit, which only repeated words make long.


class Part(NamedTuple):
    """One or more neighbouring typed words, joined, that are matched as a unit."""

    first: int
    after: int
    """The part joins the typed words from `first` up to, but not including, `after`."""
    text: str
    unfinished: bool
    edits: int
    """The most edits that a match of this part may have."""
    stems: frozenset[str]
    """A word of the sentence that has one of these stems matches the part too."""


class QueryPattern:
    """One reading of the typed text, split into all the parts that may be matched."""

    def __init__(self, reading: Reading, languages: Languages) -> None:
        folded, words = reading.folded, typed_words(reading.folded)
        self.words = words = words if len(words) <= MAX_WORDS else []
        self.edits = min(len(folded) // CHARACTERS_PER_EDIT, MAX_EDITS)
        self.languages = languages
        self.unfinished = bool(words) and not reading.whole and folded.endswith(words[-1])
        count = len(words)
        self.parts = [self._part(at, at + 1) for at in range(count)]
        # Two numbers never make one.
        joins = [at for at in range(1, count) if not (words[at - 1][-1] + words[at][0]).isdigit()]
        self.parts += [self._part(at - 1, at + 1) for at in joins]
        if count > 2 and len(joins) == count - 1:
            self.parts.append(self._part(0, count))

    def _part(self, first: int, after: int) -> Part:
        """Join these typed words into a part, and decide how many edits it may have."""
        words, languages = self.words[first:after], self.languages
        text, edits = "".join(words), 0
        alone = len(words) == 1
        if len(text) >= _LEAST_CORRECTED and not text.isdigit() and max(text) < FIRST_IDEOGRAPH:
            if alone:
                edits = MAX_EDITS if len(text) >= MAX_EDITS * CHARACTERS_PER_EDIT else 1
            elif (
                len(words) == 2 and min(map(len, words)) < _LEAST_CORRECTED and not numbers_in(text)
            ):
                edits = 1
        stems = languages.stems(text) if alone and languages.has_stems else _NO_STEMS
        return Part(first, after, text, self.unfinished and after == len(self.words), edits, stems)


class _Placement(NamedTuple):
    """One position in a sentence at which a part matches."""

    part: Part
    first: int
    after: int
    """The part uses the sentence's words from `first` up to, but not including, `after`."""
    length: int
    """How many characters of those words the part matches."""
    edits: int = 0
    inflected: bool = False


class Fit(NamedTuple):
    """An alignment of all the typed words with a sentence, and the flaws that lower its rank."""

    flaws: Flaws
    places: tuple[_Placement, ...]


class SentenceWords:
    """The words of a folded sentence, with which typed words can be aligned."""

    def __init__(self, folded: str) -> None:
        self._folded = folded
        self.words = words_of(folded)
        self._joined = "".join(self.words)
        self._bounds = [0, *accumulate(map(len, self.words))]

    def fit(self, pattern: QueryPattern, edits: int = 0, *, anywhere: bool = True) -> Fit | None:
        """Return the best fit among those with the fewest edits, or None if `edits` is too few.

        Unless `anywhere` is set, the words must match in order, from the sentence's first word.
        """
        places = [place for part in pattern.parts for place in self._exact(part)]
        if pattern.languages.has_stems:
            places += self._inflected(pattern)
        missing = set(range(len(pattern.words)))
        for place in places:
            missing.difference_update(range(place.part.first, place.part.after))
        if not missing and (fit := self._best(pattern, places, 0, anywhere)):
            return fit
        for allowed in range(1, edits + 1):
            if len(missing) > 2 * allowed:
                continue
            corrected = [
                place
                for part in pattern.parts
                if part.edits and (allowed > 1 or missing.issubset(range(part.first, part.after)))
                for place in self._corrected(part, min(part.edits, allowed))
            ]
            if corrected and (fit := self._best(pattern, places + corrected, allowed, anywhere)):
                return fit
        return None

    def _exact(self, part: Part) -> Iterator[_Placement]:
        """Yield each placement of the part that needs no edit."""
        start = self._joined.find(part.text)
        while start >= 0:
            if start in self._bounds and (
                place := self._place(part, self._bounds.index(start), len(part.text), 0)
            ):
                yield place
            start = self._joined.find(part.text, start + 1)

    def _inflected(self, pattern: QueryPattern) -> Iterator[_Placement]:
        """Yield each placement of a part on a word with which it shares a stem."""
        for at, word in enumerate(self.words):
            stems = pattern.languages.stems(word)
            for part in pattern.parts:
                begun = part.unfinished and word.startswith(part.text)
                if not (begun or stems.isdisjoint(part.stems)):
                    yield _Placement(part, at, at + 1, len(word), inflected=True)

    def _corrected(self, part: Part, most: int) -> Iterator[_Placement]:
        """Yield each placement of the part that needs from one to `most` edits.

        An edit inserts, deletes or replaces a character, or swaps two neighbours.
        """
        text, joined = part.text, self._joined
        size = len(text)
        lengths = [size + shift for shift in (0, 1, -1, 2, -2)[: 2 * most + 1]]
        for first, start in enumerate(self._bounds[:-1]):
            if distance(text, joined[start : start + size]) > 2 * most:
                continue  # Another length can save at most as many edits as it takes.
            for length in lengths:
                edits = distance(text, joined[start : start + length])
                fits = 0 < edits <= most and start + length <= len(joined)
                if fits and (place := self._place(part, first, length, edits)):
                    yield place

    def _place(self, part: Part, first: int, length: int, edits: int) -> _Placement | None:
        """Return the part's placement on `length` characters from word `first`, if it is allowed.

        It is not if a finished part stops within a word, if the numbers differ, or if it would
        correct an ideograph.
        """
        bounds, after = self._bounds, first + 1
        end = bounds[first] + length
        while bounds[after] < end:
            after += 1
        if bounds[after] != end and not part.unfinished:
            return None
        if edits or after > first + 1:
            matched = " ".join(self.words[first:after])[: length + after - first - 1]
            if not (matched + part.text).isalpha() and numbers_in(matched) != numbers_in(part.text):
                return None
            if edits and max(matched) >= FIRST_IDEOGRAPH:
                return None
        return _Placement(part, first, after, length, edits)

    def _best(
        self, pattern: QueryPattern, places: list[_Placement], edits: int, anywhere: bool
    ) -> Fit | None:
        """Choose placements that cover every typed word without overlap, with the least flaws.

        The search is depth first, and stops after `_MAX_STEPS` with the best fit so far.
        """
        best = None
        waiting: list[tuple[_Placement, ...]] = [()]
        for _ in range(_MAX_STEPS):
            if not waiting:
                break
            taken = waiting.pop()
            typed, following = (taken[-1].part.after, taken[-1].after) if taken else (0, 0)
            if typed == len(pattern.words):
                flaws = self._flaws(taken)
                if best is None or flaws.weight > best.flaws.weight:
                    best = Fit(flaws, taken)
                continue
            left, in_order = edits - sum([each.edits for each in taken]), []
            for place in reversed(places):
                if place.part.first != typed or place.edits > left:
                    continue
                if all(place.after <= other.first or other.after <= place.first for other in taken):
                    if place.first == following:
                        in_order.append((*taken, place))
                    elif anywhere:
                        waiting.append((*taken, place))
            waiting += in_order  # These are tried first.
        return best

    def _flaws(self, places: tuple[_Placement, ...]) -> Flaws:
        """Return the ways in which these placements fall short of a plain prefix match."""
        used = edits = following = last = 0
        respelled = rearranged = False
        for part, first, after, _, spent, inflected in places:
            rearranged |= used > 0 and first != following
            respaced = after - first != part.after - part.first and not self._is_unspaced(first)
            respelled |= inflected or respaced
            used += after - first
            edits += spent
            following, last = after, max(last, after)
        flaws = Flaws(last > used, rearranged, respelled, edits)
        return flaws if any(flaws) else LEAST_FLAWS

    def _is_unspaced(self, word: int) -> bool:
        return not self._joined.isascii() and is_unspaced(self.words[word])

    def spans(self, fit: Fit) -> list[Span]:
        """Return the spans of the folded text that the fit matched. Consecutive parts share one."""
        words, spans = spans_of(self.words, self._folded), []
        following = None
        for place in fit.places:
            start = spans.pop()[0] if place.first == following else words[place.first][0]
            unmatched = self._bounds[place.after] - self._bounds[place.first] - place.length
            spans.append((start, words[place.after - 1][1] - unmatched))
            following = place.after
        return sorted(spans)
