"""A collection's blocks, allowed words and synonyms. With its settings, they are its rules."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

from sqlalchemy import Table, func, select

from autocomplete.db import schema
from autocomplete.db.schema import in_collection
from autocomplete.db.transaction import Transaction, select_rows, to_json
from autocomplete.model.rule_sets import allowed_by_key, blocks_by_key
from autocomplete.model.synonyms import Groups
from autocomplete.model.text import FOLDED, Matching
from autocomplete.model.visibility import Rules
from autocomplete.results import Block
from autocomplete.store.change import Change
from autocomplete.store.collection_rows import CollectionRow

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


class _SynonymsRow(NamedTuple):
    """All of a collection's groups of synonyms, as one JSON value."""

    generation: int
    groups: str


_BLOCKS = select_rows(schema.blocks, _BlockRow).order_by(
    schema.blocks.c.text, schema.blocks.c.exact
)
_ERASED_BLOCKS = select(schema.blocks.c.text).where(
    in_collection(schema.blocks), schema.blocks.c.erased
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


def set_blocks(change: Change, blocks: Sequence[Block], blocked: bool) -> int:
    """Add or remove blocks, which may be of both kinds. Return how many were added or removed."""
    by_key = blocks_by_key(blocks, change.matching)
    rows = {key: _BlockRow(*key, block.text) for key, block in by_key.items()}
    if not blocked:
        erased = change.tx.run(_ERASED_BLOCKS, name=change.collection).scalars()
        change.erased_texts.update(map(FOLDED.key, erased))
    if changed := _set(change, schema.blocks, _BlockRow, rows, blocked):
        listed = [{"text": row.text, "exact": row.exact} for row in changed]
        change.record("block" if blocked else "unblock", blocks=listed)
    return len(changed)


def set_allowed(change: Change, texts: Sequence[str], allowed: bool) -> int:
    """Add or remove allowed words and phrases. Return how many were added or removed."""
    rows = {(key,): _AllowedRow(key, text) for key, text in allowed_by_key(texts).items()}
    if changed := _set(change, schema.allowed, _AllowedRow, rows, allowed):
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


def set_synonyms(change: Change, groups: Groups, *, keep_old: bool = False) -> int:
    """Replace the synonyms with these clean groups, and return the number of groups.

    With `keep_old`, which migrations pass, `restore_synonyms` can bring the present ones back.
    """
    newest = change.tx.run(_GENERATION, name=change.collection).scalar() or 0
    row = _SynonymsRow(newest + 1 if keep_old else newest, to_json(groups))
    before = synonyms(change.tx, change.collection)
    change.tx.upsert(schema.synonyms, change.collection, [row])
    _note_new_synonyms(change, before, groups)
    return len(groups)


def restore_synonyms(change: Change) -> None:
    """Go back to the synonyms that `set_synonyms` last kept, if it kept any."""
    if newest := change.tx.run(_GENERATION, name=change.collection).scalar():
        before = synonyms(change.tx, change.collection)
        change.tx.remove(schema.synonyms, change.collection, [(newest,)])
        _note_new_synonyms(change, before, synonyms(change.tx, change.collection))


def _note_new_synonyms(change: Change, before: Groups, after: Groups) -> None:
    """Give the rules a new version, and record the groups that have gone and come."""
    change.bump_rules_version()
    old, new = (set(map(tuple, groups)) for groups in (before, after))
    if old != new:
        change.record("set_synonyms", before=sorted(old - new), after=sorted(new - old))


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
