"""The `db` commands, for the schema, seed revisions, backups and copies."""

import logging
import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from autocomplete.cli.common import (
    collection_option,
    command,
    current_database,
    current_settings,
    kind_option,
    note,
    options_of,
    plural,
    remember_options,
)
from autocomplete.cli.help_pages import GroupInSections
from autocomplete.cli.progress import describe_skipped
from autocomplete.errors import InvalidInputError
from autocomplete.features.contributions.options import SeedOptions
from autocomplete.features.files.options import ReadOptions

if TYPE_CHECKING:
    from autocomplete.db.database import Database

_seeds_option = click.option(
    "--seeds-dir",
    metavar="FOLDER",
    help="Keep the seed revisions in this folder.  [default: seeds]",
)


def _open(url: str | None = None) -> "Database":
    """Open the database at `url`, or else the configured one, until the command ends."""
    from autocomplete.db.database import Database
    from autocomplete.settings import refuse_if_meant_for_another

    url_or_engine = url or current_database()
    refuse_if_meant_for_another(url_or_engine)
    return click.get_current_context().with_resource(Database(url_or_engine))


def _folder(seeds_dir: str | None) -> Path:
    return current_settings(seeds_dir=seeds_dir).seeds_dir


@command(example="db upgrade")
@_seeds_option
def upgrade(seeds_dir: str | None) -> None:
    """Create or upgrade the tables, then apply the seed revisions that are pending."""
    from autocomplete.core import lifecycle
    from autocomplete.db import migrate
    from autocomplete.seeding import revisions

    database = _open()
    notes, printer = logging.getLogger("autocomplete.migrations"), logging.StreamHandler(sys.stdout)
    notes.addHandler(printer)
    click.get_current_context().call_on_close(partial(notes.removeHandler, printer))
    migrate.ensure_current(database, auto_migrate=True)
    with database.read(timeout=10) as tx:
        click.echo(f"The schema is at revision {migrate.current(tx)}.")
    if template := current_settings().new_collections_from:
        with database.exclusive() as tx:
            lifecycle.record_template(tx, template)
    for revision in revisions.upgrade(database, _folder(seeds_dir)):
        click.echo(f"Applied {revision}.")


@command(example="db current")
@_seeds_option
def current(seeds_dir: str | None) -> None:
    """Print the schema's revision, and the seed revisions that are applied."""
    from autocomplete.db import migrate
    from autocomplete.seeding import revisions

    with _open().read(timeout=10) as tx:
        state = "head" if migrate.is_current(tx) else 'run "autocomplete db upgrade"'
        click.echo(f"{migrate.current(tx) or 'base'} ({state})")
        applied = migrate.applied_seeds(tx)
    for revision in applied:
        click.echo(f"{revision} (applied)")
    for revision in revisions.available(_folder(seeds_dir)):
        if revision not in applied:
            note(f"{revision} is pending.")


def _names_a_seed(database: "Database", target: str) -> bool:
    """Return True if the target of a downgrade is a seed, and not a revision of the schema."""
    from autocomplete.db import migrate
    from autocomplete.seeding import revisions

    if target in ("base", migrate.revisions()[0]):
        return False
    # A seed may have been given a number before the schema came to have it.
    with database.read(timeout=10) as tx:
        applied = revisions.revision_id(target) in migrate.applied_seeds(tx)
    return applied or target not in migrate.revisions()


@command(example="db downgrade launch")
@click.argument("target")
@click.option("--yes", is_flag=True, help="Allow a schema downgrade that removes sentences.")
@_seeds_option
def downgrade(target: str, yes: bool, seeds_dir: str | None) -> None:
    """Roll back a seed revision or the schema.

    TARGET is the name of a seed, a revision of the schema, or "base", which removes all tables.
    """
    from autocomplete.db import migrate
    from autocomplete.seeding import revisions

    database = _open()
    if _names_a_seed(database, target):
        revisions.downgrade(database, _folder(seeds_dir), revisions.revision_id(target))
        click.echo(f"Rolled back {target}. Remove its file, or the next upgrade applies it again.")
        return
    with database.exclusive() as tx:
        if target == "base" and not yes and migrate.current(tx) and migrate.is_used(tx):
            raise InvalidInputError(
                "That removes every table with all sentences. Back them up, then pass --yes."
            )
        migrate.downgrade(tx, target)
    click.echo(f"The schema is at revision {target}.")


@command(example="db seed spring --from searches.csv")
@click.argument("name")
@click.option(
    "--from",
    "path",
    metavar="FILE",
    required=True,
    help="Read this file, which may be any that import reads.",
)
@collection_option
@_seeds_option
@options_of(SeedOptions)
@kind_option
def seed(
    name: str,
    path: str,
    collection: str,
    seeds_dir: str | None,
    tags: str | None,
    source: str | None,
    kind: str,
    **options: Any,
) -> None:
    """Write a seed revision that holds the searches or the items of a file."""
    from autocomplete.seeding import revisions

    if kind == "items" and source is not None:
        raise click.UsageError("A catalogue has no sources. Leave out --source.")
    write = revisions.write_items if kind == "items" else partial(revisions.write, source=source)
    target, reader = write(
        _folder(seeds_dir), name, path, collection, ReadOptions(**options), tags=tags
    )
    note("\n".join([*reader.notes, f"{describe_skipped(reader.skipped)}."]))
    click.echo(f'Wrote {target}. Run "autocomplete db upgrade" to apply it.')


@command(example="db backup backup.db")
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
def backup(file: Path) -> None:
    """Copy an SQLite database to a file, even while it is in use."""
    from autocomplete.core import copying

    copying.backup(_open(), file)
    click.echo(f"Wrote {file}.")


@command(example="db copy sqlite:///moved.db")
@click.argument("url")
def copy(url: str) -> None:
    """Copy everything to another database, which must be empty."""
    from autocomplete.core import copying
    from autocomplete.db import migrate

    database = _open()
    migrate.ensure_current(database, auto_migrate=False)
    click.echo(f"Copied everything, with {plural(copying.copy(database, _open(url)), 'sentence')}.")


@command(example="db distribute")
@click.option(
    "--shards",
    type=click.IntRange(1, 4096),
    help="Make this many shards.  [default: Citus's own, 32]",
)
def distribute(shards: int | None) -> None:
    """Spread the tables over the nodes of a Citus cluster, by collection."""
    from autocomplete.db import migrate

    database = _open()
    migrate.ensure_current(database, current_settings().auto_migrate)
    with database.exclusive() as tx:
        tables = tx.backend.distribute(tx.connection, shards)
    click.echo(
        f"Distributed {plural(tables, 'table')}." if tables else "It is distributed already."
    )


@click.group(
    cls=GroupInSections,
    sections={
        "Migrate and seed": [upgrade, current, downgrade, seed],
        "Back up and move": [backup, copy, distribute],
    },
)
@remember_options
def db() -> None:
    """Migrate, seed, back up and move the database."""
