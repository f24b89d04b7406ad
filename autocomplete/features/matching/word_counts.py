"""How often each word, and each pair of neighbouring words, occurs in a scope's sentences.

Each sentence counts once, however often it was searched for. A word here is a folded text between
spaces, and the empty word `EDGE` stands before and after every sentence. The segment's counts are
in arrays, and the overlay holds how far today's differ from those.
"""

from bisect import bisect_left, insort
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import count, pairwise

import numpy as np

from autocomplete.core.entries import Entry
from autocomplete.core.index.arrays import Array, Arrays, narrow
from autocomplete.core.text import allows_loose_matching
from autocomplete.features.matching import sorted_texts
from autocomplete.features.matching.sorted_texts import SortedTexts

EDGE = ""
_SPELT = "\1"  # It stands between a word and a spelling of it.
_AFTER_ALL = "\U0010ffff"
_CACHED_WORDS = 4096


def words_in(folded: str) -> list[str]:
    """Return a sentence's words, or none if it is too long for any match but `prefix`."""
    return folded.split() if allows_loose_matching(folded) else []


def _spellings_in(entry: Entry, words: list[str]) -> list[str]:
    """Return each of the words that is not shown as it is folded, joined to its spelling."""
    if entry.text == entry.folded or len(shown := entry.text.split()) != len(words):
        return []
    return [f"{word}{_SPELT}{own}" for word, own in zip(words, shown, strict=True) if own != word]


def build(entries: Sequence[Entry]) -> dict[str, Array]:
    """Return the arrays of the counts. The pairs are sorted by the numbers of their words."""
    seen: dict[str, int] = defaultdict(count().__next__)
    spellings: Counter[str] = Counter([EDGE])
    edge, running, spelt = seen[EDGE], [0], []
    for entry in entries:
        if words := words_in(entry.folded):
            running += map(seen.__getitem__, words)
            running.append(edge)
            spelt += _spellings_in(entry, words)
    spellings.update(spelt)
    vocabulary, size = sorted(seen), len(seen)
    text = np.argsort([seen[word] for word in vocabulary])[running]
    pairs, counts = np.unique(text[:-1] * size + text[1:], return_counts=True)
    in_order = sorted(spellings)
    return {
        **sorted_texts.build("model.words", vocabulary),
        "model.counts": narrow(np.bincount(text[1:], minlength=size)),
        "model.pairs": narrow(pairs.searchsorted(np.arange(size + 1) * size)),
        "model.next": narrow(pairs % size),
        "model.pair_counts": narrow(counts),
        **sorted_texts.build("model.spellings", in_order),
        "model.spelling_counts": narrow(map(spellings.__getitem__, in_order)),
    }


class _Differences:
    """Counts by text that may be negative. One thread may change them, while any number read."""

    def __init__(self) -> None:
        self.of: dict[str, int] = {}
        self._texts: list[str] = []

    def add(self, text: str, difference: int) -> None:
        if text not in self.of:
            insort(self._texts, text)
        self.of[text] = self.of.get(text, 0) + difference

    def starting_with(self, prefix: str) -> list[str]:
        texts = self._texts
        found = texts[bisect_left(texts, prefix) : bisect_left(texts, prefix + _AFTER_ALL) + 1]
        return [text for text in found if text.startswith(prefix)]


class WordCounts:
    """The present counts. One thread at a time may change them, while any number read."""

    def __init__(self, arrays: Arrays) -> None:
        self._words = SortedTexts(arrays, "model.words")
        self._number_of = lru_cache(_CACHED_WORDS)(self._words.number_of)
        self._counts, self._pairs = arrays.numbers("model.counts"), arrays.numbers("model.pairs")
        self._next = arrays.numbers("model.next")
        self._pair_counts = arrays.numbers("model.pair_counts")
        self._spellings = SortedTexts(arrays, "model.spellings")
        self._spelling_counts = arrays.numbers("model.spelling_counts")
        self.total = int(arrays.array("model.counts").sum())
        """The number of words in all sentences, with one `EDGE` for each."""
        self._more_words, self._more_pairs = _Differences(), _Differences()
        self._more_spellings = _Differences()
        self._more_followers: dict[str, int] = {}

    def update(self, old: Entry | None, new: Entry | None) -> None:
        """Learn a sentence, forget it, or note that it is spelt in another way."""
        if (old and old.text) != (new and new.text):
            for entry, sign in (new, 1), (old, -1):
                if entry and (words := words_in(entry.folded)):
                    self._count(words, _spellings_in(entry, words), sign)

    def _count(self, words: list[str], spellings: list[str], sign: int) -> None:
        self.total += sign * (len(words) + 1)
        for spelling in spellings:
            self._more_spellings.add(spelling, sign)
        for before, word in pairwise([EDGE, *words, EDGE]):
            self._more_words.add(word, sign)
            had_followed = self.of_pair(before, word) > 0
            self._more_pairs.add(f"{before} {word}", sign)
            if difference := (self.of_pair(before, word) > 0) - had_followed:
                self._more_followers[before] = self._more_followers.get(before, 0) + difference

    def of_word(self, word: str) -> int:
        number = self._number_of(word)
        own: int = 0 if number is None else self._counts[number]
        return own + self._more_words.of.get(word, 0)

    def _pairs_after(self, word: str) -> tuple[int, int]:
        """Return where the segment's pairs that begin with this word start and end."""
        number = self._number_of(word)
        return (0, 0) if number is None else (self._pairs[number], self._pairs[number + 1])

    def of_pair(self, before: str, word: str) -> int:
        own, number = 0, self._number_of(word)
        if number is not None:
            start, end = self._pairs_after(before)
            at = bisect_left(self._next, number, start, end)
            own = self._pair_counts[at] if at < end and self._next[at] == number else 0
        return own + self._more_pairs.of.get(f"{before} {word}", 0)

    def followers(self, word: str) -> int:
        """Return how many different words have followed this one."""
        start, end = self._pairs_after(word)
        return end - start + self._more_followers.get(word, 0)

    def commonest(self, prefix: str, most: int) -> list[str]:
        """Return the commonest words that start with the prefix, which must not be empty."""
        numbers, changed = self._words.numbers_starting_with(prefix), self._more_words
        others = changed.starting_with(prefix)
        places = _highest(self._counts[numbers.start : numbers.stop], most + len(others))
        words = {*others, *(self._words[numbers[at]] for at in places)}
        return _best({word: self.of_word(word) for word in words}, most)

    def commonest_after(self, before: str, prefix: str, most: int) -> list[str]:
        """Return the words that start with the prefix, and have most often followed that one."""
        start, end = self._pairs_after(before)
        wanted = self._words.numbers_starting_with(prefix) if prefix else range(1, 2**32)
        start = bisect_left(self._next, wanted.start, start, end)
        end = bisect_left(self._next, wanted.stop, start, end)
        others = self._more_pairs.starting_with(f"{before} {prefix}")
        places = _highest(self._pair_counts[start:end], most + len(others))
        words = {self._words[self._next[start + at]] for at in places}
        words.update(filter(None, (pair.partition(" ")[2] for pair in others)))
        return _best({word: self.of_pair(before, word) for word in words}, most)

    def spelling(self, word: str) -> str:
        """Return the way in which the word is most often shown."""
        start = word + _SPELT
        votes = Counter(
            {
                each: self._more_spellings.of.get(each, 0)
                for each in self._more_spellings.starting_with(start)
            }
        )
        for number in self._spellings.numbers_starting_with(start):
            votes[self._spellings[number]] += self._spelling_counts[number]
        votes[start + word] = self.of_word(word) - votes.total()
        return min(votes, key=lambda each: (-votes[each], each)).removeprefix(start)


def _highest(counts: memoryview, most: int) -> Iterator[int]:
    """Yield the places of so many of the highest counts, in any order. Ties go to the first."""
    if (size := len(counts)) <= most:
        return iter(range(size))
    keys = np.arange(size) - np.asarray(counts, np.int64) * size
    places: list[int] = keys.argpartition(most)[:most].tolist()
    return iter(places)


def _best(counts: dict[str, int], most: int) -> list[str]:
    ranked = sorted((-times, word) for word, times in counts.items() if times > 0)
    return [word for _, word in ranked[:most]]
