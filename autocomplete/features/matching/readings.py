"""The other things that a typed text may mean, given a collection's synonyms and languages.

Each alternative is a *reading*, which a look-up tries as a prefix beside the text as it was typed.
"""

from collections.abc import Iterator
from itertools import islice, product
from typing import NamedTuple

from autocomplete.core.entries import Entry
from autocomplete.core.rules import Rules
from autocomplete.features.matching.analysis import analyser
from autocomplete.features.matching.languages import languages_of
from autocomplete.features.matching.query import Query
from autocomplete.features.matching.thesaurus import Substitution, Thesaurus
from autocomplete.features.matching.words import is_one_word, spans_of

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

    def begins(self, entry: Entry) -> bool:
        """Return True if an entry whose folded form starts with this reading really matches it."""
        if self.letters and not set(self.letters) <= set(entry.key.lower()):
            return False
        end = len(self.folded)
        return not (self.whole and is_one_word(entry.folded[end - 1 : end + 1]))


class _Replacement(NamedTuple):
    """A text to put in place of `folded[start:end]`, and the letter that it stands for, if any."""

    start: int
    end: int
    text: str
    letter: str = ""


class QueryParser:
    """Turns a typed text into a query and its other readings, by a collection's rules."""

    def __init__(self, rules: Rules) -> None:
        """Prepare the synonyms, which takes a moment if there are many."""
        self._matching, self._languages = rules.matching, languages_of(rules)
        self._analyser = analyser(rules.matching, languages_of(rules))
        groups = [
            *rules.lists.get("synonyms", ()),
            *(["&", word] for word in languages_of(rules).words_for_and),
        ]
        self._thesaurus = Thesaurus(rules.matching, self._analyser, groups)

    def query(self, typed: str, folded: str) -> Query:
        """Return the query for a clean prefix, which is given with its folded form."""
        return Query(typed, folded, self._analyser, self._thesaurus)

    def other_readings(self, typed: str, folded: str, query: Query) -> list[Reading]:
        """Return the distinct readings by spelling and by synonym, apart from the typed one."""
        found: list[Reading] = []
        if self._languages.digraphs:
            found += islice(self._spellings(typed, folded), MAX_READINGS)
        if query.substitutions:
            found += islice(_with_synonyms(folded, query), MAX_READINGS)
        return [each for each in dict.fromkeys(found) if each.folded not in ("", folded)]

    def _spellings(self, typed: str, folded: str) -> Iterator[Reading]:
        """Yield the readings with `ue` for `ü` and the like, and the other way round.

        Each pair of letters is tried on its own, since a word may have both a real `ue` and one
        that stands for `ü`, as `steuerpruefung` does.
        """
        yield Reading(self._matching.fold_unchecked(self._languages.with_digraphs(typed)))
        places = [
            _Replacement(at, at + len(two), self._matching.fold_prefix(one), one)
            for one, two in self._languages.digraphs
            if two in folded
            for at in range(len(folded))
            if folded.startswith(two, at)
        ]
        for chosen in _combinations(sorted(places)[:_MAX_RESPELLED_PLACES]):
            yield Reading(_replaced(folded, chosen), letters="".join(e.letter for e in chosen))

    def retyped(self, typed: str, folded: str) -> list[str]:
        """Return what somebody meant who typed with the wrong keyboard layout switched on."""
        if len(folded) < _MIN_LENGTH_TO_RETYPE:
            return []
        texts = dict.fromkeys(islice(self._languages.retyped(typed, folded), MAX_READINGS))
        return [text for text in texts if self._matching.fold_unchecked(text) not in ("", folded)]


def _with_synonyms(folded: str, query: Query) -> Iterator[Reading]:
    """Yield the readings in which synonyms replace one or more of the typed phrases."""
    spans = spans_of(query.words, query.normalised)

    def replacement(found: Substitution) -> _Replacement:
        start, end = spans[found.first][0], spans[found.after - 1][1]
        # "&" needs no spaces around it, and "and" does.
        touches_previous = found.first > 0 and spans[found.first - 1][1] == start
        touches_next = found.after < len(spans) and spans[found.after][0] == end
        before = " " if touches_previous else ""
        after = " " if touches_next else ""
        return _Replacement(start, end, before + found.synonym + after)

    for chosen in _combinations(list(map(replacement, query.substitutions))):
        yield Reading(_replaced(folded, chosen), whole=chosen[-1].end == len(folded))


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
