"""The record of what each visitor added to each sentence: counting, capping and taking it back."""

import json
from collections import Counter
from collections.abc import Collection, Iterable
from typing import NamedTuple

from sqlalchemy import bindparam, func, select

from autocomplete.errors import ConflictError
from autocomplete.model.visitors import visitor_name
from autocomplete.store.change import Change
from autocomplete.store.records import MAX_SPELLINGS, Record
from autocomplete.store.schema import EMPTY, in_collection, secrets, visits
from autocomplete.store.transaction import CHUNK, select_rows, to_json

EXACT_VISITORS = 100
"""Up to this many visitors, or `min_visitors` if more, none is ever counted twice."""


class VisitKey(NamedTuple):
    key: str
    visitor: str


class VisitRow(NamedTuple):
    key: str
    visitor: str
    spellings: str
    used_at: int
    counted: bool


class SecretRow(NamedTuple):
    fingerprint: str
    used_at: int


class _OnRecord(NamedTuple):
    key: str
    visitors: int


OF_SENTENCES = visits.c.key.in_(bindparam("keys", expanding=True))

_ON_RECORD = (
    select(visits.c.key, func.count())
    .where(in_collection(visits), OF_SENTENCES)
    .group_by(visits.c.key)
)
# Only indexed columns: otherwise SQLite prefers a scan to the index.
_OF_VISITOR = (
    select_rows(visits, VisitKey)
    .where(visits.c.visitor == bindparam("hashed"), visits.c.visitor != EMPTY)
    .limit(CHUNK)
)
_ANY = select_rows(visits, VisitKey).limit(1)
_SECRETS = select_rows(secrets, SecretRow)


def visitor_hash(change: Change, visitor: str, secret: str) -> str:
    return change.digest(f"visitor\0{secret}\0{visitor_name(visitor)}")


def _fingerprint(change: Change, secret: str) -> str:
    return change.digest(f"secret\0{secret}")


class Visits:
    """The visits that one change touches.

    A visitor whose record has expired looks new when they return. So a sentence's `visitors` is
    the most that were on record at one time, and a new record raises it only past that.
    """

    def __init__(self, change: Change, keys: Collection[VisitKey], secret: str) -> None:
        self._change = change
        self._secret = secret
        rows = change.tx.lookup(visits, VisitRow, change.collection, list(keys))
        self._rows = {VisitKey(row.key, row.visitor): row for row in rows}
        self._changed: set[VisitKey] = set()
        self._exact_below = max(EXACT_VISITORS, change.settings.min_visitors)
        self._on_record = self._count(visit.key for visit in keys if visit not in self._rows)

    def _count(self, keys: Iterable[str]) -> Counter[str]:
        change, wanted = self._change, set(keys)
        if not wanted:
            return Counter()
        records = change.load(wanted)
        unsure = [key for key in wanted if 0 < records[key].visitors < self._exact_below]
        if not unsure:
            return Counter()
        found = change.tx.rows(_ON_RECORD, _OnRecord, name=change.collection, keys=unsure)
        return Counter({each.key: each.visitors for each in found})

    def admit(self, record: Record, visitor: str, spelling: str, times: int) -> int:
        """Put the use on record as far as the visitor may add it. Returns how far that is."""
        key = VisitKey(record.key, visitor)
        row = self._rows.get(key)
        added: dict[str, int] = json.loads(row.spellings) if row else {}
        if (most := self._change.settings.max_per_visitor) is not None:
            times = min(times, most - sum(added.values()))
            if times <= 0:
                return 0
        if spelling not in added and len(added) >= MAX_SPELLINGS:
            spelling = next(iter(added))
        added[spelling] = added.get(spelling, 0) + times
        counted = bool(row.counted) if row else self._count_newcomer(record)
        self._rows[key] = VisitRow(record.key, visitor, to_json(added), self._change.now, counted)
        self._changed.add(key)
        return times

    def _count_newcomer(self, record: Record) -> bool:
        self._on_record[record.key] += 1
        may_be_back = self._on_record[record.key] <= record.visitors < self._exact_below
        if not may_be_back:
            record.visitors += 1
        return not may_be_back

    def save(self) -> None:
        change = self._change
        if self._changed:
            change.tx.upsert(visits, change.collection, [self._rows[key] for key in self._changed])
            used = SecretRow(_fingerprint(change, self._secret), change.now)
            change.tx.upsert(secrets, change.collection, [used])


def forget_some(change: Change, visitor: str, secret: str) -> int:
    """Take back a chunk of the visitor's record. Returns the number of sentences."""
    tx, name = change.tx, change.collection
    keys = tx.rows(_OF_VISITOR, VisitKey, name=name, hashed=visitor_hash(change, visitor, secret))
    found = tx.lookup(visits, VisitRow, name, keys)
    records = change.load(visit.key for visit in found)
    for visit in found:
        record = records[visit.key]
        if visit.counted:
            record.visitors = max(record.visitors - 1, 0)
        for spelling, times in json.loads(visit.spellings).items():
            record.add(spelling, learned=-times)
    tx.remove(visits, name, keys)
    return len(found)


def require_findable(change: Change, secret: str) -> None:
    """Raise if a visitor without a record may have added something all the same."""
    tx, name = change.tx, change.collection
    used = {row.fingerprint for row in tx.rows(_SECRETS, SecretRow, name=name)}
    if used - {_fingerprint(change, secret)} and tx.rows(_ANY, VisitKey, name=name):
        raise ConflictError(
            f'Nothing was erased: "{name}" has visitors\' records that were made with another '
            "visitor_secret, and cannot be found with this one. Give every process the same."
        )
    if not change.settings.tracks_visitors:
        raise ConflictError(
            f'Nothing was erased: "{name}" does not record visitors, so their commits cannot be '
            "told apart. Delete the sentences, and set min_visitors or max_per_visitor to record."
        )
