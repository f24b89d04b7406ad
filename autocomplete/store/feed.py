"""Reading a collection, and then what changed in it. Call these within one snapshot."""

from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple, TypeVar

from sqlalchemy import ColumnElement, bindparam, func, select

from autocomplete.db.backends.interface import Backend
from autocomplete.db.schema import ZERO, batches, in_collection, sentences
from autocomplete.db.transaction import Query, Transaction, select_rows
from autocomplete.model.sentences import FeedRow
from autocomplete.store import checkpoints
from autocomplete.store.checkpoints import FeedPosition
from autocomplete.store.sentence_rows import ALIVE

PAGE = 5000

R = TypeVar("R", bound=NamedTuple)


class ChangeRow(NamedTuple):
    """The record of one change."""

    revision: int
    batch: int
    size: int
    commits: int
    created_at: int

    @property
    def position(self) -> FeedPosition:
        return FeedPosition(self.revision, self.batch)


STAMPED = (
    (sentences.c.revision != ZERO)
    & (sentences.c.revision > bindparam("after"))
    & (sentences.c.revision <= bindparam("last"))
)
"""The rows of the changes after `after`, up to `last`."""

_STAMPED_ROWS = select_rows(sentences, FeedRow).where(STAMPED)
_ROWS_AFTER = (
    select_rows(sentences, FeedRow)
    .where(sentences.c.revision != ZERO, sentences.c.revision > bindparam("after"))
    .order_by(sentences.c.revision)
    .limit(PAGE)
)
_NTH_ROW = select(sentences.c.key).where(in_collection(sentences)).offset(bindparam("n")).limit(1)
_BATCHES_FROM = (
    select_rows(batches, ChangeRow)
    .where(batches.c.revision >= bindparam("number"))
    .order_by(batches.c.revision)
)


def _page(kind: type[R], where: ColumnElement[bool]) -> Query:
    rows = select_rows(sentences, kind).where(sentences.c.key > bindparam("after"), where)
    return rows.order_by(sentences.c.key).limit(PAGE)


_LIVE_PAGE = _page(FeedRow, ALIVE).subquery()


def scan(
    tx: Transaction, collection: str, kind: type[R], where: ColumnElement[bool] = ALIVE
) -> Iterator[list[R]]:
    """The collection's sentences in key order, a page at a time. The key is the first field."""
    query, after = _page(kind, where), ""
    while rows := tx.rows(query, kind, name=collection, after=after):
        after = rows[-1][0]
        yield rows
        if len(rows) < PAGE:
            return


@cache
def _raw_page(backend: type[Backend]) -> Query:
    return select(backend.pack(_LIVE_PAGE), func.max(_LIVE_PAGE.c.key), func.count())


def raw_pages(tx: Transaction, collection: str) -> Iterator[tuple[str, int]]:
    """Like `scan`, but each page is its FeedRows as JSON, not yet parsed, and their number."""
    after, size = "", PAGE
    while size == PAGE:
        page, after, size = tx.run(_raw_page(tx.backend), name=collection, after=after).one()
        if size:
            yield page, size


def has_rows(tx: Transaction, collection: str, least: int) -> bool:
    return tx.run(_NTH_ROW, name=collection, n=least - 1).first() is not None


def changes_after(
    tx: Transaction, collection: str, cursor: FeedPosition, later: Iterable[FeedPosition] = ()
) -> list[ChangeRow] | None:
    """The changes after the cursor, as far as the feed still has their records.

    None if the cursor or a later mark is not known to be in this history: tombstones have been
    trimmed since, or the database was restored from a backup.
    """
    found = tx.rows(_BATCHES_FROM, ChangeRow, name=collection, number=cursor.number)
    marks = {batch.position for batch in found}
    known = cursor in marks or checkpoints.covers(tx, collection, cursor)
    if not known or not marks.issuperset(later):
        return None
    return [batch for batch in found if batch.revision > cursor.number]


def rows_after(tx: Transaction, collection: str, number: int) -> Iterator[list[FeedRow]]:
    """The rows that later changes have stamped, in pages of whole changes."""
    while len(rows := tx.rows(_ROWS_AFTER, FeedRow, name=collection, after=number)) == PAGE:
        number = rows[-1].revision
        last = tx.rows(_STAMPED_ROWS, FeedRow, name=collection, after=number - 1, last=number)
        yield [row for row in rows if row.revision < number] + last
    yield rows
