"""Add the audit trail, and the list of collections that were dropped permanently.

Workers of earlier releases use neither table, so they stay compatible.
"""

import sqlalchemy as sa
from alembic.operations import Operations

revision = "0013"
down_revision = "0012"

COMPATIBLE = sa.table("autocomplete_compatible", sa.column("revision"))
KEY = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def upgrade(op: Operations) -> None:
    op.create_table(
        "autocomplete_audit",
        sa.Column("collection", KEY, primary_key=True),
        sa.Column("at", sa.BigInteger(), primary_key=True, autoincrement=False),
        sa.Column("id", sa.BigInteger(), primary_key=True, autoincrement=False),
        sa.Column("actor", sa.Text(), nullable=False),
        sa.Column("via", sa.Text(), nullable=False),
        sa.Column("action", sa.Text(), nullable=False),
        sa.Column("detail", sa.Text(), nullable=False),
        sa.Column("key", sa.Text()),
        sa.Column("visitors", sa.Text()),
        sa.Column("dropped", sa.Boolean()),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "autocomplete_retired",
        sa.Column("collection", KEY, primary_key=True),
        sa.Column("dropped_at", sa.BigInteger(), nullable=False),
        sqlite_with_rowid=False,
    )
    op.execute(COMPATIBLE.insert().values(revision=revision))


def downgrade(op: Operations) -> None:
    op.execute(COMPATIBLE.delete().where(COMPATIBLE.c.revision == revision))
    op.drop_table("autocomplete_retired")
    op.drop_table("autocomplete_audit")
