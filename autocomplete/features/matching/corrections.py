"""Which words may be corrected, and to what.

An *edit* inserts, deletes or replaces a letter, or swaps two neighbours. It never changes a digit,
a sign or an ideograph, since each of those makes another thing and is no slip of the finger.
"""

import regex
from rapidfuzz.distance.OSA import distance

from autocomplete.features.matching.number_rules import ROMAN_NUMERALS

MAX_EDITS = 2
CHARACTERS_PER_EDIT = 4
"""The typed characters that earn one edit, so one is allowed from 4 on, and two from 8."""

_FIRST_IDEOGRAPH = "\u3400"
_LETTERS = regex.compile(rf"[[\p{{L}}\p{{M}}]&&[\0-{_FIRST_IDEOGRAPH}]]+", regex.V1)
_SIZES = frozenset("xs xxs xxxs xl xxl xxxl xxxxl aa aaa".split()).union(ROMAN_NUMERALS)
_MIN_LETTERS = 2
_MIN_LETTERS_BESIDE_DIGITS = 5  # "covid19" is a word, but "32gb" and "rtx4060" are not.
_ALPHABET_SIZE = 256  # Unicode keeps the letters of most alphabets within one such block.


def edits_allowed(word: str) -> int:
    """Return the most edits that a typed word may have. A size or a single letter has none."""
    letters = len(word) - len(_fixed_characters(word))
    least = _MIN_LETTERS if letters == len(word) else _MIN_LETTERS_BESIDE_DIGITS
    if letters < least or word in _SIZES or max(word) >= _FIRST_IDEOGRAPH:
        return 0
    return MAX_EDITS if len(word) >= MAX_EDITS * CHARACTERS_PER_EDIT else 1


def _fixed_characters(text: str) -> str:
    """Return the characters of the text that no edit may change."""
    return "" if text.isascii() and text.isalpha() else _LETTERS.sub("", text)


def corrected_length(typed: str, term: str, edits: int, *, is_prefix: bool) -> int:
    """Return how much of the term the typed word stands for with so many edits, or 0 if nothing.

    That is the whole term, unless the typed word is only its start.
    """
    size = len(typed)
    if not is_prefix:
        lengths = [len(term)]
    elif distance(typed, term[:size]) > 2 * edits:
        return 0  # Another length can save at most as many edits as it takes.
    else:
        lengths = [size + shift for shift in (0, 1, -1, 2, -2)[: 2 * edits + 1]]
    for length in lengths:
        meant = term[:length]
        if distance(typed, meant) <= edits and _fixed_characters(typed) == _fixed_characters(meant):
            return len(meant)
    return 0


def alphabet_of(word: str) -> range:
    """Return the code points of the letters that an edit may add to the word."""
    first = ord(max(word)) // _ALPHABET_SIZE * _ALPHABET_SIZE
    return range(max(first, ord("A")), first + _ALPHABET_SIZE)
