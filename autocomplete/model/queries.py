"""What was typed, and the other things that it may mean."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, product
from typing import NamedTuple

from autocomplete.model.languages import Languages
from autocomplete.model.sentences import Entry
from autocomplete.model.synonyms import Substitution, Thesaurus
from autocomplete.model.text import Matching
from autocomplete.model.words import is_one_word, spans_of, typed_words

MAX_READINGS = 16
"""Of each sort: spellings, synonyms and keyboards."""

_LEAST_RETYPED = 2  # One key means something on any keyboard.
_MOST_RESPELLED = 4


class Reading(NamedTuple):
    folded: str
    whole: bool = False
    """Its last word is finished, though no space follows: it came from a list of synonyms."""
    letters: str = ""
    """A sentence must hold these, since `ue` stands for `ü`, but not for `u`."""
    retyped: bool = False
    """It is for another keyboard than the one in use."""

    def allows(self, entry: Entry) -> bool:
        return not self.letters or set(self.letters) <= set(entry.key.lower())

    def begins(self, entry: Entry) -> bool:
        """Of an entry whose folded text starts with this one."""
        end = len(self.folded)
        return self.allows(entry) and not (
            self.whole and is_one_word(entry.folded[end - 1 : end + 1])
        )


class _Replacement(NamedTuple):
    start: int
    end: int
    text: str
    letter: str = ""


class QueryParser:
    """A collection's synonyms and languages."""

    def __init__(
        self, matching: Matching, languages: Languages, synonyms: Iterable[Sequence[str]]
    ) -> None:
        self._matching = matching
        self._languages = languages
        ampersands = [["&", word] for word in languages.words_for_and]
        self._thesaurus = Thesaurus(matching, [*synonyms, *ampersands])
        self.is_literal = not (self._thesaurus or languages.codes)
        """Whether a text has no other reading."""

    def other_readings(self, typed: str, folded: str) -> list[Reading]:
        """Of a clean prefix and its folded form."""
        if self.is_literal:
            return []
        sorts = self._spellings(typed, folded), self._synonyms(folded), self._retyped(typed, folded)
        found = (reading for sort in sorts for reading in islice(sort, MAX_READINGS))
        return [each for each in dict.fromkeys(found) if each.folded not in ("", folded)]

    def _spellings(self, typed: str, folded: str) -> Iterator[Reading]:
        """Each pair on its own, since only one `ue` in `steuerprüfung` is a `ü`."""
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
        for chosen in _combinations(sorted(places)[:_MOST_RESPELLED]):
            yield Reading(_replaced(folded, chosen), letters="".join(e.letter for e in chosen))

    def _synonyms(self, folded: str) -> Iterator[Reading]:
        words = typed_words(folded) if self._thesaurus else []
        spans = spans_of(words, folded)

        def replacement(found: Substitution) -> _Replacement:
            start, end = spans[found.first][0], spans[found.after - 1][1]
            # "&" needs no spaces around it, and "and" does.
            before = " " * (found.first > 0 and spans[found.first - 1][1] == start)
            after = " " * (found.after < len(spans) and spans[found.after][0] == end)
            return _Replacement(start, end, before + found.synonym + after)

        found = islice(self._thesaurus.substitutions(words), MAX_READINGS)
        for chosen in _combinations(list(map(replacement, found))):
            yield Reading(_replaced(folded, chosen), whole=chosen[-1].end == len(folded))

    def _retyped(self, typed: str, folded: str) -> Iterator[Reading]:
        if len(folded) >= _LEAST_RETYPED:
            for text in self._languages.retyped(typed, folded):
                yield Reading(self._matching.fold_unchecked(text), retyped=True)


def _combinations(places: list[_Replacement]) -> Iterator[list[_Replacement]]:
    """Of those that do not overlap: each alone, then two at a time, and so on."""
    chosen = [[place] for place in places]
    while chosen:
        yield from chosen
        longer = ([*some, last] for some, last in product(chosen, places))
        chosen = list(islice((e for e in longer if e[-2].end <= e[-1].start), MAX_READINGS))


def _replaced(folded: str, replacements: list[_Replacement]) -> str:
    for each in reversed(replacements):
        folded = folded[: each.start] + each.text + folded[each.end :]
    return folded
