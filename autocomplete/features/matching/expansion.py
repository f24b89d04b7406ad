"""Expanding the patterns of a query to their postings in one term dictionary."""

from collections.abc import Hashable
from functools import lru_cache, partial

from rapidfuzz import process
from rapidfuzz.distance import LCSseq

from autocomplete.core.index.arrays import Array
from autocomplete.features.matching.dictionary import TermDictionary
from autocomplete.features.matching.postings import intersection, union
from autocomplete.features.matching.query import Pattern

LETTERS_WITH_ONE_EDIT = 5
"""A word with two edits is found only if so many of its first letters hold at most one."""
MAX_TERMS_SCANNED = 5000
"""That limit does not apply to a dictionary of this size, whose terms are all compared."""

_MAX_SPLITS = 24  # After following so many beginnings of a text, the rest count as found.
_LONGEST_HEAD = 24
_BYTES_PER_CACHED_ITEM = 250
_CACHED_NEIGHBOURS = 4096


class Expander:
    """Finds postings in a dictionary, and caches them, since people type few distinct words.

    The cache is emptied when it has grown to `cache_bytes`. Threads that race on it only repeat
    each other's work. When the dictionary changes, make a new expander.
    """

    def __init__(self, dictionary: TermDictionary, cache_bytes: int) -> None:
        self.dictionary = dictionary
        self._cache_bytes = self._bytes_left = cache_bytes
        self._cache: dict[Hashable, Array] = {}
        self.neighbours = lru_cache(_CACHED_NEIGHBOURS)(partial(_neighbours, dictionary))

    def postings(self, patterns: tuple[Pattern, ...]) -> Array:
        """Return sorted postings that include every place at which one of the patterns matches."""
        if (found := self._cache.get(patterns)) is None:
            arrays = [array for pattern in patterns for array in self._expand(pattern)]
            found = self._remember(patterns, union(arrays, self.dictionary.no_postings))
        return found

    def _remember(self, key: Hashable, postings: Array) -> Array:
        self._bytes_left -= _BYTES_PER_CACHED_ITEM + (postings.nbytes * postings.flags.owndata)
        if self._bytes_left < 0:
            self._cache, self._bytes_left = {}, self._cache_bytes
        self._cache[key] = postings
        return postings

    def _expand(self, pattern: Pattern) -> list[Array]:
        """Return the postings of each way in which the pattern matches."""
        text, is_prefix, _, max_words, distance = pattern
        dictionary = self.dictionary
        if distance > 1:
            return [dictionary.postings(term, False) for term in self._two_edits_away(text)]
        if distance:
            variants = sorted(dictionary.near.of(text, is_prefix=is_prefix))
            variants = _shortest(variants) if is_prefix else variants
            found = [dictionary.postings(variant, is_prefix) for variant in variants]
            for head in self._heads(text[:-2]):  # A letter may stand in place of a space.
                rest = text[len(head) + 1 :]
                found.append(self._following(dictionary.postings(head, False), rest, is_prefix))
            return found
        if max_words == 1:
            return [dictionary.postings(text, is_prefix)]
        if (spelled := self._cache.get(pattern)) is None:  # Several levels of a query share it.
            ways = [dictionary.postings(text, is_prefix), *self._split(text, is_prefix, max_words)]
            spelled = self._remember(pattern, union(ways, dictionary.no_postings))
        return [spelled]

    def _heads(self, text: str) -> list[str]:
        """Return the terms that the text starts with."""
        ends = range(1, min(len(text), _LONGEST_HEAD) + 1)
        return [text[:end] for end in ends if self.dictionary.has(text[:end])]

    def _following(self, before: Array, text: str, is_prefix: bool) -> Array:
        """Return the text's postings that directly follow one of those given."""
        if not is_prefix or (found := self._cache.get(text)) is None:
            found = self.dictionary.postings(text, is_prefix)
            if is_prefix and found.flags.owndata:  # Sorting them took a while.
                self._remember(text, found)
        return intersection(before + 1, found) if len(found) else found

    def _split(self, text: str, is_prefix: bool, max_words: int) -> list[Array]:
        """Return the postings of the places at which several terms in a row spell the text.

        A search that has only one place left ends there, since the alignment will check it.
        """
        found = []
        waiting = [
            (self.dictionary.postings(head, False), text[len(head) :], 1)
            for head in self._heads(text[:-1])
        ]
        for followed, (before, rest, words) in enumerate(waiting):  # The list grows meanwhile.
            if followed >= _MAX_SPLITS or (words > 1 and len(before) == 1):
                found.append(before)
                continue
            found.append(self._following(before, rest, is_prefix))
            for head in self._heads(rest[:-1]) if words + 1 < max_words else ():
                if len(longer := self._following(before, head, False)):
                    waiting.append((longer, rest[len(head) :], words + 1))
        return found

    def _two_edits_away(self, word: str) -> list[str]:
        """Return the terms that start much like the word, and have nearly all of its letters."""
        starts = [""]
        if len(self.dictionary) > MAX_TERMS_SCANNED:
            head = word[:LETTERS_WITH_ONE_EDIT]
            starts = _shortest(sorted(self.dictionary.near.of(head, is_prefix=True)))
        terms = [term for start in starts for term in self.dictionary.terms_starting_with(start)]
        least = len(word) - 2
        found = process.extract(
            word, terms, scorer=LCSseq.similarity, score_cutoff=least, limit=None
        )
        return [term for term, _, _ in found]


def _neighbours(dictionary: TermDictionary, word: str) -> tuple[str, ...]:
    return tuple(dictionary.near.of(word, is_prefix=False) - {word})


def _shortest(prefixes: list[str]) -> list[str]:
    """Return those of the sorted prefixes that do not start with another of them."""
    kept: list[str] = []
    for prefix in prefixes:
        if not (kept and prefix.startswith(kept[-1])):
            kept.append(prefix)
    return kept
