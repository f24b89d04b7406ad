"""Let workers of two releases share a database, and say which code may run on this schema."""

import json

import sqlalchemy as sa
from alembic.operations import Operations

revision = "0011"
down_revision = "0010"

KEY = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
FENCE = "CONSTRAINT autocomplete_collections_fence CHECK (fence = revision)"


def upgrade(op: Operations) -> None:
    table = op.create_table(
        "autocomplete_compatible",
        sa.Column("revision", KEY, primary_key=True),
        sqlite_with_rowid=False,
    )
    op.execute(table.insert().values(revision=revision))
    op.add_column("autocomplete_collections", sa.Column("added_settings", sa.Text()))
    # SQLite takes a new constraint only with its column.
    if op.get_bind().dialect.name == "sqlite":
        op.execute(f"ALTER TABLE autocomplete_collections ADD COLUMN fence BIGINT {FENCE}")
    else:
        op.add_column("autocomplete_collections", sa.Column("fence", sa.BigInteger()))
        op.execute(f"ALTER TABLE autocomplete_collections ADD {FENCE}")


def downgrade(op: Operations) -> None:
    names = ("collection", "settings", "added_settings")
    table = sa.table("autocomplete_collections", *map(sa.column, names))
    for name, settings, added in op.get_bind().execute(sa.select(table)).all():
        if added:
            merged = json.dumps(json.loads(settings) | json.loads(added))
            op.execute(table.update().where(table.c.collection == name).values(settings=merged))
    op.drop_column("autocomplete_collections", "fence")
    op.drop_column("autocomplete_collections", "added_settings")
    op.drop_table("autocomplete_compatible")
