"""Working out what a change of rules would hide, reveal and delete, without making it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from heapq import nsmallest
from typing import Any

from autocomplete.core import collection_rows, feed, lifecycle
from autocomplete.core.entries import Entry, FeedRow
from autocomplete.core.rules import Rules, index_entries_of
from autocomplete.core.settings import CollectionSettings
from autocomplete.db.database import SCAN_TIMEOUT, Database
from autocomplete.db.transaction import Transaction
from autocomplete.features.blocks.lists import allowed_by_key
from autocomplete.features.editing import pruning
from autocomplete.features.rules_file import applying, side_effects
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
        return self._of(name, lambda old: replace(old, settings=old.settings.changed(values)))

    def of_disallowing(self, name: str, texts: Sequence[str]) -> Preview:
        """Return what it would do if blocks applied to these words again."""
        gone = allowed_by_key(texts)

        def without_them(old: RuleSet) -> RuleSet:
            return replace(old, allowed={k: t for k, t in old.allowed.items() if k not in gone})

        return self._of(name, without_them)

    def of_file(self, name: str, wanted: RuleSet) -> Preview:
        """Return what applying these rules from a file would do, apart from their pins."""
        return self._of(name, lambda old: wanted.in_place_of(old.settings))

    def of_creating(self, name: str, like: str | None, values: Mapping[str, Any]) -> list[str]:
        """Return a warning if making this collection would publish the catalogue of its phrases."""
        with self._database.read() as tx:
            row = lifecycle.template_for(tx, name, like) if like else None
            old = row.parsed_settings if row else CollectionSettings()
            catalogue = lifecycle.catalogue_to_publish(tx, name, old, old.changed(values))
        return [side_effects.of_publishing(catalogue)] if catalogue else []

    def _of(self, name: str, changed: Callable[[RuleSet], RuleSet]) -> Preview:
        with self._database.read(SCAN_TIMEOUT) as tx:
            row = collection_rows.one(tx, name)
            new = changed(old := applying.read(tx, row))
            deleted = {each.key for each in pruning.doomed(tx, row, new.settings)}
            hides, reveals, examples = _compare(tx, name, old.rules(), new.rules(), deleted)
            return Preview(
                hides,
                [entry.text for entry in examples],
                len(deleted),
                erased_by(tx, name, old.settings, new.settings),
                reveals,
                list(side_effects.of_settings(tx, name, old.settings, new.settings).values()),
            )


def _compare(
    tx: Transaction, name: str, old: Rules, new: Rules, deleted: set[str]
) -> tuple[int, int, list[Entry]]:
    """Return how many of the sentences that stay are hidden and revealed, and the best hidden."""
    now, hides, reveals = tx.clock(), 0, 0
    best: list[Entry] = []

    def shown(row: FeedRow, rules: Rules) -> Entry | None:
        is_on = rules.settings.enabled
        return index_entries_of(row, rules, rules.ranking, now).entry if is_on else None

    if (old.cache_key, old.settings.enabled) != (new.cache_key, new.settings.enabled):
        for rows in feed.scan(tx, name, FeedRow):
            pairs = [(shown(row, old), shown(row, new)) for row in rows if row.key not in deleted]
            lost = [before for before, after in pairs if before and not after]
            hides, best = hides + len(lost), nsmallest(_EXAMPLES, best + lost)
            reveals += sum(1 for before, after in pairs if after and not before)
    return hides, reveals, best
