"""The short phrases within a title that somebody might search for."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import regex

from autocomplete.core.text import Matching

MAX_WORDS = 3
MAX_LENGTH = 48
"""A longer phrase is no search. In a script without spaces, it would be the whole title."""

_CACHED_TITLES = 4096
# A phrase never crosses one of these. Within a word, as in "t-shirt" and "3,5", they stay.
_BREAK = regex.compile(r"""[()\[\]{}|•·、，。]|[,;:.!?](?!\S)|(?<!\S)[-–—/+*~]+(?!\S)""")
_EDGES = "\"'“”„‘’«»"
_SEARCHABLE = regex.compile(r"\p{L}|\d{4}")  # A short number by itself is a size, and no search.


class TitlePhrase(NamedTuple):
    """One run of neighbouring words in a title."""

    folded: str
    text: str
    words: int


@lru_cache(_CACHED_TITLES)
def phrases_in(title: str, matching: Matching, small_words: frozenset[str]) -> list[TitlePhrase]:
    """Return the title's distinct runs of up to three words. Do not change the list.

    A run neither starts nor ends with a small word such as "for". Under `folded` matching it is in
    lower case, as people type it.
    """
    found = {}
    for part in _BREAK.split(title.lower() if matching.name == "folded" else title):
        words = [word for each in part.split() if (word := each.strip(_EDGES))]
        for phrase in _runs(words, matching, small_words):
            found[phrase.folded] = phrase
    return list(found.values())


def _runs(words: list[str], matching: Matching, small: frozenset[str]) -> Iterator[TitlePhrase]:
    """Yield the runs of words that are worth a search, and have no small word at either end."""
    folded = list(map(matching.fold, words))
    ends = [at for at, word in enumerate(folded) if word and word.lower() not in small]
    for place, first in enumerate(ends):
        for last in ends[place : place + MAX_WORDS]:
            text = " ".join(words[first : last + 1])
            if (
                last - first < MAX_WORDS
                and 1 < len(text) <= MAX_LENGTH
                and _SEARCHABLE.search(text)
            ):
                yield TitlePhrase(" ".join(folded[first : last + 1]), text, last - first + 1)
