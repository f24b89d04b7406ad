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
        points = _POINTS_OF_ONE + round(POINTS_PER_DOUBLING * level)
        # Of equal counts, a look-up reads only the first few, and short ones are the likeliest.
        points -= len(folded) if self.by_relevance else 0
        return min(max(points, 1), MAX_COUNT)

    def worth(self, entry: Entry, now: float | None = None) -> float:
        """Return the entry's count after decay, as of `now` or by default as of the epoch."""
        if not self.half_life:
            return entry.times
        level = (points_in(entry.rank) - _POINTS_OF_ONE) / POINTS_PER_DOUBLING
        level -= 0 if now is None else (now - self.epoch) / self.half_life
        return float(2 ** min(level, log2(MAX_COUNT)))


def _level(count: int) -> float:
    return log2(count) if count else -inf
