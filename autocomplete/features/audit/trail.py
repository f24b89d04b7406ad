"""The audit trail: writing, reading, erasing and expiring the entries about admins' changes.

An edit appends an `Entry` to its change's list `audit`, so the two are committed together. A job of
several changes appends the same entry to each of them, which updates one row.

An entry about a sentence quotes a text that visitors may have written. It therefore also holds that
sentence's key, by which `quotations` erases it with the sentence, and its visitors' hashes, by
which `visitor_data` finds it.
"""

import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, NamedTuple

from sqlalchemy import Row, bindparam, func, select

from autocomplete.actors import Actor, current_actor
from autocomplete.clock import DAY
from autocomplete.core import collection_rows
from autocomplete.core.settings import CollectionSettings
from autocomplete.db.ids import new_id
from autocomplete.db.schema import in_collection
from autocomplete.db.transaction import CHUNK, Transaction, to_json
from autocomplete.features.audit.tables import audit
from autocomplete.results import AuditEntry

MICROSECONDS = 1_000_000
ERASED = {"detail": to_json({"erased": True}), "key": None, "visitors": None, "learned": None}


@dataclass(slots=True)
class Entry:
    """An entry that is to be written. Its detail is read each time that it is."""

    action: str
    detail: dict[str, Any]
    key: str | None = None
    visitors: Sequence[str] = ()
    is_learned: bool = False
    """Whether the sentence had a learned count, so that its text may be a visitor's."""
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
    learned: bool | None


_OF_COLLECTION = audit.update().where(in_collection(audit))
_HAS_VISITOR = audit.c.visitors.contains(bindparam("visitor"))
_OF_VISITOR = select(audit).where(in_collection(audit), _HAS_VISITOR).order_by(audit.c.at.desc())
_WITHOUT_VISITOR = _OF_COLLECTION.where(_HAS_VISITOR).values(
    visitors=func.replace(audit.c.visitors, bindparam("visitor"), "")
)
_OLDEST = select(audit.c.collection, func.min(audit.c.at)).group_by(audit.c.collection)


def write(tx: Transaction, collection: str, entries: Sequence[Entry]) -> None:
    """Write the entries. One that has been written before keeps its time."""
    rows = []
    for entry in entries:
        entry.at = entry.at or int(tx.clock() * MICROSECONDS)
        rows.append(
            _Row(
                at=entry.at,
                id=entry.id,
                actor=entry.actor.name,
                via=entry.actor.via,
                action=entry.action,
                detail=to_json(entry.detail),
                key=entry.key,
                visitors=" ".join(entry.visitors) or None,
                learned=entry.is_learned or None,
            )
        )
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
    return list(map(_public, tx.run(query)))


def _public(row: Row[Any]) -> AuditEntry:
    at = datetime.fromtimestamp(row.at / MICROSECONDS, UTC)
    return AuditEntry(at, row.collection, row.actor, row.via, row.action, json.loads(row.detail))


def of_visitor(tx: Transaction, name: str, visitor: str) -> list[tuple[str, AuditEntry]]:
    """Return the entries with this visitor's hash, newest first, after their sentences' keys."""
    return [(row.key, _public(row)) for row in tx.run(_OF_VISITOR, name=name, visitor=visitor)]


def forget(tx: Transaction, name: str, visitor: str) -> None:
    """Remove the visitor's hash from every entry."""
    tx.run(_WITHOUT_VISITOR, name=name, visitor=visitor)


def mark_dropped(tx: Transaction, name: str) -> None:
    """Keep a dropped collection's entries for the operator, but without its sentences."""
    tx.run(_OF_COLLECTION.where(audit.c.key.is_not(None)).values(ERASED), name=name)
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
