"""A collection's blocks, allowed words and synonyms. With its settings, they are its rules."""

import json
from collections.abc import Sequence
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
    key: str
    exact: bool
    text: str


class _AllowedRow(NamedTuple):
    key: str
    text: str


class _SynonymsRow(NamedTuple):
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
    return [Block(row.text, bool(row.exact)) for row in tx.rows(_BLOCKS, _BlockRow, name=name)]


def allowed(tx: Transaction, name: str) -> list[str]:
    return [row.text for row in tx.rows(_ALLOWED, _AllowedRow, name=name)]


def synonyms(tx: Transaction, name: str) -> Groups:
    groups: Groups = json.loads(tx.run(_SYNONYMS, name=name).scalar() or "[]")
    return groups


def rules(tx: Transaction, collection_row: CollectionRow) -> Rules:
    name, settings = collection_row.collection, collection_row.parsed_settings
    return Rules(
        collection_row.text_rules, settings, blocks(tx, name), allowed(tx, name), synonyms(tx, name)
    )


def clean_blocks(texts: Sequence[str], exact: bool, matching: Matching) -> dict[str, str]:
    """By key."""
    matching = matching if exact else FOLDED
    by_key = {matching.key(text): text for text in map(matching.clean, texts)}
    if not exact and not all(map(FOLDED.fold, by_key)):
        raise InvalidInputError("A block needs a letter, digit or sign. Use an exact block.")
    return by_key


def set_blocked(change: Change, texts: Sequence[str], exact: bool, blocked: bool) -> int:
    """Add or remove blocks. Returns how many that changed."""
    by_key = clean_blocks(texts, exact, change.matching)
    rows = [_BlockRow(key, exact, text) for key, text in by_key.items()]
    return _set(change, schema.blocks, [(row.key, exact) for row in rows], rows if blocked else [])


def set_allowed(change: Change, texts: Sequence[str], allowed: bool) -> int:
    """Likewise."""
    by_key = {FOLDED.key(text): text for text in map(FOLDED.clean, texts)}
    rows = [_AllowedRow(key, text) for key, text in by_key.items()]
    return _set(change, schema.allowed, [(row.key,) for row in rows], rows if allowed else [])


def _set(change: Change, table: Table, keys: Sequence[Key], rows: Sequence[NamedTuple]) -> int:
    removed = change.tx.remove(table, change.collection, keys)
    change.tx.upsert(table, change.collection, rows)
    if changed := abs(len(rows) - removed):
        change.bump_rules_version()
    return changed


def set_synonyms(change: Change, groups: Groups, *, keep_old: bool = False) -> int:
    """Replace them with clean groups. Returns how many those are."""
    newest = change.tx.run(_GENERATION, name=change.collection).scalar() or 0
    row = _SynonymsRow(newest + keep_old, to_json(groups))
    change.tx.upsert(schema.synonyms, change.collection, [row])
    change.bump_rules_version()
    return len(groups)


def restore_synonyms(change: Change) -> None:
    """Go back to those that were last kept."""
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
