"""Listing a collection's sources, and replacing what they say about sentences.

A source is a named set of seeded rows, such as a shop's nightly export. Each import under that name
replaces the last one, and leaves the counts from anywhere else alone. What a source says about one
sentence is its *share*, which `shares.py` describes.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from typing import NamedTuple

from sqlalchemy import bindparam

from autocomplete.core.change import Change
from autocomplete.core.counts import Contribution
from autocomplete.core.feed import PAGE
from autocomplete.core.ledger import Ledger
from autocomplete.db.transaction import Transaction, select_rows
from autocomplete.errors import InvalidInputError
from autocomplete.features.contributions import receipts, tables
from autocomplete.features.contributions.receipts import Receipt
from autocomplete.features.contributions.shares import SOURCES, ShareRow, SourceRow
from autocomplete.features.contributions.tables import source_shares
from autocomplete.features.tags import registry
from autocomplete.results import Source

MAX_SOURCES = 100


class KeyedShare(NamedTuple):
    """A sentence's key, and one source's share of it in its stored form."""

    key: str
    share: str


_PAGE = (
    select_rows(source_shares, KeyedShare)
    .where(source_shares.c.source == bindparam("source"), source_shares.c.key > bindparam("after"))
    .order_by(source_shares.c.key)
    .limit(PAGE)
)


def every(tx: Transaction, name: str) -> list[Source]:
    """Return the collection's sources, sorted by name."""
    return [
        Source(row.source, row.sentences, datetime.fromtimestamp(row.replaced_at, UTC))
        for row in tx.rows(SOURCES, SourceRow, name=name)
    ]


def shares_of(tx: Transaction, name: str, source: str) -> Iterator[KeyedShare]:
    """Yield all of the source's shares, in the order of their keys."""
    after = ""
    while page := tx.rows(_PAGE, KeyedShare, name=name, source=source, after=after):
        after = page[-1].key
        yield from page


def replace_some(change: Change, source: str, wanted: Sequence[tuple[str, str | None]]) -> None:
    """Make these the source's shares, given by key. A share of None is removed.

    It reads the present shares under the lock, so doing it twice, or in a race, is harmless. Raises
    InvalidInputError if the collection has no room for a new source or a new tag.
    """
    change.collection_row.require_kind("searches")
    tx, name = change.tx, change.collection
    sizes = {row.source: row.sentences for row in tx.rows(SOURCES, SourceRow, name=name)}
    if source not in sizes and len(sizes) >= MAX_SOURCES:
        raise InvalidInputError(f"A collection has at most {MAX_SOURCES} sources. Remove one.")
    stored = tx.lookup(source_shares, ShareRow, name, [(source, key) for key, _ in wanted])
    old = {row.key: row for row in stored}
    new = {key: ShareRow(source, key, share) for key, share in wanted if share}
    keys = [key for key, _ in wanted if old.get(key) != new.get(key)]
    added = {key: new[key].contribution() for key in keys if key in new}
    registry.require(change, {tag for contribution in added.values() for tag in contribution.tags})
    tx.remove(source_shares, name, [(source, key) for key in keys if key not in new])
    tx.upsert(source_shares, name, [new[key] for key in added])
    size = sizes.get(source, 0) + len(new) - len(old)
    tx.upsert(tables.sources, name, [SourceRow(source, size, change.now)])
    # A source has a receipt only if an admin lowered the count, which the new share ends.
    of_sentences = receipts.of_sentences(change, old.keys() & keys)
    held = {key: receipts.held(old[key], of_sentences[key]) for key in keys if key in old}
    receipts.remove(change, [each for each in held.values() if isinstance(each, Receipt)])
    with Ledger(change, [*added.values(), *held.values()]) as ledger:
        for key in keys:
            _exchange(ledger, held.get(key), added.get(key))


def _exchange(ledger: Ledger, old: Contribution | None, new: Contribution | None) -> None:
    """Apply the source's new share of the sentence, and revert what it held."""
    if old and new:
        old, new = _still_to_revert(old, new), _really_new(old, new)
    if new:  # This comes first, so that the sentence is never gone in between.
        ledger.apply(new)
    if old:
        ledger.revert(old)


def _still_to_revert(old: Contribution, new: Contribution) -> Contribution:
    """Return the old share without the data and the results that the new one takes over."""
    data = "" if new.data else old.data
    return replace(old, data=data, results=old.results if new.results is None else None)


def _really_new(old: Contribution, new: Contribution) -> Contribution:
    """Return the new share without unchanged data or results, which an admin may have overruled."""
    data = "" if new.data == old.data else new.data
    return replace(new, data=data, results=None if new.results == old.results else new.results)


def remove_if_empty(change: Change, source: str) -> bool:
    """Remove the source if it has no shares left, and return True if it was removed."""
    tx, name = change.tx, change.collection
    return not any(shares_of(tx, name, source)) and bool(
        tx.remove(tables.sources, name, [(source,)])
    )
