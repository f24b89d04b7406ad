"""Deciding which sentences are the same search, for the setting `merge_similar`.

A wrong merge hides what somebody is looking for, while a missed one only costs a place. So the
rules are narrow, and they depend on the two sentences alone.
"""

import re

from rapidfuzz.distance import OSA, Prefix

from autocomplete.core.entries import Entry
from autocomplete.core.text import accents_of
from autocomplete.features.matching.languages import Languages
from autocomplete.features.matching.words import typed_words

RARER = 10
"""A sentence counts as a misspelling only if the other one is this many times as common."""

_MAX_DISTANCE = 6  # Texts that are further apart are not compared at all.
_NUMBER = re.compile(r"(?:(?<!\w)[-+−±<>])?\d+(?:[.,]\d+)*['\"]?")
_MIN_SINGULAR = 3  # "his" is not the plural of "hi".
_NOT_JUST_PLURALS = frozenset(
    "arms braces customs flats glasses goods jeans news shorts sweats tights woods".split()
)
# Shorter words that are one edit apart are often two words: "diary" and "dairy", "desert" and
# "dessert", "contacts" and "contracts".
_MIN_FOR_DOUBLING_OR_SWAP = 7
_MIN_FOR_A_MISSING_LETTER = 9
_ENDINGS_THAT_DOUBLING_CHANGES = ("ed", "er", "ers", "ing")  # As in "striped" and "stripped".


def may_be(one: Entry, other: Entry) -> bool:
    """Return False, quickly, for most pairs, and for all whose numbers or their signs differ.

    The other functions here take only pairs that pass.
    """
    is_near = OSA.distance(one.folded, other.folded, score_cutoff=_MAX_DISTANCE) <= _MAX_DISTANCE
    return is_near and _NUMBER.findall(one.folded) == _NUMBER.findall(other.folded)


def are_variants(one: Entry, other: Entry, languages: Languages) -> bool:
    """Return True if the two differ only in spacing, punctuation, plurals, and `&` for "and"."""
    words, others = _words(one.folded, languages), _words(other.folded, languages)
    if len(words) != len(others) or "".join(words) == "".join(others):
        words, others = ["".join(words)], ["".join(others)]
    is_same = all(_is_same_word(a, b, languages) for a, b in zip(words, others, strict=True))
    return is_same and accents_of(one.text) == accents_of(other.text)


def _words(folded: str, languages: Languages) -> list[str]:
    ands = languages.words_for_and
    return ["&" if word in ands else word for word in typed_words(folded)] or [folded]


def _is_same_word(one: str, other: str, languages: Languages) -> bool:
    """Return True if the words are equal, or the longer is plainly the plural of the shorter.

    A plural that only changes the last vowel may be the other gender, as in Italian.
    """
    if len(one) == len(other):
        return one == other
    singular, plural = (one, other) if len(one) < len(other) else (other, one)
    if not languages.codes or len(singular) < _MIN_SINGULAR or not singular.isalpha():
        return False
    return plural not in _NOT_JUST_PLURALS and plural in languages.plurals(singular)


def is_misspelling(rare: Entry, *, of: Entry) -> bool:
    """Return True if `rare` is far rarer, and has one evident slip or lacks the accents."""
    if of.times < RARER * max(rare.times, 1) or accents_of(rare.text) not in (
        [],
        accents_of(of.text),
    ):
        return False
    words, others = typed_words(rare.folded), typed_words(of.folded)
    if len(words) != len(others) or not words:
        return False
    differing = [(a, b) for a, b in zip(words, others, strict=True) if a != b]
    return not differing or (len(differing) == 1 and _is_slip(*sorted(differing[0], key=len)))


def _is_slip(short: str, long: str) -> bool:
    """Return True if the words are one edit apart, and that edit hardly ever makes another word.

    One letter in place of another often does, as in "planner" and "planter".
    """
    if not (short + long).isalpha() or OSA.distance(short, long) != 1:
        return False
    at = Prefix.similarity(short, long)
    if len(short) == len(long):
        is_swap = short[at + 1 :] != long[at + 1 :]
        return is_swap and len(short) >= _MIN_FOR_DOUBLING_OR_SWAP
    if at and long[at] == long[at - 1]:
        is_harmless = long[at + 1 :] not in _ENDINGS_THAT_DOUBLING_CHANGES
        return is_harmless and len(short) >= _MIN_FOR_DOUBLING_OR_SWAP
    return len(short) >= _MIN_FOR_A_MISSING_LETTER and 0 < at < len(short) - 1
