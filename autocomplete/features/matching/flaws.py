"""How far a match is from what was typed, and the order of matches that follows from that.

docs/concepts/matching.md gives the reason for each weight.
"""

import sys
from collections.abc import Mapping
from enum import IntEnum, auto
from functools import cache, cached_property, partial
from math import log2, prod
from typing import NamedTuple

from autocomplete.core.entries import Entry, points_in
from autocomplete.core.ranking import POINTS_PER_DOUBLING, Ranking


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
    keyword: bool = False
    """A typed word is one of an item's keywords, and is not in its title."""
    edits: int = 0
    """How many typos were corrected. The wrong keyboard counts as one."""
    punctuation: bool = False
    """The match differs in punctuation, and in nothing else."""
    unmeant: bool = False
    """The sentence itself is a misspelling or a fragment of a far commoner one."""
    composed: bool = False
    """Nobody has searched for it."""

    def plus(self, other: "Flaws") -> "Flaws":
        """Return the flaws of both. Punctuation is dropped, as it counts only on its own."""
        return _sum(self, other)

    def weights(self, table: Mapping[str, float]) -> dict[str, float]:
        """Return the factor of each flaw that is present, by its name."""
        return {name: table[name] ** times for name, times in self._asdict().items() if times}


FLAWLESS = Flaws()

CHANCES = {
    "later_start": 0.07,
    "rearranged": 0.02,
    "respelled": 0.01,
    "word_part": 0.001,
    "dropped_word": 0.001,
    "keyword": 0.01,
    "edits": 0.001,
    "punctuation": 0.1,
    "unmeant": 0.05,
    "composed": 0.1,
}
"""How often somebody who means a search types it with each flaw, against typing its start."""

MILD_WEIGHTS = CHANCES | {
    "later_start": 0.15,
    "rearranged": 0.1,
    "respelled": 0.1,
    "word_part": 0.05,
    "dropped_word": 0.05,
    "edits": 0.02,
    "punctuation": 0.2,
}
"""These order the guesses under `ranking=count`, and items, whose titles nobody types in full."""


@cache
def _mild_weight(flaws: Flaws) -> float:
    return prod(flaws.weights(MILD_WEIGHTS).values())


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


def _loss(factor: float) -> int:
    """Return the points that a factor takes from a score. A long tail's may have become zero."""
    return 0 if factor == 1 else round(-POINTS_PER_DOUBLING * log2(factor or sys.float_info.min))


def _penalty(table: Mapping[str, float], flaws: Flaws) -> int:
    """Return the points that a match loses for its flaws."""
    return sum(map(_loss, flaws.weights(table).values()))


class MatchOrder:
    """Gives matches their sort keys, under a collection's ranking."""

    def __init__(self, ranking: Ranking, *, by_model: bool) -> None:
        self.by_relevance, self._is_plain = ranking.by_relevance, ranking.is_plain
        self.table = CHANCES if by_model else MILD_WEIGHTS
        self.penalty = cache(partial(_penalty, self.table))

    def order(self, stage: Stage, entry: Entry, flaws: Flaws, factor: float = 1) -> SortKey:
        """Return the sort key of a match, whose count is multiplied by a factor of at most 1.

        Under `relevance`, a pin does not lift a corrected typo, which may not be what was meant.
        """
        rank = -points_in(entry.rank) if flaws.edits and self.by_relevance else entry.rank
        return self._sort_key(stage, rank + _loss(factor), entry, flaws)

    def bound(self, stage: Stage, entry: Entry, least: Flaws, factor: float = 1) -> SortKey:
        """Return the best sort key that this or a later entry can get with at least these flaws.

        A look-up can stop once it has enough matches that beat this bound.
        """
        return self._sort_key(stage, entry.rank + _loss(factor), entry, least)

    def _sort_key(self, stage: Stage, rank: int, entry: Entry, flaws: Flaws) -> SortKey:
        """Return the sort key for a rank.

        Under `count`, a title comes before a keyword, and other flaws weigh only among guesses. A
        later start does not, as that would lose more mistyped later words than it wins first words.
        """
        if self.by_relevance:
            return stage.is_guess, rank + self.penalty(flaws), stage, entry
        if not stage.is_guess:
            return False, stage, flaws.keyword, entry
        flaws = flaws._replace(later_start=False) if flaws.later_start else flaws
        points = rank * _mild_weight(flaws) if self._is_plain else rank + self.penalty(flaws)
        return True, stage, points, entry
