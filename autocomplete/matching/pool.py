"""Merging streams of matches, best first, while each stream does as little work as it can."""

import heapq
from collections.abc import Iterable, Iterator
from itertools import count
from typing import NamedTuple

from autocomplete.model.ranking import Flaws, SortKey
from autocomplete.model.sentences import Entry
from autocomplete.model.words import Span
from autocomplete.results import MatchKind


class Match(NamedTuple):
    """A sentence that matches the query, with how it matches."""

    entry: Entry
    kind: MatchKind
    flaws: Flaws
    spans: list[Span]
    """The parts of the entry's folded text that matched."""


MatchStream = Iterator[tuple[SortKey, Match | None]]
"""A stream of matches in any order, with *bounds* between them.

A bound has None for its match, and promises that nothing after it will beat its order.
"""


class MatchPool:
    """Iterates over the matches of several streams, best first.

    A stream is advanced only while its bound is better than every match in hand.
    """

    def __init__(self) -> None:
        self._heap: list[tuple[SortKey, int, Match | None, MatchStream]] = []
        self._serials = count()

    def add(self, streams: Iterable[MatchStream]) -> None:
        for stream in streams:
            self._advance(stream)

    def _advance(self, stream: MatchStream) -> None:
        """Take the stream's matches up to and including its next bound."""
        for order, match in stream:
            heapq.heappush(self._heap, (order, next(self._serials), match, stream))
            if match is None:
                return

    def best(self) -> Match | None:
        """Return the best remaining match without removing it, or None if there is none."""
        while self._heap:
            _, _, match, stream = self._heap[0]
            if match:
                return match
            heapq.heappop(self._heap)
            self._advance(stream)
        return None

    def __iter__(self) -> Iterator[Match]:
        while match := self.best():
            heapq.heappop(self._heap)
            yield match
