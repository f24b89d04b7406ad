"""A sentence's row: converting it to and from a `StoredSentence`, and conditions on it in SQL."""

import json
from collections.abc import Collection, Iterable
from operator import itemgetter
from typing import Any, NamedTuple

from pydantic import TypeAdapter
from sqlalchemy import ColumnElement, func, or_, true

from autocomplete.core.counts import Contribution
from autocomplete.core.details import Details, details_json, parse_details
from autocomplete.core.entries import FeedRow
from autocomplete.core.pins import Pin
from autocomplete.core.reports import ResultsReport
from autocomplete.core.sentences import StoredSentence
from autocomplete.core.settings import GUARD_VISITORS, CollectionSettings
from autocomplete.core.tables import LEARNED_ONLY, sentences
from autocomplete.db.backends.interface import Backend
from autocomplete.db.schema import ZERO
from autocomplete.db.transaction import Transaction, to_json
from autocomplete.features.blocks.blocklist import ANYTHING, MAX_REQUIRED_SUBSTRINGS
from autocomplete.features.guard.sensitive import is_sensitive
from autocomplete.features.insight.daily_stats import daily_stats_json, parse_daily_stats

_row = sentences.c
ALIVE = (_row.seeded > ZERO) | (_row.learned > ZERO) | _row.pinned
"""The condition that a row has a count or a pin, and so is no tombstone."""
SHOWN_TEXT = func.coalesce(_row.text, _row.key)
HAS_TAGS = _row.details.contains('"tags":')
HAS_TAGS_OR_PIN = ALIVE & _row.details.is_not(None) & (HAS_TAGS | _row.pinned)

_RECEIPTS = TypeAdapter(dict[str, Contribution])


def below_threshold(settings: CollectionSettings) -> ColumnElement[bool]:
    """Return the condition under which `visibility.hidden_by_columns` names a threshold."""
    return misses_a_threshold(settings) & _row.results.is_distinct_from(ZERO)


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
    created_at: int = 0
    used_at: int = 0
    revision: int = 0
    from_visitors: int = 0
    from_logs: int = 0
    approved: bool | None = None
    results: int | None = None
    details: str | None = None
    insight: str | None = None
    receipts: str | None = None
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
        first_used_at=row.created_at,
        last_used_at=row.used_at,
        key=row.key,
        text=row.text or row.key,
        spellings=json.loads(row.spellings) if row.spellings else None,
        pin=Pin() if row.pinned else None,
        revision=row.revision,
    )
    # Earlier releases leave the columns that they do not know in their tombstones.
    if row.is_plain or not sentence.exists:
        return sentence
    details = parse_details(row.details) if row.details else Details()
    sentence.approved = bool(row.approved)
    sentence.tags, sentence.data, sentence.heat = details.tags, details.data, details.heat
    sentence.pin = details.pin if row.pinned else None
    sentence.keywords, sentence.reports = details.keywords, details.reports
    if not details.reports and row.results is not None:
        sentence.reports = [ResultsReport(*details.word or (row.results,))]
    if row.insight:
        sentence.daily_stats = parse_daily_stats(row.insight)
    if row.receipts:
        sentence.receipts = _RECEIPTS.validate_json(row.receipts)
    return sentence


def read(tx: Transaction, name: str, keys: Iterable[str]) -> dict[str, StoredSentence]:
    """Return the sentences by key, for those of the keys that have a row, even a tombstone."""
    rows = tx.lookup(sentences, SentenceRow, name, [(key,) for key in keys])
    return {row.key: from_row(row) for row in rows}


def to_row(sentence: StoredSentence) -> SentenceRow:
    """Return the sentence's row, or its tombstone if it has neither a count nor a pin."""
    if not sentence.exists:
        return SentenceRow(sentence.key, text=None, revision=sentence.revision)
    receipts = sentence.receipts and _RECEIPTS.dump_json(sentence.receipts, exclude_defaults=True)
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
        sentence.revision,
        sentence.from_visitors,
        sentence.from_logs,
        sentence.approved or None,
        sentence.results,
        _details_json(sentence),
        daily_stats_json(sentence.daily_stats),
        receipts.decode() if receipts else None,
        is_sensitive(sentence.text) or None,
    )


def _details_json(sentence: StoredSentence) -> str | None:
    """Return what goes into the column `details`.

    The report of results that stands is stored by itself as well, which is where release 1.1 reads
    it.
    """
    extras = sentence.tags, sentence.data, sentence.heat, sentence.pin, sentence.keywords
    if not (any(extras) or sentence.reports):
        return None
    details = Details(sentence.tags, sentence.data, sentence.heat, *sentence.pin or ())
    details.keywords = sentence.keywords
    if sentence.results is not None:
        details.word = sentence.reports[-1][:3]
    if len(sentence.reports) > 1 or any(report.origin for report in sentence.reports):
        details.reports = sentence.reports
    return details_json(details)


_FEED_FIELDS = itemgetter(*map(SentenceRow._fields.index, FeedRow._fields))


def feed_row(row: SentenceRow) -> FeedRow:
    """Return the part of the row that the index needs."""
    return FeedRow._make(_FEED_FIELDS(row))
