"""A sentence's row: converting it to and from a `StoredSentence`, and conditions on it in SQL."""

import json
from collections.abc import Collection, Iterable
from operator import itemgetter
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, func, or_, true

from autocomplete.core.details import Details, details_json, parse_details
from autocomplete.core.entries import FeedRow
from autocomplete.core.pins import Pin
from autocomplete.core.rules import ANYTHING, MAX_REQUIRED_SUBSTRINGS
from autocomplete.core.sentences import StoredSentence
from autocomplete.core.settings import GUARD_VISITORS, CollectionSettings
from autocomplete.core.tables import LEARNED_ONLY, TIMED_PIN, sentences
from autocomplete.db.backends.interface import Backend
from autocomplete.db.schema import ZERO
from autocomplete.db.transaction import Transaction, to_json

_row = sentences.c
ALIVE = (_row.seeded > ZERO) | (_row.learned > ZERO) | _row.pinned
"""The condition that a row has a count or a pin, and so is no tombstone."""
SHOWN_TEXT = func.coalesce(_row.text, _row.key)
HAS_TAGS = _row.details.contains('"tags":')
HAS_TAGS_OR_PIN = ALIVE & (HAS_TAGS | TIMED_PIN)


def below_threshold(settings: CollectionSettings) -> ColumnElement[bool]:
    """Return the condition under which `rules.hidden_by_columns` names a threshold."""
    return (
        misses_a_threshold(settings) & _row.results.is_distinct_from(ZERO) & _row.hidden.is_(None)
    )


def misses_a_threshold(settings: CollectionSettings) -> ColumnElement[bool]:
    """Return the condition that a sentence has no pin, and that its counts do not let it pass."""
    unmet = _row.learned < settings.min_count
    if settings.guard_counts_visitors:
        is_by_others = _row.learned <= _row.from_visitors + _row.from_logs
        unmet |= is_by_others & (_row.visitors + _row.from_logs < GUARD_VISITORS)
    elif (settings.min_visitors or 1) > 1:
        unmet |= _row.visitors < settings.min_visitors
    return LEARNED_ONLY & unmet & _row.approved.is_(None)


def may_hold(
    backend: type[Backend], parts: Collection[str], text: ColumnElement[Any] = SHOWN_TEXT
) -> ColumnElement[bool]:
    """Return a condition that holds at least where the folded text contains one of the parts.

    Folding an ASCII text at most lowers its case, so the database can search it. Every other text
    passes.
    """
    if len(parts) > MAX_REQUIRED_SUBSTRINGS or ANYTHING in parts:
        return true()
    not_ascii = backend.byte_length(text) != func.length(text)
    holds = (func.lower(text).contains(part.lower(), autoescape=True) for part in parts)
    return or_(not_ascii, *holds)


class SentenceRow(NamedTuple):
    """The columns of the table of sentences, without the collection."""

    key: str
    text: str | None
    seeded: int = 0
    learned: int = 0
    visitors: int = 0
    pinned: bool = False
    spellings: str | None = None
    first_used_at: int = 0
    last_used_at: int = 0
    change_number: int = 0
    from_visitors: int = 0
    from_logs: int = 0
    approved: bool | None = None
    results: int | None = None
    details: str | None = None
    hidden: bool | None = None
    pin_start: int | None = None
    pin_end: int | None = None
    sensitive: bool | None = None

    @property
    def exists(self) -> bool:
        """Whether it has a count or a pin, and so is no tombstone."""
        return bool(self.seeded or self.learned or self.pinned)

    @property
    def is_plain(self) -> bool:
        """Whether all of the optional columns are null, as they are with default settings."""
        return self[PLAIN_COLUMNS:] == _ALL_NULL


PLAIN_COLUMNS = SentenceRow._fields.index("approved")
_ALL_NULL = (None,) * (len(SentenceRow._fields) - PLAIN_COLUMNS)


class KeyRow(NamedTuple):
    """The row of a query that selects only a sentence's key."""

    key: str


class NewSeededRow(NamedTuple):
    """The first columns of a new sentence that has nothing but a seeded count."""

    key: str
    text: str | None
    seeded: int


def from_row(row: SentenceRow) -> StoredSentence:
    """Return the sentence that the row holds. A tombstone gives one that is not alive."""
    sentence = StoredSentence(
        row.seeded,
        row.learned,
        row.visitors,
        from_visitors=row.from_visitors,
        from_logs=row.from_logs,
        first_used_at=row.first_used_at,
        last_used_at=row.last_used_at,
        key=row.key,
        text=row.text or row.key,
        spellings=json.loads(row.spellings) if row.spellings else None,
        pin=Pin.of_columns(row.pin_start, row.pin_end) if row.pinned else None,
        change_number=row.change_number,
    )
    sentence.approved, sentence.hidden = bool(row.approved), bool(row.hidden)
    if row.details:
        details = parse_details(row.details)
        sentence.tags, sentence.data, sentence.heat = details.tags, details.data, details.heat
        sentence.keywords, sentence.reports = details.keywords, details.reports
    return sentence


def read(tx: Transaction, name: str, keys: Iterable[str]) -> dict[str, StoredSentence]:
    """Return the sentences by key, for those of the keys that have a row, even a tombstone."""
    rows = tx.lookup(sentences, SentenceRow, name, [(key,) for key in keys])
    return {row.key: from_row(row) for row in rows}


def to_row(sentence: StoredSentence, is_sensitive: bool = False) -> SentenceRow:
    """Return the sentence's row, or its tombstone if it has neither a count nor a pin."""
    if not sentence.exists:
        return SentenceRow(sentence.key, text=None, change_number=sentence.change_number)
    details = sentence.tags, sentence.data, sentence.heat, sentence.reports, sentence.keywords
    pin_start, pin_end = sentence.pin.columns() if sentence.pin else (None, None)
    return SentenceRow(
        sentence.key,
        None if sentence.text == sentence.key else sentence.text,
        sentence.seeded,
        sentence.learned,
        sentence.visitors,
        sentence.pinned,
        to_json(sentence.spellings) if sentence.spellings else None,
        int(sentence.first_used_at),
        int(sentence.last_used_at),
        sentence.change_number,
        sentence.from_visitors,
        sentence.from_logs,
        sentence.approved or None,
        sentence.results,
        details_json(Details(*details)) if any(details) else None,
        sentence.hidden or None,
        pin_start,
        pin_end,
        is_sensitive or None,
    )


_FEED_FIELDS = itemgetter(*map(SentenceRow._fields.index, FeedRow._fields))


def feed_row(row: SentenceRow) -> FeedRow:
    """Return the part of the row that the index needs."""
    return FeedRow._make(_FEED_FIELDS(row))
