"""Tags, data, recency, results, approval and insight. No row is rewritten."""

import json

import sqlalchemy as sa
from alembic.operations import Operations

revision = "0007"
down_revision = "0006"

KEY = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
NEW_SETTINGS = {"half_life_days", "insight"}


def upgrade(op: Operations) -> None:
    op.create_table(
        "autocomplete_tags",
        sa.Column("collection", KEY, primary_key=True),
        sa.Column("tag", KEY, primary_key=True),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sqlite_with_rowid=False,
    )
    op.add_column("autocomplete_sentences", sa.Column("approved", sa.Boolean()))
    op.add_column("autocomplete_sentences", sa.Column("results", sa.BigInteger()))
    op.add_column("autocomplete_sentences", sa.Column("details", sa.Text()))
    op.add_column("autocomplete_sentences", sa.Column("insight", sa.Text()))
    op.add_column("autocomplete_visits", sa.Column("effects", sa.Text()))


def downgrade(op: Operations) -> None:
    """Older code refuses settings that it does not know, and counts other totals."""
    table = sa.table(
        "autocomplete_collections", *map(sa.column, ("collection", "settings", "totals"))
    )
    for name, stored, _ in op.get_bind().execute(sa.select(table)).all():
        known = {key: value for key, value in json.loads(stored).items() if key not in NEW_SETTINGS}
        update = table.update().where(table.c.collection == name)
        op.execute(update.values(settings=json.dumps(known), totals=None))
    visits = sa.table("autocomplete_visits", sa.column("key"))
    op.execute(visits.delete().where(visits.c.key.contains("\1") | visits.c.key.contains("\2")))
    op.drop_column("autocomplete_visits", "effects")
    for column in ("insight", "details", "results", "approved"):
        op.drop_column("autocomplete_sentences", column)
    op.drop_table("autocomplete_tags")
