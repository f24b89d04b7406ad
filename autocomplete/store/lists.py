"""A collection's blocks, allowed words and synonyms. With its settings, they are its rules."""

import json
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from sqlalchemy import Table, func, select

from autocomplete.db import schema
from autocomplete.db.schema import in_collection
from autocomplete.db.transaction import Key, Transaction, select_rows, to_json
from autocomplete.errors import InvalidInputError
from autocomplete.model.synonyms import Groups
from autocomplete.model.text import FOLDED, Matching
from autocomplete.model.visibility import Rules
from autocomplete.results import Block
from autocomplete.store.change import Change
from autocomplete.store.collection_rows import CollectionRow


class _BlockRow(NamedTuple):
    """A block as it is stored."""

    key: str
    exact: bool
    text: str


class _AllowedRow(NamedTuple):
    """An allowed word or phrase as it is stored."""

    key: str
    text: str


class _SynonymsRow(NamedTuple):
    """All of a collection's groups of synonyms, as one JSON value."""

    generation: int
    groups: str


_BLOCKS = select_rows(schema.blocks, _BlockRow).order_by(
    schema.blocks.c.text, schema.blocks.c.exact
)
_ALLOWED = select_rows(schema.allowed, _AllowedRow).order_by(schema.allowed.c.key)
_generation = schema.synonyms.c.generation
_SYNONYMS = select(schema.synonyms.c.groups).where(in_collection(schema.synonyms))
_SYNONYMS = _SYNONYMS.order_by(_generation.desc()).limit(1)
_GENERATION = select(func.max(_generation)).where(in_collection(schema.synonyms))


def blocks(tx: Transaction, name: str) -> list[Block]:
    """Return the collection's blocks, sorted by text."""
    return [Block(row.text, bool(row.exact)) for row in tx.rows(_BLOCKS, _BlockRow, name=name)]


def allowed(tx: Transaction, name: str) -> list[str]:
    """Return the collection's allowed words and phrases, sorted by key."""
    return [row.text for row in tx.rows(_ALLOWED, _AllowedRow, name=name)]


def synonyms(tx: Transaction, name: str) -> Groups:
    """Return the groups of synonyms that are in force."""
    groups: Groups = json.loads(tx.run(_SYNONYMS, name=name).scalar() or "[]")
    return groups


def rules(tx: Transaction, collection_row: CollectionRow) -> Rules:
    """Read the collection's three lists, and return them with its settings as its rules."""
    name, settings = collection_row.collection, collection_row.parsed_settings
    return Rules(
        collection_row.text_rules, settings, blocks(tx, name), allowed(tx, name), synonyms(tx, name)
    )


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


def set_blocks(change: Change, blocks: Sequence[Block], blocked: bool) -> int:
    """Add or remove blocks, which may be of both kinds. Return how many were added or removed."""
    by_key = blocks_by_key(blocks, change.matching)
    rows = [_BlockRow(key, exact, block.text) for (key, exact), block in by_key.items()]
    return _set(change, schema.blocks, list(by_key), rows if blocked else [])


def set_allowed(change: Change, texts: Sequence[str], allowed: bool) -> int:
    """Add or remove allowed words and phrases. Return how many were added or removed."""
    by_key = {FOLDED.key(text): text for text in map(FOLDED.clean, texts)}
    rows = [_AllowedRow(key, text) for key, text in by_key.items()]
    return _set(change, schema.allowed, [(row.key,) for row in rows], rows if allowed else [])


def _set(change: Change, table: Table, keys: Sequence[Key], rows: Sequence[NamedTuple]) -> int:
    """Replace the rows that have these keys with `rows`, which is either all of them or none.

    Return how many were added or removed. If any were, the rules get a new version.
    """
    removed = change.tx.remove(table, change.collection, keys)
    change.tx.upsert(table, change.collection, rows)
    if changed := abs(len(rows) - removed):
        change.bump_rules_version()
    return changed


def set_synonyms(change: Change, groups: Groups, *, keep_old: bool = False) -> int:
    """Replace the synonyms with these clean groups, and return the number of groups.

    With `keep_old`, which migrations pass, `restore_synonyms` can bring the present ones back.
    """
    newest = change.tx.run(_GENERATION, name=change.collection).scalar() or 0
    row = _SynonymsRow(newest + 1 if keep_old else newest, to_json(groups))
    change.tx.upsert(schema.synonyms, change.collection, [row])
    change.bump_rules_version()
    return len(groups)


def restore_synonyms(change: Change) -> None:
    """Go back to the synonyms that `set_synonyms` last kept, if it kept any."""
    if newest := change.tx.run(_GENERATION, name=change.collection).scalar():
        change.tx.remove(schema.synonyms, change.collection, [(newest,)])
        change.bump_rules_version()


def copy(tx: Transaction, source: str, target: str, matching: Matching) -> None:
    """Copy all three lists to a new collection, whose matching may differ from the source's."""
    copied = {}
    for row in tx.rows(_BLOCKS, _BlockRow, name=source):
        key = matching.key(row.text) if row.exact else row.key
        copied[key, row.exact] = row._replace(key=key)
    tx.upsert(schema.blocks, target, list(copied.values()))
    tx.upsert(schema.allowed, target, tx.rows(_ALLOWED, _AllowedRow, name=source))
    if groups := synonyms(tx, source):
        tx.upsert(schema.synonyms, target, [_SynonymsRow(0, to_json(groups))])
