"""Add the search box's tables."""

from autocomplete.seeding import downgrade_schema, upgrade_schema

revision = "0001"
down_revision = None


def upgrade() -> None:
    upgrade_schema()


def downgrade() -> None:
    downgrade_schema()
