"""What the service must answer, worked out by brute force and without its code.

It knows enough folding for Latin letters with accents.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from tests.support.matching import Matcher, fold


@dataclass
class Entry:
    seeded: int = 0
    learned: int = 0
    pinned: bool = False
    visitors: Counter[str] = field(default_factory=Counter)

    @property
    def count(self) -> int:
        return self.seeded + self.learned


class Oracle:
    """A `folded` collection of clean, lower-case texts."""

    def __init__(self) -> None:
        self.entries: defaultdict[str, Entry] = defaultdict(Entry)
        self.blocks: set[tuple[str, bool]] = set()
        self.min_count = self.min_visitors = 1
        self.max_per_visitor: int | None = None

    def commit(self, text: str, count: int = 1, visitor: str | None = None) -> int:
        entry = self.entries[text]
        if visitor and (self.min_visitors > 1 or self.max_per_visitor):
            if self.max_per_visitor:
                count = max(min(count, self.max_per_visitor - entry.visitors[visitor]), 0)
            entry.visitors[visitor] += count
        entry.learned += count
        return entry.count

    def delete(self, text: str) -> None:
        self.entries.pop(text, None)

    def set_count(self, text: str, count: int) -> None:
        self.entries[text] = Entry(seeded=count, pinned=self.entries[text].pinned)

    def forget(self, visitor: str) -> None:
        for entry in self.entries.values():
            entry.learned -= entry.visitors.pop(visitor, 0)

    def counts(self) -> dict[str, int]:
        return {text: e.count for text, e in self.entries.items() if e.count or e.pinned}

    def blocked(self, text: str) -> bool:
        return any(
            block == text if exact else f" {fold(block)} " in f" {fold(text)} "
            for block, exact in self.blocks
        )

    def visible(self) -> list[tuple[str, int]]:
        """Best first."""

        def passes(e: Entry) -> bool:
            enough = e.learned >= self.min_count and max(len(e.visitors), 1) >= self.min_visitors
            return e.pinned or e.seeded > 0 or enough

        shown = [(t, e) for t, e in self.entries.items() if passes(e) and not self.blocked(t)]
        shown.sort(key=lambda each: (not each[1].pinned, -each[1].count, fold(each[0]), each[0]))
        return [(text, entry.count) for text, entry in shown]

    def suggest(self, typed: str, limit: int = 3) -> list[tuple[str, int]]:
        return [each for each in self.visible() if fold(each[0]).startswith(fold(typed))][:limit]

    def suggest_all(
        self, typed: str, limit: int, kinds: list[str], ranking: str = "count"
    ) -> list[tuple[str, str]]:
        """Texts with their kind of match."""
        pinned = [text for text, entry in self.entries.items() if entry.pinned]
        matcher = Matcher(self.visible(), pinned, ranking)
        return list(matcher.suggest(typed, limit, kinds, self.blocked))
