"""Collections: making, reading, configuring and dropping them."""

import json
import secrets
import time
from collections.abc import Mapping
from typing import Any, NamedTuple

from autocomplete.errors import InvalidInputError
from autocomplete.results import Block, Collection
from autocomplete.rules.settings import (
    DEFAULT_COLLECTION,
    CollectionSettings,
    check_name,
    parse_settings,
)
from autocomplete.store import schema
from autocomplete.store.revision import Mark, Revision, new_id, unknown_collection
from autocomplete.store.transaction import Transaction, to_json
from autocomplete.text import MATCHINGS, Matching


class Head(NamedTuple):
    """A collection as of one snapshot."""

    name: str
    matching: Matching
    settings: CollectionSettings
    mark: Mark
    policy: int

    def public(self) -> Collection:
        return Collection(self.name, self.matching.name, self.settings.model_dump())


def heads(tx: Transaction, where: str = "true", **parameters: Any) -> list[Head]:
    rows = tx.select(
        "collection, matching, settings, revision, batch, policy",
        f"autocomplete_collections WHERE {where}",
        **parameters,
    )
    return [
        Head(name, MATCHINGS[matching], parse_settings(settings), Mark(revision, batch), policy)
        for name, matching, settings, revision, batch, policy in sorted(rows)
    ]


def head(tx: Transaction, name: str) -> Head:
    for found in heads(tx, "collection = :name", name=check_name(name)):
        return found
    raise unknown_collection(name)


def is_used(tx: Transaction) -> bool:
    """Whether anything has been written since the tables were made."""
    return any(each.mark.revision or each.name != DEFAULT_COLLECTION for each in heads(tx))


def blocks(tx: Transaction, name: str) -> list[Block]:
    rows = tx.select("text, exact", "autocomplete_blocks WHERE collection = :name", name=name)
    return [Block(text, bool(exact)) for text, exact in sorted(rows)]


def create(
    tx: Transaction, name: str, matching: str, settings: Mapping[str, Any], policy: int
) -> bool:
    """Make the collection unless it exists. Returns whether it has this policy id, so is ours."""
    if matching not in MATCHINGS:
        raise InvalidInputError('The matching must be "folded" or "exact".')
    batch = new_id()
    made = tx.run(
        "INSERT INTO autocomplete_collections"
        " (collection, matching, settings, replaced, secret, revision, batch, policy)"
        " VALUES (:name, :matching, :settings, '{}', :secret, 0, :batch, :policy)"
        " ON CONFLICT DO NOTHING RETURNING collection",
        name=check_name(name),
        matching=matching,
        settings=CollectionSettings().changed(settings).model_dump_json(exclude_defaults=True),
        secret=secrets.token_hex(32),
        batch=batch,
        policy=policy,
    ).first()
    if made:
        tx.upsert(schema.batches, name, [(0, batch, 0, 0, int(time.time()))])
    return head(tx, name).policy == policy


def drop(tx: Transaction, name: str) -> None:
    if check_name(name) == DEFAULT_COLLECTION:
        raise InvalidInputError('The collection "default" always exists; it cannot be dropped.')
    # Its own row goes first: that waits for its writers, and turns later ones away.
    for table in schema.BY_COLLECTION:
        tx.run(f"DELETE FROM {table.name} WHERE collection = :name", name=name)


def configure(revision: Revision, changes: Mapping[str, Any]) -> Collection:
    revision.settings = settings = revision.settings.changed(changes)
    revision.tx.run(
        "UPDATE autocomplete_collections SET settings = :settings, tidy_at = :now"
        " WHERE collection = :name",
        name=revision.collection,
        settings=settings.model_dump_json(exclude_defaults=True),
        now=revision.now,
    )
    revision.change_policy()
    return Collection(revision.collection, revision.matching.name, settings.model_dump())


def configure_reversibly(revision: Revision, changes: Mapping[str, Any], undo: bool) -> None:
    """Keep a stack of earlier values for each setting, so that migrations unwind in order."""
    tx, name = revision.tx, revision.collection
    revision.settings.changed(changes)  # Checks the names and values, also when undoing.
    [[stored]] = tx.select("replaced", "autocomplete_collections WHERE collection = :n", n=name)
    replaced: dict[str, list[Any]] = json.loads(stored)
    if undo:
        changes = {key: replaced[key].pop() if replaced.get(key) else None for key in changes}
    else:
        for key in changes:
            replaced.setdefault(key, []).append(getattr(revision.settings, key))
    configure(revision, changes)
    tx.run(
        "UPDATE autocomplete_collections SET replaced = :replaced WHERE collection = :name",
        name=name,
        replaced=to_json(replaced),
    )
