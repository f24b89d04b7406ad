"""The order of suggestions. docs/concepts/matching.md gives the reason for each weight."""

from enum import IntEnum, auto
from functools import cache, cached_property
from math import inf, log2, prod
from typing import Literal, NamedTuple

from autocomplete.core.decay import DecayedCount, PeriodOfUse, decayed_count, level_of_sum
from autocomplete.core.entries import Entry, count_of, points_in
from autocomplete.core.text import MAX_COUNT

RankingName = Literal["count", "relevance"]


class Flaws(NamedTuple):
    """How a match differs from a sentence that starts with exactly what was typed."""

    later_start: bool = False
    """The sentence has a word that was not typed before one that was."""
    rearranged: bool = False
    """The typed words are in another order, or have others between them."""
    respelled: bool = False
    """The match differs by spacing, inflection, a synonym or a language's other spelling."""
    word_part: bool = False
    """A typed word is the end of a word, an unfinished earlier word, or three or more words."""
    dropped_word: bool = False
    """A small typed word, such as "for", is not in the sentence."""
    edits: int = 0
    """How many typos were corrected. The wrong keyboard counts as one."""
    punctuation: bool = False
    """The match differs in punctuation, and in nothing else."""
    composed: bool = False
    """The match is a tail, so it is made from the typed text and is no stored sentence."""
    unknown_word: bool = False
    """The match is a tail, and one of the typed words occurs in no sentence."""

    @property
    def weight(self) -> float:
        """The factor by which these flaws together lower a match's score."""
        return _weight(self)

    def plus(self, other: "Flaws") -> "Flaws":
        """Return the flaws of both. Punctuation is dropped, as it counts only on its own."""
        return _sum(self, other)

    def weights(self) -> dict[str, float]:
        """Return the factor of each flaw that is present, by its name."""
        table = _WEIGHTS_WITH_EDITS if self.edits else WEIGHTS
        return {name: table[name] ** times for name, times in self._asdict().items() if times}


FLAWLESS = Flaws()

WEIGHTS = {
    "later_start": 0.15,
    "rearranged": 0.1,
    "respelled": 0.1,
    "word_part": 0.05,
    "dropped_word": 0.05,
    "edits": 0.02,
    "punctuation": 0.2,
    "composed": 0.03,
    "unknown_word": 0.1,
}
# A later start keeps a match behind prefix matches. A correction is behind those anyway.
_WEIGHTS_WITH_EDITS = WEIGHTS | {"later_start": 0.25}


GUESS_SHARE = 0.1
"""Beside a sure match, a guess needs this share of its score. Most typed texts are correct."""


@cache
def _weight(flaws: Flaws) -> float:
    return prod(flaws.weights().values())


@cache
def _sum(one: Flaws, other: Flaws) -> Flaws:
    both = Flaws._make(map(max, one, other))
    return both._replace(edits=one.edits + other.edits, punctuation=False)


class Stage(IntEnum):
    """The steps of a look-up, in order.

    Under `ranking=count`, each stage only fills the places that the earlier ones leave. Under
    `relevance` that holds only for the guesses as a whole, and otherwise the stage breaks ties.
    """

    PREFIX = auto()
    OTHER_PREFIX = auto()
    WORD = auto()
    PARTIAL = auto()
    RETYPED = auto()
    TAIL = auto()
    TYPO = auto()
    DOUBTFUL_TAIL = auto()

    @cached_property
    def is_guess(self) -> bool:
        """True if a match at this stage does not hold all that was typed."""
        return self > Stage.WORD


SortKey = tuple[bool, float, float, Entry]
"""The sort key of a match. Lower is better. The first item is true for a guess."""

# Under `relevance` or a half-life a score is a fraction, but the index sorts whole numbers. So
# points are then the score's logarithm, in fine steps up or down from the points of a score of 1.
_POINTS_PER_DOUBLING = 2**26
_POINTS_OF_ONE = 2**52
_SHARES_OF_ONE = 256


def length_weight(folded: str) -> float:
    """Return the factor by which `relevance` favours a short sentence over a long one."""
    return float(max(len(folded), 1) ** -0.5)


@cache
def _penalty(flaws: Flaws) -> int:
    """Return the points that a match loses for its flaws."""
    return sum(round(-_POINTS_PER_DOUBLING * log2(weight)) for weight in flaws.weights().values())


class Ranking:
    """Gives sentences their points, and matches their order, by a collection's settings.

    A sentence's *points* do not depend on what is typed, and the index is sorted by them. By
    default they are simply its count.

    With a half-life, points are as of the `epoch`, and a use after that time is worth more than
    one. So the passing of time changes no order among learned sentences. Only seeded counts, which
    do not decay, need a new epoch now and then.
    """

    def __init__(self, name: RankingName, half_life: float | None, epoch: float) -> None:
        self.half_life, self.epoch = half_life, epoch
        self.by_relevance = name == "relevance"
        self._is_plain = not (self.by_relevance or half_life)

    def points(self, count: int, folded: str) -> int:
        """Return the points of a sentence whose count does not decay."""
        return count if self._is_plain else self._points(_level(count), folded)

    def points_of(
        self,
        seeded: int,
        learned: int,
        heat: DecayedCount | None,
        period: PeriodOfUse | None,
        folded: str,
    ) -> int:
        """Return the points of a sentence whose learned count decays if there is a half-life."""
        if not (self.half_life and learned and period):
            return self.points(count_of(seeded, learned), folded)
        level = decayed_count(learned, heat, period, self.half_life).level(
            self.epoch, self.half_life
        )
        return self._points(level_of_sum(_level(seeded), level), folded)

    def _points(self, level: float, folded: str) -> int:
        """Return the points for a count that is given as its base-2 logarithm."""
        if level == -inf:
            return 0
        level += log2(length_weight(folded)) if self.by_relevance else 0
        return min(max(_POINTS_OF_ONE + round(_POINTS_PER_DOUBLING * level), 1), MAX_COUNT)

    def worth(self, entry: Entry, now: float | None = None) -> float:
        """Return the entry's count after decay, as of `now` or by default as of the epoch."""
        if not self.half_life:
            return entry.times
        level = (points_in(entry.rank) - _POINTS_OF_ONE) / _POINTS_PER_DOUBLING
        level -= 0 if now is None else (now - self.epoch) / self.half_life
        worth = float(2 ** min(level, log2(MAX_COUNT)))
        return worth / length_weight(entry.folded) if self.by_relevance else worth

    def integer_worth(self, entry: Entry) -> int:
        """Return the entry's worth as a positive integer, so that sums can be undone exactly."""
        return max(round(self.worth(entry) * (_SHARES_OF_ONE if self.half_life else 1)), 1)

    def points_of_integer_worth(self, integer_worth: int, folded: str) -> int:
        """Return the points of a text whose worth is a sum of values from `shares`."""
        if not self.half_life:
            return self.points(integer_worth, folded)
        return self._points(_level(integer_worth) - _level(_SHARES_OF_ONE), folded)

    def order(self, stage: Stage, entry: Entry, flaws: Flaws) -> SortKey:
        """Return the sort key of a match.

        Under `relevance`, a pin does not lift a corrected typo, which may not be what was meant.
        """
        rank = -points_in(entry.rank) if flaws.edits and self.by_relevance else entry.rank
        return self._sort_key(stage, rank, entry, flaws)

    def bound(self, stage: Stage, entry: Entry, least: Flaws) -> SortKey:
        """Return the best sort key that this or a later entry can get with at least these flaws.

        A look-up can stop once it has enough matches that beat this bound.
        """
        return self._sort_key(stage, entry.rank, entry, least)

    def is_far_behind(self, guess: SortKey, sure: SortKey) -> bool:
        """Return True if, by relevance, a guess is not worth showing beside this sure match."""
        return guess[1] - sure[1] > _POINTS_PER_DOUBLING * -log2(GUESS_SHARE)

    def _sort_key(self, stage: Stage, rank: int, entry: Entry, flaws: Flaws) -> SortKey:
        """Return the sort key for a rank.

        Under `count`, flaws weigh only among guesses. A later start does not, because that would
        lose more mistyped later words than it wins first words.
        """
        if self.by_relevance:
            return stage.is_guess, rank + _penalty(flaws), stage, entry
        if not stage.is_guess:
            return False, stage, 0, entry
        flaws = flaws._replace(later_start=False) if flaws.later_start else flaws
        return True, stage, rank * flaws.weight if self._is_plain else rank + _penalty(flaws), entry


def _level(count: int) -> float:
    return log2(count) if count else -inf
