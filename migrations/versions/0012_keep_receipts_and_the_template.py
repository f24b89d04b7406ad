"""Keep what each seed added to a sentence, and which collection is the template for new ones.

No row is rewritten. Workers of release 1.1 leave both columns alone, so they stay compatible.
"""

import sqlalchemy as sa
from alembic.operations import Operations

revision = "0012"
down_revision = "0011"

COMPATIBLE = sa.table("autocomplete_compatible", sa.column("revision"))
IMPORTS = sa.table("autocomplete_imports", sa.column("digest"))


def upgrade(op: Operations) -> None:
    op.add_column("autocomplete_sentences", sa.Column("receipts", sa.Text()))
    op.add_column("autocomplete_collections", sa.Column("template", sa.Text()))
    op.execute(COMPATIBLE.insert().values(revision=revision))


def downgrade(op: Operations) -> None:
    op.execute(COMPATIBLE.delete().where(COMPATIBLE.c.revision == revision))
    # These rows say that a seed has receipts. Without them it is taken back by its rows.
    op.execute(IMPORTS.delete().where(IMPORTS.c.digest.startswith("seed ")))
    op.drop_column("autocomplete_collections", "template")
    op.drop_column("autocomplete_sentences", "receipts")
