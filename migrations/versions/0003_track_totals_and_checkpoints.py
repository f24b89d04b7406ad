"""Keep each collection's totals, when it last changed, and the checkpoints of its cache files."""

import sqlalchemy as sa
from alembic.operations import Operations

revision = "0003"
down_revision = "0002"

KEY = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def upgrade(op: Operations) -> None:
    op.create_table(
        "autocomplete_checkpoints",
        sa.Column("collection", KEY, primary_key=True),
        sa.Column("revision", sa.BigInteger(), primary_key=True, autoincrement=False),
        sa.Column("batch", sa.BigInteger(), nullable=False),
        sa.Column("horizon", sa.BigInteger(), nullable=False),
        sqlite_with_rowid=False,
    )
    op.add_column("autocomplete_collections", sa.Column("totals", sa.Text()))
    op.add_column("autocomplete_collections", sa.Column("changed_at", sa.BigInteger()))
    op.create_index("autocomplete_collections_changed", "autocomplete_collections", ["changed_at"])


def downgrade(op: Operations) -> None:
    op.drop_index("autocomplete_collections_changed", "autocomplete_collections")
    op.drop_column("autocomplete_collections", "changed_at")
    op.drop_column("autocomplete_collections", "totals")
    op.drop_table("autocomplete_checkpoints")
