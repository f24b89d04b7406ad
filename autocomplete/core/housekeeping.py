"""Trimming a collection's feed and expired records, in steps that keep its lock only briefly.

A clock that jumped forward and back leaves times in the future. They count as now, or they would
hold everything up for as long as the jump.
"""

from typing import NamedTuple

from sqlalchemy import Column, bindparam, func, select, tuple_

from autocomplete.core import checkpoints, collection_rows, daily_commits
from autocomplete.core.collection_rows import CollectionRow
from autocomplete.core.commits.idempotency import IDEMPOTENCY_SECONDS
from autocomplete.core.feed import STAMPED, ChangeRow
from autocomplete.core.hooks import hooks
from autocomplete.core.housekeeping_schedule import CLOCK_SKEW, HousekeepingSchedule
from autocomplete.core.sentence_rows import ALIVE
from autocomplete.core.tables import collections, feed_changes, idempotency, sentences
from autocomplete.db.schema import ZERO, by_collection, in_collection
from autocomplete.db.transaction import CHUNK, Transaction, select_rows

_MAX_ROWS = 10 * CHUNK

_DUE = (collections.c.tidy_at <= bindparam("now")) | (collections.c.tidy_at > bindparam("furthest"))
_DUE_COLLECTIONS = select(*collection_rows.COLUMNS).where(_DUE)
_COUNT = select(func.count()).select_from(collections)
_THIS = collections.update().where(in_collection(collections))
_CLAIM = _THIS.where(_DUE).values(tidy_at=bindparam("due"))
_LOCK = _THIS.values(tidy_at=collections.c.tidy_at).returning(collections.c.change_number)
_PLAN = _THIS.values(tidy_at=bindparam("due"))
_OLDEST_CHANGES = (
    select_rows(feed_changes, ChangeRow)
    .order_by(feed_changes.c.change_number)
    .limit(bindparam("most"))
)
_TOMBSTONES = in_collection(sentences) & STAMPED & ~ALIVE
_LAST_TOMBSTONE = select(func.max(sentences.c.change_number)).where(_TOMBSTONES)


class HousekeepingRound(NamedTuple):
    """One round of housekeeping. Its intervals depend on how many collections there are."""

    schedule: HousekeepingSchedule
    collections: int

    @classmethod
    def of(cls, tx: Transaction, schedule: HousekeepingSchedule) -> "HousekeepingRound":
        """Count the collections, and return a round for them."""
        return cls(schedule, tx.run(_COUNT).scalar_one())

    def _times(self, tx: Transaction) -> dict[str, int]:
        return {
            "now": tx.now(),
            "furthest": tx.now() + self.schedule.longest_delay(self.collections),
        }

    def due(self, tx: Transaction) -> list[CollectionRow]:
        """Return the collections whose housekeeping is due, or is planned implausibly far ahead."""
        return tx.rows(_DUE_COLLECTIONS, CollectionRow, **self._times(tx))

    def claim(self, tx: Transaction, collection_row: CollectionRow) -> bool:
        """Take on a collection's housekeeping. Return False if another process has done so."""
        due = tx.now() + self.schedule.interval
        return bool(
            tx.run(_CLAIM, name=collection_row.collection, due=due, **self._times(tx)).rowcount
        )

    def trim_some(self, tx: Transaction, collection_row: CollectionRow) -> bool:
        """Remove a chunk of the expired changes and records. Return True if there may be more.

        The last step also plans the collection's next round.
        """
        name = collection_row.collection
        number = tx.run(_LOCK, name=name).scalar()
        more = [
            _trim_feed(tx, name, self.schedule.feed_retention),
            expire_some(tx, name, idempotency.c.created_at, IDEMPOTENCY_SECONDS),
            *(tidy(tx, collection_row) for tidy in hooks().tidy),
        ]
        # A collection that has changed meanwhile keeps the date that `claim` gave it.
        if not any(more) and number == collection_row.change_number:
            tx.run(_PLAN, name=name, due=self._next_due(tx, collection_row))
        return any(more)

    def _next_due(self, tx: Transaction, collection_row: CollectionRow) -> int | None:
        """Return when the collection next needs housekeeping, or None if not before it changes."""
        name, schedule, now = collection_row.collection, self.schedule, tx.now()
        dates = [
            max(change.created_at + int(schedule.feed_retention), now + schedule.interval)
            for change in tx.rows(_OLDEST_CHANGES, ChangeRow, name=name, most=2)[1:]
        ]
        has_records = any(
            tx.run(
                select(table.c.collection).where(in_collection(table)).limit(1), name=name
            ).first()
            for table in by_collection()
            if table.info["expires"]
        )
        if has_records or collection_row.parsed_settings.retention_days is not None:
            dates.append(now + schedule.idle_interval(self.collections))
        return min(dates, default=None)


def expire_some(tx: Transaction, name: str, stamp: Column[int], lifetime: int) -> bool:
    """Remove a chunk of the rows that are older than that. Return True if there may be more."""
    removed = tx.remove_some(stamp.table, name, stamp != ZERO, stamp < tx.now() - lifetime)
    return restamp_future(tx, name, stamp) or removed == CHUNK


def restamp_future(tx: Transaction, name: str, stamp: Column[int]) -> bool:
    """Set a chunk of the times that lie ahead to now. Return True if there may be more."""
    table, now = stamp.table, tx.now()
    key = list(table.primary_key)
    ahead = select(*key).where(in_collection(table), stamp != ZERO, stamp > now + CLOCK_SKEW)
    ahead = ahead.limit(CHUNK).correlate(None)
    restamp = table.update().where(tuple_(*key).in_(ahead)).values({stamp: now})
    return bool(tx.run(restamp, name=name).rowcount == CHUNK)


def _trim_feed(tx: Transaction, name: str, retention: float) -> bool:
    """Remove a chunk of the expired changes with their tombstones. Return True if any went.

    The oldest change that stays is the *horizon*: a replica at or after it has missed nothing. If a
    change that may have erased text expires, this reports an erasure, since from then on not even a
    tombstone holds that text.
    """
    now = tx.now()
    oldest = tx.rows(_OLDEST_CHANGES, ChangeRow, name=name, most=CHUNK)
    trimmed, rows = oldest[:1], 0
    for change in oldest[1:]:
        is_recent = now - retention < change.created_at <= now + CLOCK_SKEW
        if is_recent or rows >= _MAX_ROWS:
            break
        trimmed.append(change)
        rows += change.size
    if len(trimmed) < 2:
        return False
    # Commits only add. Any other change may have erased text, with or without a tombstone.
    if edits := [change.created_at for change in trimmed[1:] if not change.commits]:
        tx.note_erasure(min(now, *edits))
    horizon = trimmed.pop()
    span = {"name": name, "after": trimmed[0].change_number, "last": horizon.change_number}
    if last_purged := tx.run(_LAST_TOMBSTONE, **span).scalar():
        tx.run(sentences.delete().where(_TOMBSTONES), **span)
        checkpoints.remove_before(tx, name, last_purged)
    if any(change.created_at > now for change in [*trimmed, horizon]):
        for stamp in (sentences.c.last_used_at, sentences.c.first_used_at):
            ahead = sentences.update().where(in_collection(sentences), STAMPED, stamp > now)
            tx.run(ahead.values({stamp: now}), **span)
    tx.upsert(feed_changes, name, [horizon._replace(created_at=min(horizon.created_at, now))])
    tx.remove(feed_changes, name, [(change.change_number,) for change in trimmed])
    daily_commits.keep(tx, name, trimmed)
    return True
