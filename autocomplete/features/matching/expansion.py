"""Expanding the patterns of a query to their postings in one term dictionary."""

from collections.abc import Hashable
from functools import lru_cache, partial
from typing import NamedTuple

from rapidfuzz import process
from rapidfuzz.distance import LCSseq

from autocomplete.core.index.arrays import Array
from autocomplete.features.matching.dictionary import TermDictionary
from autocomplete.features.matching.postings import MAX_POSTINGS, POSITION_BITS, following, union
from autocomplete.features.matching.query import Pattern

LETTERS_WITH_ONE_EDIT = 5
"""A word with two edits is found only if so many of its first letters hold at most one."""
MAX_TERMS_SCANNED = 5000
"""That limit does not apply to a dictionary of this size, whose terms are all compared."""

_MAX_SPLITS = 24  # After following so many beginnings of a text, the rest count as found.
_LONGEST_HEAD = 24
_BYTES_PER_CACHED_ITEM = 250
_CACHED_NEIGHBOURS = 4096


class Expansion(NamedTuple):
    """Sorted postings that include every place at which a clause matches, or the best of those."""

    postings: Array
    horizon: int | None = None
    """If some were left out, the id from which on they may be missing."""


class Expander:
    """Finds postings in a dictionary, and caches them, since people type few distinct words.

    The cache is emptied when it has grown to `cache_bytes`. Threads that race on it only repeat
    each other's work. When the dictionary changes, make a new expander.
    """

    def __init__(self, dictionary: TermDictionary, cache_bytes: int) -> None:
        self.dictionary = dictionary
        self._cache_bytes = self._bytes_left = cache_bytes
        self._cache: dict[Hashable, Expansion] = {}
        self.neighbours = lru_cache(_CACHED_NEIGHBOURS)(partial(_neighbours, dictionary))

    def expansion(self, patterns: tuple[Pattern, ...]) -> Expansion:
        if (found := self._cache.get(patterns)) is None:
            ways = [way for pattern in patterns for way in self._expand(pattern) if len(way)]
            if len(ways) > 1:
                ways = [way[:MAX_POSTINGS] for way in ways]
            ends = (int(way[-1]) >> POSITION_BITS for way in ways if len(way) == MAX_POSTINGS)
            found = Expansion(union(ways, self.dictionary.no_postings), min(ends, default=None))
            self._remember(patterns, found)
        return found

    def _remember(self, key: Hashable, found: Expansion) -> None:
        postings = found.postings
        self._bytes_left -= _BYTES_PER_CACHED_ITEM + (postings.nbytes * postings.flags.owndata)
        if self._bytes_left < 0:
            self._cache, self._bytes_left = {}, self._cache_bytes
        self._cache[key] = found

    def _postings(self, text: str, is_prefix: bool) -> Array:
        """Return the dictionary's postings, and keep those that took a while to sort."""
        if is_prefix and (kept := self._cache.get(text)):
            return kept.postings
        found = self.dictionary.postings(text, is_prefix)
        if is_prefix and found.flags.owndata:
            self._remember(text, Expansion(found))
        return found

    def _expand(self, pattern: Pattern) -> list[Array]:
        """Return the postings of each way in which the pattern matches."""
        text, is_prefix, _, max_words, distance = pattern
        dictionary = self.dictionary
        if distance > 1:
            return [dictionary.postings(term, False) for term in self._two_edits_away(text)]
        if distance:
            variants = sorted(dictionary.near.of(text, is_prefix=is_prefix))
            variants = _shortest(variants) if is_prefix else variants
            found = [self._postings(variant, is_prefix) for variant in variants]
            for head in self._heads(text[:-2]):  # A letter may stand in place of a space.
                rest = text[len(head) + 1 :]
                found.append(self._following(dictionary.postings(head, False), rest, is_prefix))
            return found
        if max_words == 1:
            return [self._postings(text, is_prefix)]
        if (split := self._cache.get(pattern)) is None:  # Several levels of a query share it.
            split = Expansion(
                union(self._split(text, is_prefix, max_words), dictionary.no_postings)
            )
            self._remember(pattern, split)
        return [self._postings(text, is_prefix), split.postings]

    def _heads(self, text: str) -> list[str]:
        """Return the terms that the text starts with."""
        ends = range(1, min(len(text), _LONGEST_HEAD) + 1)
        return [text[:end] for end in ends if self.dictionary.has(text[:end])]

    def _following(self, before: Array, text: str, is_prefix: bool) -> Array:
        """Return the text's postings that directly follow one of those given."""
        found = self._postings(text, is_prefix)
        return following(before, found) if len(found) else found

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
                found.append(before[:MAX_POSTINGS])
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
