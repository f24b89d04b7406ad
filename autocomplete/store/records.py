"""A sentence's row, and the arithmetic on it."""

import json
from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy import ColumnElement, func, or_, true

from autocomplete.model.blocks import ANYTHING, MAX_TELLTALES
from autocomplete.model.sentences import count_of
from autocomplete.model.settings import CollectionSettings
from autocomplete.store.backends.interface import Backend
from autocomplete.store.schema import LEARNED_ONLY, ZERO, sentences
from autocomplete.store.transaction import to_json

_row = sentences.c
ALIVE = (_row.seeded > ZERO) | (_row.learned > ZERO) | _row.pinned


def below_threshold(settings: CollectionSettings) -> ColumnElement[bool]:
    """`visibility.unmet_threshold` in SQL."""
    unmet = _row.learned < settings.min_count
    if settings.min_visitors > 1:
        unmet |= _row.visitors < settings.min_visitors
    return LEARNED_ONLY & unmet


def may_hold(backend: type[Backend], parts: Collection[str]) -> ColumnElement[bool]:
    """True of at least the sentences whose folded form holds a part. An ASCII key is that form."""
    if len(parts) > MAX_TELLTALES or ANYTHING in parts:
        return true()
    not_ascii = backend.byte_length(_row.key) != func.length(_row.key)
    return or_(not_ascii, *(_row.key.contains(part, autoescape=True) for part in parts))


class SentenceRow(NamedTuple):
    key: str
    text: str | None
    seeded: int = 0
    learned: int = 0
    visitors: int = 0
    pinned: bool = False
    spellings: str | None = None
    created_at: int = 0
    used_at: int = 0
    revision: int = 0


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
    def from_row(cls, row: SentenceRow) -> "Record":
        return cls(
            key=row.key,
            text=row.text or row.key,
            seeded=row.seeded,
            learned=row.learned,
            visitors=row.visitors,
            pinned=bool(row.pinned),
            spellings=json.loads(row.spellings) if row.spellings else None,
            created_at=row.created_at,
            used_at=row.used_at,
            revision=row.revision,
        )

    def to_row(self) -> SentenceRow:
        if not self.alive:
            return SentenceRow(self.key, text=None, revision=self.revision)
        return SentenceRow(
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
        )

    @property
    def count(self) -> int:
        return count_of(self.seeded, self.learned)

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
