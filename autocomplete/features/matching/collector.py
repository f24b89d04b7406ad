"""Collecting the best matches of a look-up, without repeats and with near-duplicates merged."""

from bisect import insort
from dataclasses import dataclass
from operator import attrgetter

from autocomplete.core.entries import Entry, is_pinned
from autocomplete.core.rules import Rules
from autocomplete.core.text import Span
from autocomplete.features.matching import near_duplicates
from autocomplete.features.matching.flaws import Flaws, SortKey, Stage
from autocomplete.features.matching.languages import languages_of
from autocomplete.results import MatchKind


@dataclass(slots=True)
class Match:
    """A sentence that matches the query, with how it matches."""

    entry: Entry
    kind: MatchKind
    stage: Stage
    flaws: Flaws
    spans: list[Span]
    """The parts of the entry's folded text that matched."""
    smoothing: float = 1
    """The language model's factor on its count."""
    misspelt: float = 1
    """If only a misspelling of the sentence fits, this factor gives it that misspelling's score."""

    @property
    def misfit(self) -> int:
        """0 if it starts with what was typed, 1 if it holds all of that, and 2 for a guess."""
        return 0 if self.stage is Stage.PREFIX else 1 if self.stage <= Stage.WORD else 2


@dataclass(slots=True)
class Place:
    """One line of the answer. Near-duplicates share it, at the best order that any of them has."""

    order: SortKey
    match: Match


class Collector:
    """Keeps the best `limit` matches of those that it is given, in whatever order they come."""

    def __init__(self, limit: int, rules: Rules) -> None:
        self._limit, self._rules = limit, rules
        self._places: list[Place] = []
        self.keys: set[str] = set()
        """The keys of all the sentences that it has been given."""
        self.folded: set[str] = set()
        """Their folded texts."""

    @property
    def is_full(self) -> bool:
        return len(self._places) >= self._limit

    @property
    def best(self) -> Place | None:
        return self._places[0] if self._places else None

    def has_room_for(self, order: SortKey) -> bool:
        """Return True if a match of this order would be among the best so far."""
        return len(self._places) < self._limit or order < self._places[self._limit - 1].order

    def add(self, order: SortKey, match: Match) -> None:
        """Give the match a place, or let it share that of its near-duplicate."""
        self.keys.add(match.entry.key)
        self.folded.add(match.entry.folded)
        for other in self._places.copy() if self._rules.settings.merge_similar else ():
            if shown := merged(other.match, match, self._rules):
                self._places.remove(other)
                order, match = min(other.order, order), shown
        insort(self._places, Place(order, match), key=attrgetter("order"))

    def improve(self, order: SortKey, match: Match) -> None:
        """Add a match, unless its sentence has a better one already."""
        key = match.entry.key
        if own := next((each for each in self._places if each.match.entry.key == key), None):
            if own.order <= order:
                return
            self._places.remove(own)
        self.add(order, match)

    def matches(self) -> list[Match]:
        """Return the best matches in the order in which they are shown.

        A guess gets a place only if the sure matches leave one. Under `relevance`, its score may
        then still put it before them.
        """
        best = sorted(self._places[: self._limit], key=lambda place: place.order[1:])
        return [place.match for place in best]


def merged(one: Match, other: Match, rules: Rules) -> Match | None:
    """Return the match to show if the two take one place, or None if each keeps its own.

    Of two variants, the one that fits the typed text better is shown. A misspelling gives way only
    to a sentence that fits as well, since it may be what was meant. A pinned sentence never gives
    way.
    """
    if not (rules.settings.merge_similar and near_duplicates.may_be(one.entry, other.entry)):
        return None
    shown, hidden = sorted((one, other), key=_preference)
    if is_pinned(hidden.entry.rank):
        return None
    if near_duplicates.are_variants(shown.entry, hidden.entry, languages_of(rules)):
        return shown
    return shown if near_duplicates.is_misspelling(hidden.entry, of=shown.entry) else None


def _preference(match: Match) -> tuple[bool, int, int, Entry]:
    return not is_pinned(match.entry.rank), match.misfit, -match.entry.times, match.entry
