"""Add the search box's tables, its settings and the first searches."""

from alembic import op

from autocomplete import seeding

revision = "search"
down_revision = None  # In a history that has revisions: its head.


def upgrade():
    seeding.upgrade_schema()
    seeding.configure(op.get_bind(), user_history=10, min_visitors=3, max_per_visitor=3)
    seeding.seed(op.get_bind(), {"oak desk": 120, "office chair": 80})


def downgrade():
    seeding.downgrade_schema()
