"""The analyser's rules for the parts of a word by which a sentence can be found.

A part's term starts with `MARK`, which no word does. So a part is found only by a query that asks
for parts, and is never taken for a word that a typed letter begins or that a typo may have meant.
"""

import re
from collections.abc import Callable, Iterator

import regex

from autocomplete.features.matching.number_rules import OVER, Phrase

MARK = "-"
MIN_LETTERS = 4
"""The shortest ending of a compound or a code that is filed. Shorter ones are mostly noise."""

COMPOUNDING_LANGUAGES = frozenset("af da de et fi hu is nl no sv".split())

_MIN_FIRST_PART = 3
_MAX_LENGTH = 32  # Bounds the terms of one word.
_CODE = re.compile(r"(?<![a-z0-9])(?=[a-z0-9./-]*\d)[a-z0-9]+(?:[./-][a-z0-9]+)*", re.IGNORECASE)
_WITHOUT_SEPARATORS = str.maketrans("", "", "./-")
_NUMBER_IN_NAME = re.compile(
    r"(?<=[^\W\d])\d{2,}"  # As in rtx4060.
    r"|(?<![\d.])(?:\d{3,}(?=[^\W\d])|\d\d(?=[^\W\d]+\d))"  # As in 4060ti and 65r15, but not 15s.
    r"|(?<=^\.)\d+"
)
_PART_OF_A_FRACTION = re.compile(rf"(?<!\d)(?=(\d+{OVER}\d+))|(\d+)")
_BEFORE_INNER_CAPITAL = regex.compile(r"\p{Ll}(?=\p{Lu}\p{Ll}{2})")


def compound_endings(word: str) -> Iterator[str]:
    """File `regenjacke` under `jacke`.

    Only a word list could tell where a compound's last part starts, so every ending is filed.
    """
    if word.isalpha() and len(word) <= _MAX_LENGTH:
        for start in range(_MIN_FIRST_PART, len(word) - MIN_LETTERS + 1):
            yield MARK + word[start:]


def numbers_in_name(word: str) -> list[str]:
    """File `rtx4060` under `4060`, and `2 1/4` under `1/4` and under each of its three numbers."""
    if word.isalpha():
        return []
    if OVER in word:
        return [MARK + "".join(groups) for groups in _PART_OF_A_FRACTION.findall(word)]
    return [MARK + number for number in _NUMBER_IN_NAME.findall(word)]


def code_endings(text: str) -> Iterator[Phrase]:
    """File a code, which is any word with a digit, under its last four or more characters.

    Its separators are left out, so `rt-5520-kd` is filed under `520kd`.
    """
    for found in _CODE.finditer(text):
        code = found[0].translate(_WITHOUT_SEPARATORS)[-_MAX_LENGTH:]
        for start in range(1, len(code) - MIN_LETTERS + 1):
            yield Phrase(MARK + code[start:], *found.span())


def camel_case_starts(shown: str) -> list[int]:
    """Return the offset of `Pure` in `AquaPure`. This needs the text as it is shown."""
    if shown.islower() or shown.istitle():
        return []
    return [found.end() for found in _BEFORE_INNER_CAPITAL.finditer(shown)]


def decompounded(word: str, is_known: Callable[[str], bool]) -> Iterator[str]:
    """Yield the ways to write a compound apart, in which all parts but the last are known words."""
    if word.isalpha() and len(word) <= _MAX_LENGTH:
        for end in reversed(range(_MIN_FIRST_PART, len(word) - _MIN_FIRST_PART + 1)):
            if is_known(head := word[:end]):
                yield f"{head} {word[end:]}"
                yield from (f"{head} {rest}" for rest in decompounded(word[end:], is_known))
