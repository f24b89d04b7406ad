"""`tail` matches: completing the last typed words from the endings of known sentences."""

import heapq
from collections import Counter
from collections.abc import Iterable, Iterator

from autocomplete.index.entries import (
    by_weight,
    make_slot,
    read_entry,
    slot_of,
    unpack,
    weight_of,
)
from autocomplete.index.sorting import sort_in_batches
from autocomplete.index.trie import Trie
from autocomplete.text import MAX_COUNT, Matching, later_word_starts


def _summed(batches: Iterable[list[str]]) -> Iterator[list[str]]:
    """Join neighbouring entries of one slot into one, with the sum of their weights."""
    slot, total = "", 0
    for batch in batches:
        merged = []
        for entry in batch:
            if not slot or not entry.startswith(slot):
                if slot:
                    merged.append(f"{slot}\1{total}")
                slot, total = slot_of(entry), 0
            total += weight_of(entry)
        yield merged
    if slot:
        yield [f"{slot}\1{total}"]


class Tails:
    """An ending weighs the sum of the counts of the sentences that it ends.

    Its key is its shown text. Whole sentences are endings too, but are read from their own trie.
    """

    def __init__(self, sentences: Trie, matching: Matching) -> None:
        self._sentences = sentences
        self._matching = matching
        endings = (
            f"{slot}\1{weight}"
            for leaf in sentences.leaves()
            for entry in unpack(leaf)
            for slot, weight in self._endings(entry)
        )
        self._trie = Trie(_summed(sort_in_batches(endings)))

    def _endings(self, entry: str) -> list[tuple[str, int]]:
        folded, _, text, weight = read_entry(entry)
        locate, count = self._matching.locate, weight & MAX_COUNT or 1
        return [
            (make_slot(folded[start:], text[locate(text, start) :]), count)
            for start in later_word_starts(folded)
        ]

    def update(self, replaced: list[tuple[str | None, str | None]]) -> None:
        deltas: Counter[str] = Counter()
        for old, new in replaced:
            for entry, sign in ((old, -1), (new, 1)):
                for slot, weight in self._endings(entry) if entry else ():
                    deltas[slot] += sign * weight
        changes = {}
        for slot, delta in deltas.items():
            total = delta + sum(map(weight_of, self._trie.top(slot, 1)))
            changes[slot] = f"{slot}\1{total}" if total else None
        self._trie.update(changes)

    def knows_words(self, prefix: str) -> bool:
        """Whether each finished word of the prefix is in some sentence."""
        tries = self._trie, self._sentences
        return all(
            any(trie.has(word + end) for trie in tries for end in " \1")
            for word in set(prefix.split(" ")[:-1])
        )

    def search(self, typed: str, prefix: str) -> Iterator[str]:
        """Composed texts, from the longest ending to the shortest. They may repeat.

        `typed` is clean and `prefix` is its folded form. All words but the last stay as typed.
        """
        locate = self._matching.locate
        starts = later_word_starts(prefix)
        last = len(prefix) if prefix[-1:].isspace() else max(starts, default=0)
        kept = typed[: locate(typed, last)]
        for start in [0, *starts]:
            end = prefix[start:]
            whole = map(_as_ending, self._sentences.ranked(end) if start else ())
            for entry in heapq.merge(whole, self._trie.ranked(end), key=by_weight):
                folded, text, _, _ = read_entry(entry)
                if folded != end:
                    yield kept + text[locate(text, last - start) :]


def _as_ending(sentence: str) -> str:
    folded, _, text, weight = read_entry(sentence)
    return f"{make_slot(folded, text)}\1{weight}"
