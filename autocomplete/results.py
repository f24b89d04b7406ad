"""The values that the Python API returns."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Any, Literal

MatchKind = Literal["prefix", "word", "typo", "tail"]
Order = Literal["count", "newest"]
HiddenBy = Literal["block", "no_results", "min_count", "min_visitors"]
Only = Literal["waiting", "blocked", "no_results", "pinned"]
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
    data: dict[str, Any] | None = field(default=None, compare=False)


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
    hidden_by: HiddenBy | None
    created_at: datetime
    used_at: datetime
    tags: dict[str, int] = field(default_factory=dict, hash=False)
    """Its count under each, also where that is below a threshold."""
    data: dict[str, Any] | None = field(default=None, hash=False)
    results: int | None = None
    approved: bool = False
    pin_start: datetime | None = None
    pin_end: datetime | None = None


@dataclass(frozen=True, slots=True)
class SentencePage:
    sentences: list[Sentence]
    next_offset: int | None
    """The `offset` of the next page, or None on the last."""


@dataclass(frozen=True, slots=True)
class Score:
    """With `relevance` or a half-life: the count, times each of the weights, is the total."""

    count: int
    weights: dict[str, float]
    total: float


@dataclass(frozen=True, slots=True)
class Block:
    text: str
    exact: bool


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
    block: Block | None = None
    """One that hides it."""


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
    no_results: int = 0


@dataclass(frozen=True, slots=True)
class Searched:
    text: str
    count: int
    before: int = 0
    """In as many days before the period."""


@dataclass(frozen=True, slots=True)
class DayTotals:
    day: date
    searches: int
    picked: int
    keystrokes_saved: int


@dataclass(frozen=True, slots=True)
class Insight:
    first_day: date
    last_day: date
    searches: int
    picked: int
    picked_share: float | None
    """Of the searches, those that came from a suggestion; None without searches."""
    keystrokes_saved: int
    days: list[DayTotals]
    top: list[Searched]
    rising: list[Searched]
    without_results: list[Searched]
    """As of now, with their whole counts."""
    unanswered: list[Searched]
    """What people had typed when nothing was suggested."""


@dataclass(frozen=True, slots=True)
class RecentSearch:
    text: str
    searched_at: datetime


@dataclass(frozen=True, slots=True)
class Contribution:
    """What one person has added to one sentence."""

    text: str
    count: int
    spellings: dict[str, int]
    tags: dict[str, int]
    unanswered: list[str]
    """What they had typed before it, when nothing was suggested."""
    results: int | None
    """The number of results that they last reported, if the sentence still keeps that report."""
    days: list[DayTotals]
    used_at: datetime


@dataclass(frozen=True, slots=True)
class VisitorData:
    collection: str
    recent: list[RecentSearch]
    sentences: list[Contribution]


@dataclass(frozen=True, slots=True)
class Source:
    name: str
    sentences: int
    replaced_at: datetime


@dataclass(frozen=True, slots=True)
class Replaced:
    """How many of a source's sentences were added, changed, removed and left unchanged."""

    added: int
    changed: int
    removed: int
    unchanged: int
    merged: int = field(default=0, compare=False)
    """How many rows were added to an earlier row for the same sentence."""
    skipped: int = field(default=0, compare=False)
    """How many rows were left out, such as those with a count of zero."""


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
    replaced: Replaced | None = None
    """If it was imported as a source."""
    sample: list[Committed] = field(default_factory=list, compare=False)
    """The first rows as they were read, each with its own count."""
