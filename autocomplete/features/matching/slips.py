"""Telling a learned misspelling, or a fragment, from a search that was meant.

Both are judged against a far commoner sentence. Short words that are one edit apart are often two
real words, such as `silk` and `milk`, so only a long word can hold a slip.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import groupby

from rapidfuzz.distance import Prefix

from autocomplete.core.entries import Entry, is_pinned
from autocomplete.features.matching.collector import Match
from autocomplete.features.matching.flaws import Stage
from autocomplete.features.matching.scope_index import ScopeIndex
from autocomplete.features.matching.tag_filters import SearchedScope
from autocomplete.features.matching.word_counts import WordCounts
from autocomplete.features.matching.word_index import WordIndex

COMMONER = 30
"""The sentence that was meant has at least so many times the count."""

ESTABLISHED = 100
"""A sentence with this count is taken as meant, whatever is near it."""

_MIN_FOR_DOUBLING_OR_SWAP = 6
_MIN_FOR_ANY_EDIT = 8
_FEW_SENTENCES = 3
_RARER_AS_A_WORD = 10


@lru_cache(maxsize=4096)
def _slips_among(word: str, neighbours: tuple[str, ...], is_rare: bool) -> list[str]:
    return [meant for meant in neighbours if _is_slip(word, meant, is_rare)]


def _is_slip(word: str, meant: str, is_rare: bool) -> bool:
    """Return True if the one edit between the two words is more likely a slip than another word.

    A first letter is seldom mistyped, and another last letter is usually an inflection. Unless
    the word is rare, it counts as a slip only if a letter is doubled or swapped.
    """
    short, long = sorted((word, meant), key=len)
    at = Prefix.similarity(short, long)
    if not (at and long.isalpha() and len(long) >= _MIN_FOR_DOUBLING_OR_SWAP):
        return False
    is_swap = len(short) == len(long) and short[at + 1 :] != long[at + 1 :]
    is_doubling = _without_doubling(short) == _without_doubling(long)
    is_long_and_rare = len(long) >= _MIN_FOR_ANY_EDIT and is_rare
    return is_swap or is_doubling or (is_long_and_rare and at < len(long) - 1)


def _without_doubling(word: str) -> list[str]:
    return [letter for letter, _ in groupby(word)]


class Slips:
    """Finds what was meant by the sentences of some scopes."""

    def __init__(
        self,
        scopes: Sequence[SearchedScope],
        collection: ScopeIndex,
        words: WordIndex | None,
        counts: WordCounts,
    ) -> None:
        """Take the scopes, and the whole collection with its words and their counts."""
        self._scopes, self._collection = scopes, collection
        self._words, self._sentences_with = words, counts.of_word

    def is_fragment(self, entry: Entry) -> bool:
        """Return True if it breaks off within a word of a far commoner sentence.

        A last word that other sentences have too is a word of its own, as `car` is beside `carpet`.
        """
        folded = entry.folded
        longer = _may_sink(entry) and _commoner(entry, folded, self._scopes)
        if not (longer and (rest := longer.folded[len(folded) :])[:1].isalpha()):
            return False
        last = folded.rpartition(" ")[2]
        whole = last + rest.partition(" ")[0]
        most = max(self._sentences_with(whole) // _RARER_AS_A_WORD, 1)
        return last[-1:].isalpha() and self._sentences_with(last) <= most

    def meant_by(self, entry: Entry) -> Entry | None:
        """Return the far commoner sentence of which this one is a misspelling, if there is one."""
        if not _may_sink(entry):
            return None
        found = [
            other
            for text in self._corrections(entry)
            for scope in self._scopes
            for other in scope.with_text(text)
            if _is_far_commoner(other, entry)
        ]
        return min(found, default=None)

    def _corrections(self, entry: Entry) -> Iterator[str]:
        """Yield the texts in which one word is replaced by one that it may be a slip of."""
        words = entry.folded.split(" ")
        sentences = list(map(self._sentences_with, words))
        for at, (word, own) in enumerate(zip(words, sentences, strict=True)):
            is_long = len(word) + 1 >= _MIN_FOR_DOUBLING_OR_SWAP
            # The sentence that was meant has all the other words too.
            if self._words and is_long and sentences.count(1) == (own == 1):
                if not _commoner(entry, " ".join([*words[:at], word[0]]), [self._collection]):
                    return
                neighbours = self._words.neighbours(word)
                for meant in _slips_among(word, neighbours, own <= _FEW_SENTENCES):
                    # A word that more sentences have than its neighbour is a word of its own.
                    if own <= self._sentences_with(meant):
                        yield " ".join([*words[:at], meant, *words[at + 1 :]])


def in_place_of(misspelling: Match, meant: Entry) -> Match:
    """Return a match for what was meant, with the score that its misspelling would have had."""
    rare = misspelling.entry
    slip, shift = Prefix.similarity(rare.folded, meant.folded), len(meant.folded) - len(rare.folded)
    spans = [(a + shift * (a > slip), b + shift * (b > slip)) for a, b in misspelling.spans]
    stage, share = max(misspelling.stage, Stage.WORD), rare.times / meant.times
    return Match(
        meant, "typo", stage, misspelling.flaws, spans, misspelt=share * misspelling.smoothing
    )


def _may_sink(entry: Entry) -> bool:
    return 0 < entry.times < ESTABLISHED and not is_pinned(entry.rank)


def _commoner(entry: Entry, prefix: str, scopes: Sequence[SearchedScope]) -> Entry | None:
    """Return the best sentence with this prefix if it is far commoner than the entry."""
    for scope in scopes:
        for other in scope.best_first(prefix, 1):
            if _is_far_commoner(other, entry):
                return other
            if not is_pinned(other.rank):
                break
    return None


def _is_far_commoner(entry: Entry, other: Entry) -> bool:
    return entry.times >= COMMONER * other.times
