"""Index the sentences by count. Writers wait while an index is built, so it is a step apart."""

import sqlalchemy as sa
from alembic.operations import Operations

revision = "0004"
down_revision = "0003"


def upgrade(op: Operations) -> None:
    op.create_index(
        "autocomplete_sentences_vouched",
        "autocomplete_sentences",
        ["collection", sa.text("(seeded + learned) DESC"), "key"],
        sqlite_where=sa.text("created_at <> 0 AND (seeded > 0 OR pinned = 1)"),
        postgresql_where=sa.text("created_at <> 0 AND (seeded > 0 OR pinned)"),
    )
    op.create_index(
        "autocomplete_sentences_learned",
        "autocomplete_sentences",
        ["collection", sa.text("learned DESC"), "key"],
        sqlite_where=sa.text("created_at <> 0 AND seeded = 0 AND learned > 0 AND pinned = 0"),
        postgresql_where=sa.text("created_at <> 0 AND seeded = 0 AND learned > 0 AND NOT pinned"),
    )


def downgrade(op: Operations) -> None:
    op.drop_index("autocomplete_sentences_learned", "autocomplete_sentences")
    op.drop_index("autocomplete_sentences_vouched", "autocomplete_sentences")
