"""Keep what each named source has added, so that it can be replaced."""

import sqlalchemy as sa
from alembic.operations import Operations

revision = "0009"
down_revision = "0008"

KEY = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def upgrade(op: Operations) -> None:
    op.create_table(
        "autocomplete_sources",
        sa.Column("collection", KEY, primary_key=True),
        sa.Column("source", KEY, primary_key=True),
        sa.Column("sentences", sa.BigInteger(), nullable=False),
        sa.Column("replaced_at", sa.BigInteger(), nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "autocomplete_sourced",
        sa.Column("collection", KEY, primary_key=True),
        sa.Column("source", KEY, primary_key=True),
        sa.Column("key", KEY, primary_key=True),
        sa.Column("share", sa.Text(), nullable=False),
        sqlite_with_rowid=False,
    )


def downgrade(op: Operations) -> None:
    op.drop_table("autocomplete_sourced")
    op.drop_table("autocomplete_sources")
