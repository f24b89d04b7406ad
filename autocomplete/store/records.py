"""A sentence's row, and the arithmetic on it."""

import json
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from operator import itemgetter
from typing import NamedTuple

from sqlalchemy import ColumnElement, func, or_, true

from autocomplete.model.blocks import ANYTHING, MAX_TELLTALES
from autocomplete.model.details import Details, Tally, Word, details_json, parse_details
from autocomplete.model.fading import Heat, Life, heat_of
from autocomplete.model.sentences import FeedRow, count_of
from autocomplete.model.settings import CollectionSettings
from autocomplete.model.usage import Usage, parse_usage, usage_json
from autocomplete.store.backends.interface import Backend
from autocomplete.store.schema import LEARNED_ONLY, ZERO, sentences
from autocomplete.store.transaction import to_json

_row = sentences.c
ALIVE = (_row.seeded > ZERO) | (_row.learned > ZERO) | _row.pinned
HAS_TAGS = _row.details.contains('"tags":')
HAS_TAGS_OR_PIN = ALIVE & _row.details.is_not(None) & (HAS_TAGS | _row.pinned)


def below_threshold(settings: CollectionSettings) -> ColumnElement[bool]:
    """`visibility.unmet_threshold` in SQL, of the sentences that are not known to find nothing."""
    unmet = _row.learned < settings.min_count
    if settings.min_visitors > 1:
        unmet |= _row.visitors < settings.min_visitors
    return LEARNED_ONLY & unmet & _row.approved.is_(None) & _row.results.is_distinct_from(ZERO)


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
    approved: bool | None = None
    results: int | None = None
    details: str | None = None
    insight: str | None = None

    @property
    def is_plain(self) -> bool:
        return self[PLAIN_COLUMNS:] == _NOTHING_MORE


PLAIN_COLUMNS = SentenceRow._fields.index("approved")
_NOTHING_MORE = (None,) * (len(SentenceRow._fields) - PLAIN_COLUMNS)


class KeyRow(NamedTuple):
    key: str


class Seed(NamedTuple):
    """A new sentence with only a seeded count: the first fields of its row."""

    key: str
    text: str | None
    seeded: int


class Fading(NamedTuple):
    half_life: float | None
    now: float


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
    approved: bool = False
    results: int | None = None
    details: Details | None = None
    usage: Usage | None = None

    @classmethod
    def from_row(cls, row: SentenceRow) -> "Record":
        record = cls(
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
        if not row.is_plain and record.alive:  # Release 1.0 leaves these in its tombstones.
            record.approved, record.results = bool(row.approved), row.results
            record.details = parse_details(row.details) if row.details else None
            record.usage = parse_usage(row.insight) if row.insight else None
        return record

    def to_row(self) -> SentenceRow:
        if not self.alive:
            return SentenceRow(self.key, text=None, revision=self.revision)
        if details := self.details:
            details.tags = {
                tag: own for tag, own in details.tags.items() if own.seeded or own.learned
            }
        if usage := self.usage:
            usage.misses = {typed: miss for typed, miss in usage.misses.items() if miss.days}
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
            self.approved or None,
            self.results,
            details_json(details),
            usage_json(usage),
        )

    def to_feed_row(self) -> FeedRow:
        return feed_row(self.to_row())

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

    def count_in(
        self,
        spelling: str,
        seeded: int,
        learned: int,
        tags: Iterable[str],
        at: float,
        fading: Fading,
    ) -> None:
        """Add counts of that time, overall and under the tags. Negative ones take them back."""
        if not self.alive:
            self.created_at = self.used_at = max(int(at), 1)
        tallies = [self.tally(tag) for tag in tags]
        if learned and fading.half_life:
            everywhere: list[Record | Tally] = [self, *tallies]
            for counts in everywhere:
                self.warm(counts, Heat(learned, at, learned), fading)
        self.add(spelling, seeded, learned)
        for tally in tallies:
            tally.seeded = min(max(tally.seeded + seeded, 0), _MAX_PART)
            tally.learned = min(max(tally.learned + learned, 0), _MAX_PART)
        if learned > 0:
            self.created_at = min(self.created_at or int(at), max(int(at), 1))
            self.used_at = max(min(self.used_at, int(fading.now)), int(at))

    def warm(self, counts: "Record | Tally", more: Heat, fading: Fading) -> None:
        """Call it before the learned count changes."""
        if half_life := fading.half_life:
            holder = counts if isinstance(counts, Tally) else self.detailed()
            life = Life(self.created_at, self.used_at, fading.now)
            holder.heat = heat_of(counts.learned, holder.heat, life, half_life).plus(
                more, half_life
            )

    def is_pinned_at(self, now: float) -> bool:
        return self.pinned and (self.details is None or self.details.is_in_season(now))

    def detailed(self) -> Details:
        self.details = self.details or Details()
        return self.details

    def use_of_days(self) -> Usage:
        self.usage = self.usage or Usage()
        return self.usage

    def tally(self, tag: str) -> Tally:
        return self.detailed().tags.setdefault(tag, Tally())

    @property
    def word(self) -> Word:
        """The latest on its number of results."""
        return (self.details and self.details.word) or Word(self.results)

    @word.setter
    def word(self, word: Word) -> None:
        self.results = word.results
        self.detailed().word = None if word.results is None else word

    def clear(self) -> None:
        """Drop its counts, and all that follows from them."""
        self.seeded = self.learned = self.visitors = 0
        self.spellings = self.usage = None
        if self.details:
            self.details.tags, self.details.heat = {}, None


_FEED_FIELDS = itemgetter(*map(SentenceRow._fields.index, FeedRow._fields))


def feed_row(row: SentenceRow) -> FeedRow:
    return FeedRow._make(_FEED_FIELDS(row))


def vote(votes: dict[str, int], spelling: str, amount: int) -> dict[str, int]:
    """Count spellings in bounded space (Misra and Gries): a majority always stays in the lead."""
    votes = {**votes, spelling: votes.get(spelling, 0) + amount}
    floor = max(min(votes.values()), 0) if len(votes) > MAX_SPELLINGS else 0
    kept = {text: count - floor for text, count in votes.items() if count > floor}
    # An empty tally would read as "one spelling has all the votes".
    return kept or {spelling: 0}
