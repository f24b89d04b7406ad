"""The other things that a typed text may mean, given a collection's synonyms and languages.

Each alternative is a *reading*, which a look-up searches for beside the text as it was typed.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, product
from typing import NamedTuple

from autocomplete.model.languages import Languages
from autocomplete.model.sentences import Entry
from autocomplete.model.synonyms import Substitution, Thesaurus
from autocomplete.model.text import Matching
from autocomplete.model.words import is_one_word, spans_of, typed_words

MAX_READINGS = 16
"""The most readings of each kind: other spellings, synonyms and other keyboards."""

_MIN_LENGTH_TO_RETYPE = 2  # One key means something on any keyboard.
_MAX_RESPELLED_PLACES = 4


class Reading(NamedTuple):
    """One folded text to search for, with the conditions that its matches must meet."""

    folded: str
    whole: bool = False
    """Whether the last word is finished though no space follows, because it is a synonym."""
    letters: str = ""
    """The letters that a sentence must contain, since `ue` stands for `ü` but not for `u`."""
    retyped: bool = False
    """Whether this is what the keys would have given on another keyboard."""

    def allows(self, entry: Entry) -> bool:
        """Return True if the entry contains the letters that this reading requires."""
        return not self.letters or set(self.letters) <= set(entry.key.lower())

    def begins(self, entry: Entry) -> bool:
        """Return True if an entry whose folded form starts with this reading really matches it."""
        end = len(self.folded)
        return self.allows(entry) and not (
            self.whole and is_one_word(entry.folded[end - 1 : end + 1])
        )


class _Replacement(NamedTuple):
    """A text to put in place of `folded[start:end]`, and the letter that it stands for, if any."""

    start: int
    end: int
    text: str
    letter: str = ""


class QueryParser:
    """Finds the other readings of a typed text, by a collection's synonyms and languages."""

    def __init__(
        self, matching: Matching, languages: Languages, synonyms: Iterable[Sequence[str]]
    ) -> None:
        self._matching = matching
        self._languages = languages
        ampersands = [["&", word] for word in languages.words_for_and]
        self._thesaurus = Thesaurus(matching, [*synonyms, *ampersands])
        self.is_literal = not (self._thesaurus or languages.codes)
        """True if there are no synonyms and no languages, so no text has another reading."""

    def other_readings(self, typed: str, folded: str) -> list[Reading]:
        """Return the distinct readings of a clean prefix, apart from its own folded form."""
        if self.is_literal:
            return []
        kinds = self._spellings(typed, folded), self._synonyms(folded), self._retyped(typed, folded)
        found = (reading for kind in kinds for reading in islice(kind, MAX_READINGS))
        return [each for each in dict.fromkeys(found) if each.folded not in ("", folded)]

    def _spellings(self, typed: str, folded: str) -> Iterator[Reading]:
        """Yield the readings with `ue` for `ü` and the like, and the other way round.

        Each pair of letters is tried on its own, since a word may have both a real `ue` and one
        that stands for `ü`, as `steuerpruefung` does.
        """
        fold, digraphs = self._matching.fold_prefix, self._languages.digraphs
        if spelled_out := {ord(one): two for one, two in digraphs if one in typed.lower()}:
            spelled_out |= {
                ord(chr(code).upper()): two.title() for code, two in spelled_out.items()
            }
            yield Reading(self._matching.fold_unchecked(typed.translate(spelled_out)))
        places = [
            _Replacement(at, at + len(two), fold(one), one)
            for one, two in digraphs
            if two in folded
            for at in range(len(folded))
            if folded.startswith(two, at)
        ]
        for chosen in _combinations(sorted(places)[:_MAX_RESPELLED_PLACES]):
            yield Reading(_replaced(folded, chosen), letters="".join(e.letter for e in chosen))

    def _synonyms(self, folded: str) -> Iterator[Reading]:
        """Yield the readings in which synonyms replace one or more of the typed phrases."""
        words = typed_words(folded) if self._thesaurus else []
        spans = spans_of(words, folded)

        def replacement(found: Substitution) -> _Replacement:
            start, end = spans[found.first][0], spans[found.after - 1][1]
            # "&" needs no spaces around it, and "and" does.
            touches_previous = found.first > 0 and spans[found.first - 1][1] == start
            touches_next = found.after < len(spans) and spans[found.after][0] == end
            before = " " if touches_previous else ""
            after = " " if touches_next else ""
            return _Replacement(start, end, before + found.synonym + after)

        found = islice(self._thesaurus.substitutions(words), MAX_READINGS)
        for chosen in _combinations(list(map(replacement, found))):
            yield Reading(_replaced(folded, chosen), whole=chosen[-1].end == len(folded))

    def _retyped(self, typed: str, folded: str) -> Iterator[Reading]:
        """Yield the readings for someone who typed with the wrong keyboard layout switched on."""
        if len(folded) >= _MIN_LENGTH_TO_RETYPE:
            for text in self._languages.retyped(typed, folded):
                yield Reading(self._matching.fold_unchecked(text), retyped=True)


def _combinations(places: list[_Replacement]) -> Iterator[list[_Replacement]]:
    """Yield sets of replacements that do not overlap: each alone, then in pairs, and so on."""
    chosen = [[place] for place in places]
    while chosen:
        yield from chosen
        longer = ([*some, last] for some, last in product(chosen, places))
        chosen = list(islice((e for e in longer if e[-2].end <= e[-1].start), MAX_READINGS))


def _replaced(folded: str, replacements: list[_Replacement]) -> str:
    """Return the text with the replacements made. They must be in order from left to right."""
    for each in reversed(replacements):
        folded = folded[: each.start] + each.text + folded[each.end :]
    return folded
