"""Counting the records that a lowered setting would erase."""

import json

from sqlalchemy import ColumnElement, Table, func, select

from autocomplete.clock import DAY
from autocomplete.core.settings import CollectionSettings
from autocomplete.db.schema import MICROSECONDS, in_collection
from autocomplete.db.transaction import Transaction
from autocomplete.features.audit.tables import audit
from autocomplete.features.recent.tables import recent
from autocomplete.features.visitors.tables import visits


def erased_by(
    tx: Transaction, name: str, old: CollectionSettings, new: CollectionSettings
) -> dict[str, int]:
    """Return the number of records that would be erased, for each setting that is lowered."""

    def count(table: Table, where: ColumnElement[bool]) -> int:
        query = select(func.count()).where(in_collection(table), where)
        return int(tx.run(query, name=name).scalar_one())

    erased = {}
    if new.visitor_days < old.visitor_days:
        erased["visitor_days"] = count(visits, visits.c.used_at < tx.now() - new.visitor_seconds)
    if new.audit_days < old.audit_days:
        before = int((tx.clock() - new.audit_days * DAY) * MICROSECONDS)
        erased["audit_days"] = count(audit, audit.c.at < before)
    if new.user_history < old.user_history:
        lists = tx.run(select(recent.c.searches).where(in_collection(recent)), name=name).scalars()
        erased["user_history"] = sum(len(json.loads(each)) > new.user_history for each in lists)
    return erased
