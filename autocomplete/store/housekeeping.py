"""Trimming a collection's bookkeeping, in steps that keep the lock only briefly.

A clock that jumped forward and back leaves times in the future. They count as now, or they would
hold everything up for as long as the jump.
"""

from collections.abc import Callable
from typing import NamedTuple

from sqlalchemy import Column, bindparam, func, select, tuple_

from autocomplete.db import schema
from autocomplete.db.schema import (
    ZERO,
    batches,
    collections,
    idempotency,
    in_collection,
    secrets,
    sentences,
)
from autocomplete.db.transaction import CHUNK, Transaction, select_rows
from autocomplete.store import checkpoints, collection_rows, daily_commits, recent, visits
from autocomplete.store.collection_rows import CollectionRow
from autocomplete.store.feed import STAMPED, ChangeRow
from autocomplete.store.housekeeping_schedule import CLOCK_SKEW, HousekeepingSchedule
from autocomplete.store.idempotency import IDEMPOTENCY_SECONDS
from autocomplete.store.sentence_rows import ALIVE

_MAX_ROWS = 10 * CHUNK

_DUE = (collections.c.tidy_at <= bindparam("now")) | (collections.c.tidy_at > bindparam("furthest"))
_DUE_HEADS = select(*collection_rows.COLUMNS).where(_DUE)
_COUNT = select(func.count()).select_from(collections)
_THIS = collections.update().where(in_collection(collections))
_CLAIM = _THIS.where(_DUE).values(tidy_at=bindparam("due"))
_LOCK = _THIS.values(tidy_at=collections.c.tidy_at).returning(collections.c.revision)
_PLAN = _THIS.values(tidy_at=bindparam("due"))
_OLDEST_BATCHES = (
    select_rows(batches, ChangeRow).order_by(batches.c.revision).limit(bindparam("most"))
)
_TOMBSTONES = in_collection(sentences) & STAMPED & ~ALIVE
_LAST_TOMBSTONE = select(func.max(sentences.c.revision)).where(_TOMBSTONES)
_ANY_RECORD = [
    select(table.c.collection).where(in_collection(table)).limit(1)
    for table in (idempotency, schema.visits, schema.recent)
]


class HousekeepingRound(NamedTuple):
    """One look at all collections."""

    schedule: HousekeepingSchedule
    collections: int

    @classmethod
    def of(cls, tx: Transaction, schedule: HousekeepingSchedule) -> "HousekeepingRound":
        return cls(schedule, tx.run(_COUNT).scalar_one())

    def _times(self, tx: Transaction) -> dict[str, int]:
        return {"now": tx.now(), "furthest": tx.now() + self.schedule.furthest(self.collections)}

    def due(self, tx: Transaction) -> list[CollectionRow]:
        return tx.rows(_DUE_HEADS, CollectionRow, **self._times(tx))

    def claim(self, tx: Transaction, collection_row: CollectionRow) -> bool:
        """Take this round of a collection's housekeeping, unless another process has."""
        due = tx.now() + self.schedule.interval
        return bool(
            tx.run(_CLAIM, name=collection_row.collection, due=due, **self._times(tx)).rowcount
        )

    def trim_some(
        self,
        tx: Transaction,
        collection_row: CollectionRow,
        on_erasure: Callable[[float], None] = lambda at: None,
    ) -> bool:
        """Remove a chunk of expired bookkeeping. Returns whether there may be more.

        If a change that may have erased text leaves the feed, `on_erasure` gets its time. From
        then on no row holds that text, not even a tombstone.
        """
        name = collection_row.collection
        number = tx.run(_LOCK, name=name).scalar()
        visit_seconds = collection_row.parsed_settings.visitor_seconds
        more = [
            _trim_feed(tx, name, self.schedule.feed_retention, on_erasure),
            _expire(tx, name, idempotency.c.created_at, IDEMPOTENCY_SECONDS),
            visits.expire_some(tx, name, before=tx.now() - visit_seconds),
            _restamp_future(tx, name, schema.visits.c.used_at),
            _expire(tx, name, secrets.c.used_at, visit_seconds),
            recent.expire_some(tx, collection_row),
        ]
        if (
            not any(more) and number == collection_row.change_number
        ):  # A busy one keeps the claim's date.
            tx.run(_PLAN, name=name, due=self._next_due(tx, collection_row))
        return any(more)

    def _next_due(self, tx: Transaction, collection_row: CollectionRow) -> int | None:
        name, schedule, now = collection_row.collection, self.schedule, tx.now()
        dates = [
            max(batch.created_at + int(schedule.feed_retention), now + schedule.interval)
            for batch in tx.rows(_OLDEST_BATCHES, ChangeRow, name=name, most=2)[1:]
        ]
        has_records = any(tx.run(query, name=name).first() for query in _ANY_RECORD)
        if has_records or collection_row.parsed_settings.retention_days is not None:
            dates.append(now + schedule.resting(self.collections))
        return min(dates, default=None)


def _expire(tx: Transaction, name: str, stamp: Column[int], lifetime: int) -> bool:
    """Remove a chunk of the rows that are older than that. Return True if there may be more."""
    removed = tx.remove_some(stamp.table, name, stamp != ZERO, stamp < tx.now() - lifetime)
    return _restamp_future(tx, name, stamp) or removed == CHUNK


def _restamp_future(tx: Transaction, name: str, stamp: Column[int]) -> bool:
    """Set a chunk of the times that lie ahead to now. Return True if there may be more."""
    table, now = stamp.table, tx.now()
    key = list(table.primary_key)
    ahead = select(*key).where(in_collection(table), stamp != ZERO, stamp > now + CLOCK_SKEW)
    ahead = ahead.limit(CHUNK).correlate(None)
    restamp = table.update().where(tuple_(*key).in_(ahead)).values({stamp: now})
    return bool(tx.run(restamp, name=name).rowcount == CHUNK)


def _trim_feed(
    tx: Transaction, name: str, retention: float, on_erasure: Callable[[float], None]
) -> bool:
    """Remove a chunk of the expired changes with their tombstones. Returns whether there were any.

    The oldest batch that stays is the horizon: a follower at or after it has missed nothing.
    """
    now = tx.now()
    oldest = tx.rows(_OLDEST_BATCHES, ChangeRow, name=name, most=CHUNK)
    trimmed, rows = oldest[:1], 0
    for batch in oldest[1:]:
        recent = now - retention < batch.created_at <= now + CLOCK_SKEW
        if recent or rows >= _MAX_ROWS:
            break
        trimmed.append(batch)
        rows += batch.size
    if len(trimmed) < 2:
        return False
    # Commits only add. Any other change may have erased text, with or without a tombstone.
    if edits := [batch.created_at for batch in trimmed[1:] if not batch.commits]:
        on_erasure(min(now, *edits))
    horizon = trimmed.pop()
    span = {"name": name, "after": trimmed[0].revision, "last": horizon.revision}
    if last_purged := tx.run(_LAST_TOMBSTONE, **span).scalar() or 0:
        tx.run(sentences.delete().where(_TOMBSTONES), **span)
    checkpoints.move_along(tx, name, trimmed[0].revision, horizon.revision, last_purged)
    if any(batch.created_at > now for batch in [*trimmed, horizon]):
        for stamp in (sentences.c.used_at, sentences.c.created_at):
            ahead = sentences.update().where(in_collection(sentences), STAMPED, stamp > now)
            tx.run(ahead.values({stamp: now}), **span)
    tx.upsert(batches, name, [horizon._replace(created_at=min(horizon.created_at, now))])
    tx.remove(batches, name, [(batch.revision,) for batch in trimmed])
    daily_commits.keep(tx, name, trimmed)
    return True
