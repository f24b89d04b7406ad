"""Working out what a change of rules would hide and delete, without making it."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from heapq import nsmallest
from typing import Any

from sqlalchemy import ColumnElement, Table, func, select

from autocomplete.clock import DAY
from autocomplete.core import collection_rows, feed
from autocomplete.core.entries import Entry, FeedRow
from autocomplete.core.rules import Rules, index_entries_of
from autocomplete.core.settings import CollectionSettings
from autocomplete.db.database import SCAN_TIMEOUT, Database
from autocomplete.db.schema import MICROSECONDS, in_collection
from autocomplete.db.transaction import Transaction
from autocomplete.features.audit.tables import audit
from autocomplete.features.blocks.lists import allowed_by_key
from autocomplete.features.editing import pruning
from autocomplete.features.recent.tables import recent
from autocomplete.features.rules_file import applying
from autocomplete.features.rules_file.rule_set import RuleSet
from autocomplete.features.visitors.tables import visits
from autocomplete.results import Preview

_EXAMPLES = 5


class Previews:
    """Compares a collection's rules with others. That may take a scan of its sentences."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def of_settings(self, name: str, values: Mapping[str, Any]) -> Preview:
        """Return what these settings would do. Raises InvalidInputError for an invalid one."""
        old = self._rules(name)
        return self.of_rules(name, replace(old, settings=old.settings.changed(values)))

    def of_disallowing(self, name: str, texts: Sequence[str]) -> Preview:
        """Return what it would do if blocks applied to these words again."""
        old, gone = self._rules(name), allowed_by_key(texts)
        allowed = {key: text for key, text in old.allowed.items() if key not in gone}
        return self.of_rules(name, replace(old, allowed=allowed))

    def of_file(self, name: str, wanted: RuleSet) -> Preview:
        """Return what applying these rules from a file would do, apart from their pins."""
        return self.of_rules(name, wanted.in_place_of(self._rules(name).settings))

    def of_rules(self, name: str, new: RuleSet) -> Preview:
        """Return what these rules would do, apart from their pins."""
        with self._database.read(SCAN_TIMEOUT) as tx:
            row = collection_rows.one(tx, name)
            old = applying.read(tx, row)
            hides, examples = _hidden(tx, name, old.rules(), new.rules())
            return Preview(
                hides,
                [entry.text for entry in examples],
                pruning.count(tx, row, new.settings),
                sooner(tx, name, old.settings, new.settings),
            )

    def _rules(self, name: str) -> RuleSet:
        with self._database.read() as tx:
            return applying.read(tx, collection_rows.one(tx, name))


def _hidden(tx: Transaction, name: str, old: Rules, new: Rules) -> tuple[int, list[Entry]]:
    """Return how many sentences only the old rules show, and the best of them."""
    now, hides = tx.clock(), 0
    best: list[Entry] = []

    def shown(row: FeedRow, rules: Rules) -> Entry | None:
        is_on = rules.settings.enabled
        return index_entries_of(row, rules, rules.ranking, now).entry if is_on else None

    if (old.cache_key, old.settings.enabled) != (new.cache_key, new.settings.enabled):
        for rows in feed.scan(tx, name, FeedRow):
            lost = [entry for row in rows if not shown(row, new) and (entry := shown(row, old))]
            hides, best = hides + len(lost), nsmallest(_EXAMPLES, best + lost)
    return hides, best


def sooner(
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
