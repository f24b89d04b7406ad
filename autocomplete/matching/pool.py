"""Taking the best matches from many sources, while each does as little work as it can."""

import heapq
from collections.abc import Iterable, Iterator
from itertools import count
from typing import NamedTuple

from autocomplete.model.ranking import Flaws, Order
from autocomplete.model.sentences import Entry
from autocomplete.model.words import Span
from autocomplete.results import MatchKind


class Match(NamedTuple):
    entry: Entry
    kind: MatchKind
    flaws: Flaws
    spans: list[Span]
    """Of the folded text."""


Source = Iterator[tuple[Order, Match | None]]
"""Matches in any order, and between them promises: an order that nothing after it will beat."""


class Pool:
    """An iterator, best first. A source goes on only while its promise is the best there is."""

    def __init__(self) -> None:
        self._heap: list[tuple[Order, int, Match | None, Source]] = []
        self._serials = count()

    def add(self, sources: Iterable[Source]) -> None:
        for source in sources:
            self._advance(source)

    def _advance(self, source: Source) -> None:
        for order, match in source:
            heapq.heappush(self._heap, (order, next(self._serials), match, source))
            if match is None:
                return

    def best(self) -> Match | None:
        while self._heap:
            _, _, match, source = self._heap[0]
            if match:
                return match
            heapq.heappop(self._heap)
            self._advance(source)
        return None

    def __iter__(self) -> Iterator[Match]:
        while match := self.best():
            heapq.heappop(self._heap)
            yield match
