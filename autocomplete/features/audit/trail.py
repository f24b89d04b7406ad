"""The audit trail: writing, reading and expiring the entries about admins' changes.

An edit is logged in its change, so the two are committed together. A job of several changes logs
the same edit in each of them, which updates one entry.

An entry about a sentence quotes a text that visitors may have written. It therefore also has that
sentence's key, by which `quotations` erases it with the sentence, and its visitors' hashes, by
which `visitor_data` finds it.
"""

import json
from collections.abc import Collection, Sequence
from datetime import UTC, datetime
from functools import partial
from typing import Any, NamedTuple

from sqlalchemy import Row, bindparam, func, select, tuple_

from autocomplete.clock import DAY
from autocomplete.core import collection_rows
from autocomplete.core.change import Change
from autocomplete.core.edit_log import LoggedEdit
from autocomplete.core.housekeeper import Housekeeper
from autocomplete.core.settings import CollectionSettings
from autocomplete.core.validation import check_page
from autocomplete.db.database import Database
from autocomplete.db.schema import EMPTY, MICROSECONDS, in_collection
from autocomplete.db.transaction import CHUNK, Transaction, to_json
from autocomplete.features.audit.tables import audit, audit_visitors
from autocomplete.features.visitors.hashing import visitor_hash
from autocomplete.results import AuditEntry


class _Row(NamedTuple):
    """An entry as it is stored."""

    at: int
    id: int
    actor: str
    via: str
    action: str
    detail: str
    key: str | None
    learned: bool | None


class _Link(NamedTuple):
    """An entry, and a visitor who had searched for its sentence."""

    at: int
    id: int
    visitor: str


_EXPIRY_SECONDS = 3600
_link = audit_visitors.c
_LINKED = (
    in_collection(audit_visitors),
    _link.visitor != EMPTY,
    _link.visitor == bindparam("hashed"),
)
_OF_VISITOR = (
    select(audit)
    .where(
        in_collection(audit),
        tuple_(audit.c.at, audit.c.id).in_(select(_link.at, _link.id).where(*_LINKED)),
    )
    .order_by(audit.c.at.desc())
)


_OLDEST = select(audit.c.collection, func.min(audit.c.at)).group_by(audit.c.collection)


def write(tx: Transaction, collection: str, entries: Sequence[LoggedEdit]) -> None:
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
                learned=entry.is_learned or None,
            )
        )
    tx.upsert(audit, collection, rows)
    links = [_Link(e.at, e.id, visitor) for e in entries for visitor in e.visitors]
    tx.insert(audit_visitors, collection, links)


def newest(
    database: Database,
    names: Collection[str] | None,
    limit: int,
    offset: int,
    *,
    with_dropped: bool = True,
) -> list[AuditEntry]:
    """Return a page of the entries of these collections, or of all, newest first."""
    check_page(limit, offset)
    query = select(audit).order_by(audit.c.at.desc(), audit.c.id).limit(limit).offset(offset)
    if names is not None:
        query = query.where(audit.c.collection.in_(list(names)))
    if not with_dropped:
        query = query.where(audit.c.dropped.is_(None))
    with database.read() as tx:
        return list(map(_public, tx.run(query)))


def _public(row: Row[Any]) -> AuditEntry:
    at = datetime.fromtimestamp(row.at / MICROSECONDS, UTC)
    return AuditEntry(at, row.collection, row.actor, row.via, row.action, json.loads(row.detail))


def of_visitor(tx: Transaction, name: str, visitor: str) -> list[tuple[str, AuditEntry]]:
    """Return the entries with this visitor's hash, newest first, after their sentences' keys."""
    return [(row.key, _public(row)) for row in tx.run(_OF_VISITOR, name=name, hashed=visitor)]


def forget(change: Change, person: str, secret: str) -> tuple[()]:
    """Remove the person's link to every entry. That concerns no sentence."""
    hashed = visitor_hash(change.collection_row, person, secret)
    change.tx.run(audit_visitors.delete().where(*_LINKED), name=change.collection, hashed=hashed)
    return ()


def expire(housekeeper: Housekeeper, _: object) -> None:
    """Remove the expired entries of all collections, also of dropped ones, once an hour."""
    if housekeeper.is_time_for(expire, _EXPIRY_SECONDS):
        with housekeeper.writer.database.read() as tx:
            overdue = _overdue(tx)
        for name, before in overdue.items():
            housekeeper.repeat(partial(_expire_some, name=name, before=before))


def _overdue(tx: Transaction) -> dict[str, int]:
    """Return each collection that has expired entries, with the time before which they are.

    The entries of a collection that is gone are kept for the default of `audit_days`.
    """
    oldest: dict[str, int] = dict(tx.run(_OLDEST).all())
    rows = collection_rows.every(tx) if oldest else []
    days = {row.collection: row.parsed_settings.audit_days for row in rows}
    usual = CollectionSettings().audit_days
    limits = {name: (tx.clock() - days.get(name, usual) * DAY) * MICROSECONDS for name in oldest}
    return {name: int(limit) for name, limit in limits.items() if oldest[name] < limit}


def _expire_some(tx: Transaction, name: str, before: int) -> bool:
    """Remove a chunk of the entries from before that time. Return True if there may be more."""
    tx.note_erasure(tx.clock())
    return any(tx.remove_some(t, name, t.c.at < before) == CHUNK for t in (audit_visitors, audit))
