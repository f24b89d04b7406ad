"""Listing a collection's sources, and replacing what they say about sentences.

A source is a named set of seeded rows, such as a shop's nightly export. Each import under that name
replaces the last one, and leaves the counts from anywhere else alone. What a source says about one
sentence is its *share*, which `shares.py` describes.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from typing import NamedTuple

from sqlalchemy import bindparam, func, select

from autocomplete.core.change import Change
from autocomplete.core.counts import Contribution
from autocomplete.core.feed import PAGE
from autocomplete.core.ledger import Ledger
from autocomplete.db.schema import in_collection
from autocomplete.db.transaction import Transaction, select_rows
from autocomplete.errors import InvalidInputError
from autocomplete.features.contributions import receipts, shares, tables
from autocomplete.features.contributions.receipts import SOURCE, Receipt
from autocomplete.features.contributions.tables import contributions
from autocomplete.features.tags import registry
from autocomplete.results import Source

MAX_SOURCES = 100


class KeyedShare(NamedTuple):
    """A sentence's key, and one source's share of it in its stored form."""

    key: str
    share: str


class _SourceRow(NamedTuple):
    """A source's name, and when it was last replaced."""

    source: str
    replaced_at: int


_SOURCES = select_rows(tables.sources, _SourceRow).order_by(tables.sources.c.source)
_receipt = contributions.c
OF_SOURCE = in_collection(contributions), *receipts.OF_ORIGIN
_SIZE = select(func.count()).where(*OF_SOURCE)
_PAGE = (
    select(_receipt.key, _receipt.share)
    .where(*OF_SOURCE, _receipt.key > bindparam("after"))
    .order_by(_receipt.key)
    .limit(PAGE)
)


def every(tx: Transaction, name: str) -> list[Source]:
    """Return the collection's sources, sorted by name."""
    return [
        Source(source, _size(tx, name, source), datetime.fromtimestamp(replaced_at, UTC))
        for source, replaced_at in tx.rows(_SOURCES, _SourceRow, name=name)
    ]


def _size(tx: Transaction, name: str, source: str) -> int:
    return int(tx.run(_SIZE, name=name, of=SOURCE + source).scalar_one())


def shares_of(tx: Transaction, name: str, source: str) -> Iterator[KeyedShare]:
    """Yield all of the source's shares, in the order of their keys."""
    after = ""
    while page := tx.rows(_PAGE, KeyedShare, name=name, of=SOURCE + source, after=after):
        after = page[-1].key
        yield from page


def replace_some(change: Change, source: str, wanted: Sequence[tuple[str, str | None]]) -> None:
    """Make these the source's shares, given by key. A share of None is removed.

    It reads the present shares under the lock, so doing it twice, or in a race, is harmless. Raises
    InvalidInputError if the collection has no room for a new source or a new tag.
    """
    change.collection_row.require_kind("searches")
    tx, name, origin = change.tx, change.collection, SOURCE + source
    known = {row.source for row in tx.rows(_SOURCES, _SourceRow, name=name)}
    if source not in known and len(known) >= MAX_SOURCES:
        raise InvalidInputError(f"A collection has at most {MAX_SOURCES} sources. Remove one.")
    tx.upsert(tables.sources, name, [_SourceRow(source, change.now)])
    old = receipts.of_origin(change, origin, (key for key, _ in wanted))
    new = {key: share for key, share in wanted if share != (old[key].share if key in old else None)}
    added = {
        key: Receipt.for_share(share, shares.contribution_of(key, share, origin))
        for key, share in new.items()
        if share
    }
    registry.require(change, {tag for receipt in added.values() for tag in receipt.tags})
    tx.remove(contributions, name, [old[key].primary_key for key in new.keys() - added])
    receipts.store(tx, name, added.values())
    with Ledger(change, [*added.values(), *(old[key] for key in new if key in old)]) as ledger:
        for key in new:
            _exchange(ledger, old.get(key), added.get(key))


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
    return not _size(tx, name, source) and bool(tx.remove(tables.sources, name, [(source,)]))
