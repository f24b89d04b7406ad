"""Add the search box's tables, its settings, the first searches and an empty catalogue."""

from alembic import op

from autocomplete import seeding

revision = "search"
down_revision = None  # In a history that has revisions: its head.


def upgrade():
    seeding.upgrade_schema()
    seeding.configure(op.get_bind(), user_history=10, min_visitors=3, max_per_visitor=3)
    seeding.seed(op.get_bind(), {"oak desk": 120, "office chair": 80})
    seeding.create_collection(op.get_bind(), "products", kind="items")


def downgrade():
    seeding.downgrade_schema()
