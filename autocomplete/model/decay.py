"""The arithmetic of `half_life_days`. Times and half-lives are in seconds."""

from math import expm1, inf, log, log2
from typing import NamedTuple


class Decay(NamedTuple):
    """A collection's half-life, if it has one, and the time at which a change is made."""

    half_life: float | None
    now: float


class DecayedCount(NamedTuple):
    """What some uses are worth at the time of the latest. It needs no rewriting as time passes."""

    weight: float
    at: float
    uses: int

    def plus(self, other: "DecayedCount", half_life: float) -> "DecayedCount":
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
        """The logarithm of their worth at that time, which may be beyond what a float holds."""
        return log2(self.weight) + (self.at - when) / half_life if self.weight else -inf


class PeriodOfUse(NamedTuple):
    """Of a sentence: its first and last use, and the present."""

    first: float
    last: float
    now: float


def decayed_count(
    learned: int, known: DecayedCount | None, life: PeriodOfUse, half_life: float
) -> DecayedCount:
    """Uses that were counted without a half-life are taken to be spread evenly over their time."""
    last = min(life.last, life.now)
    known = known or DecayedCount(0, min(life.first, last), 0)
    known = known._replace(at=min(known.at, life.now))  # A clock may have jumped back.
    if learned <= known.uses:
        return known.of_at_most(learned)
    unknown, span = learned - known.uses, max(last - known.at, 0) / half_life * log(2)
    share = -expm1(-span) / span if span else 1
    return known.plus(DecayedCount(unknown * share, max(last, known.at), unknown), half_life)


def level_of_sum(one: float, other: float) -> float:
    low, high = sorted([one, other])
    return high if low == -inf else high + log2(1 + 2 ** (low - high))
