"""Deciding which sentences are the same search, for the setting `merge_similar`."""

from rapidfuzz.distance import Prefix
from rapidfuzz.distance.OSA import distance

from autocomplete.model.languages import Languages
from autocomplete.model.sentences import Entry
from autocomplete.model.words import numbers_in, typed_words

RARER = 10
"""A sentence counts as a misspelling only if the other one is this many times as common."""

# Short words that are one edit apart are mostly two words: "cable" and "table", "plant" and
# "planet". These are the fewest letters at which an edit is taken for a slip.
_LEAST_FOR_DOUBLING_OR_SWAP = 5
_LEAST_FOR_ANOTHER_EDIT = 6


class Wording:
    """A sentence's words without their punctuation, prepared for comparison with others."""

    def __init__(self, entry: Entry, languages: Languages) -> None:
        self.times = entry.times
        self.words = words = typed_words(entry.folded) or [entry.folded]
        ands = set(languages.words_for_and)
        self.joined = "".join(words)
        self.numbers = numbers_in(" ".join(words))
        self.forms = [
            {"&"} if word in ands else {word, *(f" {stem}" for stem in languages.stems(word))}
            for word in words
        ]

    def is_near_duplicate_of(self, other: "Wording") -> bool:
        """Return True if the two differ only in spacing, order, inflection or one rare slip.

        Sentences with different numbers are never near duplicates.
        """
        if self.numbers != other.numbers:
            return False
        if self.joined == other.joined:
            return True
        if len(self.words) != len(other.words):
            return False
        return self._has_the_words_of(other) or self._is_one_slip_from(other)

    def _has_the_words_of(self, other: "Wording") -> bool:
        """Return True if both have the same words, in any order and any inflection."""
        left = other.forms.copy()
        for forms in self.forms:
            same = next((each for each in left if not each.isdisjoint(forms)), None)
            if same is None:
                return False
            left.remove(same)
        return True

    def _is_one_slip_from(self, other: "Wording") -> bool:
        """Return True if only one word differs, by a slip, and one sentence is much rarer."""
        fewer, more = sorted([self.times, other.times])
        if more < RARER * max(fewer, 1):
            return False
        differing = [(a, b) for a, b in zip(self.words, other.words, strict=True) if a != b]
        return len(differing) == 1 and _is_slip(*sorted(differing[0], key=len))


def _is_slip(short: str, long: str) -> bool:
    """Return True if the words are one edit apart, and that edit looks like a typing mistake."""
    if not (short + long).isalpha() or distance(short, long) != 1:
        return False
    at = Prefix.similarity(short, long)
    doubled = len(long) > len(short) and at > 0 and long[at] == long[at - 1]
    swapped = len(long) == len(short) and short[at + 1 :] != long[at + 1 :]
    if doubled or swapped:
        return len(short) >= _LEAST_FOR_DOUBLING_OR_SWAP
    # Another first or last letter makes another word: "table" and "tablet".
    return len(short) >= _LEAST_FOR_ANOTHER_EDIT and 0 < at < len(long) - 1
