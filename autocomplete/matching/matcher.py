"""What a segment holds for the kinds of match beyond `prefix`."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from autocomplete.index.arrays import Array, Arrays
from autocomplete.index.prefix_index import PrefixIndex
from autocomplete.model.sentences import Entry
from autocomplete.model.visibility import Rules


class Matcher(ABC):
    @staticmethod
    @abstractmethod
    def build(entries: Sequence[Entry], by_id: Array, rules: Rules) -> dict[str, Array]:
        """Its arrays in a segment. `by_id` has each id's place among the entries."""

    @abstractmethod
    def __init__(self, arrays: Arrays, sentences: PrefixIndex, rules: Rules) -> None:
        """The rules have the settings that it was built with."""

    @abstractmethod
    def update(self, old: Entry | None, new: Entry | None) -> None:
        """Follow a change of one sentence."""
