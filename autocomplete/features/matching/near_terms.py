"""Finding the terms that are one edit from a word, without trying each edit in turn.

The hash of a text is a polynomial of its characters, so numpy gets the hashes of all of a word's
edits in a few steps. A Bloom filter of the terms and their prefixes then rules nearly all out.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from autocomplete.core.index.arrays import Array
from autocomplete.features.matching.corrections import alphabet_of

_LONGEST = 1024  # A longer term or word has no neighbours.
_BITS_PER_CHARACTER = 8  # Terms share their starts, so a distinct prefix gets about twice that.
_TERMS_AT_ONCE = 100_000

_END = "\1"  # It follows a whole term.
_BASE = np.uint64(0x9E3779B97F4A7C15)
_POWERS = np.cumprod(np.full(_LONGEST + 3, _BASE))
_INVERSE = np.uint64(pow(int(_BASE), -1, 2**64))
_MIXER = np.uint64(0xD6E8FEB86659FD93)
_HALF = np.uint64(32)
_BITS = np.cumprod(np.full(4 * 4096, _MIXER)).reshape(4, -1) >> np.uint64(58)
_MASKS = np.bitwise_or.reduce(np.uint64(1) << _BITS)
"""Patterns of up to four bits. A text has one of them in one 64-bit cell of the filter."""


class NearTerms(NamedTuple):
    """A filter of some terms, with the letters that they have."""

    cells: Array
    letters: str

    @classmethod
    def make(cls, terms: Sequence[str], room: int = 0) -> "NearTerms":
        """Return the filter of these terms, with room for so many more characters."""
        bits = (sum(map(len, terms)) + len(terms) + room) * _BITS_PER_CHARACTER
        return cls(np.zeros(bits // 64 + 1, np.uint64), "").plus(terms)

    @property
    def capacity(self) -> int:
        """With more characters than this, the filter lets too much through."""
        return len(self.cells) * 64 // _BITS_PER_CHARACTER

    def plus(self, terms: Sequence[str]) -> "NearTerms":
        """Put more terms into the cells, and return the filter that knows their letters too."""
        terms = [term for term in terms if len(term) <= _LONGEST]
        for start in range(0, len(terms), _TERMS_AT_ONCE):
            hashes = _prefix_hashes(terms[start : start + _TERMS_AT_ONCE])
            np.bitwise_or.at(self.cells, *_places(hashes, len(self.cells)))
        return NearTerms(self.cells, "".join(sorted({*self.letters, *"".join(terms)})))

    def of(self, word: str, *, is_prefix: bool) -> set[str]:
        """Return the terms, or their starts, within one edit of the word, and a few other texts."""
        if not self.letters or len(word) > _LONGEST:
            return set()
        letters, codes = _letters(self.letters, alphabet_of(word))
        at, masks = _places(_edit_hashes(word, is_prefix, codes), len(self.cells))
        found = (self.cells.take(at) & masks == masks).nonzero()[0].tolist()
        return {_edited(word, letters, number) for number in found}


def _codes(text: str) -> Array:
    return np.frombuffer(text.encode("utf-32-le"), np.uint32).astype(np.uint64)


@lru_cache(maxsize=256)
def _letters(known: str, alphabet: range) -> tuple[str, Array]:
    letters = "".join(letter for letter in known if ord(letter) in alphabet)
    return letters, _codes(letters)


def _prefix_hashes(terms: Sequence[str]) -> Array:
    """Return the hash of each prefix of each term, and that of the term as a whole."""
    lengths = np.fromiter(map(len, terms), np.int64, len(terms)) + 1
    starts = np.repeat(lengths.cumsum() - lengths, lengths)
    codes = _codes(_END.join(terms) + _END)
    parts = codes * _POWERS[np.arange(len(codes)) - starts]
    sums = parts.cumsum()
    hashes: Array = sums - (sums - parts)[starts]
    return hashes


def _places(hashes: Array, size: int) -> tuple[Array, Array]:
    """Return, for each hash, one of so many cells and the bits that it has there."""
    mixed = (hashes ^ (hashes >> _HALF)) * _MIXER
    cells = ((mixed >> _HALF) * np.uint64(size)) >> _HALF
    return cells.view(np.int64), _MASKS.take((mixed.view(np.int64) >> 20) & (len(_MASKS) - 1))


def _edit_hashes(word: str, is_prefix: bool, letters: Array) -> Array:
    """Return the hashes of all insertions, replacements, deletions and swaps, and of the word."""
    size, codes = len(word), _codes(word if is_prefix else word + _END)
    powers = _POWERS[: len(codes) + 1]
    heads = np.zeros(len(codes) + 1, np.uint64)  # The hash of what stands before each place.
    (codes * powers[:-1]).cumsum(out=heads[1:])
    rests = heads[-1] - heads
    new_letters = powers[: size + 1, None] * letters
    inserted = (heads + rests * _BASE)[: size + 1, None] + new_letters
    replaced = (heads[:size] + rests[1 : size + 1])[:, None] + new_letters[:size]
    deleted = heads[:size] + rests[1 : size + 1] * _INVERSE
    rises = codes[1:size] - codes[: size - 1]
    swapped = heads[-1] + rises * (powers[: size - 1] - powers[1:size])
    return np.concatenate([inserted.ravel(), replaced.ravel(), deleted, swapped, heads[-1:]])


def _edited(word: str, letters: str, number: int) -> str:
    """Return the text that has this place among the hashes of `_edit_hashes`."""
    size = len(word)
    if number < (with_letters := (2 * size + 1) * len(letters)):
        at, letter = divmod(number, len(letters))
        if at <= size:
            return word[:at] + letters[letter] + word[at:]
        return word[: at - size - 1] + letters[letter] + word[at - size :]
    if (at := number - with_letters) < size:
        return word[:at] + word[at + 1 :]
    at -= size
    return word[:at] + word[at + 1 : at + 2] + word[at] + word[at + 2 :]
