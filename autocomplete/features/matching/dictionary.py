"""The term dictionary, which maps sorted terms to their postings.

A segment's dictionary is read in place from its cache file. The overlay's is on the heap, and grows
with each changed sentence.
"""

from abc import ABC, abstractmethod
from array import array
from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from itertools import accumulate, islice, takewhile

import numpy as np

from autocomplete.core.entries import Entry
from autocomplete.core.index.arrays import Array, Arrays, narrow, of_bytes
from autocomplete.features.matching import sorted_texts
from autocomplete.features.matching.analysis import KEYWORDS_FROM, Analyser
from autocomplete.features.matching.near_terms import NearTerms
from autocomplete.features.matching.postings import POSITION_BITS, best_in_order
from autocomplete.features.matching.sorted_texts import SortedTexts

_MAX_32_BIT_IDS = 2 ** (32 - POSITION_BITS) - 1
_CACHED_TERMS = 4096  # Each keystroke asks again for all the starts of its words.
_INITIAL = "*"
"""Each word is also filed under its first letter with this mark.

A single typed letter starts up to a tenth of all words, and their postings take too long to sort.
"""


class TermDictionary(ABC):
    """What a look-up asks of a dictionary. Any thread may do so at any time."""

    no_postings: Array
    """An empty array of the postings' type."""
    near: NearTerms

    @abstractmethod
    def __len__(self) -> int:
        """Return the number of terms."""

    @abstractmethod
    def has(self, term: str) -> bool: ...

    @abstractmethod
    def terms_starting_with(self, prefix: str) -> list[str]:
        """Return those terms, in order."""

    @abstractmethod
    def _postings(self, text: str, is_prefix: bool) -> Array:
        """Return what `postings` does, without the help of the terms for initials."""

    def postings(self, text: str, is_prefix: bool) -> Array:
        """Return the sorted postings of the term, or the best of those that start with the text."""
        if is_prefix and len(text) == 1 and _has_initial_term(text):
            return self._postings(text + _INITIAL, False)
        return self._postings(text, is_prefix)


def _has_initial_term(character: str) -> bool:
    """Return True for a letter of an alphabet. An ideograph starts too few words to need one."""
    return character < "\u0e00" and character.isalpha()


class _PostingLists:
    """The postings of each term while they are being collected. Ids must come in rising order."""

    def __init__(self, analyser: Analyser, type_code: str) -> None:
        self._analyser = analyser
        self.by_term: defaultdict[str, array[int]] = defaultdict(partial(array, type_code))
        self._by_word: dict[str, list[array[int]]] = {}  # Each word is analysed only once.

    def add(self, entry: Entry, id_: int) -> None:
        _, words, shown_words, phrases = self._analyser.split(entry)
        first = id_ << POSITION_BITS
        places: Sequence[int] = range(first, first + len(words))
        if len(words) > shown_words:
            later = range(first + max(KEYWORDS_FROM, shown_words), first + 2**POSITION_BITS)
            places = [*places[:shown_words], *later[: len(words) - shown_words]]
        for posting, word in zip(places, words, strict=True):
            if (lists := self._by_word.get(word)) is None:
                lists = self._by_word[word] = self._lists(self._analyser.terms_of(word))
            for postings in lists:
                postings.append(posting)
        for token in phrases:
            for postings in self._lists([token.term]):
                insort(postings, places[token.first])
        for term in {*self._analyser.identifiers(entry).values()} if entry.keywords else ():
            self.by_term[term].append(first)

    def _lists(self, terms: Sequence[str]) -> "list[array[int]]":
        """Return the lists of these terms and of their initials, which are made if need be."""
        initials = {term[0] + _INITIAL for term in terms if _has_initial_term(term[0])}
        return [self.by_term[term] for term in (*terms, *initials)]


class SegmentDictionary(TermDictionary):
    """The terms of a segment, in UTF-8, and all their postings in one array."""

    @staticmethod
    def build(ranked: Sequence[Entry], analyser: Analyser) -> dict[str, Array]:
        """Return the arrays for a segment whose entries have their ids in this order."""
        code = "I" if len(ranked) < _MAX_32_BIT_IDS else "Q"
        collected = _PostingLists(analyser, code)
        for id_, entry in enumerate(ranked):
            collected.add(entry, id_)
        by_term = collected.by_term
        by_term[""] = array(code)  # With the empty term, every text falls into some block.
        terms = sorted(by_term)
        lists = [by_term[term] for term in terms]
        near = NearTerms.make(terms)
        return {
            **sorted_texts.build("words", terms),
            "words.filter": near.cells,
            "words.letters": of_bytes(near.letters.encode()),
            "words.starts": narrow(accumulate(map(len, lists), initial=0)),
            "words.postings": np.frombuffer(b"".join(lists), code),
        }

    def __init__(self, arrays: Arrays) -> None:
        """Open the arrays that `build` made."""
        self._terms = SortedTexts(arrays, "words")
        self._number_of = lru_cache(_CACHED_TERMS)(self._terms.number_of)
        letters = arrays.array("words.letters").tobytes().decode()
        self.near = NearTerms(arrays.array("words.filter"), letters)
        self._starts = arrays.numbers("words.starts")  # Where each term's postings start.
        self._all_postings = arrays.array("words.postings")
        self.no_postings = self._all_postings[:0]

    def __len__(self) -> int:
        return len(self._starts) - 1

    def has(self, term: str) -> bool:
        return self._number_of(term) is not None

    def terms_starting_with(self, prefix: str) -> list[str]:
        return self._terms.starting_with(prefix)

    def _postings(self, text: str, is_prefix: bool) -> Array:
        if is_prefix:
            numbers = self._terms.numbers_starting_with(text)
        else:
            number = self._number_of(text)
            numbers = range(0) if number is None else range(number, number + 1)
        if not numbers:
            return self.no_postings
        found = self._all_postings[self._starts[numbers.start] : self._starts[numbers.stop]]
        return best_in_order(found) if len(numbers) > 1 else found


class OverlayDictionary(TermDictionary):
    """The terms of the sentences that have changed. One thread at a time may add to it."""

    no_postings = np.empty(0, np.uint32)

    def __init__(self, analyser: Analyser) -> None:
        self._collected = _PostingLists(analyser, "I")
        self._by_term = self._collected.by_term
        self._terms: list[str] = []
        self.near, self._characters = NearTerms.make([]), 0

    def __len__(self) -> int:
        return len(self._terms)

    def add(self, entry: Entry, id_: int) -> None:
        """File a sentence whose id is higher than all earlier ones."""
        self._collected.add(entry, id_)
        new_terms = list(islice(reversed(self._by_term), len(self._by_term) - len(self._terms)))
        for term in new_terms:
            insort(self._terms, term)
        self._characters += sum(map(len, new_terms)) + len(new_terms)
        if self._characters > self.near.capacity:
            self.near = NearTerms.make(self._terms, room=3 * self._characters)
        elif new_terms:
            self.near = self.near.plus(new_terms)

    def _terms_from(self, text: str) -> Iterator[str]:
        """Yield the terms from the text on. A term that is added meanwhile may repeat another."""
        at = bisect_left(self._terms, text)
        while at < len(self._terms):
            if (term := self._terms[at]) >= text:
                yield term
            at += 1

    def has(self, term: str) -> bool:
        return term in self._by_term

    def terms_starting_with(self, prefix: str) -> list[str]:
        return list(takewhile(lambda term: term.startswith(prefix), self._terms_from(prefix)))

    def _postings(self, text: str, is_prefix: bool) -> Array:
        terms = self.terms_starting_with(text) if is_prefix else [text] * (text in self._by_term)
        if not terms:
            return self.no_postings
        found = np.frombuffer(b"".join(map(self._by_term.__getitem__, terms)), np.uint32)
        return best_in_order(found) if len(terms) > 1 else found
