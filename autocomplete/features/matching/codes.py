"""The analyser's rules for codes and initials, which people write with any separators or none."""

import re
from collections.abc import Iterator

from autocomplete.features.matching.number_rules import Phrase

MAX_PARTS = 6
"""A code is joined from at most so many words."""

_DIGIT_AFTER_LETTER = re.compile(r"[^\W\d_]\d")
_RUN = re.compile(r"\d+|\D+")
_MIN_DIGITS, _MIN_DIGITS_AFTER_LETTERS = 5, 3
_LETTER = r"[^\W\d_]"
_INITIALS = re.compile(
    rf"(?<![\w'])(?:{_LETTER}(\. ?|[*/]){_LETTER}(?:\1{_LETTER})+|{_LETTER}{{1,2}} ?& ?{_LETTER}s?)"
    r"(?!\w)"
)
_SIGN_OF_INITIALS = re.compile(r"[.*/&]")
_NOT_A_LETTER_OR_DIGIT = re.compile(r"[\W_]")
_CYRILLIC, _LATIN = "авекмнорстухіАВЕКМНОРСТУХІ", "abekmhopctyxiABEKMHOPCTYXI"
_TO_LATIN = str.maketrans(_CYRILLIC, _LATIN)
_CODE = re.compile(r"\w+(?:[-./]\w+)*")
_LATIN_OR_DIGIT = re.compile(r"[A-Za-z0-9]")


def is_long_code(text: str) -> bool:
    """Return True if the text is one code even where a separator stands between its digits.

    That holds for `7q0418`, but `12` and `size12` are not what `1 2` and `size 1 2` say.
    """
    digits = 0 if text.isalpha() else sum(map(str.isdigit, text))
    if digits < _MIN_DIGITS_AFTER_LETTERS:
        return False
    return digits >= _MIN_DIGITS or _DIGIT_AFTER_LETTER.search(text) is not None


def parts_in(text: str) -> int:
    """Return how many runs of letters and of digits the text has."""
    return 1 if text.isalpha() else min(len(_RUN.findall(text)), MAX_PARTS)


def initials(text: str) -> Iterator[Phrase]:
    """Join initials, so that `r.a.v.e.n.` equals `raven`, and `k&w` equals `kw`."""
    for found in _INITIALS.finditer(text) if _SIGN_OF_INITIALS.search(text) else ():
        yield Phrase(_NOT_A_LETTER_OR_DIGIT.sub("", found[0]), *found.span())


def in_latin(text: str) -> str:
    """Return the text with a Latin letter for each Cyrillic one that looks just like it."""
    return text.translate(_TO_LATIN)


def with_latin_letters(text: str) -> Iterator[Phrase]:
    """Spell a code in Latin if all of its Cyrillic letters look like Latin ones."""
    if not text.isascii() and _LATIN_OR_DIGIT.search(text):
        for found in _CODE.finditer(text):
            latin = in_latin(code := found[0])
            if latin != code and latin.isascii() and _LATIN_OR_DIGIT.search(code):
                yield Phrase(_NOT_A_LETTER_OR_DIGIT.sub("", latin), *found.span())


def without_plus(word: str) -> list[str]:
    """Give `50+` the term `50`. The signs of `c++` make it another word."""
    return [word[:-1]] if word[-1] == "+" and word[-2:-1].isalnum() else []


def with_plus_as_a_word(word: str) -> list[str]:
    """Give `x7+` the term `x7plus`."""
    return [bare + "plus" for bare in without_plus(word)]
