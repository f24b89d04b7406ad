"""Counting what a change would hide and reveal."""

from dataclasses import dataclass, field
from heapq import nsmallest

from autocomplete.core.entries import Entry, FeedRow
from autocomplete.core.rules import Rules, index_entries_of
from autocomplete.results import Preview

_EXAMPLES = 5


@dataclass
class Comparison:
    """Compares sentences as they are under the old rules with what they become under the new."""

    old: Rules
    new: Rules
    now: float
    hides: int = 0
    reveals: int = 0
    _best_hidden: list[Entry] = field(default_factory=list)

    def add(self, before: FeedRow, after: FeedRow) -> None:
        was, becomes = self._shown(before, self.old), self._shown(after, self.new)
        if was and not becomes:
            self.hides += 1
            self._best_hidden = nsmallest(_EXAMPLES, [*self._best_hidden, was])
        elif becomes and not was:
            self.reveals += 1

    def _shown(self, row: FeedRow, rules: Rules) -> Entry | None:
        is_on = rules.settings.enabled
        return index_entries_of(row, rules, rules.ranking, self.now).entry if is_on else None

    def preview(self, deletes: int) -> Preview:
        examples = [entry.text for entry in self._best_hidden]
        return Preview(self.hides, examples, deletes, {}, self.reveals)
