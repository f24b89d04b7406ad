"""Reading a collection, and then what changed in it. Call these within one snapshot."""

from collections.abc import Iterable, Iterator
from typing import Any

from autocomplete.store.records import ALIVE, LEARNED_ONLY
from autocomplete.store.revision import Mark
from autocomplete.store.transaction import CHUNK, Row, Transaction

COLUMNS = "key, text, seeded, learned, visitors, pinned, revision"
"""A row of the feed. It holds absolute counts, so applying it twice is harmless."""

PAGE = 5000


def poll(tx: Transaction) -> dict[str, int]:
    """Each collection's newest batch id."""
    rows = tx.select("collection, batch", "autocomplete_collections")
    return {row[0]: row[1] for row in rows}


def scan(
    tx: Transaction, collection: str, columns: str = COLUMNS, where: str = ALIVE, **parameters: Any
) -> Iterator[list[Row]]:
    """The collection's sentences in key order, a page at a time. The key is the first column."""
    after = ""
    while rows := tx.select(
        columns,
        "autocomplete_sentences WHERE collection = :collection AND key > :after"
        f" AND {where} ORDER BY key LIMIT {PAGE}",
        collection=collection,
        after=after,
        **parameters,
    ):
        after = max(row[0] for row in rows)
        yield rows
        if len(rows) < PAGE:
            return


def scan_below(tx: Transaction, collection: str, count: int, visitors: int) -> Iterator[list[Row]]:
    """The learned sentences that these thresholds hide."""
    return scan(tx, collection, where=BELOW_THRESHOLD, min_count=count, min_visitors=visitors)


BELOW_THRESHOLD = (
    f"{LEARNED_ONLY} AND (learned < :min_count OR (visitors < :min_visitors AND :min_visitors > 1))"
)


def changes(
    tx: Transaction, collection: str, cursor: Mark, later: Iterable[Mark]
) -> Iterator[list[Row]] | None:
    """The rows changed after the cursor, in pages of whole revisions.

    None if the cursor or a later mark is not in this history: its tombstones have been trimmed,
    or the database was restored from a backup.
    """
    batches = sorted(
        tx.select(
            "revision, batch, size",
            "autocomplete_batches WHERE collection = :collection AND revision >= :revision",
            collection=collection,
            revision=cursor.revision,
        )
    )
    if not {(revision, batch) for revision, batch, _ in batches}.issuperset([cursor, *later]):
        return None
    return _pages(tx, collection, cursor.revision, batches[1:])


def _pages(tx: Transaction, collection: str, after: int, batches: list[Row]) -> Iterator[list[Row]]:
    size = 0
    for revision, _, stamped in batches:
        size += stamped
        if size >= CHUNK or (size and revision == batches[-1][0]):
            yield tx.select(
                COLUMNS,
                "autocomplete_sentences WHERE collection = :collection AND revision <> 0"
                " AND revision > :after AND revision <= :last",
                collection=collection,
                after=after,
                last=revision,
            )
            after, size = revision, 0
