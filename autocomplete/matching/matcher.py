"""The interface of the indexes that a segment holds for the kinds of match beyond `prefix`."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from autocomplete.index.arrays import Array, Arrays
from autocomplete.index.prefix_index import PrefixIndex
from autocomplete.model.sentences import Entry
from autocomplete.model.visibility import Rules


class Matcher(ABC):
    """An index that is built with a segment, and then follows the changes in the overlay."""

    @staticmethod
    @abstractmethod
    def build(entries: Sequence[Entry], by_id: Array, rules: Rules) -> dict[str, Array]:
        """Return the arrays to store in a segment. `by_id` has each id's index in `entries`."""

    @abstractmethod
    def __init__(self, arrays: Arrays, sentences: PrefixIndex, rules: Rules) -> None:
        """Open the arrays that `build` made. `rules` has the settings that they were built with."""

    @abstractmethod
    def update(self, old: Entry | None, new: Entry | None) -> None:
        """Follow a change of one sentence. None stands for a sentence that is not in the index."""
