"""Add the table by which a previewed plan is known to be still current."""

import sqlalchemy as sa
from alembic.operations import Operations

revision = "0022"
down_revision = "0021"

KEY = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def upgrade(op: Operations) -> None:
    op.create_table(
        "autocomplete_latest_edits",
        sa.Column("collection", KEY, primary_key=True),
        sa.Column("edit_id", sa.BigInteger(), nullable=False),
        sqlite_with_rowid=False,
    )


def downgrade(op: Operations) -> None:
    op.drop_table("autocomplete_latest_edits")
