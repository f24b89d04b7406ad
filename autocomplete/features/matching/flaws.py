"""How far a match is from what was typed, and the order of matches that follows from that.

docs/concepts/matching.md gives the reason for each weight.
"""

from enum import IntEnum, auto
from functools import cache, cached_property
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


@cache
def _penalty(flaws: Flaws) -> int:
    """Return the points that a match loses for its flaws."""
    return sum(round(-POINTS_PER_DOUBLING * log2(weight)) for weight in flaws.weights().values())


class MatchOrder:
    """Gives matches their sort keys, under a collection's ranking."""

    def __init__(self, ranking: Ranking) -> None:
        self.by_relevance, self._is_plain = ranking.by_relevance, ranking.is_plain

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
        return guess[1] - sure[1] > POINTS_PER_DOUBLING * -log2(GUESS_SHARE)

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
