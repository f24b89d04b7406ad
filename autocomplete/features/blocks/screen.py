"""Hiding the sentences that a block matches."""

from collections.abc import Iterator
from typing import Self

from autocomplete.core import scans
from autocomplete.core.entries import FeedRow
from autocomplete.core.rules import Rules, Screen
from autocomplete.db.transaction import Transaction
from autocomplete.features.blocks.blocklist import Blocklist
from autocomplete.features.matching.languages import languages_of


class BlockScreen(Screen):
    """Hides a text that a block matches, even if it is approved or pinned."""

    reason = "block"

    def __init__(self, rules: Rules) -> None:
        blocks, allowed = rules.lists.get("blocks", ()), rules.lists.get("allowed", ())
        variants = languages_of(rules) if rules.settings.block_variants else None
        self.blocklist = Blocklist(rules.matching, blocks, allowed, variants)
        self.is_on = bool(blocks)
        self.cache_key = sorted((block.text, block.exact) for block in blocks), sorted(allowed)

    def hides(self, text: str, is_vouched_for: bool) -> bool:
        return self.blocklist.find(text) is not None

    def newly_hidden(self, earlier: Self) -> set[str]:
        return self.blocklist.required_substrings(beyond=earlier.blocklist)

    def to_judge_again(self, tx: Transaction, name: str, earlier: Self) -> Iterator[list[FeedRow]]:
        """Yield the rows that the earlier blocks hid, and that these may not."""
        if substrings := earlier.newly_hidden(self):
            for rows in scans.containing(tx, name, substrings):
                yield [row for row in rows if earlier.blocklist.find(row.text or row.key)]


def blocklist_of(rules: Rules) -> Blocklist:
    return rules.screen(BlockScreen).blocklist
