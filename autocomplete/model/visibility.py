"""Which sentences a collection may suggest."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Literal, Protocol

from autocomplete.model.blocks import Blocklist
from autocomplete.model.languages import languages
from autocomplete.model.queries import Reader
from autocomplete.model.ranking import RANKINGS, Ranking
from autocomplete.model.sentences import Entry, FeedRow, count_of, rank_of
from autocomplete.model.settings import CollectionSettings
from autocomplete.model.text import Matching, is_aligned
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
    """A collection's matching, settings and lists at one time."""

    def __init__(
        self,
        matching: Matching,
        settings: CollectionSettings,
        blocks: Iterable[Block] = (),
        allowed: Iterable[str] = (),
        synonyms: Iterable[Sequence[str]] = (),
    ) -> None:
        self.matching = matching
        self.settings = settings
        self.languages = languages(*settings.languages)
        self.ranking = RANKINGS[settings.ranking]
        variants = self.languages if settings.block_variants else None
        self.blocklist = Blocklist(matching, blocks, allowed, variants)
        self._synonyms = synonyms

    @cached_property
    def reader(self) -> Reader:
        """It is slow to make, and only suggesting needs it."""
        return Reader(self.matching, self.languages, self._synonyms)

    def hidden_by(self, text: str, sentence: Counted) -> Literal["block"] | Threshold | None:
        """A pin beats the thresholds, and a block beats a pin."""
        if self.blocklist.blocks and self.blocklist.find(text):
            return "block"
        return unmet_threshold(self.settings, sentence)

    def entry(self, row: FeedRow, ranking: Ranking | None = None) -> Entry | None:
        """None if it is hidden or gone. An outdated index passes its own ranking."""
        text = row.text or row.key
        if self.hidden_by(text, row):
            return None
        count = count_of(row.seeded, row.learned)
        folded = self.matching.fold(text)
        rank = rank_of((ranking or self.ranking).points(count, folded), row.pinned)
        return Entry(rank, folded, row.key, text, count, is_aligned(text, folded))

    @property
    def thresholds(self) -> tuple[int, int]:
        return self.settings.min_count, self.settings.min_visitors
