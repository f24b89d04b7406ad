"""The values that the Python API returns."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

MatchKind = Literal["prefix", "word", "typo", "tail"]
Order = Literal["count", "newest"]
ExportFormat = Literal["jsonl", "csv", "tsv"]


# Not frozen: that would triple the cost of making one, a large part of a look-up.
@dataclass(slots=True, unsafe_hash=True)
class Suggestion:
    """Two suggestions are equal when their text and count are."""

    text: str
    count: int | None = None
    """None for a `tail` match, and when the collection's `show_counts` is off."""
    match: MatchKind = field(default="prefix", compare=False)
    highlight: tuple[int, int] = field(default=(0, 0), compare=False)
    """The first of the highlights."""
    highlights: list[tuple[int, int]] = field(default_factory=list, compare=False)
    """Each `text[start:end]` that the typed text matched, from left to right."""


@dataclass(slots=True, unsafe_hash=True)
class Committed:
    """A sentence as it is shown, and its count after the commit (0 if it was ignored)."""

    text: str
    count: int


@dataclass(frozen=True, slots=True)
class Sentence:
    """A stored sentence as an admin sees it."""

    text: str
    count: int
    seeded: int
    learned: int
    visitors: int
    pinned: bool
    hidden_by: Literal["block", "min_count", "min_visitors"] | None
    created_at: datetime
    used_at: datetime


@dataclass(frozen=True, slots=True)
class SentencePage:
    sentences: list[Sentence]
    next_offset: int | None
    """The `offset` of the next page, or None on the last."""


@dataclass(frozen=True, slots=True)
class Score:
    """Under `ranking=relevance`: the count, times each of the weights, is the total."""

    count: int
    weights: dict[str, float]
    total: float


@dataclass(frozen=True, slots=True)
class Explanation:
    text: str
    sentence: Sentence | None
    """None when the text is not stored."""
    prefix: str
    rank: int | None
    """Its place among the prefix matches, from 1; None if it is hidden or does not match."""
    reason: str
    match: MatchKind | None = None
    """How the prefix finds it, if it does."""
    place: int | None = None
    """Among the ten suggestions for the prefix, of all kinds, from 1."""
    score: Score | None = None


@dataclass(frozen=True, slots=True)
class Block:
    text: str
    exact: bool


class Blocked(int):
    """How many blocks are new."""

    hides: int
    """How many sentences they hide that could be suggested before."""
    examples: list[str]
    """The best ranked of those."""

    def __new__(cls, added: int, hides: int = 0, examples: Iterable[str] = ()) -> "Blocked":
        self = super().__new__(cls, added)
        self.hides, self.examples = hides, list(examples)
        return self


@dataclass(frozen=True, slots=True)
class Collection:
    name: str
    matching: Literal["folded", "exact"]
    settings: dict[str, Any]


@dataclass(frozen=True, slots=True)
class Stats:
    sentences: int
    below_threshold: int
    pinned: int
    blocks: int
    seeded: int
    learned: int
    commits_per_day: dict[str, int]
    """By UTC date, for the last 90 days; days without commits are left out."""


@dataclass(frozen=True, slots=True)
class ImportReport:
    notes: list[str]
    """How the file was read: its format, its columns and the first bad rows."""
    added: int
    """Rows that made a new sentence."""
    merged: int
    """Rows that joined a stored sentence or an earlier row."""
    skipped: dict[str, int]
    """Rows left out, by reason."""
    already_imported: bool
