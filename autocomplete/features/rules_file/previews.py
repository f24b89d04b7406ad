"""Working out what a change of rules would hide, reveal and delete, without making it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from autocomplete.core import collection_rows, feed, lifecycle
from autocomplete.core.entries import FeedRow
from autocomplete.core.rules import Rules
from autocomplete.core.settings import CollectionSettings
from autocomplete.db.database import SCAN_TIMEOUT, Database
from autocomplete.db.transaction import Transaction
from autocomplete.features.blocks.lists import allowed_by_key, blocks_by_key
from autocomplete.features.blocks.screen import BlockScreen
from autocomplete.features.editing import pruning
from autocomplete.features.plans.visibility import Comparison
from autocomplete.features.rules_file import applying, side_effects
from autocomplete.features.rules_file.erasures import erased_by
from autocomplete.features.rules_file.rule_set import RuleSet
from autocomplete.results import Block, Preview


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

    def of_allowing(self, name: str, texts: Sequence[str]) -> Preview:
        """Return what it would reveal if blocks no longer applied to these words."""
        more = allowed_by_key(texts)
        return self._of_loosening(name, lambda old: replace(old, allowed=old.allowed | more))

    def of_unblocking(self, name: str, blocks: Sequence[Block]) -> Preview:
        """Return what removing these blocks would reveal."""

        def without_them(old: RuleSet) -> RuleSet:
            gone = blocks_by_key(blocks, old.matching)
            return replace(old, blocks={k: b for k, b in old.blocks.items() if k not in gone})

        return self._of_loosening(name, without_them)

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
            rules = old.rules(), new.rules()
            before, after = ((each.cache_key, each.settings.enabled) for each in rules)
            pages = () if before == after else feed.scan(tx, name, FeedRow)
            staying = ([row for row in rows if row.key not in deleted] for rows in pages)
            return replace(
                _compare(tx, *rules, staying).preview(len(deleted)),
                erases=erased_by(tx, name, old.settings, new.settings),
                side_effects=list(
                    side_effects.of_settings(tx, name, old.settings, new.settings).values()
                ),
            )

    def _of_loosening(self, name: str, changed: Callable[[RuleSet], RuleSet]) -> Preview:
        """Compare only the sentences that blocks hide now, which the database finds quickly."""
        with self._database.read(SCAN_TIMEOUT) as tx:
            stored = applying.read(tx, collection_rows.one(tx, name))
            old, new = stored.rules(), changed(stored).rules()
            pages = new.screen(BlockScreen).to_judge_again(tx, name, old.screen(BlockScreen))
            return _compare(tx, old, new, pages).preview(deletes=0)


def _compare(tx: Transaction, old: Rules, new: Rules, pages: Iterable[list[FeedRow]]) -> Comparison:
    comparison = Comparison(old, new, tx.clock())
    for rows in pages:
        for row in rows:
            comparison.add(row, row)
    return comparison
