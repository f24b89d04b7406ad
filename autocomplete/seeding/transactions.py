"""Joining the transaction of a user's migration, and making its database ready for seeding."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from alembic import op
from sqlalchemy import Connection
from sqlalchemy.engine.mock import MockConnection

from autocomplete.actors import acting
from autocomplete.core import collection_rows, lifecycle
from autocomplete.db import migrate
from autocomplete.db.ids import new_id
from autocomplete.db.transaction import Transaction, joining
from autocomplete.errors import AutocompleteError, InvalidInputError, SchemaError

_TEMPLATE_VARIABLE = "AUTOCOMPLETE_NEW_COLLECTIONS_FROM"


def running_bind() -> Any:
    """Return the running migration's connection, or raise AutocompleteError if none is running."""
    try:
        return op.get_bind()
    except NameError:
        raise AutocompleteError(
            "No Alembic migration is running. Call this in a revision, or pass a connection."
        ) from None


@contextmanager
def joined_transaction(bind: object) -> Iterator[Transaction]:
    """Join the connection's transaction. Raise InvalidInputError if it is no live connection."""
    if isinstance(bind, MockConnection) or bind is None:
        raise InvalidInputError(
            "Seeding needs a live connection, since it reads what is stored: it cannot run in "
            "offline mode (--sql). Run this revision against the database, with op.get_bind()."
        )
    if not isinstance(bind, Connection):
        raise InvalidInputError(
            f"Seeding needs a Connection, not {type(bind).__name__}. Pass op.get_bind(), "
            "session.connection(), or what engine.begin() gives."
        )
    with joining(bind) as tx, acting("migration"):
        yield tx


@contextmanager
def ready_transaction(bind: Connection, create: str | None = None) -> Iterator[Transaction]:
    """Join the connection's transaction, with our tables at the current revision.

    `create` names a collection to create unless it exists. Raises SchemaError if the tables are
    missing.
    """
    with joined_transaction(bind) as tx:
        if not migrate.is_current(tx):
            if migrate.current(tx) is None:
                raise SchemaError(
                    "The autocomplete tables are missing. Call upgrade_schema() first."
                )
            # A revision that was written for an earlier release must keep working.
            migrate.upgrade(tx)
        if create is not None:
            ensure_collection(tx, create)
        yield tx


def ensure_collection(
    tx: Transaction, collection: str, matching: str | None = None, kind: str | None = None
) -> None:
    """Make the collection unless it exists, as a copy of the template if there is one.

    A migration has no settings of its own. The template is the one that the environment names, or
    else the one that a process has left on record.
    """
    template = os.environ.get(_TEMPLATE_VARIABLE) or lifecycle.recorded_template(tx)
    # An earlier revision of the user's project may run before the revision that makes the template.
    exists = template is not None and template in collection_rows.named(tx, [template])
    lifecycle.create(
        tx, collection, new_id(), matching, kind=kind, template=template if exists else None
    )
