"""The audit trail: writing, reading, erasing and expiring the entries about admins' changes.

An edit appends an `Entry` to its change's list `audit`, so the two are committed together. A job of
several changes appends the same entry to each of them, which updates one row.

An entry about a sentence quotes a text that visitors may have written. It therefore also holds that
sentence's key and its visitors' hashes, by which `forget` finds it even after the sentence is gone.
"""

import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, NamedTuple

from sqlalchemy import bindparam, func, select

from autocomplete.actors import Actor, current_actor
from autocomplete.clock import DAY
from autocomplete.db.ids import new_id
from autocomplete.db.schema import audit, in_collection
from autocomplete.db.transaction import CHUNK, Transaction, to_json
from autocomplete.model.settings import CollectionSettings
from autocomplete.results import AuditEntry
from autocomplete.store import collection_rows

MICROSECONDS = 1_000_000
_ERASED = {"detail": to_json({"erased": True}), "key": None, "visitors": None}


@dataclass(slots=True)
class Entry:
    """An entry that is to be written. Its detail is read each time that it is."""

    action: str
    detail: dict[str, Any]
    key: str | None = None
    visitors: Sequence[str] = ()
    actor: Actor = field(default_factory=current_actor)
    id: int = field(default_factory=new_id)
    at: int = 0


class _Row(NamedTuple):
    """An entry as it is stored."""

    at: int
    id: int
    actor: str
    via: str
    action: str
    detail: str
    key: str | None
    visitors: str | None


_OF_COLLECTION = audit.update().where(in_collection(audit))
_OF_KEYS = _OF_COLLECTION.where(audit.c.key.in_(bindparam("keys", expanding=True)))
_HAS_VISITOR = audit.c.visitors.contains(bindparam("visitor"))
_KEYS_OF_VISITOR = select(audit.c.key).where(in_collection(audit), _HAS_VISITOR).distinct()
_WITHOUT_VISITOR = _OF_COLLECTION.where(
    _HAS_VISITOR, audit.c.key.in_(bindparam("keys", expanding=True))
).values(visitors=func.replace(audit.c.visitors, bindparam("visitor"), ""))
_OLDEST = select(audit.c.collection, func.min(audit.c.at)).group_by(audit.c.collection)


def write(tx: Transaction, collection: str, entries: Sequence[Entry]) -> None:
    """Write the entries. One that has been written before keeps its time."""
    rows = []
    for entry in entries:
        entry.at = entry.at or int(tx.clock() * MICROSECONDS)
        described = entry.action, to_json(entry.detail), entry.key, " ".join(entry.visitors) or None
        rows.append(_Row(entry.at, entry.id, entry.actor.name, entry.actor.via, *described))
    tx.upsert(audit, collection, rows)


def newest(
    tx: Transaction, names: Collection[str] | None, limit: int, offset: int, *, with_dropped: bool
) -> list[AuditEntry]:
    """Return a page of the entries of these collections, or of all, newest first."""
    query = select(audit).order_by(audit.c.at.desc(), audit.c.id).limit(limit).offset(offset)
    if names is not None:
        query = query.where(audit.c.collection.in_(list(names)))
    if not with_dropped:
        query = query.where(audit.c.dropped.is_(None))
    return [
        AuditEntry(
            datetime.fromtimestamp(row.at / MICROSECONDS, UTC),
            row.collection,
            row.actor,
            row.via,
            row.action,
            json.loads(row.detail),
        )
        for row in tx.run(query)
    ]


def keys_of_visitor(tx: Transaction, name: str, visitor: str) -> set[str]:
    """Return the keys of up to a chunk of the sentences whose entries hold this visitor's hash."""
    return set(tx.run(_KEYS_OF_VISITOR.limit(CHUNK), name=name, visitor=visitor).scalars())


def forget(
    tx: Transaction, name: str, visitor: str, keys: Collection[str], gone: Collection[str]
) -> None:
    """Remove the visitor's hash from the entries of these sentences, and erase those of `gone`."""
    tx.run(_WITHOUT_VISITOR, name=name, visitor=visitor, keys=list(keys))
    tx.run(_OF_KEYS.values(_ERASED), name=name, keys=list(gone))


def mark_dropped(tx: Transaction, name: str) -> None:
    """Keep a dropped collection's entries for the operator, but without its sentences."""
    tx.run(_OF_COLLECTION.where(audit.c.key.is_not(None)).values(_ERASED), name=name)
    tx.run(_OF_COLLECTION.values(dropped=True), name=name)


def overdue(tx: Transaction) -> dict[str, int]:
    """Return each collection that has expired entries, with the time before which they are.

    The entries of a collection that is gone are kept for the default of `audit_days`.
    """
    oldest: dict[str, int] = dict(tx.run(_OLDEST).all())
    rows = collection_rows.every(tx) if oldest else []
    days = {row.collection: row.public().settings["audit_days"] for row in rows}
    usual = CollectionSettings().audit_days
    limits = {name: (tx.clock() - days.get(name, usual) * DAY) * MICROSECONDS for name in oldest}
    return {name: int(limit) for name, limit in limits.items() if oldest[name] < limit}


def expire_some(tx: Transaction, name: str, before: int) -> bool:
    """Remove a chunk of the entries from before that time. Return True if there may be more."""
    tx.note_erasure(tx.clock())
    return tx.remove_some(audit, name, audit.c.at < before) == CHUNK
