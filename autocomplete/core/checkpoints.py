"""Checkpoints, which let a cache file be caught up although it is older than the feed.

Every sentence's row carries the number of its last change. So trimming the feed loses only two
things: the tombstones, and the proof that the file's feed position belongs to this history. A
checkpoint is that proof. It lasts until a tombstone from a later change is trimmed.
"""

from typing import NamedTuple

from sqlalchemy import bindparam, select

from autocomplete.core.collection_rows import FeedPosition
from autocomplete.core.tables import checkpoints, collections, feed_changes
from autocomplete.db.schema import in_collection
from autocomplete.db.transaction import Transaction

# A collection keeps this many: one for every host's cache file, and for the files before those.
_KEPT = 100


class _CheckpointRow(NamedTuple):
    """A feed position."""

    change_number: int
    change_id: int


_IN_COLLECTION = in_collection(checkpoints)
_IN_FEED = select(feed_changes.c.change_id).where(
    in_collection(feed_changes), feed_changes.c.change_number == bindparam("number")
)
_LOCK = (
    collections.update()
    .where(in_collection(collections))
    .values(rules_version=collections.c.rules_version)
)


def make(tx: Transaction, collection: str, position: FeedPosition) -> None:
    """Store a checkpoint for the position if the feed still has it, and drop the oldest ones."""
    tx.run(_LOCK, name=collection)
    if tx.run(_IN_FEED, name=collection, number=position.number).scalar() == position.id:
        tx.upsert(checkpoints, collection, [_CheckpointRow(*position)])
        newest = (
            select(checkpoints.c.change_number)
            .where(_IN_COLLECTION)
            .order_by(checkpoints.c.change_number.desc())
        )
        surplus = tx.run(newest.offset(_KEPT).limit(_KEPT), name=collection).all()
        tx.remove(checkpoints, collection, [tuple(row) for row in surplus])


def covers(tx: Transaction, collection: str, position: FeedPosition) -> bool:
    """Return True if the rows stamped after the position show all that has happened since."""
    found = tx.lookup(checkpoints, _CheckpointRow, collection, [(position.number,)])
    return found == [_CheckpointRow(*position)]


def remove_before(tx: Transaction, collection: str, number: int) -> None:
    """Remove the checkpoints from before this change, whose tombstones have just been trimmed."""
    void = checkpoints.c.change_number < number
    tx.run(checkpoints.delete().where(_IN_COLLECTION, void), name=collection)
