"""Each user's latest searches, and private collections."""

import json

import sqlalchemy as sa
from alembic.operations import Operations

revision = "0010"
down_revision = "0009"

KEY = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def upgrade(op: Operations) -> None:
    op.create_table(
        "autocomplete_recent",
        sa.Column("collection", KEY, primary_key=True),
        sa.Column("person", KEY, primary_key=True),
        sa.Column("searches", sa.Text(), nullable=False),
        sa.Column("oldest_at", sa.BigInteger(), nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_index(
        "autocomplete_recent_age",
        "autocomplete_recent",
        ["collection", "oldest_at"],
        sqlite_where=sa.text("oldest_at <> 0"),
        postgresql_where=sa.text("oldest_at <> 0"),
    )


def downgrade(op: Operations) -> None:
    """Older code would show a private collection to everybody, so it is switched off."""
    table = sa.table("autocomplete_collections", sa.column("collection"), sa.column("settings"))
    for name, stored in op.get_bind().execute(sa.select(table)).all():
        settings = json.loads(stored)
        settings.pop("user_history", None)
        if settings.pop("private", False):
            settings |= {"enabled": False, "show_counts": False}
        update = table.update().where(table.c.collection == name)
        op.execute(update.values(settings=json.dumps(settings)))
    op.drop_table("autocomplete_recent")
