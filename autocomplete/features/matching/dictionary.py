"""The term dictionary, which maps sorted terms to their postings.

A segment's dictionary is read in place from its cache file. The overlay's is on the heap, and grows
with each changed sentence.
"""

from abc import ABC, abstractmethod
from array import array
from bisect import bisect_left, bisect_right, insort
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import accumulate, islice, takewhile

import numpy as np

from autocomplete.core.entries import Entry
from autocomplete.core.index.arrays import Array, Arrays, narrow, of_bytes
from autocomplete.features.matching.analysis import Analyser
from autocomplete.features.matching.postings import POSITION_BITS

_BLOCK = 32
"""The terms in one block of a segment's dictionary. Only each block's first is on the heap."""
_BETWEEN, _AFTER_ALL = b"\0", b"\xff"
_MAX_32_BIT_IDS = 2 ** (32 - POSITION_BITS) - 1
_INITIAL = "*"
"""Each word is also filed under its first letter with this mark.

A single typed letter starts up to a tenth of all words, and their postings take too long to sort.
"""


class TermDictionary(ABC):
    """What a look-up asks of a dictionary. Any thread may do so at any time."""

    no_postings: Array
    """An empty array of the postings' type."""

    @abstractmethod
    def __len__(self) -> int:
        """Return the number of terms."""

    @abstractmethod
    def present(self, texts: Sequence[str], as_prefixes: bool) -> list[str]:
        """Return those of the texts that are terms, or that start one. Most texts are neither."""

    @abstractmethod
    def next_term(self, text: str) -> str:
        """Return the first term that does not sort before the text, or "" if there is none."""

    @abstractmethod
    def terms_starting_with(self, prefix: str) -> list[str]:
        """Return those terms, in order."""

    @abstractmethod
    def _postings(self, text: str, is_prefix: bool) -> Array:
        """Return what `postings` does, without the help of the terms for initials."""

    def postings(self, text: str, is_prefix: bool) -> Array:
        """Return the sorted postings of the term, or of all the terms that start with the text."""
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
        _, words, _, phrases = self._analyser.split(entry)
        first = id_ << POSITION_BITS
        for posting, word in enumerate(words, first):
            if (lists := self._by_word.get(word)) is None:
                lists = self._by_word[word] = self._lists(self._analyser.terms_of(word))
            for postings in lists:
                postings.append(posting)
        for token in phrases:
            for postings in self._lists([token.term]):
                insort(postings, first + token.first)
        for term in self._analyser.whole_keywords(entry) if entry.keywords else ():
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
        blocks = [
            "\0".join(["", *terms[at : at + _BLOCK]]).encode()
            for at in range(0, len(terms), _BLOCK)
        ]
        return {
            "words.blocks": of_bytes(b"".join([*blocks, _BETWEEN, _AFTER_ALL])),
            "words.offsets": narrow(accumulate(map(len, blocks), initial=0)),
            "words.firsts": of_bytes("\0".join(terms[::_BLOCK]).encode()),
            "words.starts": narrow(accumulate(map(len, lists), initial=0)),
            "words.postings": np.frombuffer(b"".join(lists), code),
        }

    def __init__(self, arrays: Arrays) -> None:
        """Open the arrays that `build` made."""
        self._buffer, self._base = arrays.buffer, arrays.offset("words.blocks")
        self._offsets = arrays.numbers("words.offsets")
        self._firsts = arrays.array("words.firsts").tobytes().split(_BETWEEN)
        self._starts = arrays.numbers("words.starts")  # Where each term's postings start.
        self._all_postings = arrays.array("words.postings")
        self.no_postings = self._all_postings[:0]

    def __len__(self) -> int:
        return len(self._starts) - 1

    def present(self, texts: Sequence[str], as_prefixes: bool) -> list[str]:
        find, base, offsets, firsts = self._buffer.find, self._base, self._offsets, self._firsts
        end, found = b"" if as_prefixes else _BETWEEN, []
        for text in texts:
            block = bisect_right(firsts, key := text.encode())
            # The search reaches into the next block, whose first term may be the one.
            start, stop = base + offsets[block - 1], base + offsets[block] + len(key) + 1
            if find(_BETWEEN + key + end, start, stop) >= 0:
                found.append(text)
        return found

    def _blocks(self, first: int, after: int) -> bytes:
        """Return the terms of these blocks, each after a zero byte."""
        return self._buffer[self._base + self._offsets[first] : self._base + self._offsets[after]]

    def next_term(self, text: str) -> str:
        block = bisect_right(self._firsts, key := text.encode())
        terms = self._blocks(block - 1, block).split(_BETWEEN) + self._firsts[block : block + 1]
        at = bisect_left(terms, key)
        return terms[at].decode() if at < len(terms) else ""

    def _around(self, key: bytes, is_prefix: bool) -> tuple[int, bytes]:
        """Return the number and the terms of the blocks in which terms with this key can be."""
        after = bisect_right(self._firsts, key)
        last = bisect_right(self._firsts, key + _AFTER_ALL, after) if is_prefix else after
        return after - 1, self._blocks(after - 1, last)

    def terms_starting_with(self, prefix: str) -> list[str]:
        _, terms = self._around(prefix.encode(), is_prefix=True)
        return [term for term in terms.decode().split("\0") if term and term.startswith(prefix)]

    def _postings(self, text: str, is_prefix: bool) -> Array:
        block, terms = self._around(key := text.encode(), is_prefix)
        needle = _BETWEEN + key if is_prefix else _BETWEEN + key + _BETWEEN
        if (at := (terms + _BETWEEN).find(needle)) < 0:
            return self.no_postings
        first = block * _BLOCK + terms.count(_BETWEEN, 0, at)
        count = terms.count(needle, at) if is_prefix else 1
        found = self._all_postings[self._starts[first] : self._starts[first + count]]
        return np.sort(found) if count > 1 else found


class OverlayDictionary(TermDictionary):
    """The terms of the sentences that have changed. One thread at a time may add to it."""

    no_postings = np.empty(0, np.uint32)

    def __init__(self, analyser: Analyser) -> None:
        self._collected = _PostingLists(analyser, "I")
        self._by_term = self._collected.by_term
        self._terms: list[str] = []

    def __len__(self) -> int:
        return len(self._terms)

    def add(self, entry: Entry, id_: int) -> None:
        """File a sentence whose id is higher than all earlier ones."""
        self._collected.add(entry, id_)
        new_terms = list(islice(reversed(self._by_term), len(self._by_term) - len(self._terms)))
        for term in new_terms:
            insort(self._terms, term)

    def _terms_from(self, text: str) -> Iterator[str]:
        """Yield the terms from the text on. A term that is added meanwhile may repeat another."""
        at = bisect_left(self._terms, text)
        while at < len(self._terms):
            if (term := self._terms[at]) >= text:
                yield term
            at += 1

    def present(self, texts: Sequence[str], as_prefixes: bool) -> list[str]:
        if as_prefixes:
            return [text for text in texts if self.next_term(text).startswith(text)]
        return [text for text in texts if text in self._by_term]

    def next_term(self, text: str) -> str:
        return next(self._terms_from(text), "")

    def terms_starting_with(self, prefix: str) -> list[str]:
        return list(takewhile(lambda term: term.startswith(prefix), self._terms_from(prefix)))

    def _postings(self, text: str, is_prefix: bool) -> Array:
        terms = self.terms_starting_with(text) if is_prefix else [text] * (text in self._by_term)
        if not terms:
            return self.no_postings
        found = np.frombuffer(b"".join(map(self._by_term.__getitem__, terms)), np.uint32)
        return np.sort(found) if len(terms) > 1 else found
