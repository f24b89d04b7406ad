"""Checkpoints, which let a cache file be caught up although it is older than the feed.

Every sentence's row carries the number of its last change. So trimming the feed loses only two
things: the tombstones, and the proof that the file's feed position belongs to this history. A
checkpoint is that proof. It lasts until a tombstone from a later change is trimmed.
"""

from typing import NamedTuple

from sqlalchemy import bindparam, func, select

from autocomplete.core.tables import batches, checkpoints, collections
from autocomplete.db.schema import in_collection
from autocomplete.db.transaction import Transaction

# A collection keeps this many: one for every host's cache file, and for the files before those.
_KEPT = 100


class FeedPosition(NamedTuple):
    """A place in a collection's history. The random id tells apart histories that diverged."""

    number: int
    id: int


class _CheckpointRow(NamedTuple):
    """A feed position, and the number of the feed's oldest change when it last held."""

    revision: int
    batch: int
    horizon: int


_IN_COLLECTION = in_collection(checkpoints)
_HORIZON = select(func.min(batches.c.revision)).where(in_collection(batches))
_IN_FEED = select(batches.c.batch).where(
    in_collection(batches), batches.c.revision == bindparam("number")
)
_LOCK = collections.update().where(in_collection(collections)).values(policy=collections.c.policy)


def make(tx: Transaction, collection: str, position: FeedPosition) -> None:
    """Store a checkpoint for the position if the feed still has it, and drop the oldest ones."""
    tx.run(_LOCK, name=collection)
    if tx.run(_IN_FEED, name=collection, number=position.number).scalar() == position.id:
        horizon = tx.run(_HORIZON, name=collection).scalar_one()
        tx.upsert(checkpoints, collection, [_CheckpointRow(position.number, position.id, horizon)])
        newest = (
            select(checkpoints.c.revision)
            .where(_IN_COLLECTION)
            .order_by(checkpoints.c.revision.desc())
        )
        surplus = tx.run(newest.offset(_KEPT).limit(_KEPT), name=collection).all()
        tx.remove(checkpoints, collection, [tuple(row) for row in surplus])


def covers(tx: Transaction, collection: str, position: FeedPosition) -> bool:
    """Return True if the rows stamped after the position show all that has happened since."""
    found = tx.lookup(checkpoints, _CheckpointRow, collection, [(position.number,)])
    # Release 1.0 trims without moving the checkpoints along, which voids them.
    return found == [
        _CheckpointRow(position.number, position.id, tx.run(_HORIZON, name=collection).scalar())
    ]


def move_along(tx: Transaction, collection: str, old: int, new: int, last_purged: int) -> None:
    """Update the checkpoints after the feed's oldest change has moved from `old` to `new`.

    Tombstones up to the change `last_purged` are gone, so checkpoints before that are removed.
    """
    void = (checkpoints.c.horizon != old) | (checkpoints.c.revision < last_purged)
    tx.run(checkpoints.delete().where(_IN_COLLECTION, void), name=collection)
    tx.run(checkpoints.update().where(_IN_COLLECTION).values(horizon=new), name=collection)
