"""Hashing visitors with the `visitor_secret`, and noticing when that has been another one."""

from typing import NamedTuple

from sqlalchemy import select

from autocomplete.core.change import Change
from autocomplete.core.collection_rows import CollectionRow
from autocomplete.db.schema import in_collection
from autocomplete.db.transaction import Transaction, select_rows
from autocomplete.features.visitors.addresses import visitor_name
from autocomplete.features.visitors.tables import secrets, visits


class _SecretRow(NamedTuple):
    """The fingerprint of a `visitor_secret`, and when a record was last made with it."""

    fingerprint: str
    used_at: int


_ANY_VISIT = select(visits.c.key).where(in_collection(visits)).limit(1)
_SECRETS = select_rows(secrets, _SecretRow)


def visitor_hash(collection_row: CollectionRow, visitor: str, secret: str) -> str:
    """Return the hash under which this collection keeps an address or an id."""
    return collection_row.digest(f"visitor\0{secret}\0{visitor_name(visitor)}")


def note_secret(change: Change, secret: str) -> None:
    """Store a fingerprint of the `visitor_secret` that has just been used to make records."""
    used = _SecretRow(_fingerprint(change.collection_row, secret), change.now)
    change.tx.upsert(secrets, change.collection, [used])


def has_other_secrets(tx: Transaction, collection_row: CollectionRow, secret: str) -> bool:
    """Return True if there are records that were made with another `visitor_secret`."""
    name = collection_row.collection
    used = {row.fingerprint for row in tx.rows(_SECRETS, _SecretRow, name=name)}
    others = used - {_fingerprint(collection_row, secret)}
    return bool(others and tx.run(_ANY_VISIT, name=name).first())


def _fingerprint(collection_row: CollectionRow, secret: str) -> str:
    return collection_row.digest(f"secret\0{secret}")
