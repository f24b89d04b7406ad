"""Keeping Alembic's autogenerate from dropping our tables, which no model of the host describes."""

from functools import cache
from typing import Any

from alembic.autogenerate import comparators
from alembic.autogenerate.api import AutogenContext
from alembic.operations.ops import UpgradeOps
from alembic.util import DispatchPriority, PriorityDispatchResult

from autocomplete.db.schema import PREFIX


@cache
def protect_our_tables() -> None:
    """Have every later autogenerate in this process pass over our tables.

    It does not add `include_name` to Flask-Migrate's arguments, because an `env.py` that passes
    its own would then fail.
    """
    comparators.dispatch_for("schema", priority=DispatchPriority.FIRST)(_hide_our_tables)


def _hide_our_tables(context: AutogenContext, _: UpgradeOps, __: Any) -> PriorityDispatchResult:
    """Extend the host's filter of names, before Alembic compares the tables."""
    hosts_filter, modelled = context.run_name_filters, context.table_key_to_table

    def is_included(name: str | None, type_: Any, parent_names: Any) -> bool:
        is_ours = type_ == "table" and (name or "").startswith(PREFIX) and name not in modelled
        return not is_ours and hosts_filter(name, type_, parent_names)

    context.run_name_filters = is_included  # type: ignore[method-assign]
    return PriorityDispatchResult.CONTINUE
