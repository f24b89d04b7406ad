"""What each kind of match beyond `prefix` provides."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from autocomplete.index.arrays import Array, Arrays
from autocomplete.index.layers import Layers
from autocomplete.model.sentences import Entry
from autocomplete.model.text import Matching


class Query(NamedTuple):
    typed: str
    """Clean."""
    folded: str


class Match(NamedTuple):
    text: str
    folded: str
    times: int | None
    start: int
    end: int
    """`folded[start:end]` is what the typed text matched."""


class Matcher(ABC):
    @staticmethod
    @abstractmethod
    def build(
        entries: Sequence[Entry], built: dict[str, Array], matching: Matching
    ) -> dict[str, Array]:
        """Its arrays in a segment. `built` has those of the sentences, in the entries' order."""

    @abstractmethod
    def __init__(self, arrays: Arrays, sentences: Layers, matching: Matching) -> None: ...

    @abstractmethod
    def update(self, old: Entry | None, new: Entry | None) -> None:
        """Follow a change of one sentence."""

    @abstractmethod
    def search(self, query: Query) -> Iterator[Match]:
        """Best first, and lazily. A text may come more than once."""
