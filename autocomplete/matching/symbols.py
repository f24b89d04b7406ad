"""Encoding words as one byte a character, so that numpy can compare thousands of them at once.

A symbol is a hash: characters may share one, so a match of symbols only makes a candidate.

    bit 7      the word ends here
    bits 5, 6  more of the hash; they keep most scripts apart
    bits 0-4   the *letter*, from 1. With so few letters, every edit can be tried in any script.
"""

import zlib
from collections.abc import Iterator
from functools import cache
from itertools import pairwise

import numpy as np

from autocomplete.index.arrays import Array
from autocomplete.matching.alignment import FIRST_IDEOGRAPH

END = 0x80
WIDTH = 16
"""How many symbols of a word are compared."""
KEY_LETTERS = 6
"""How many of their letters make its key, by which words are sorted."""
KEY_BYTES = 8
LOST_PER_EDIT = 2
"""The most bits of a sketch that one edit can lose."""
SPACE = " "
GAP = "\0"
"""`SPACE` and `GAP` are their own symbols, and have no letter."""

_LETTERS = 31
_ANY = WIDTH  # In a template this is any symbol. Smaller numbers are places in the typed word.

_TO_LETTER = bytes(byte & _LETTERS for byte in range(256))
_TO_LETTER_OR_BEYOND = bytes(byte & _LETTERS or 0xFF for byte in range(256))
_TO_MASK = bytes(byte & END | (0x7F if byte & 0x7F else 0) for byte in range(256))
_SCATTERED = bytes(zlib.crc32(bytes([byte & ~END]) * 3) % 61 for byte in range(256))


def _symbol(number: int, group: int) -> str:
    return chr(group << 5 | number % _LETTERS + 1)


class _Symbols(dict[int, str]):
    """A table for `str.translate` that fills itself, up to a size that bounds its memory."""

    def __missing__(self, code: int) -> str:
        character, rest = chr(code), code // _LETTERS
        if character.isascii():
            symbols = _symbol(code, 0 if character.islower() else 1)
        else:
            symbols = _symbol(code, 2 + rest % 2)
        if character >= FIRST_IDEOGRAPH:  # One of these may be a whole query.
            symbols += _symbol(rest // 2, rest // 2 // _LETTERS % 4)
        if len(self) < 100_000:
            self[code] = symbols
        return symbols


_SYMBOLS = _Symbols({ord(SPACE): SPACE, ord(GAP): GAP})


def encode(text: str) -> bytes:
    return text.translate(_SYMBOLS).encode()


def head_of(symbols: bytes) -> bytes:
    """Return a word's *head*: the symbols that make its key, padded to `KEY_BYTES`."""
    return symbols[:KEY_LETTERS].ljust(KEY_BYTES, b"\0")


def keys_of(heads: Array) -> Array:
    """Return the sort keys of words, given the first `KEY_BYTES` symbols of each."""
    keys: Array = heads.view(">u8") & int.from_bytes(head_of(bytes([_LETTERS]) * KEY_BYTES))
    return keys


def key_ranges(heads: bytes) -> tuple[Array, Array]:
    """Return the lowest and the highest key of the words that begin with each head."""
    lowest, highest = heads.translate(_TO_LETTER), heads.translate(_TO_LETTER_OR_BEYOND)
    return np.frombuffer(lowest, ">u8"), np.frombuffer(highest, ">u8")


def sketch_of(symbols: bytes) -> int:
    """Return a word's *sketch*: one of 64 bits for each pair of neighbours, in either order.

    A sentence can hold the word only if its own sketch has all of these bits.
    """
    sketch = 0
    for one, other in pairwise(symbols.translate(_SCATTERED)):
        sketch |= 1 << (one + other & 63)
    return sketch


def sketches_of(text: Array, starts: Array) -> Array:
    """Return the sketch of each piece of the text, from one start to the next."""
    scattered = np.frombuffer(_SCATTERED, np.uint8)[text]
    bits = np.uint64(1) << (scattered[:-1] + scattered[1:] & 63)
    bits[(text[:-1] == ord(GAP)) | (text[1:] == ord(GAP))] = 0
    sketches: Array = np.bitwise_or.reduceat(bits, starts)
    return sketches


def shape_of(symbols: bytes, finished: bool) -> bytes:
    """Return a word's *shape*: what its first `WIDTH` symbols must be, with zero for any."""
    if finished:
        symbols = symbols[:-1] + bytes([symbols[-1] | END])
    return symbols[:WIDTH].ljust(WIDTH, b"\0")


class Shapes:
    """Several shapes, prepared for comparison with many words at once."""

    def __init__(self, shapes: bytes, longest: int) -> None:
        """Take the shapes, joined. None of them may constrain more than `longest` symbols."""
        self._values = np.frombuffer(shapes, np.uint64).reshape(-1, 2, 1)
        self._masks = np.frombuffer(shapes.translate(_TO_MASK), np.uint64).reshape(-1, 2, 1)
        self._long = longest > WIDTH // 2
        self.cost = len(self._values) * (1 + self._long)
        """The number of comparisons that `match` makes for each word."""

    def match(self, words: Array) -> Array:
        """Return a matrix that says, by shape and word, whether the word has the shape.

        `words` has one row for each half of the words' `WIDTH` symbols.
        """
        found: Array = words[0] & self._masks[:, 0] == self._values[:, 0]
        if self._long:
            found &= words[1] & self._masks[:, 1] == self._values[:, 1]
        return found


def shapes_within(symbols: bytes, finished: bool, edits: int) -> Shapes:
    """Return the shapes of all the words that are at most this many edits away."""
    width = WIDTH // edits  # Two edits in all of WIDTH would make over a thousand.
    length = min(len(symbols), width)
    places, ends = _shape_templates(length, finished and len(symbols) <= width, edits, width)
    source = np.frombuffer(symbols[:WIDTH].ljust(_ANY + 1, b"\0"), np.uint8)
    return Shapes((source.take(places) | ends).tobytes(), min(length + edits, width))


def heads_near(symbols: bytes) -> bytes:
    """Return, for `key_ranges`, all the heads that are at most one edit from the word's start."""
    head = symbols[:KEY_LETTERS]
    source = np.frombuffer(head.ljust(_ANY, b"\0") + bytes(range(_LETTERS + 1)), np.uint8)
    return source.take(_head_templates(len(head))).tobytes()


_Template = tuple[int, ...]
"""An edited word, as the place in the typed word that each of its symbols comes from."""


def _edited(template: _Template) -> Iterator[_Template]:
    """Yield every template that is one edit away from this one."""
    yield (*template, _ANY)
    for at in range(len(template)):
        before, after = template[:at], template[at + 1 :]
        yield before + after
        yield (*before, _ANY, *after)
        yield (*before, _ANY, template[at], *after)
        yield (*before, *after[:1], template[at], *after[1:])


def _templates(length: int, finished: bool, edits: int) -> list[_Template]:
    """Return the templates within so many edits. Of an unfinished word, only the shortest."""
    found = {tuple(range(length))}
    for _ in range(edits):
        found |= {new for template in found for new in _edited(template)}
    if finished:
        return sorted(found)
    return sorted(each for each in found if not any(each[:n] in found for n in range(len(each))))


def _padded(templates: list[_Template], width: int) -> Array:
    return np.array([each[:width] + (_ANY,) * (width - len(each)) for each in templates])


@cache
def _shape_templates(length: int, finished: bool, edits: int, width: int) -> tuple[Array, Array]:
    """Return the place that each symbol of each shape comes from, and the bits that end words."""
    templates = _templates(length, finished, edits)
    ends = np.zeros((len(templates), WIDTH), np.uint8)
    for row, template in zip(ends, templates, strict=True):
        if finished and len(template) <= width:
            row[len(template) - 1] = END
    return _padded([template[:width] for template in templates], WIDTH), ends


@cache
def _head_templates(length: int) -> Array:
    """Return the templates of the heads within one edit, with each letter in turn for `_ANY`.

    The numbers above `_ANY` stand for those letters.
    """
    spelled = {
        tuple(_ANY + letter if place == _ANY else place for place in template[:KEY_LETTERS])
        for template in _templates(length, finished=False, edits=1)
        for letter in range(1, _LETTERS + 1)
    }
    return _padded(sorted(spelled), KEY_BYTES)
