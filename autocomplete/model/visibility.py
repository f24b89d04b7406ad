"""Which sentences a collection may suggest."""

from collections.abc import Iterable
from typing import Literal, Protocol

from autocomplete.model.blocks import Blocklist
from autocomplete.model.sentences import Entry, FeedRow, count_of, rank_of
from autocomplete.model.settings import CollectionSettings
from autocomplete.model.text import Matching
from autocomplete.results import Block

Threshold = Literal["min_count", "min_visitors"]


class Counted(Protocol):
    @property
    def seeded(self) -> int: ...
    @property
    def learned(self) -> int: ...
    @property
    def visitors(self) -> int: ...
    @property
    def pinned(self) -> bool: ...


def unmet_threshold(settings: CollectionSettings, sentence: Counted) -> Threshold | None:
    """A sentence without any count is below `min_count`. `store.records` says the same in SQL."""
    if sentence.seeded or sentence.pinned:
        return None
    if sentence.learned < settings.min_count:
        return "min_count"
    return "min_visitors" if max(sentence.visitors, 1) < settings.min_visitors else None


class Rules:
    """A collection's matching, settings and blocks at one time."""

    def __init__(
        self, matching: Matching, settings: CollectionSettings, blocks: Iterable[Block] = ()
    ) -> None:
        self.matching = matching
        self.settings = settings
        self.blocklist = Blocklist(matching, blocks)

    def hidden_by(self, text: str, sentence: Counted) -> Literal["block"] | Threshold | None:
        """A pin beats the thresholds, and a block beats a pin."""
        if self.blocklist.blocks and self.blocklist.find(text):
            return "block"
        return unmet_threshold(self.settings, sentence)

    def entry(self, row: FeedRow) -> Entry | None:
        """None if it is hidden or gone."""
        text = row.text or row.key
        if self.hidden_by(text, row):
            return None
        count = count_of(row.seeded, row.learned)
        return Entry(rank_of(count, row.pinned), self.matching.fold(text), row.key, text, count)

    @property
    def thresholds(self) -> tuple[int, int]:
        return self.settings.min_count, self.settings.min_visitors
