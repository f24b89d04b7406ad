"""A sentence's row, and the arithmetic on it."""

import json
from dataclasses import dataclass

from autocomplete.store.transaction import Row, to_json
from autocomplete.text import MAX_COUNT

COLUMNS = "key, text, seeded, learned, visitors, pinned, spellings, created_at, used_at, revision"
ALIVE = "(seeded > 0 OR learned > 0 OR pinned)"
LEARNED_ONLY = "seeded = 0 AND learned > 0 AND NOT pinned"

MAX_SPELLINGS = 8
# Parts may pass the shown limit, so that a seed near it can still be taken back exactly.
_MAX_PART = 2**61


@dataclass(slots=True)
class Record:
    key: str
    text: str
    seeded: int = 0
    learned: int = 0
    visitors: int = 0
    pinned: bool = False
    spellings: dict[str, int] | None = None
    created_at: int = 0
    used_at: int = 0
    revision: int = 0

    @classmethod
    def from_row(cls, row: Row) -> "Record":
        key, text, seeded, learned, visitors, pinned, spellings, *rest = row
        votes = spellings and json.loads(spellings)
        return cls(key, text or key, seeded, learned, visitors, bool(pinned), votes, *rest)

    def to_row(self) -> Row:
        if not (self.seeded or self.learned or self.pinned):
            return [self.key, None, 0, 0, 0, False, None, 0, 0, self.revision]
        return [
            self.key,
            None if self.text == self.key else self.text,
            self.seeded,
            self.learned,
            self.visitors,
            self.pinned,
            to_json(self.spellings) if self.spellings else None,
            self.created_at,
            self.used_at,
            self.revision,
        ]

    @property
    def count(self) -> int:
        return min(self.seeded + self.learned, MAX_COUNT)

    @property
    def alive(self) -> bool:
        return bool(self.seeded or self.learned or self.pinned)

    def add(self, spelling: str, seeded: int = 0, learned: int = 0) -> None:
        """Add counts, or take them back with negative ones. No part falls below zero."""
        before = self.seeded + self.learned
        self.seeded = min(max(self.seeded + seeded, 0), _MAX_PART)
        self.learned = min(max(self.learned + learned, 0), _MAX_PART)
        if not before and not self.pinned:
            self.text, self.spellings = spelling, None
        elif self.spellings or spelling != self.text:
            votes = self.spellings or {self.text: before}
            votes = vote(votes, spelling, self.seeded + self.learned - before)
            if votes and votes.get(self.text, 0) < max(votes.values()):
                self.text = max(votes, key=votes.__getitem__)
            self.spellings = votes if len(votes) > 1 or self.count > sum(votes.values()) else None

    def clear(self) -> None:
        self.seeded = self.learned = self.visitors = 0
        self.spellings = None


def vote(votes: dict[str, int], spelling: str, amount: int) -> dict[str, int]:
    """Count spellings in bounded space (Misra and Gries): a majority always stays in the lead."""
    votes = {**votes, spelling: votes.get(spelling, 0) + amount}
    floor = max(min(votes.values()), 0) if len(votes) > MAX_SPELLINGS else 0
    kept = {text: count - floor for text, count in votes.items() if count > floor}
    # An empty tally would read as "one spelling has all the votes".
    return kept or {spelling: 0}
