"""Letting a cache file be older than the feed.

Every row carries the number of its last change, so all that trimming loses is the tombstones, and
the proof that the file's mark is in this history. A checkpoint is that proof. It lasts until a
later tombstone is trimmed.
"""

from typing import NamedTuple

from sqlalchemy import bindparam, func, select

from autocomplete.db.schema import batches, checkpoints, collections, in_collection
from autocomplete.db.transaction import Transaction

_KEPT = 100  # For each collection. Every host's file has one, and so do the files before it.


class FeedPosition(NamedTuple):
    """A place in a collection's history. The random id tells apart histories that diverged."""

    number: int
    id: int


class _Row(NamedTuple):
    revision: int
    batch: int
    horizon: int


_MINE = in_collection(checkpoints)
_HORIZON = select(func.min(batches.c.revision)).where(in_collection(batches))
_IN_FEED = select(batches.c.batch).where(
    in_collection(batches), batches.c.revision == bindparam("number")
)
_LOCK = collections.update().where(in_collection(collections)).values(policy=collections.c.policy)


def make(tx: Transaction, collection: str, position: FeedPosition) -> None:
    tx.run(_LOCK, name=collection)
    if tx.run(_IN_FEED, name=collection, number=position.number).scalar() == position.id:
        horizon = tx.run(_HORIZON, name=collection).scalar_one()
        tx.upsert(checkpoints, collection, [_Row(position.number, position.id, horizon)])
        newest = select(checkpoints.c.revision).where(_MINE).order_by(checkpoints.c.revision.desc())
        surplus = tx.run(newest.offset(_KEPT).limit(_KEPT), name=collection).all()
        tx.remove(checkpoints, collection, [tuple(row) for row in surplus])


def covers(tx: Transaction, collection: str, position: FeedPosition) -> bool:
    """Whether the rows stamped after the mark are all that has happened since."""
    found = tx.lookup(checkpoints, _Row, collection, [(position.number,)])
    # Release 1.0 trims without moving the checkpoints along, which voids them.
    return found == [_Row(position.number, position.id, tx.run(_HORIZON, name=collection).scalar())]


def move_along(tx: Transaction, collection: str, old: int, new: int, last_purged: int) -> None:
    """The feed's horizon has moved, and the tombstones up to `last_purged` are gone."""
    void = (checkpoints.c.horizon != old) | (checkpoints.c.revision < last_purged)
    tx.run(checkpoints.delete().where(_MINE, void), name=collection)
    tx.run(checkpoints.update().where(_MINE).values(horizon=new), name=collection)
