"""Remove what let two releases share a database, and name the columns as the code does.

This comes before all that changes the meaning of a row. Every write of an earlier release starts by
counting up the column `revision`, so from here on such a worker fails before it has stored or
acknowledged anything.
"""

import json

import sqlalchemy as sa
from alembic.operations import Operations

from autocomplete.db.rewriting import StoredRows, packed, unpacked

revision = "0014"
down_revision = "0013"

KEY = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
COLLECTIONS = "autocomplete_collections"
TABLES = {"batches": "changes", "days": "daily_commits", "sourced": "source_shares"}
POSITION = {"revision": "change_number", "batch": "change_id"}
COLUMNS = {
    "collections": POSITION | {"policy": "rules_version"},
    "sentences": {
        "revision": "change_number",
        "created_at": "first_used_at",
        "used_at": "last_used_at",
    },
    "changes": POSITION,
    "checkpoints": POSITION,
}
PACKED_TOTALS = [
    *("number", "since", "sentences", "below_threshold", "pinned", "seeded", "learned"),
    *("highest_below_threshold", "id", "no_results"),
]
TOTALS = [name for name in PACKED_TOTALS if name not in ("number", "id")]

SETTINGS_OF_1_0 = {
    *("kind", "enabled", "show_counts", "matches", "min_count", "min_visitors", "max_per_visitor"),
    *("ignore_personal_data", "visitor_days", "retention_days", "max_sentences"),
}
FENCE = "CONSTRAINT autocomplete_collections_fence CHECK (fence = revision)"


def upgrade(op: Operations) -> None:
    for name in TOTALS:
        column = sa.Column(f"total_{name}", sa.BigInteger(), nullable=False, server_default="0")
        op.add_column(COLLECTIONS, column)
    collections = StoredRows(op, "collections").table
    for row in op.get_bind().execute(sa.select(collections)).all():
        settings = packed(unpacked(row.settings) | unpacked(row.added_settings)) or "{}"
        one = collections.update().where(collections.c.collection == row.collection)
        op.execute(one.values(settings=settings, **_totals(row.totals, row.revision)))
    for name in ("fence", "added_settings", "totals"):
        op.drop_column(COLLECTIONS, name)
    op.drop_table("autocomplete_compatible")
    op.execute("DELETE FROM autocomplete_checkpoints")  # They serve only earlier cache files.
    op.drop_column("autocomplete_checkpoints", "horizon")
    for old, new in TABLES.items():
        op.rename_table(f"autocomplete_{old}", f"autocomplete_{new}")
    for table, names in COLUMNS.items():
        for old, new in names.items():
            op.alter_column(f"autocomplete_{table}", old, new_column_name=new)


def _totals(stored: str | None, change_number: int) -> dict[str, int]:
    """Return the totals by column. Those that have missed a change are marked as incomplete."""
    totals = dict(zip(PACKED_TOTALS, json.loads(stored or "[0]"), strict=False))
    if totals["number"] != change_number or max(map(abs, totals.values())) >= 2**63:
        totals = {"since": change_number + 1}
    return {f"total_{name}": totals.get(name, 0) for name in TOTALS}


def downgrade(op: Operations) -> None:
    for table, names in COLUMNS.items():
        for old, new in names.items():
            op.alter_column(f"autocomplete_{table}", new, new_column_name=old)
    for old, new in TABLES.items():
        op.rename_table(f"autocomplete_{new}", f"autocomplete_{old}")
    op.execute("DELETE FROM autocomplete_checkpoints")
    horizon = sa.Column("horizon", sa.BigInteger(), nullable=False, server_default="0")
    op.add_column("autocomplete_checkpoints", horizon)
    compatible = op.create_table(
        "autocomplete_compatible",
        sa.Column("revision", KEY, primary_key=True),
        sqlite_with_rowid=False,
    )
    op.bulk_insert(compatible, [{"revision": each} for each in ("0011", "0012", "0013")])
    for name in TOTALS:  # Release 1.2 counts them again.
        op.drop_column(COLLECTIONS, f"total_{name}")
    for name in ("totals", "added_settings"):
        op.add_column(COLLECTIONS, sa.Column(name, sa.Text()))
    # SQLite takes a new constraint only with its column.
    if op.get_bind().dialect.name == "sqlite":
        op.execute(f"ALTER TABLE {COLLECTIONS} ADD COLUMN fence BIGINT {FENCE}")
    else:
        op.add_column(COLLECTIONS, sa.Column("fence", sa.BigInteger()))
        op.execute(f"ALTER TABLE {COLLECTIONS} ADD {FENCE}")
    _split_the_settings(op)


def _split_the_settings(op: Operations) -> None:
    """Store the settings as release 1.2 does, which also closes private collections to 1.0."""
    collections = StoredRows(op, "collections").table
    for row in op.get_bind().execute(sa.select(collections)).all():
        settings = unpacked(row.settings)
        first = {name: value for name, value in settings.items() if name in SETTINGS_OF_1_0}
        added = {name: value for name, value in settings.items() if name not in first}
        fence = row.revision if settings.get("private") else None
        if fence is not None:
            added |= {name: settings.get(name, True) for name in ("enabled", "show_counts")}
            first |= {"enabled": False, "show_counts": False}
        one = collections.update().where(collections.c.collection == row.collection)
        op.execute(
            one.values(settings=json.dumps(first), added_settings=packed(added), fence=fence)
        )
