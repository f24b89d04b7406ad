"""Reading all the rows that a batch of commits needs in one statement.

On Postgres this keeps a transaction at five round trips, however many collections and features it
involves. The classes that use the rows then find them already fetched.
"""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from autocomplete.db import schema
from autocomplete.db.transaction import Transaction, Wanted
from autocomplete.store.idempotency import IdempotencyRow
from autocomplete.store.recent import RecentRow
from autocomplete.store.sentence_rows import SentenceRow
from autocomplete.store.tags import TagRow
from autocomplete.store.visits import VisitKey, VisitRow


class RowsToRead(NamedTuple):
    """The keys of the rows that the commits to one collection will look up, by table."""

    sentences: Collection[str]
    visits: list[VisitKey]
    users: list[tuple[str]]
    tags: Collection[str]
    idempotency_keys: list[tuple[str]]


def prefetch(tx: Transaction, by_collection: Mapping[str, RowsToRead]) -> None:
    """Fetch the rows of all of these collections, for the transaction's later look-ups."""
    each = by_collection.items()
    sentences = {name: [(key,) for key in rows.sentences] for name, rows in each}
    tags = {name: [(tag,) for tag in rows.tags] for name, rows in each}
    tx.prefetch(
        Wanted(schema.sentences, SentenceRow, sentences),
        Wanted(schema.visits, VisitRow, {name: rows.visits for name, rows in each}),
        Wanted(schema.recent, RecentRow, {name: rows.users for name, rows in each}),
        Wanted(schema.tags, TagRow, tags),
        Wanted(schema.idempotency, IdempotencyRow, {n: rows.idempotency_keys for n, rows in each}),
    )
