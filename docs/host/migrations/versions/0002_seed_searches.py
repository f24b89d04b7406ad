"""Seed the first searches."""

from alembic import op

from autocomplete.seeding import seed, unseed

revision = "0002"
down_revision = "0001"

SEARCHES = {"oak desk": 120, "office chair": 80, "outdoor rug": 45}


def upgrade() -> None:
    seed(op.get_bind(), SEARCHES)


def downgrade() -> None:
    unseed(op.get_bind(), SEARCHES)
