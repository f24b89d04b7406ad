"""Storing a collection's blocks and allowed words."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

from sqlalchemy import Table, select

from autocomplete.core.change import Change
from autocomplete.core.collection_rows import CollectionRow
from autocomplete.core.text import FOLDED, Matching
from autocomplete.db.schema import in_collection
from autocomplete.db.transaction import Transaction, select_rows
from autocomplete.errors import InvalidInputError
from autocomplete.features.blocks import tables
from autocomplete.results import Block

R = TypeVar("R", bound=NamedTuple)


class _BlockRow(NamedTuple):
    """A block as it is stored."""

    key: str
    exact: bool
    text: str


class _AllowedRow(NamedTuple):
    """An allowed word or phrase as it is stored."""

    key: str
    text: str


_BLOCKS = select_rows(tables.blocks, _BlockRow).order_by(
    tables.blocks.c.text, tables.blocks.c.exact
)
_ERASED_BLOCKS = select(tables.blocks.c.text).where(
    in_collection(tables.blocks), tables.blocks.c.erased
)
_ALLOWED = select_rows(tables.allowed, _AllowedRow).order_by(tables.allowed.c.key)


def blocks(tx: Transaction, name: str) -> list[Block]:
    """Return the collection's blocks, sorted by text."""
    return [Block(row.text, bool(row.exact)) for row in tx.rows(_BLOCKS, _BlockRow, name=name)]


def allowed(tx: Transaction, name: str) -> list[str]:
    """Return the collection's allowed words and phrases, sorted by key."""
    return [row.text for row in tx.rows(_ALLOWED, _AllowedRow, name=name)]


def set_blocks(change: Change, blocks: Sequence[Block], blocked: bool) -> int:
    """Add or remove blocks, which may be of both kinds. Return how many were added or removed."""
    by_key = blocks_by_key(blocks, change.matching)
    rows = {key: _BlockRow(*key, block.text) for key, block in by_key.items()}
    if not blocked:
        erased = change.tx.run(_ERASED_BLOCKS, name=change.collection).scalars()
        change.log.erased_texts.update(map(FOLDED.key, erased))
    if changed := _set(change, tables.blocks, _BlockRow, rows, blocked):
        listed = [{"text": row.text, "exact": row.exact} for row in changed]
        change.record("block" if blocked else "unblock", blocks=listed)
    return len(changed)


def set_allowed(change: Change, texts: Sequence[str], allowed: bool) -> int:
    """Add or remove allowed words and phrases. Return how many were added or removed."""
    rows = {(key,): _AllowedRow(key, text) for key, text in allowed_by_key(texts).items()}
    if changed := _set(change, tables.allowed, _AllowedRow, rows, allowed):
        change.record("allow" if allowed else "disallow", texts=[row.text for row in changed])
    return len(changed)


def _set(change: Change, table: Table, kind: type[R], rows: Mapping[Any, R], add: bool) -> list[R]:
    """Add or remove the rows, which are given by key. Return those for which that is a change.

    If there are any, the rules get a new version.
    """
    tx, name = change.tx, change.collection
    stored = {row[:-1] for row in tx.lookup(table, kind, name, list(rows))}
    if add:
        tx.upsert(table, name, list(rows.values()))
    else:
        tx.remove(table, name, list(rows))
    if changed := [row for key, row in rows.items() if (key in stored) != add]:
        change.bump_rules_version()
    return changed


def blocks_by_key(given: Iterable[Block], matching: Matching) -> dict[tuple[str, bool], Block]:
    """Return the blocks with clean texts, by their key and whether they are exact.

    An exact block follows the collection's matching, and a phrase block is always folded. Raises
    InvalidInputError for a phrase of which folding leaves nothing.
    """
    by_key = {}
    for block in given:
        exact = bool(block.exact)
        text_rules = matching if exact else FOLDED
        text = text_rules.clean(block.text)
        key = text_rules.key(text)
        if not exact and not FOLDED.fold(key):
            raise InvalidInputError("A block needs a letter, digit or sign. Use an exact block.")
        by_key[key, exact] = Block(text, exact)
    return by_key


def allowed_by_key(texts: Iterable[str]) -> dict[str, str]:
    """Return allowed words and phrases, cleaned and by their key."""
    return {FOLDED.key(text): text for text in map(FOLDED.clean, texts)}


def as_lists(tx: Transaction, name: str) -> dict[str, Any]:
    """Return both lists as a part of the collection's rules."""
    return {"blocks": blocks(tx, name), "allowed": allowed(tx, name)}


def copy(tx: Transaction, template: str, new: CollectionRow) -> None:
    """Copy both lists to a new collection, whose matching may differ from its template's."""
    copied = {}
    for row in tx.rows(_BLOCKS, _BlockRow, name=template):
        key = new.text_rules.key(row.text) if row.exact else row.key
        copied[key, row.exact] = row._replace(key=key)
    tx.upsert(tables.blocks, new.collection, list(copied.values()))
    tx.upsert(tables.allowed, new.collection, tx.rows(_ALLOWED, _AllowedRow, name=template))
