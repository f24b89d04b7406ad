"""Index the few sentences that are pinned or find nothing. Writers wait for two scans."""

import sqlalchemy as sa
from alembic.operations import Operations

revision = "0008"
down_revision = "0007"

FILTERS = {
    "autocomplete_sentences_pinned": sa.column("pinned", sa.Boolean()),
    "autocomplete_sentences_without_results": sa.column("results") == sa.literal_column("0"),
}


def upgrade(op: Operations) -> None:
    for name, condition in FILTERS.items():
        where = (sa.column("created_at") != sa.literal_column("0")) & condition
        op.create_index(
            name,
            "autocomplete_sentences",
            ["collection", sa.text("(seeded + learned) DESC"), "key"],
            sqlite_where=where,
            postgresql_where=where,
        )


def downgrade(op: Operations) -> None:
    for name in FILTERS:
        op.drop_index(name, "autocomplete_sentences")
