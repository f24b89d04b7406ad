"""What a user's Alembic revision calls.

Everything runs in the migration's own transaction, so a failed migration leaves nothing, and
running servers show the change once it commits. Each function has a reverse that takes the same
arguments.
"""

import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import islice
from typing import Any

from alembic import op
from sqlalchemy import Connection

from autocomplete.errors import AutocompleteError, InvalidInputError, SchemaError
from autocomplete.files.columns import ReadOptions
from autocomplete.files.reader import Reader
from autocomplete.files.source import open_source
from autocomplete.rules.counts import Counts, clean_counts
from autocomplete.store import catalog, edits, migrate
from autocomplete.store.database import join
from autocomplete.store.revision import Revision, new_id
from autocomplete.store.schema import PREFIX
from autocomplete.store.transaction import CHUNK, Transaction

__all__ = [
    "block",
    "configure",
    "create_collection",
    "downgrade_schema",
    "drop_collection",
    "include_name",
    "pin",
    "seed",
    "unblock",
    "unconfigure",
    "unpin",
    "unseed",
    "upgrade_schema",
]

_Rows = Counts | str | os.PathLike[str]
_Texts = str | Iterable[str]


def include_name(name: str | None, type_: str, parent_names: Any) -> bool:
    """Pass to `context.configure`, to keep autogenerate from dropping our tables."""
    return type_ != "table" or not (name or "").startswith(PREFIX)


def upgrade_schema(bind: Connection | None = None) -> None:
    """Create or upgrade our tables. `bind` defaults to the running migration's connection."""
    migrate.upgrade(_join(bind or _running_bind(), schema=True))


def downgrade_schema(bind: Connection | None = None) -> None:
    """Drop our tables, with all that is in them."""
    migrate.downgrade(_join(bind or _running_bind(), schema=True), "base")


def create_collection(bind: Connection, collection: str, matching: str = "folded") -> None:
    """Make a collection unless it exists. Only an `exact` one needs this; `seed` makes others."""
    catalog.create(_ready(bind), collection, matching, {}, new_id())


def drop_collection(bind: Connection, collection: str) -> None:
    catalog.drop(_ready(bind), collection)


def seed(bind: Connection, rows: _Rows, collection: str = "default") -> None:
    """Add seeded counts from a mapping, pairs of text and count, or a file's path."""
    _add_seeds(_ready(bind, collection), rows, collection, 1)


def unseed(bind: Connection, rows: _Rows, collection: str = "default") -> None:
    """Take back what `seed` added. What was learned since stays."""
    _add_seeds(_ready(bind), rows, collection, -1)


def block(
    bind: Connection, texts: _Texts, collection: str = "default", *, exact: bool = False
) -> None:
    with _revising(_ready(bind, collection), collection) as revision:
        edits.set_blocked(revision, _listed(texts), exact, blocked=True)


def unblock(
    bind: Connection, texts: _Texts, collection: str = "default", *, exact: bool = False
) -> None:
    with _revising(_ready(bind), collection) as revision:
        edits.set_blocked(revision, _listed(texts), exact, blocked=False)


def pin(bind: Connection, texts: _Texts, collection: str = "default") -> None:
    with _revising(_ready(bind, collection), collection) as revision:
        for text in _listed(texts):
            edits.set_pinned(revision, text, True)


def unpin(bind: Connection, texts: _Texts, collection: str = "default") -> None:
    with _revising(_ready(bind), collection) as revision:
        for text in _listed(texts):
            edits.set_pinned(revision, text, False)


def configure(bind: Connection, collection: str = "default", **settings: Any) -> None:
    """Change a collection's settings, and remember the values that they had."""
    with _revising(_ready(bind, collection), collection) as revision:
        catalog.configure_reversibly(revision, settings, undo=False)


def unconfigure(bind: Connection, collection: str = "default", **settings: Any) -> None:
    """Give these settings the values that they had before `configure`."""
    with _revising(_ready(bind), collection) as revision:
        catalog.configure_reversibly(revision, settings, undo=True)


def _running_bind() -> Any:
    try:
        return op.get_bind()
    except NameError:
        raise AutocompleteError(
            "No Alembic migration is running. Call this in a revision, or pass a connection."
        ) from None


def _join(bind: Any, *, schema: bool = False) -> Transaction:
    if not isinstance(bind, Connection):
        raise InvalidInputError(
            "Seeding needs a live connection, since it reads what is stored: it cannot run in "
            "offline mode (--sql). Run this revision against the database, with op.get_bind()."
        )
    return join(Transaction(bind), schema=schema)


def _ready(bind: Connection, create: str | None = None) -> Transaction:
    tx = _join(bind)
    if not migrate.is_current(tx):
        if migrate.current(tx) is None:
            raise SchemaError("The autocomplete tables are missing. Call upgrade_schema() first.")
        # A revision that was written for an earlier release must keep working.
        migrate.upgrade(_join(bind, schema=True))
    if create is not None:
        catalog.create(tx, create, "folded", {}, new_id())
    return tx


@contextmanager
def _revising(tx: Transaction, collection: str) -> Iterator[Revision]:
    revision = Revision(tx, collection)
    yield revision
    revision.finish()


def _listed(texts: _Texts) -> list[str]:
    return [texts] if isinstance(texts, str) else list(texts)


def _add_seeds(tx: Transaction, rows: _Rows, collection: str, sign: int) -> None:
    matching = catalog.head(tx, collection).matching
    with ExitStack() as stack:
        if isinstance(rows, str | os.PathLike):
            reader = Reader(stack.enter_context(open_source(rows, None)), matching, ReadOptions())
            counts: Iterator[tuple[str, int]] = (found[:2] for found in reader)
        else:
            counts = clean_counts(rows, matching)
        while chunk := list(islice(counts, CHUNK)):
            with _revising(tx, collection) as revision:
                edits.add_seeds(revision, chunk, sign)
