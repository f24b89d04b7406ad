"""What a user's Alembic revision calls.

Everything runs in the migration's own transaction, so a failed migration leaves nothing, and
running servers show the change once it commits. Each function has a reverse that takes the same
arguments. On a connection that autocommits, each call is a transaction of its own.
"""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime
from typing import Any

from alembic import op
from sqlalchemy import Connection
from sqlalchemy.engine.mock import MockConnection

from autocomplete.db import migrate
from autocomplete.db.ids import new_id
from autocomplete.db.schema import PREFIX
from autocomplete.db.transaction import Transaction, joining
from autocomplete.errors import AutocompleteError, InvalidInputError, SchemaError
from autocomplete.formats import solr
from autocomplete.formats.columns import ReadOptions
from autocomplete.importing import sources
from autocomplete.model.details import check_results, check_season, clean_data, clean_tags
from autocomplete.model.rows import Rows
from autocomplete.model.text import listed
from autocomplete.seeding import seed_rows
from autocomplete.store import catalog, collection_rows, edits, lists
from autocomplete.store.change import changing

__all__ = [
    "allow",
    "approve",
    "block",
    "configure",
    "create_collection",
    "disallow",
    "downgrade_schema",
    "drop_collection",
    "include_name",
    "pin",
    "seed",
    "set_data",
    "set_results",
    "set_synonyms",
    "unapprove",
    "unblock",
    "unconfigure",
    "unpin",
    "unseed",
    "unset_synonyms",
    "upgrade_schema",
]

_TEMPLATE_VARIABLE = "AUTOCOMPLETE_NEW_COLLECTIONS_FROM"

_Tags = str | Iterable[str] | None
_Rows = Rows | str | os.PathLike[str]
_Synonyms = Iterable[Iterable[str]] | str | os.PathLike[str]
_Texts = str | Iterable[str]


def include_name(name: str | None, type_: str, parent_names: Any) -> bool:
    """Pass to `context.configure`, to keep autogenerate from dropping our tables."""
    return type_ != "table" or not (name or "").startswith(PREFIX)


def upgrade_schema(bind: Connection | None = None) -> None:
    """Create or upgrade our tables. `bind` defaults to the running migration's connection."""
    with _joining(bind or _running_bind()) as tx:
        migrate.upgrade(tx)


def downgrade_schema(bind: Connection | None = None) -> None:
    """Drop our tables, with all that is in them."""
    with _joining(bind or _running_bind()) as tx:
        migrate.downgrade(tx, "base")


def create_collection(bind: Connection, collection: str, matching: str = "folded") -> None:
    """Make a collection unless it exists. Only an `exact` one needs this; `seed` makes others."""
    with _ready(bind) as tx:
        _create(tx, collection, matching)


def drop_collection(bind: Connection, collection: str) -> None:
    with _ready(bind) as tx:
        catalog.drop(tx, collection)
        catalog.sweep_all(tx, collection)


def seed(
    bind: Connection,
    rows: _Rows,
    collection: str = "default",
    *,
    tags: _Tags = None,
    source: str | None = None,
    force: bool = False,
    visitor_secret: str = "",
    **options: Any,
) -> None:
    """Add seeded counts from a mapping, pairs of text and count, mappings, or a file's path.

    Such a mapping has `text`, and any of `count`, `tags`, `data` and `results`. `tags` are added
    to every row's. With a `source`, the rows replace that source's. The `options` are those of
    `import_file` for reading a file, and `learned`.
    """
    if source is not None and ReadOptions.of(**options).learned:
        raise InvalidInputError("A source is seeded. Leave out source, or learned.")
    with _ready(bind, collection) as tx:
        imported = seed_rows.rows_of(tx, collection, rows, clean_tags(tags), options)
        imported = seed_rows.warning_of_personal_data(tx, collection, imported)
        if source is None:
            seed_rows.add(tx, collection, imported, visitor_secret)
        else:
            sources.replace(seed_rows.target(tx, collection), source, imported, force=force)


def unseed(
    bind: Connection,
    rows: _Rows,
    collection: str = "default",
    *,
    tags: _Tags = None,
    source: str | None = None,
    force: bool = False,
    visitor_secret: str = "",
    **options: Any,
) -> None:
    """Take back what `seed` added with the same arguments, or all of the `source`.

    Only what the seed still holds is taken. Counts that were capped, ignored, forgotten or deleted
    are not taken from anybody else, and what was learned since stays.
    """
    with _ready(bind) as tx:
        if source is None:
            imported = seed_rows.rows_of(tx, collection, rows, clean_tags(tags), options)
            seed_rows.take_back(tx, collection, imported, visitor_secret)
        else:
            sources.remove(seed_rows.target(tx, collection), source)


def set_data(
    bind: Connection, text: str, data: dict[str, Any] | None, collection: str = "default"
) -> None:
    """Of a stored sentence. None removes it."""
    with _ready(bind) as tx, changing(tx, collection) as change:
        edits.set_data(change, {text: clean_data(data)})


def set_results(
    bind: Connection, results: Mapping[str, int | None], collection: str = "default"
) -> None:
    """Of stored sentences. None stands for unknown."""
    with _ready(bind) as tx, changing(tx, collection) as change:
        edits.set_results(change, {text: check_results(n) for text, n in results.items()})


def approve(bind: Connection, texts: _Texts, collection: str = "default") -> None:
    with _ready(bind) as tx, changing(tx, collection) as change:
        edits.set_approved(change, listed(texts), approved=True)


def unapprove(bind: Connection, texts: _Texts, collection: str = "default") -> None:
    with _ready(bind) as tx, changing(tx, collection) as change:
        edits.set_approved(change, listed(texts), approved=False)


def block(
    bind: Connection, texts: _Texts, collection: str = "default", *, exact: bool = False
) -> None:
    with _ready(bind, collection) as tx, changing(tx, collection) as change:
        lists.set_blocked(change, listed(texts), exact, blocked=True)


def unblock(
    bind: Connection, texts: _Texts, collection: str = "default", *, exact: bool = False
) -> None:
    with _ready(bind) as tx, changing(tx, collection) as change:
        lists.set_blocked(change, listed(texts), exact, blocked=False)


def allow(bind: Connection, texts: _Texts, collection: str = "default") -> None:
    with _ready(bind, collection) as tx, changing(tx, collection) as change:
        lists.set_allowed(change, listed(texts), allowed=True)


def disallow(bind: Connection, texts: _Texts, collection: str = "default") -> None:
    with _ready(bind) as tx, changing(tx, collection) as change:
        lists.set_allowed(change, listed(texts), allowed=False)


def set_synonyms(bind: Connection, groups: _Synonyms, collection: str = "default") -> None:
    """Replace the synonyms with these groups or a Solr file's, and remember the old ones."""
    with _ready(bind, collection) as tx, changing(tx, collection) as change:
        lists.set_synonyms(change, solr.groups_from(groups), keep_old=True)


def unset_synonyms(bind: Connection, groups: _Synonyms = (), collection: str = "default") -> None:
    """Bring back the synonyms from before `set_synonyms`. The groups are not read."""
    with _ready(bind) as tx, changing(tx, collection) as change:
        lists.restore_synonyms(change)


def pin(
    bind: Connection,
    texts: _Texts,
    collection: str = "default",
    *,
    start: datetime | None = None,
    end: datetime | None = None,
) -> None:
    with _ready(bind, collection) as tx, changing(tx, collection) as change:
        for text in listed(texts):
            edits.set_pinned(change, text, True, *check_season(start, end))


def unpin(
    bind: Connection,
    texts: _Texts,
    collection: str = "default",
    *,
    start: datetime | None = None,
    end: datetime | None = None,
) -> None:
    """The times are not read."""
    with _ready(bind) as tx, changing(tx, collection) as change:
        for text in listed(texts):
            edits.set_pinned(change, text, False)


def configure(bind: Connection, collection: str = "default", **settings: Any) -> None:
    """Change a collection's settings, and remember the values that they had."""
    with _ready(bind, collection) as tx, changing(tx, collection) as change:
        catalog.configure_reversibly(change, settings, undo=False)


def unconfigure(bind: Connection, collection: str = "default", **settings: Any) -> None:
    """Give these settings the values that they had before `configure`."""
    with _ready(bind) as tx, changing(tx, collection) as change:
        catalog.configure_reversibly(change, settings, undo=True)


def _running_bind() -> Any:
    try:
        return op.get_bind()
    except NameError:
        raise AutocompleteError(
            "No Alembic migration is running. Call this in a revision, or pass a connection."
        ) from None


@contextmanager
def _joining(bind: object) -> Iterator[Transaction]:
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
    with joining(bind) as tx:
        yield tx


@contextmanager
def _ready(bind: Connection, create: str | None = None) -> Iterator[Transaction]:
    with _joining(bind) as tx:
        if not migrate.is_current(tx):
            if migrate.current(tx) is None:
                raise SchemaError(
                    "The autocomplete tables are missing. Call upgrade_schema() first."
                )
            # A revision that was written for an earlier release must keep working.
            migrate.upgrade(tx)
        if create is not None:
            _create(tx, create)
        yield tx


def _create(tx: Transaction, collection: str, matching: str | None = None) -> None:
    """Make the collection unless it exists, as a copy of the template if there is one.

    A migration has no settings of its own. The template is the one that the environment names, or
    else the one that a process has left on record.
    """
    template = os.environ.get(_TEMPLATE_VARIABLE) or catalog.recorded_template(tx)
    # An earlier revision of a history may run before the revision that makes the template.
    exists = template is not None and template in collection_rows.named(tx, [template])
    catalog.create(tx, collection, new_id(), matching, template=template if exists else None)
