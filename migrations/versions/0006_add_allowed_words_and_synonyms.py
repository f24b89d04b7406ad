"""Keep allowed words and synonyms. Settings may now say how to rank, merge and block."""

import json

import sqlalchemy as sa
from alembic.operations import Operations

revision = "0006"
down_revision = "0005"

KEY = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
NEW_SETTINGS = {"ranking", "merge_similar", "languages", "block_variants"}


def upgrade(op: Operations) -> None:
    op.create_table(
        "autocomplete_allowed",
        sa.Column("collection", KEY, primary_key=True),
        sa.Column("key", KEY, primary_key=True),
        sa.Column("text", sa.Text(), nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "autocomplete_synonyms",
        sa.Column("collection", KEY, primary_key=True),
        sa.Column("generation", sa.BigInteger(), primary_key=True, autoincrement=False),
        sa.Column("groups", sa.Text(), nullable=False),
        sqlite_with_rowid=False,
    )


def downgrade(op: Operations) -> None:
    """Older code refuses settings that it does not know."""
    table = sa.table("autocomplete_collections", sa.column("collection"), sa.column("settings"))
    for name, stored in op.get_bind().execute(sa.select(table)).all():
        settings = json.loads(stored)
        if NEW_SETTINGS & settings.keys():
            known = {key: value for key, value in settings.items() if key not in NEW_SETTINGS}
            update = table.update().where(table.c.collection == name)
            op.execute(update.values(settings=json.dumps(known)))
    op.drop_table("autocomplete_synonyms")
    op.drop_table("autocomplete_allowed")
