"""Working out what a change of rules would hide and delete, without making it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from heapq import nsmallest
from typing import Any

from autocomplete.core import collection_rows, feed
from autocomplete.core.entries import Entry, FeedRow
from autocomplete.core.rules import Rules, index_entries_of
from autocomplete.db.database import SCAN_TIMEOUT, Database
from autocomplete.db.transaction import Transaction
from autocomplete.features.blocks.lists import allowed_by_key
from autocomplete.features.editing import pruning
from autocomplete.features.rules_file import applying
from autocomplete.features.rules_file.erasures import erased_by
from autocomplete.features.rules_file.rule_set import RuleSet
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
            deleted = pruning.doomed(tx, row, new.settings)
            hides, examples = _hidden(tx, name, old.rules(), new.rules(), deleted)
            return Preview(
                hides,
                [entry.text for entry in examples],
                len(deleted),
                erased_by(tx, name, old.settings, new.settings),
            )

    def _rules(self, name: str) -> RuleSet:
        with self._database.read() as tx:
            return applying.read(tx, collection_rows.one(tx, name))


def _hidden(
    tx: Transaction, name: str, old: Rules, new: Rules, deleted: set[str]
) -> tuple[int, list[Entry]]:
    """Return how many of the sentences that stay only the old rules show, and the best of them."""
    now, hides = tx.clock(), 0
    best: list[Entry] = []

    def shown(row: FeedRow, rules: Rules) -> Entry | None:
        is_on = rules.settings.enabled
        return index_entries_of(row, rules, rules.ranking, now).entry if is_on else None

    if (old.cache_key, old.settings.enabled) != (new.cache_key, new.settings.enabled):
        for rows in feed.scan(tx, name, FeedRow):
            staying = (row for row in rows if row.key not in deleted)
            lost = [entry for row in staying if not shown(row, new) and (entry := shown(row, old))]
            hides, best = hides + len(lost), nsmallest(_EXAMPLES, best + lost)
    return hides, best
