"""Reading a collection, and then what has changed in it.

The feed is a row for each recent change, together with the change number that every sentence's row
is stamped with. Calls whose answers must agree have to share one snapshot.
"""

from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple, TypeVar

from sqlalchemy import ColumnElement, bindparam, func, select

from autocomplete.core import checkpoints
from autocomplete.core.collection_rows import FeedPosition
from autocomplete.core.entries import FeedRow
from autocomplete.core.sentence_rows import ALIVE
from autocomplete.core.tables import feed_changes, sentences
from autocomplete.db.backends.interface import Backend
from autocomplete.db.schema import ZERO, in_collection
from autocomplete.db.transaction import Query, Transaction, select_rows

PAGE = 5000

R = TypeVar("R", bound=NamedTuple)


class ChangeRow(NamedTuple):
    """The feed's record of one change. `size` is the number of sentences that it wrote."""

    change_number: int
    change_id: int
    size: int
    commits: int
    created_at: int

    @property
    def position(self) -> FeedPosition:
        return FeedPosition(self.change_number, self.change_id)


STAMPED = (
    (sentences.c.change_number != ZERO)
    & (sentences.c.change_number > bindparam("after"))
    & (sentences.c.change_number <= bindparam("last"))
)
"""The condition that a row was last written by a change after `after`, up to `last`."""

_STAMPED_ROWS = select_rows(sentences, FeedRow).where(STAMPED)
_ROWS_AFTER = (
    select_rows(sentences, FeedRow)
    .where(sentences.c.change_number != ZERO, sentences.c.change_number > bindparam("after"))
    .order_by(sentences.c.change_number)
    .limit(PAGE)
)
_NTH_ROW = select(sentences.c.key).where(in_collection(sentences)).offset(bindparam("n")).limit(1)
_CHANGES_FROM = (
    select_rows(feed_changes, ChangeRow)
    .where(feed_changes.c.change_number >= bindparam("number"))
    .order_by(feed_changes.c.change_number)
)


def _page(kind: type[R], where: ColumnElement[bool]) -> Query:
    """Return a query for one page of the rows whose keys follow the parameter `after`."""
    rows = select_rows(sentences, kind).where(sentences.c.key > bindparam("after"), where)
    return rows.order_by(sentences.c.key).limit(PAGE)


_LIVE_PAGE = _page(FeedRow, ALIVE).subquery()


def scan(
    tx: Transaction, collection: str, kind: type[R], where: ColumnElement[bool] = ALIVE
) -> Iterator[list[R]]:
    """Yield the sentences that meet the condition in key order, a page at a time.

    The first field of `kind` must be the key.
    """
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
    """Yield all sentences in key order, as pages of unparsed JSON with their numbers of rows.

    Each row has the fields of `FeedRow`. A page can be passed to another process as it is.
    """
    after, size = "", PAGE
    while size == PAGE:
        page, after, size = tx.run(_raw_page(tx.backend), name=collection, after=after).one()
        if size:
            yield page, size


def has_rows(tx: Transaction, collection: str, least: int) -> bool:
    """Return True if the collection has at least so many rows, counting tombstones."""
    return tx.run(_NTH_ROW, name=collection, n=least - 1).first() is not None


def changes_after(
    tx: Transaction, collection: str, cursor: FeedPosition, later: Iterable[FeedPosition] = ()
) -> list[ChangeRow] | None:
    """Return the changes after the cursor, as far as the feed still has their records.

    Return None if the cursor or one of the `later` positions is not known to be in this history.
    Then tombstones have been trimmed since, or the database was restored from a backup, and the
    caller must read the collection anew.
    """
    found = tx.rows(_CHANGES_FROM, ChangeRow, name=collection, number=cursor.number)
    positions = {change.position for change in found}
    known = cursor in positions or checkpoints.covers(tx, collection, cursor)
    if not known or not positions.issuperset(later):
        return None
    return [change for change in found if change.change_number > cursor.number]


def rows_after(tx: Transaction, collection: str, number: int) -> Iterator[list[FeedRow]]:
    """Yield the rows that changes after this number have written, in pages of whole changes."""
    while len(rows := tx.rows(_ROWS_AFTER, FeedRow, name=collection, after=number)) == PAGE:
        number = rows[-1].change_number
        last = tx.rows(_STAMPED_ROWS, FeedRow, name=collection, after=number - 1, last=number)
        yield [row for row in rows if row.change_number < number] + last
    yield rows
