"""Reading a collection, and then what changed in it. Call these within one snapshot."""

import secrets
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple, TypeVar

from sqlalchemy import ColumnElement, bindparam

from autocomplete.store.records import ALIVE, FeedRow, SentenceRow
from autocomplete.store.schema import ZERO, batches, sentences
from autocomplete.store.transaction import CHUNK, Transaction, select_rows

PAGE = 5000

R = TypeVar("R", FeedRow, SentenceRow)


class Mark(NamedTuple):
    """A place in a collection's history. The random id tells apart histories that diverged."""

    number: int
    id: int


class Batch(NamedTuple):
    """The record of one change."""

    revision: int
    batch: int
    size: int
    commits: int
    created_at: int

    @property
    def mark(self) -> Mark:
        return Mark(self.revision, self.batch)


def new_id() -> int:
    return secrets.randbits(62)


STAMPED = (
    (sentences.c.revision != ZERO)
    & (sentences.c.revision > bindparam("after"))
    & (sentences.c.revision <= bindparam("last"))
)
"""The rows of the changes after `after`, up to `last`."""

_STAMPED_ROWS = select_rows(sentences, FeedRow).where(STAMPED)
_BATCHES_FROM = (
    select_rows(batches, Batch)
    .where(batches.c.revision >= bindparam("number"))
    .order_by(batches.c.revision)
)


def scan(
    tx: Transaction,
    collection: str,
    kind: type[R],
    where: ColumnElement[bool] = ALIVE,
    **parameters: Any,
) -> Iterator[list[R]]:
    """The collection's sentences in key order, a page at a time."""
    query = (
        select_rows(sentences, kind)
        .where(sentences.c.key > bindparam("after"), where)
        .order_by(sentences.c.key)
        .limit(PAGE)
    )
    after = ""
    while rows := tx.rows(query, kind, name=collection, after=after, **parameters):
        after = rows[-1].key
        yield rows
        if len(rows) < PAGE:
            return


def changes(
    tx: Transaction, collection: str, cursor: Mark, later: Iterable[Mark]
) -> Iterator[list[FeedRow]] | None:
    """The rows changed after the cursor, in pages of whole changes.

    None if the cursor or a later mark is not in this history: its tombstones have been trimmed,
    or the database was restored from a backup.
    """
    found = tx.rows(_BATCHES_FROM, Batch, name=collection, number=cursor.number)
    if not {batch.mark for batch in found}.issuperset([cursor, *later]):
        return None
    return _pages(tx, collection, cursor.number, found[1:])


def _pages(
    tx: Transaction, collection: str, after: int, newer: list[Batch]
) -> Iterator[list[FeedRow]]:
    size = 0
    for batch in newer:
        size += batch.size
        if size >= CHUNK or (size and batch is newer[-1]):
            yield tx.rows(_STAMPED_ROWS, FeedRow, name=collection, after=after, last=batch.revision)
            after, size = batch.revision, 0
