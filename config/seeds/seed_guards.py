"""Guard the default collection for a public site."""

from typing import Any

from alembic import op

from autocomplete.seeding import configure, unconfigure

revision = "seed_guards"
down_revision = None

GUARDS: dict[str, Any] = {
    "min_visitors": 3,  # Nobody sees a search until three visitors have made it.
    "max_per_visitor": 3,  # One visitor cannot push a search up the list.
    "ignore_personal_data": True,
    "show_counts": False,
    "retention_days": 365,
    "max_sentences": 1_000_000,
}


def upgrade() -> None:
    configure(op.get_bind(), **GUARDS)


def downgrade() -> None:
    unconfigure(op.get_bind(), **GUARDS)
