"""The order of suggestions. docs/matching.md gives the reason for each weight."""

from enum import IntEnum, auto
from functools import cache
from math import prod
from typing import Literal, NamedTuple, Protocol

from autocomplete.model.sentences import Entry, points_in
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


Order = tuple[float, Stage, Entry]
"""Lower is better."""


class Ranking(Protocol):
    name: RankingName

    def points(self, count: int, folded: str) -> int:
        """What a sentence has whatever is typed. The index is sorted by it."""

    def order(self, stage: Stage, entry: Entry, flaws: Flaws) -> Order:
        """Of a match."""

    def bound(self, stage: Stage, entry: Entry, weight: float) -> Order:
        """No match of this entry, or of a later one, beats it without a higher weight."""


class _ByCount:
    name: RankingName = "count"

    def points(self, count: int, folded: str) -> int:
        return count

    def order(self, stage: Stage, entry: Entry, flaws: Flaws) -> Order:
        return 0, stage, entry

    def bound(self, stage: Stage, entry: Entry, weight: float) -> Order:
        return 0, stage, entry


def length_weight(folded: str) -> float:
    return float(max(len(folded), 1) ** -0.5)


class _ByRelevance:
    name: RankingName = "relevance"
    _SCALE = 2**12  # Points are whole numbers.

    def points(self, count: int, folded: str) -> int:
        return min(int(self._SCALE * count * length_weight(folded)), MAX_COUNT)

    def order(self, stage: Stage, entry: Entry, flaws: Flaws) -> Order:
        """A pin does not lift what may not have been meant at all."""
        rank = -points_in(entry.rank) if flaws.edits else entry.rank
        return rank * flaws.weight, stage, entry

    def bound(self, stage: Stage, entry: Entry, weight: float) -> Order:
        return entry.rank * weight, stage, entry


RANKINGS: dict[RankingName, Ranking] = {"count": _ByCount(), "relevance": _ByRelevance()}
