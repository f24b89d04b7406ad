"""Trimming a collection's bookkeeping, in steps that keep the lock only briefly.

A clock that jumped forward and back leaves times in the future. They count as now, or they would
hold everything up for as long as the jump.
"""

from collections.abc import Callable
from typing import NamedTuple

from sqlalchemy import Column, bindparam, func, select, tuple_

from autocomplete.store import checkpoints, days, heads, recent, schema, visits
from autocomplete.store.commits import IDEMPOTENCY_SECONDS
from autocomplete.store.feed import STAMPED, Batch
from autocomplete.store.heads import Head
from autocomplete.store.records import ALIVE
from autocomplete.store.schedule import CLOCK_SKEW, Schedule
from autocomplete.store.schema import (
    ZERO,
    batches,
    collections,
    idempotency,
    in_collection,
    secrets,
    sentences,
)
from autocomplete.store.transaction import CHUNK, Transaction, select_rows

_MAX_ROWS = 10 * CHUNK

_DUE = (collections.c.tidy_at <= bindparam("now")) | (collections.c.tidy_at > bindparam("furthest"))
_DUE_HEADS = select(*heads.COLUMNS).where(_DUE)
_COUNT = select(func.count()).select_from(collections)
_THIS = collections.update().where(in_collection(collections))
_CLAIM = _THIS.where(_DUE).values(tidy_at=bindparam("due"))
_LOCK = _THIS.values(tidy_at=collections.c.tidy_at).returning(collections.c.revision)
_PLAN = _THIS.values(tidy_at=bindparam("due"))
_OLDEST_BATCHES = select_rows(batches, Batch).order_by(batches.c.revision).limit(bindparam("most"))
_TOMBSTONES = in_collection(sentences) & STAMPED & ~ALIVE
_LAST_TOMBSTONE = select(func.max(sentences.c.revision)).where(_TOMBSTONES)
_ANY_RECORD = [
    select(table.c.collection).where(in_collection(table)).limit(1)
    for table in (idempotency, schema.visits, schema.recent)
]


class Round(NamedTuple):
    """One look at all collections."""

    schedule: Schedule
    collections: int

    @classmethod
    def of(cls, tx: Transaction, schedule: Schedule) -> "Round":
        return cls(schedule, tx.run(_COUNT).scalar_one())

    def _times(self, tx: Transaction) -> dict[str, int]:
        return {"now": tx.now(), "furthest": tx.now() + self.schedule.furthest(self.collections)}

    def due(self, tx: Transaction) -> list[Head]:
        return tx.rows(_DUE_HEADS, Head, **self._times(tx))

    def claim(self, tx: Transaction, head: Head) -> bool:
        """Take this round of a collection's housekeeping, unless another process has."""
        due = tx.now() + self.schedule.interval
        return bool(tx.run(_CLAIM, name=head.collection, due=due, **self._times(tx)).rowcount)

    def trim_some(
        self, tx: Transaction, head: Head, on_erasure: Callable[[float], None] = lambda at: None
    ) -> bool:
        """Remove a chunk of expired bookkeeping. Returns whether there may be more.

        If a change that may have erased text leaves the feed, `on_erasure` gets its time. From
        then on no row holds that text, not even a tombstone.
        """
        name = head.collection
        number = tx.run(_LOCK, name=name).scalar()
        visit_seconds = head.parsed_settings.visitor_seconds
        more = [
            _trim_feed(tx, name, self.schedule.feed_retention, on_erasure),
            _expire(tx, name, idempotency.c.created_at, IDEMPOTENCY_SECONDS),
            visits.expire_some(tx, name, before=tx.now() - visit_seconds),
            _restamp_future(tx, name, schema.visits.c.used_at),
            _expire(tx, name, secrets.c.used_at, visit_seconds),
            recent.expire_some(tx, head),
        ]
        if not any(more) and number == head.revision:  # A busy one keeps the claim's date.
            tx.run(_PLAN, name=name, due=self._next_due(tx, head))
        return any(more)

    def _next_due(self, tx: Transaction, head: Head) -> int | None:
        name, schedule, now = head.collection, self.schedule, tx.now()
        dates = [
            max(batch.created_at + int(schedule.feed_retention), now + schedule.interval)
            for batch in tx.rows(_OLDEST_BATCHES, Batch, name=name, most=2)[1:]
        ]
        has_records = any(tx.run(query, name=name).first() for query in _ANY_RECORD)
        if has_records or head.parsed_settings.retention_days is not None:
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
    oldest = tx.rows(_OLDEST_BATCHES, Batch, name=name, most=CHUNK)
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
    days.keep(tx, name, trimmed)
    return True
