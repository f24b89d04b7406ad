"""Trimming a collection's bookkeeping, in steps that keep the lock only briefly.

A clock that jumped forward and back leaves times in the future. They count as now, or they would
hold everything up for as long as the jump.
"""

from collections import Counter
from typing import Any, NamedTuple

from sqlalchemy import Column, Table, bindparam, exists, func, select, tuple_

from autocomplete.clock import DAY
from autocomplete.store import heads
from autocomplete.store.commits import IDEMPOTENCY_SECONDS
from autocomplete.store.feed import STAMPED, Batch
from autocomplete.store.heads import Head
from autocomplete.store.records import ALIVE
from autocomplete.store.schema import (
    ZERO,
    batches,
    collections,
    days,
    idempotency,
    in_collection,
    secrets,
    sentences,
    visits,
)
from autocomplete.store.transaction import CHUNK, Transaction, select_rows

DAYS_KEPT = 90
MAX_INTERVAL = 60
"""The most seconds between two rounds of a collection that has something to trim."""

_CLOCK_SKEW = 60  # Between hosts. A time that is further ahead than this is wrong.
_MAX_ROWS = 10 * CHUNK


class DayRow(NamedTuple):
    day: int
    commits: int


_DUE = (collections.c.tidy_at <= bindparam("now")) | (
    collections.c.tidy_at > bindparam("now") + (MAX_INTERVAL + _CLOCK_SKEW)
)
_DUE_HEADS = heads.ALL.where(_DUE)
_THIS = collections.update().where(in_collection(collections))
_OLDEST_BATCHES = select_rows(batches, Batch).order_by(batches.c.revision).limit(CHUNK)


def due(tx: Transaction) -> list[Head]:
    return tx.rows(_DUE_HEADS, Head, now=tx.now())


def claim(tx: Transaction, head: Head, interval: float) -> bool:
    """Take this round of a collection's housekeeping, unless another process has."""
    statement = _THIS.where(_DUE).values(tidy_at=tx.now() + int(interval))
    return bool(tx.run(statement, name=head.collection, now=tx.now()).rowcount)


def trim_some(tx: Transaction, head: Head, feed_retention: float) -> bool:
    """Remove a chunk of expired bookkeeping. Returns whether there may be more."""
    name, settings = head.collection, head.parsed_settings
    tx.run(_THIS.values(tidy_at=collections.c.tidy_at), name=name)  # Its lock, without a change.
    visit_seconds = int(settings.visitor_days * DAY)
    more = [
        _trim_feed(tx, name, feed_retention),
        _expire(tx, name, idempotency.c.created_at, IDEMPOTENCY_SECONDS),
        _expire(tx, name, visits.c.used_at, visit_seconds),
        _expire(tx, name, secrets.c.used_at, visit_seconds),
    ]
    if settings.retention_days is None:
        oldest = select(func.min(batches.c.revision)).where(in_collection(batches))
        nothing_left = _THIS.where(
            _is_empty(idempotency),
            _is_empty(visits),
            collections.c.revision == oldest.scalar_subquery(),
        )
        tx.run(nothing_left.values(tidy_at=None), name=name)
    return any(more)


def _is_empty(table: Table) -> Any:
    return ~exists().where(in_collection(table))


def _expire(tx: Transaction, name: str, stamp: Column[int], lifetime: int) -> bool:
    table, now = stamp.table, tx.now()
    removed = tx.remove_some(table, name, stamp != ZERO, stamp < now - lifetime)
    key = list(table.primary_key)
    ahead = select(*key).where(in_collection(table), stamp != ZERO, stamp > now + _CLOCK_SKEW)
    ahead = ahead.limit(CHUNK).correlate(None)
    restamp = table.update().where(tuple_(*key).in_(ahead)).values({stamp: now})
    return CHUNK in (removed, tx.run(restamp, name=name).rowcount)


def _trim_feed(tx: Transaction, name: str, retention: float) -> bool:
    """The oldest batch that stays is the horizon: a follower at or after it has missed nothing."""
    now = tx.now()
    oldest = tx.rows(_OLDEST_BATCHES, Batch, name=name)
    trimmed, rows = oldest[:1], 0
    for batch in oldest[1:]:
        recent = now - retention < batch.created_at <= now + _CLOCK_SKEW
        if recent or rows >= _MAX_ROWS:
            break
        trimmed.append(batch)
        rows += batch.size
    if len(trimmed) < 2:
        return False
    horizon = trimmed.pop()
    span = {"name": name, "after": trimmed[0].revision, "last": horizon.revision}
    tx.run(sentences.delete().where(in_collection(sentences), STAMPED, ~ALIVE), **span)
    if any(batch.created_at > now for batch in [*trimmed, horizon]):
        for stamp in (sentences.c.used_at, sentences.c.created_at):
            ahead = sentences.update().where(in_collection(sentences), STAMPED, stamp > now)
            tx.run(ahead.values({stamp: now}), **span)
    tx.upsert(batches, name, [horizon._replace(created_at=min(horizon.created_at, now))])
    tx.remove(batches, name, [(batch.revision,) for batch in trimmed])
    _add_to_days(tx, name, trimmed)
    return True


def _add_to_days(tx: Transaction, name: str, trimmed: list[Batch]) -> None:
    today = tx.now() // DAY
    per_day: Counter[int] = Counter()
    for batch in trimmed:
        per_day[min(batch.created_at // DAY, today)] += batch.commits
    for row in tx.lookup(days, DayRow, name, [(day,) for day in per_day]):
        per_day[row.day] += row.commits
    tx.upsert(days, name, [DayRow(day, commits) for day, commits in per_day.items() if commits])
    tx.run(days.delete().where(in_collection(days), days.c.day < today - DAYS_KEPT), name=name)
