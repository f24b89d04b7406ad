"""Add what an exact undo needs: records of imports, and of what a source's seed replaced.

Only a collection that exists now can hold a seed without receipts, so each of them is marked.
"""

import sqlalchemy as sa
from alembic.operations import Operations

from autocomplete.db.rewriting import StoredRows

revision = "0020"
down_revision = "0019"

KEY = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
MARK = "unrecorded seeds"


def upgrade(op: Operations) -> None:
    op.create_table(
        "autocomplete_undoable_imports",
        *(sa.Column(name, KEY, primary_key=True) for name in ("collection", "origin")),
        *(
            sa.Column(n, sa.Text(), nullable=False)
            for n in ("file", "content", "options", "digest")
        ),
        sa.Column("earlier", sa.Text()),
        *(
            sa.Column(name, sa.BigInteger(), nullable=False)
            for name in ("change_number", "created_at", "written")
        ),
        sa.Column("is_being_undone", sa.Boolean(), nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "autocomplete_replaced_shares",
        *(sa.Column(name, KEY, primary_key=True) for name in ("collection", "origin", "key")),
        sa.Column("share", sa.Text(), nullable=False),
        sqlite_with_rowid=False,
    )
    where = sa.text("origin <> ''")
    op.create_index(
        "autocomplete_contributions_origin",
        "autocomplete_contributions",
        ["collection", "origin", "key", "visitor"],
        sqlite_where=where,
        postgresql_where=where,
    )
    imports = StoredRows(op, "imports")
    used = sa.text("SELECT collection FROM autocomplete_collections WHERE change_number > 0")
    for name in op.get_bind().execute(used).scalars().all():
        imports.put(name, [{"digest": MARK, "done": 1, "reading": "[]"}])


def downgrade(op: Operations) -> None:
    imports, contributions = StoredRows(op, "imports"), StoredRows(op, "contributions")
    op.execute(imports.table.delete().where(imports.c.digest == MARK))
    op.execute(contributions.table.delete().where(contributions.c.origin.startswith("import ")))
    op.drop_index("autocomplete_contributions_origin", "autocomplete_contributions")
    op.drop_table("autocomplete_replaced_shares")
    op.drop_table("autocomplete_undoable_imports")
