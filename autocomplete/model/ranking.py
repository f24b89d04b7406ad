"""The order of suggestions. docs/matching.md gives the reason for each weight."""

from enum import IntEnum, auto
from functools import cache
from math import inf, log2, prod
from typing import Literal, NamedTuple

from autocomplete.model.decay import DecayedCount, PeriodOfUse, decayed_count, level_of_sum
from autocomplete.model.sentences import Entry, count_of, points_in
from autocomplete.model.text import MAX_COUNT

RankingName = Literal["count", "relevance"]


class Flaws(NamedTuple):
    """How a match differs from a sentence that starts with exactly what was typed."""

    later_start: bool = False
    """Words of the sentence were passed over."""
    rearranged: bool = False
    """The typed words are in another order, or have others between them."""
    respelled: bool = False
    """By spacing, inflection, a synonym or a language's other spelling."""
    edits: int = 0
    """The wrong keyboard counts as one."""
    punctuation: bool = False
    """Nothing else differs."""
    composed: bool = False
    unknown_word: bool = False

    @property
    def weight(self) -> float:
        return _weight(self)

    def plus(self, other: "Flaws") -> "Flaws":
        """Those of both; beside any other, punctuation does not count."""
        return Flaws._make(map(max, self, other))._replace(punctuation=False)

    def weights(self) -> dict[str, float]:
        return {name: WEIGHTS[name] ** times for name, times in self._asdict().items() if times}


WEIGHTS = {
    "later_start": 0.2,
    "rearranged": 0.1,
    "respelled": 0.1,
    "edits": 0.02,
    "punctuation": 0.2,
    "composed": 0.03,
    "unknown_word": 0.1,
}


@cache
def _weight(flaws: Flaws) -> float:
    return prod(flaws.weights().values())


class Stage(IntEnum):
    """Under `ranking=count`, each only fills the places that the earlier ones leave."""

    PREFIX = auto()
    OTHER_PREFIX = auto()
    WORD = auto()
    RETYPED = auto()
    TAIL = auto()
    TYPO = auto()
    DOUBTFUL_TAIL = auto()


Order = tuple[int, Stage, Entry]
"""Lower is better."""

# Where scores are no whole numbers, points are their logarithm: this many for each doubling.
_STEP = 2**26
_POINTS_OF_ONE = 2**52
_SHARES_OF_ONE = 256


def length_weight(folded: str) -> float:
    return float(max(len(folded), 1) ** -0.5)


@cache
def _penalty(flaws: Flaws) -> int:
    return sum(round(-_STEP * log2(weight)) for weight in flaws.weights().values())


class Ranking:
    """A sentence's *points* do not depend on what is typed, and the index is sorted by them.

    With a half-life they are as of the `epoch`, and a later use is worth more than one. So time
    changes no order among learned sentences; only seeded counts need a new epoch now and then.
    """

    def __init__(self, name: RankingName, half_life: float | None, epoch: float) -> None:
        self.half_life, self.epoch = half_life, epoch
        self._by_relevance = name == "relevance"
        self._is_plain = not (self._by_relevance or half_life)

    def points(self, count: int, folded: str) -> int:
        """Of a count that does not fade."""
        return count if self._is_plain else self._points(_level(count), folded)

    def points_of(
        self,
        seeded: int,
        learned: int,
        heat: DecayedCount | None,
        life: PeriodOfUse | None,
        folded: str,
    ) -> int:
        if not (self.half_life and learned and life):
            return self.points(count_of(seeded, learned), folded)
        level = decayed_count(learned, heat, life, self.half_life).level(self.epoch, self.half_life)
        return self._points(level_of_sum(_level(seeded), level), folded)

    def _points(self, level: float, folded: str) -> int:
        if level == -inf:
            return 0
        level += log2(length_weight(folded)) if self._by_relevance else 0
        return min(max(_POINTS_OF_ONE + round(_STEP * level), 1), MAX_COUNT)

    def worth(self, entry: Entry, now: float | None = None) -> float:
        """Its count, as far as that has not faded; by default at the epoch."""
        if not self.half_life:
            return entry.times
        level = (points_in(entry.rank) - _POINTS_OF_ONE) / _STEP
        level -= 0 if now is None else (now - self.epoch) / self.half_life
        worth = float(2 ** min(level, log2(MAX_COUNT)))
        return worth / length_weight(entry.folded) if self._by_relevance else worth

    def shares(self, entry: Entry) -> int:
        """Its worth as a whole number from 1, so that sums can be taken back exactly."""
        return max(round(self.worth(entry) * (_SHARES_OF_ONE if self.half_life else 1)), 1)

    def points_of_shares(self, shares: int, folded: str) -> int:
        if not self.half_life:
            return self.points(shares, folded)
        return self._points(_level(shares) - _level(_SHARES_OF_ONE), folded)

    def order(self, stage: Stage, entry: Entry, flaws: Flaws) -> Order:
        """Of a match. Under `relevance`, a pin does not lift what may not have been meant."""
        if not self._by_relevance:
            return 0, stage, entry
        rank = -points_in(entry.rank) if flaws.edits else entry.rank
        return rank + _penalty(flaws), stage, entry

    def bound(self, stage: Stage, entry: Entry, least: Flaws) -> Order:
        """No match of this entry, or of a later one, beats it with at least these flaws."""
        return entry.rank + _penalty(least) if self._by_relevance else 0, stage, entry


def _level(count: int) -> float:
    return log2(count) if count else -inf
