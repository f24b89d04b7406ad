"""Which sentences a collection may suggest."""

from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from typing import Literal, Protocol

from autocomplete.model.blocks import Blocklist
from autocomplete.model.languages import languages
from autocomplete.model.queries import Reader
from autocomplete.model.ranking import Ranking
from autocomplete.model.settings import CollectionSettings
from autocomplete.model.text import Matching
from autocomplete.results import Block, HiddenBy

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
    @property
    def approved(self) -> bool | None: ...


class Stored(Counted, Protocol):
    @property
    def results(self) -> int | None: ...


def unmet_threshold(settings: CollectionSettings, sentence: Counted) -> Threshold | None:
    """A sentence without any count is below `min_count`. `store.records` says the same in SQL."""
    if sentence.seeded or sentence.pinned or (sentence.approved and sentence.learned):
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
        synonyms: Collection[Sequence[str]] = (),
        epoch: float = 0,
    ) -> None:
        self.matching = matching
        self.settings = settings
        self.languages = languages(*settings.languages)
        self.ranking = Ranking(settings.ranking, settings.half_life, epoch)
        variants = self.languages if settings.block_variants else None
        self.blocklist = Blocklist(matching, blocks, allowed, variants)
        self._synonyms = synonyms
        self.is_plain = (
            settings.enabled
            and settings.show_counts
            and settings.matches == ["prefix"]
            and not (settings.merge_similar or settings.languages or synonyms)
        )
        """Whether its suggestions are just the best sentences that start with what is typed."""

    @cached_property
    def reader(self) -> Reader:
        """It is slow to make, and only suggesting needs it."""
        return Reader(self.matching, self.languages, self._synonyms)

    def hidden_by(self, text: str, sentence: Stored) -> HiddenBy | None:
        """A pin beats the thresholds. A block beats a pin, and so does finding nothing."""
        if self.blocklist.blocks and self.blocklist.find(text):
            return "block"
        return "no_results" if sentence.results == 0 else unmet_threshold(self.settings, sentence)

    @property
    def thresholds(self) -> tuple[int, int]:
        return self.settings.min_count, self.settings.min_visitors
