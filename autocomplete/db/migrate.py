"""Running the schema's Alembic revisions, alone or inside a host's migration."""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from sqlalchemy import BigInteger, column, inspect, select, table

from autocomplete.db.database import Database
from autocomplete.db.ids import ID_LIMIT, new_id
from autocomplete.db.schema import PREFIX, VERSION_TABLE, seeds
from autocomplete.db.transaction import Transaction
from autocomplete.errors import InvalidInputError, NotMigratedError, SchemaError

if TYPE_CHECKING:  # Alembic is slow to import, and a database that is current does not need it.
    from alembic.runtime.migration import MigrationContext
    from alembic.script import Script, ScriptDirectory

_VERSION = select(table(VERSION_TABLE, column("version_num")))
# The names that these columns have had, at any revision.
_RANDOM_IDS = {"change_id", "rules_version", "batch", "policy"}
_CHANGE_NUMBERS = {"change_number", "revision"}
_PACKAGE = Path(__file__).parents[1]
# An installation has the migrations inside the package, and a checkout has them beside it.
_FOLDER = (_PACKAGE if (_PACKAGE / "migrations").is_dir() else _PACKAGE.parent) / "migrations"


@cache
def _scripts() -> "tuple[ScriptDirectory, list[Script]]":
    """Load Alembic's directory of our revisions, and return it with them, oldest first."""
    from alembic.script import ScriptDirectory

    directory = ScriptDirectory(_FOLDER)
    return directory, list(directory.walk_revisions())[::-1]


@cache
def revisions() -> list[str]:
    """Return the ids of this code's schema revisions, oldest first.

    They are read from the start of the files' names, so that Alembic need not be imported.
    """
    names = (each.name for each in (_FOLDER / "versions").iterdir())
    return sorted(name.partition("_")[0] for name in names if name[0].isdigit())


def _context(tx: Transaction) -> "MigrationContext":
    """Return an Alembic context that uses the transaction and our own version table."""
    from alembic.runtime.migration import MigrationContext

    # We make our own context, because `alembic.command` would destroy a host's global `op`.
    return MigrationContext.configure(tx.connection, opts={"version_table": VERSION_TABLE})


def _run(tx: Transaction, step: Callable[[object], None], stamp: str) -> None:
    """Run one revision's upgrade or downgrade, and record `stamp` as the schema's revision."""
    from alembic.operations import Operations

    context = _context(tx)
    tx.backend.change_schema(tx.connection, partial(step, Operations(context)))
    context.stamp(_scripts()[0], stamp)
    if tx.backend.is_distributed(tx.connection):
        tx.backend.distribute(tx.connection)  # The revision may have made new tables.


def current(tx: Transaction) -> str | None:
    """Return the database's schema revision, or None if it has none of our tables."""
    return tx.run(_VERSION).scalar() if inspect(tx.connection).has_table(VERSION_TABLE) else None


def _applied(tx: Transaction) -> int:
    """Return how many of this code's revisions the database has.

    Raises SchemaError if its schema is newer than this code.
    """
    revision = current(tx)
    if revision not in (None, *revisions()):
        raise SchemaError(_too_new(revision))
    return revisions().index(revision) + 1 if revision else 0


def _too_new(revision: str | None) -> str:
    return (
        f"The database is at schema revision {revision}, which is newer than this code "
        f"({revisions()[-1]}). Upgrade the searchbox-autocomplete package."
    )


def is_current(tx: Transaction) -> bool:
    """Return True if no revision is pending. Raises SchemaError if the schema is too new."""
    return _applied(tx) == len(revisions())


def require_tables(tx: Transaction) -> None:
    """Raise SchemaError if the database has none of our tables."""
    if current(tx) is None:
        raise SchemaError(
            "The database has no autocomplete tables. "
            'Check database_url, or run "autocomplete db upgrade".'
        )


def upgrade(tx: Transaction) -> None:
    """Apply all pending schema revisions within this one transaction."""
    while _step_up(tx):
        pass


def _step_up(tx: Transaction) -> bool:
    """Apply the next schema revision, and return True if there was one."""
    tx.backend.lock_schema(tx.connection)
    if not (pending := _scripts()[1][_applied(tx) :]):
        return False
    _run(tx, pending[0].module.upgrade, pending[0].revision)
    return True


def downgrade(tx: Transaction, target: str) -> None:
    """Take the schema back to that revision, or with "base" remove all our tables."""
    tx.backend.lock_schema(tx.connection)
    _, scripts = _scripts()
    targets = ["base", *revisions()][: _applied(tx) + 1]
    if target not in targets:
        raise InvalidInputError(f"Downgrade to one of: {', '.join(targets)}.")
    undone = scripts[targets.index(target) : len(targets) - 1]
    for script in reversed(undone):
        _run(tx, script.module.downgrade, str(script.down_revision or "base"))
    if undone:
        tx.backend.change_schema(tx.connection, partial(invalidate_caches, tx))


def invalidate_caches(tx: Transaction) -> None:
    """Make every cache file and running worker read the collections again.

    A downgrade removes data without a change in the feed. New ids for all changes make the
    database look like another history, as after a restore. This works at every schema revision.
    """
    present, offset = inspect(tx.connection), new_id()
    for name in present.get_table_names():
        if name in (f"{PREFIX}collections", f"{PREFIX}changes", f"{PREFIX}batches"):
            ids = [column(n, BigInteger) for n in _column_names(tx, name) if n in _RANDOM_IDS]
            shifted = {each.name: (each + offset) % ID_LIMIT for each in ids}
            tx.run(table(name, *ids).update().values(shifted))
        elif name == f"{PREFIX}checkpoints":
            tx.run(table(name).delete())


def is_used(tx: Transaction) -> bool:
    """Return True if anything has been written since the tables were made.

    This works at every schema revision.
    """
    name = f"{PREFIX}collections"
    [number] = _CHANGE_NUMBERS.intersection(_column_names(tx, name))
    used = (column(number) > 0) | (column("collection") != "default")
    return (
        tx.run(select(column("collection")).select_from(table(name)).where(used)).first()
        is not None
    )


def _column_names(tx: Transaction, name: str) -> list[str]:
    return [each["name"] for each in inspect(tx.connection).get_columns(name)]


def ensure_current(database: Database, auto_migrate: bool) -> None:
    """Make sure that this code can use the schema, and upgrade it if `auto_migrate` allows.

    Raises SchemaError if the schema is too new. Without `auto_migrate`, somebody else sees to the
    schema, so any that does not fit raises NotMigratedError.
    """
    with database.read(timeout=10) as tx:
        database.backend.look_for_shards(tx.connection)
        revision = current(tx)
    if revision == revisions()[-1]:
        return
    if revision not in (None, *revisions()):
        raise (SchemaError if auto_migrate else NotMigratedError)(_too_new(revision))
    if not auto_migrate:
        state = f"is at schema revision {revision}" if revision else "has no tables of ours"
        raise NotMigratedError(
            f"The database {state}, this code needs revision {revisions()[-1]}, and may not "
            'auto_migrate it. Check database_url, or run "autocomplete db upgrade".'
        )
    # Each revision has its own transaction, so that none keeps its locks while the next one works.
    pending = True
    while pending:
        with database.exclusive() as tx:
            pending = _step_up(tx) and not is_current(tx)


def applied_seeds(tx: Transaction) -> list[str]:
    """Return the ids of the seed revisions that have been applied, sorted."""
    if not _applied(tx):
        return []
    return sorted(tx.run(select(seeds.c.revision)).scalars())


def record_seed(tx: Transaction, revision: str, applied: bool) -> None:
    """Record that a seed revision has been applied, or has been rolled back."""
    if applied:
        tx.run(seeds.insert().values(revision=revision))
    else:
        tx.run(seeds.delete().where(seeds.c.revision == revision))
