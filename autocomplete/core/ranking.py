"""The points by which the index sorts a collection's sentences."""

from math import inf, log2
from typing import Literal

from autocomplete.core.decay import DecayedCount, PeriodOfUse, decayed_count, level_of_sum
from autocomplete.core.entries import Entry, count_of, points_in
from autocomplete.core.text import MAX_COUNT

RankingName = Literal["count", "relevance"]


# Under `relevance` or a half-life a score is a fraction, but the index sorts whole numbers. So
# points are then the score's logarithm, in fine steps up or down from the points of a score of 1.
POINTS_PER_DOUBLING = 2**26
_POINTS_OF_ONE = 2**52
_SHARES_OF_ONE = 256


def length_weight(folded: str) -> float:
    """Return the factor by which `relevance` favours a short sentence over a long one."""
    return float(max(len(folded), 1) ** -0.5)


class Ranking:
    """Gives sentences their points, by a collection's settings.

    A sentence's *points* do not depend on what is typed, and the index is sorted by them. By
    default they are simply its count.

    With a half-life, points are as of the `epoch`, and a use after that time is worth more than
    one. So the passing of time changes no order among learned sentences. Only seeded counts, which
    do not decay, need a new epoch now and then.
    """

    def __init__(self, name: RankingName, half_life: float | None, epoch: float) -> None:
        self.half_life, self.epoch = half_life, epoch
        self.by_relevance = name == "relevance"
        self.is_plain = not (self.by_relevance or half_life)

    def points(self, count: int, folded: str) -> int:
        """Return the points of a sentence whose count does not decay."""
        return count if self.is_plain else self._points(_level(count), folded)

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
        return min(max(_POINTS_OF_ONE + round(POINTS_PER_DOUBLING * level), 1), MAX_COUNT)

    def worth(self, entry: Entry, now: float | None = None) -> float:
        """Return the entry's count after decay, as of `now` or by default as of the epoch."""
        if not self.half_life:
            return entry.times
        level = (points_in(entry.rank) - _POINTS_OF_ONE) / POINTS_PER_DOUBLING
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


def _level(count: int) -> float:
    return log2(count) if count else -inf
