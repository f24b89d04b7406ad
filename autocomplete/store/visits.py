"""The record of what each visitor added: counting visitors, capping them and taking it back.

A sentence, each of its tags and each of its misses counts its own visitors. So each is a *subject*
with its own rows, whose key starts with the sentence's.
"""

import json
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from pydantic import TypeAdapter
from sqlalchemy import bindparam, func, select

from autocomplete.model.details import Tally, Word
from autocomplete.model.fading import Heat, Life, heat_of
from autocomplete.model.usage import Days, Miss, add_days
from autocomplete.model.visitors import visitor_name
from autocomplete.store.change import Change
from autocomplete.store.heads import Head
from autocomplete.store.records import MAX_SPELLINGS, Record
from autocomplete.store.schema import EMPTY, in_collection, secrets, visits
from autocomplete.store.transaction import CHUNK, Transaction, select_rows, to_json

EXACT_VISITORS = 100
"""Up to this many visitors, or `min_visitors` if more, none is ever counted twice."""

_TAG, _MISS = "\1", "\2"  # No key holds these.


class VisitKey(NamedTuple):
    key: str
    visitor: str


class VisitRow(NamedTuple):
    key: str
    visitor: str
    spellings: str
    used_at: int
    counted: bool
    effects: str | None = None


@dataclass(slots=True)
class Effects:
    """What the visitor has caused beside the count."""

    heat: Heat | None = None
    days: Days = field(default_factory=dict)
    word: int = 0
    """The id of their word on the number of results."""
    word_before: Word | None = None


_EFFECTS = TypeAdapter(Effects)


@dataclass(slots=True)
class Visit:
    spellings: dict[str, int] = field(default_factory=dict)
    counted: bool | None = None
    """Whether they are among the subject's visitors; None until they have added something."""
    effects: Effects = field(default_factory=Effects)
    used_at: int = 0

    @classmethod
    def from_row(cls, row: VisitRow) -> "Visit":
        effects = _EFFECTS.validate_json(row.effects) if row.effects else Effects()
        return cls(json.loads(row.spellings), bool(row.counted), effects, row.used_at)

    def to_row(self, key: VisitKey) -> VisitRow:
        effects = _EFFECTS.dump_json(self.effects, exclude_defaults=True).decode()
        stated = None if effects == "{}" else effects
        return VisitRow(*key, to_json(self.spellings), self.used_at, bool(self.counted), stated)

    @property
    def times(self) -> int:
        return sum(self.spellings.values())

    def heat(self, change: Change) -> Heat | None:
        if not (half_life := change.settings.half_life):
            return None
        life = Life(self.used_at, self.used_at, change.moment)
        return heat_of(self.times, self.effects.heat, life, half_life)


class Subject(Protocol):
    visitors: int


class SecretRow(NamedTuple):
    fingerprint: str
    used_at: int


class _OnRecord(NamedTuple):
    key: str
    visitors: int


OF_SUBJECTS = visits.c.key.in_(bindparam("keys", expanding=True))

_ON_RECORD = (
    select(visits.c.key, func.count())
    .where(in_collection(visits), OF_SUBJECTS)
    .group_by(visits.c.key)
)
# Only indexed columns: otherwise SQLite prefers a scan to the index.
_OF_VISITOR = select_rows(visits, VisitKey).where(
    visits.c.visitor == bindparam("hashed"), visits.c.visitor != EMPTY
)
_SOME_OF_VISITOR = _OF_VISITOR.limit(CHUNK)
_ANY = select_rows(visits, VisitKey).limit(1)
_SECRETS = select_rows(secrets, SecretRow)


def visitor_hash(head: Head, visitor: str, secret: str) -> str:
    return head.digest(f"visitor\0{secret}\0{visitor_name(visitor)}")


def _fingerprint(head: Head, secret: str) -> str:
    return head.digest(f"secret\0{secret}")


def tag_key(key: str, tag: str) -> str:
    return f"{key}{_TAG}{tag}"


def miss_key(head: Head, key: str, typed: str) -> str:
    return f"{key}{_MISS}{head.digest(typed)}"


def sentence_key(key: str) -> str:
    return key.partition(_TAG)[0].partition(_MISS)[0]


def subjects(head: Head, record: Record) -> dict[str, Subject]:
    tags = record.details.tags if record.details else {}
    misses = record.usage.misses if record.usage else {}
    return {
        record.key: record,
        **{tag_key(record.key, tag): tally for tag, tally in tags.items()},
        **{miss_key(head, record.key, typed): miss for typed, miss in misses.items()},
    }


class Visits:
    """The visits that one change touches.

    A visitor whose record has expired looks new when they return. So a subject's `visitors` is
    the most that were on record at one time, and a new record raises it only past that.
    """

    def __init__(self, change: Change, keys: Collection[VisitKey], secret: str) -> None:
        self._change = change
        self._secret = secret
        rows = change.tx.lookup(visits, VisitRow, change.collection, list(keys))
        self._visits = {VisitKey(row.key, row.visitor): Visit.from_row(row) for row in rows}
        self._changed: set[VisitKey] = set()
        self._exact_below = max(EXACT_VISITORS, change.settings.min_visitors)
        self._on_record = self._count({visit.key for visit in keys if visit not in self._visits})

    def _count(self, keys: set[str]) -> Counter[str]:
        change, sentences = self._change, set(map(sentence_key, keys))
        records = change.load(sentences) if keys else {}
        unsure = [
            key
            for sentence in sentences
            for key, subject in subjects(change.head, records[sentence]).items()
            if key in keys and 0 < subject.visitors < self._exact_below
        ]
        if not unsure:
            return Counter()
        found = change.tx.rows(_ON_RECORD, _OnRecord, name=change.collection, keys=unsure)
        return Counter({each.key: each.visitors for each in found})

    def allowance(self, key: VisitKey, times: int) -> int:
        """How many of these uses `max_per_visitor` admits."""
        most, visit = self._change.settings.max_per_visitor, self._visits.get(key)
        return times if most is None else max(min(times, most - (visit.times if visit else 0)), 0)

    def add(self, key: VisitKey, subject: Subject, spelling: str, times: int, at: float) -> Effects:
        """Put uses on record. Returns the visit's effects, for the caller to add to."""
        change, visit = self._change, self._visits.setdefault(key, Visit())
        self._changed.add(key)
        if (heat := visit.heat(change)) and (half_life := change.settings.half_life):
            visit.effects.heat = heat.plus(Heat(times, at, times), half_life)
        added = visit.spellings
        if spelling not in added and len(added) >= MAX_SPELLINGS:
            spelling = next(iter(added))
        added[spelling] = added.get(spelling, 0) + times
        visit.used_at = change.now
        if visit.counted is None:
            visit.counted = self._count_newcomer(key.key, subject)
        return visit.effects

    def _count_newcomer(self, key: str, subject: Subject) -> bool:
        self._on_record[key] += 1
        may_be_back = self._on_record[key] <= subject.visitors < self._exact_below
        if not may_be_back:
            subject.visitors += 1
        return not may_be_back

    def save(self) -> None:
        change = self._change
        if self._changed:
            rows = [self._visits[key].to_row(key) for key in self._changed]
            change.tx.upsert(visits, change.collection, rows)
            used = SecretRow(_fingerprint(change.head, self._secret), change.now)
            change.tx.upsert(secrets, change.collection, [used])


def some_keys_of(tx: Transaction, name: str, hashed: str) -> list[VisitKey]:
    return tx.rows(_SOME_OF_VISITOR, VisitKey, name=name, hashed=hashed)


def all_of(tx: Transaction, name: str, hashed: str) -> dict[VisitKey, Visit]:
    keys = tx.rows(_OF_VISITOR, VisitKey, name=name, hashed=hashed)
    rows = tx.lookup(visits, VisitRow, name, keys)
    return {VisitKey(row.key, row.visitor): Visit.from_row(row) for row in rows}


def take_back_some(change: Change, hashed: str) -> set[str]:
    """A chunk of the visitor's record. Returns the keys of the sentences."""
    tx, name = change.tx, change.collection
    keys = some_keys_of(tx, name, hashed)
    found = tx.lookup(visits, VisitRow, name, keys)
    sentences = {sentence_key(row.key) for row in found}
    records = change.load(sentences)
    for row in found:
        _take_back(change, records[sentence_key(row.key)], row.key, Visit.from_row(row))
    tx.remove(visits, name, keys)
    return sentences


def _take_back(change: Change, record: Record, key: str, visit: Visit) -> None:
    if (subject := subjects(change.head, record).get(key)) is None:
        return
    if visit.counted:
        subject.visitors = max(subject.visitors - 1, 0)
    if isinstance(subject, Miss):
        add_days(subject.days, visit.effects.days, back=True)
        return
    assert isinstance(subject, Record | Tally)
    if heat := visit.heat(change):
        record.warm(subject, heat.negated(), change.fading)
    if isinstance(subject, Tally):
        subject.learned = max(subject.learned - visit.times, 0)
        return
    for spelling, times in visit.spellings.items():
        record.add(spelling, learned=-times)
    if record.usage:
        add_days(record.usage.days, visit.effects.days, back=True)
    if visit.effects.word and visit.effects.word == record.word.id:
        record.word = visit.effects.word_before or Word()


def has_other_secrets(tx: Transaction, head: Head, secret: str) -> bool:
    """Whether there are records that were made with another visitor_secret."""
    name = head.collection
    used = {row.fingerprint for row in tx.rows(_SECRETS, SecretRow, name=name)}
    return bool(used - {_fingerprint(head, secret)} and tx.rows(_ANY, VisitKey, name=name))
