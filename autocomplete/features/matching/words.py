"""Splitting a folded text into words.

Letters, digits and marks make a word, with the point in `3.5` and `.5` and the signs of `c++` and
`c#`. So does a fraction that `normalise_numbers` has marked. `&`, `%`, a currency sign and an emoji
are a word each, and so is every character of a script that is written without spaces. All else,
such as hyphens, slashes, brackets and underscores, separates words.
"""

import re

import regex

from autocomplete.core.text import Span, allows_loose_matching
from autocomplete.features.matching.number_rules import AND_A, OVER

UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
"""The scripts that are written without spaces, as the inside of a character class."""

_FIRST_UNSPACED = "\u0e00"
_LEADING_POINT = r"(?:(?<![^ (])\.(?=\d))?"
_SPACED = rf"{_LEADING_POINT}[[\p{{L}}\p{{N}}\p{{M}}]--[{UNSPACED}]]+"
_SPACED += rf"(?:(?<=\d)[.,{OVER}{AND_A}]\d+\p{{Latin}}*)*"
_SPACED += r"(?:[+#]+(?![\p{L}+#]))?"
_CHARACTER = rf"[[{UNSPACED}]&&[\p{{L}}\p{{N}}]]\p{{M}}*"
_SIGN = r"[&%\p{Sc}\p{So}]"
_WORD = regex.compile(f"{_SPACED}|{_CHARACTER}|{_SIGN}", regex.V1)
_UNSPACED = regex.compile(f"[{UNSPACED}]")
_TYPED_WORD = regex.compile(f"{_SPACED}|(?:{_CHARACTER})+|{_SIGN}", regex.V1)
_ASCII_WORD = re.compile(
    _LEADING_POINT + r"[A-Za-z0-9]+(?:(?<=\d)[.,]\d+[A-Za-z]*)*(?:[+#]+(?![A-Za-z+#]))?|[&%$]",
)
_BETWEEN_SEPARATORS = re.compile(r"[^ !\"'(),\-./:;?،؟]+")


def words_of(folded: str) -> list[str]:
    """Return a sentence's words, or none if it is too long for any match but `prefix`."""
    return _split(folded, _WORD) if allows_loose_matching(folded) else []


def typed_words(folded: str) -> list[str]:
    """Return the words of a typed text.

    Unlike in `words_of`, a run of characters in a script without spaces stays one word, so that
    they must match in the order in which they were typed.
    """
    return _split(folded, _TYPED_WORD)


def _split(folded: str, word: regex.Pattern[str]) -> list[str]:
    """Return the words that the pattern finds, using a quicker one where that gives the same."""
    words = _BETWEEN_SEPARATORS.findall(folded)
    if "".join(words).isalpha() and (folded.isascii() or max(folded) < _FIRST_UNSPACED):
        return words
    return (_ASCII_WORD if folded.isascii() else word).findall(folded)


def is_unspaced(word: str) -> bool:
    """Return True if the word starts in a script that is written without spaces."""
    return _UNSPACED.match(word) is not None


def is_one_word(pair: str) -> bool:
    """Return True if two neighbouring characters belong to the same word."""
    return len(pair) == 2 and words_of(pair) == [pair]


def spans_of(words: list[str], folded: str) -> list[Span]:
    """Return the start and end of each word in the folded text from which they were split."""
    spans, end = [], 0
    for word in words:
        start = folded.index(word, end)
        end = start + len(word)
        spans.append((start, end))
    return spans
