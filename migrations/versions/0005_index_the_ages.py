"""Index the sentences by age. Writers wait while an index is built, so it is a step apart."""

import sqlalchemy as sa
from alembic.operations import Operations

revision = "0005"
down_revision = "0004"


def upgrade(op: Operations) -> None:
    op.create_index(
        "autocomplete_sentences_newest",
        "autocomplete_sentences",
        ["collection", sa.text("created_at DESC"), sa.text("revision DESC"), "key"],
        sqlite_where=sa.text("created_at <> 0"),
        postgresql_where=sa.text("created_at <> 0"),
    )


def downgrade(op: Operations) -> None:
    op.drop_index("autocomplete_sentences_newest", "autocomplete_sentences")
