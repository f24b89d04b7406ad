"""Alembic's environment, which lets plain `alembic` run in a checkout.

It works on the database that the settings name. The package itself migrates through
`autocomplete.db.migrate`.
"""

from alembic import context
from alembic.operations import Operations
from alembic.runtime.migration import MigrationInfo

from autocomplete.db.database import Database
from autocomplete.db.migrate import invalidate_caches
from autocomplete.db.schema import PREFIX, VERSION_TABLE, by_collection, metadata
from autocomplete.errors import AutocompleteError
from autocomplete.setting_sources import load_settings


def run() -> None:
    """Run the requested revisions in one exclusive transaction. A downgrade invalidates caches."""
    if context.is_offline_mode():
        raise SystemExit("Offline mode (--sql) is not supported. Run against the database.")
    by_collection()  # This declares every table.
    with Database(load_settings().database_url) as database, database.exclusive() as tx:

        def after_step(ctx: object, step: MigrationInfo, heads: object, run_args: object) -> None:
            if not step.is_upgrade:
                invalidate_caches(tx)

        context.configure(
            tx.connection,
            target_metadata=metadata,
            version_table=VERSION_TABLE,
            include_name=lambda name, kind, _: kind != "table" or str(name).startswith(PREFIX),
            on_version_apply=after_step,
        )
        context.run_migrations(op=Operations(context.get_context()))


try:
    run()
except AutocompleteError as error:
    raise SystemExit(str(error)) from None
