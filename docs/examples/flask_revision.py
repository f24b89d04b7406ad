"""Add the search box's tables, an empty catalogue, the advised settings and the first searches."""

from alembic import op

from autocomplete import seeding

revision = "search"
down_revision = None  # In a history that has revisions: its head.


def upgrade():
    bind = op.get_bind()
    seeding.upgrade_schema()
    seeding.create_collection(bind, "products", kind="items")
    seeding.configure(bind, "products", private=False, matches="prefix,word,typo")
    seeding.configure(
        bind,
        matches="prefix,word,typo,tail",
        ranking="relevance",
        merge_similar=True,
        languages="en",
        phrases_from="products",
        user_history=10,
    )
    seeding.seed(bind, {"oak desk": 120, "office chair": 80})


def downgrade():
    seeding.downgrade_schema()
