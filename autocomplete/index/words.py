"""`word` matches: a second trie that holds each sentence once for every later word."""

from collections.abc import Iterator

from autocomplete.index.entries import FIELD, slot_of, unpack
from autocomplete.index.sorting import sort_in_batches
from autocomplete.index.trie import Trie
from autocomplete.text import later_word_starts


def _rotations(entry: str) -> list[str]:
    """The sentence's entry, with its folded text cut at a word and the end moved to the front."""
    folded, rest = entry.split(FIELD, 1)
    return [f"{folded[start:]}\1{folded[:start]}\1{rest}" for start in later_word_starts(folded)]


def _by_sentence(rotation: str) -> tuple[int, str]:
    """Rank as the sentence does, whichever word matched."""
    ending, beginning, rest = rotation.split(FIELD, 2)
    return -int(rest.rpartition(FIELD)[2]), f"{beginning}{ending}\1{rest}\1{beginning}"


class Words:
    def __init__(self, sentences: Trie) -> None:
        rotations = (
            rotation
            for leaf in sentences.leaves()
            for entry in unpack(leaf)
            for rotation in _rotations(entry)
        )
        self._trie = Trie(sort_in_batches(rotations), _by_sentence)

    def update(self, replaced: list[tuple[str | None, str | None]]) -> None:
        self._trie.update(
            {
                slot_of(rotation): rotation if new else None
                for old, new in replaced
                for rotation in _rotations(new or old or "")
            }
        )

    def search(self, prefix: str) -> Iterator[tuple[str, int]]:
        """Sentences' entries, best first, each with the offset of a word that matches."""
        for rotation in self._trie.ranked(prefix):
            ending, beginning, rest = rotation.split(FIELD, 2)
            yield f"{beginning}{ending}\1{rest}", len(beginning)
