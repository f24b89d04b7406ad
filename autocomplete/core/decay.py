"""The arithmetic of `half_life_days`, under which a search counts less as it ages.

Times and half-lives are in seconds. A *level* is the base-2 logarithm of a decayed count, which
stays within a float's range however many half-lives have passed.
"""

from math import expm1, inf, log, log2
from typing import NamedTuple


class Decay(NamedTuple):
    """A collection's half-life, if it has one, and the time at which a change is made."""

    half_life: float | None
    now: float


class DecayedCount(NamedTuple):
    """What a number of uses are worth at the time of the latest one.

    Their worth at any other time follows from the half-life, so nothing is rewritten as time
    passes.
    """

    weight: float
    at: float
    uses: int

    def plus(self, other: "DecayedCount", half_life: float) -> "DecayedCount":
        """Return the sum of the two counts, as of the later of their times."""
        at = max(self.at, other.at)
        weight = sum(each.weight * 2 ** ((each.at - at) / half_life) for each in (self, other))
        return DecayedCount(max(weight, 0), at, self.uses + other.uses)

    def of_at_most(self, uses: int) -> "DecayedCount":
        """Return the part of the weight that belongs to so many of the uses."""
        return (
            self
            if uses >= self.uses
            else DecayedCount(self.weight * uses / self.uses, self.at, uses)
        )

    def negated(self) -> "DecayedCount":
        return DecayedCount(-self.weight, self.at, -self.uses)

    def level(self, when: float, half_life: float) -> float:
        """Return the base-2 logarithm of what the uses are worth at the time `when`."""
        return log2(self.weight) + (self.at - when) / half_life if self.weight else -inf


class PeriodOfUse(NamedTuple):
    """The times of a sentence's first and last use, and the present time."""

    first: float
    last: float
    now: float


def decayed_count(
    learned: int, known: DecayedCount | None, period: PeriodOfUse, half_life: float
) -> DecayedCount:
    """Return the decayed count of all `learned` uses, of which `known` may cover only some.

    The other uses were counted while the collection had no half-life, so their times are unknown.
    They are taken to be spread evenly from the known count's time, or else the first use, to the
    last use.
    """
    last = min(period.last, period.now)
    known = known or DecayedCount(0, min(period.first, last), 0)
    known = known._replace(at=min(known.at, period.now))  # A clock may have jumped back.
    if learned <= known.uses:
        return known.of_at_most(learned)
    unknown = learned - known.uses
    span = max(last - known.at, 0) / half_life * log(2)
    mean_weight = -expm1(-span) / span if span else 1  # The mean of exp(-t) from 0 to span.
    return known.plus(DecayedCount(unknown * mean_weight, max(last, known.at), unknown), half_life)


def level_of_sum(one: float, other: float) -> float:
    """Return the level of the sum of two counts that are given as levels, without overflow."""
    low, high = sorted([one, other])
    return high if low == -inf else high + log2(1 + 2 ** (low - high))
