"""The functions that a user's Alembic revision calls to fill and configure collections.

Everything runs in the migration's own transaction, so a failed migration leaves nothing, and
running servers show the change once it commits. On a connection that autocommits, each call is a
transaction of its own. Each function names its reverse, which as a rule takes the same arguments:

    from alembic import op

    from autocomplete.seeding import seed, unseed, upgrade_schema

    ROWS = {"oak desk": 120, "desk lamp": 45}

    def upgrade():
        upgrade_schema()
        seed(op.get_bind(), ROWS)

    def downgrade():
        unseed(op.get_bind(), ROWS)

Every function that takes a `bind` raises InvalidInputError if that is not a live SQLAlchemy
connection, as in Alembic's offline mode. Those that work on a collection raise SchemaError if our
tables are missing, and upgrade the tables of an earlier release by themselves.
"""

from autocomplete.seeding.operations import (
    allow,
    apply_rules,
    approve,
    block,
    configure,
    create_collection,
    disallow,
    downgrade_schema,
    drop_collection,
    include_name,
    pin,
    put_items,
    remove_items,
    replace_items,
    seed,
    set_data,
    set_results,
    set_synonyms,
    unapprove,
    unblock,
    unconfigure,
    unpin,
    unseed,
    unset_synonyms,
    upgrade_schema,
)

__all__ = [
    "allow",
    "apply_rules",
    "approve",
    "block",
    "configure",
    "create_collection",
    "disallow",
    "downgrade_schema",
    "drop_collection",
    "include_name",
    "pin",
    "put_items",
    "remove_items",
    "replace_items",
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
