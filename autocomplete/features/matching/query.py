"""The query that a typed text becomes: clauses, each of which says what some typed words may match.

A sentence matches if a chain of clauses covers all the typed words, and each of those clauses
matches words of its own in the sentence.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from autocomplete.features.matching import codes, word_parts
from autocomplete.features.matching.analysis import Analyser
from autocomplete.features.matching.corrections import CHARACTERS_PER_EDIT, MAX_EDITS, edits_allowed
from autocomplete.features.matching.flaws import FLAWLESS, Flaws
from autocomplete.features.matching.number_rules import OVER
from autocomplete.features.matching.thesaurus import Substitution, Thesaurus
from autocomplete.features.matching.words import is_unspaced, typed_words

MAX_WORDS = 32
"""A typed text with more words than this matches no sentence."""
MAX_SUBSTITUTIONS = 16

_MAX_SPLIT_FURTHER = 2  # Whoever types more words than this does use the space bar.
_MAX_LETTERS_IN_A_CODE = 4  # A longer word beside a number is a name, and no part of its code.
_MIN_UNFINISHED = 3  # An earlier word of fewer letters is not taken to be unfinished.
_MIN_CORRECTED_ALONE = 3  # A shorter word is one edit from too many others, unless it has company.
_RESPELLED, _WORD_PART, _ONE_EDIT = Flaws(respelled=True), Flaws(word_part=True), Flaws(edits=1)


class Pattern(NamedTuple):
    """A text to look for among a sentence's terms."""

    text: str
    is_prefix: bool = False
    """Whether the text need only be the start of a term."""
    flaws: Flaws = FLAWLESS
    """The flaws of any match of this pattern."""
    max_words: int = 1
    """How many neighbouring terms may spell the text, as `lunch box` spells `lunchbox`."""
    distance: int = 0
    """How many edits a term may be away from the text."""


class Clause(NamedTuple):
    """The patterns for the typed words from `first` up to, but not including, `after`.

    A clause without patterns lets its word be left out.
    """

    first: int
    after: int
    patterns: tuple[Pattern, ...]
    edits: int = 0
    """How many of the query's edits a match of this clause uses up."""


@lru_cache(maxsize=1024)
def _exact_patterns(
    analyser: Analyser, word: str, is_open: bool, splits: bool
) -> tuple[Pattern, ...]:
    """Return the patterns for a whole typed word. `is_open` says that it is still being typed."""
    max_words = len(word) if is_unspaced(word) else _most_parts(word, 2 if splits else 1)
    patterns = [Pattern(word, is_open, FLAWLESS, max_words)]
    patterns += [Pattern(each, is_open, _RESPELLED, max_words) for each in analyser.spellings(word)]
    patterns += [Pattern(each, False, _RESPELLED) for each in analyser.forms(word)]
    return tuple(patterns)


def _most_parts(text: str, usually: int = 1) -> int:
    """Return how many neighbouring words of a sentence may spell the text."""
    return codes.MAX_PARTS if codes.is_long_code(text) else max(codes.parts_in(text), usually)


def _part_patterns(analyser: Analyser, word: str, is_open: bool, is_last: bool) -> list[Pattern]:
    """Return the patterns for a typed word as the end of a word, or as an unfinished one."""
    is_long = len(word) >= word_parts.MIN_LETTERS
    patterns = [Pattern(bare, False, _WORD_PART) for bare in codes.without_plus(word)]
    if is_long or word.replace(OVER, "").isdigit():
        patterns.append(Pattern(word_parts.MARK + word, is_open and is_long, _WORD_PART))
    for stem in analyser.forms(word) if analyser.splits_compounds else ():
        if len(stem) >= word_parts.MIN_LETTERS:
            patterns.append(Pattern(word_parts.MARK + stem, True, _WORD_PART.plus(_RESPELLED)))
    if not is_last and len(word) >= _MIN_UNFINISHED and word.isalpha():
        patterns.append(Pattern(word, True, _WORD_PART))
    return patterns


class Query:
    """The clauses for one typed text, from the exact ones to the corrections.

    They are made only when a look-up asks for them, since most look-ups end early.
    """

    def __init__(self, typed: str, folded: str, analyser: Analyser, thesaurus: Thesaurus) -> None:
        """`typed` is the clean text, and `folded` is its folded form."""
        self.analyser, self._thesaurus = analyser, thesaurus
        self._typed, self.normalised = typed, analyser.normalise(folded)
        words = typed_words(self.normalised)
        self.words = words = words if len(words) <= MAX_WORDS else []
        # This is the place of the word that is still being typed, if one is.
        self._open = len(words) - 1 if words and self.normalised.endswith(words[-1]) else None
        self.max_edits = min(len(folded) // CHARACTERS_PER_EDIT, MAX_EDITS)
        self.substitutions = _first_few(thesaurus.substitutions(words))
        """The synonyms of the members that were typed in full."""
        self._exact: dict[bool, list[Clause]] = {}

    def exact(self, *, splits_words: bool = True) -> list[Clause]:
        """Return the clauses that match each typed word as a whole, in some form or as a synonym.

        With `splits_words`, a typed word may also be two of the sentence's, which is slow to find.
        """
        if splits_words not in self._exact:
            self._exact[splits_words] = self._exact_clauses(splits_words)
        return self._exact[splits_words].copy()

    def _exact_clauses(self, splits_words: bool) -> list[Clause]:
        clauses = [
            Clause(at, at + 1, _exact_patterns(self.analyser, word, at == self._open, splits_words))
            for at, word in enumerate(self.words)
        ]
        joined = dict.fromkeys(self._joinable(), 1) | dict.fromkeys(self._codes(), codes.MAX_PARTS)
        for (first, after), parts in joined.items():
            text, is_open = "".join(self.words[first:after]), after - 1 == self._open
            parts = parts if codes.is_long_code(text) else 1
            clauses.append(Clause(first, after, (Pattern(text, is_open, max_words=parts),)))
        for token in self.analyser.shared_tokens(self._typed, self.normalised, self.words):
            is_prefix = token.keeps_start and token.after - 1 == self._open
            parts = _most_parts(token.term) if token.term[0].isalpha() else 1
            pattern = Pattern(token.term, is_prefix, _RESPELLED, parts)
            clauses.append(Clause(token.first, token.after, (pattern,)))
        if self.substitutions:
            clauses += self._for_synonyms(self.substitutions, _RESPELLED)
        return clauses

    def partial(self, *, splits_further: bool = False) -> list[Clause]:
        """Return the clauses that also match parts of words and of synonyms, or skip small words.

        With `splits_further`, each word of a short text may be any number of the sentence's.
        """
        clauses, last = self.exact(), len(self.words) - 1
        for at, word in enumerate(self.words):
            more = _part_patterns(self.analyser, word, at == self._open, at == last)
            if splits_further and len(self.words) <= _MAX_SPLIT_FURTHER:
                more.append(Pattern(word, at == self._open, _WORD_PART, max_words=len(word)))
            clauses[at] = Clause(at, at + 1, (*clauses[at].patterns, *more))
        clauses += [Clause(at, at + 1, ()) for at in self._small_words()]
        if self._open is not None:
            half_typed = _first_few(self._thesaurus.for_half_typed(self.words))
            clauses += self._for_synonyms(half_typed, _WORD_PART.plus(_RESPELLED))
        return clauses

    def corrections(self) -> list[Clause]:
        """Return the clauses that use up edits. A look-up adds them to those of another level."""
        words, clauses = self.words, []
        for at, word in enumerate(words):
            is_correctable = len(words) > 1 or len(word) >= _MIN_CORRECTED_ALONE
            for edits in range(1, edits_allowed(word) + 1) if is_correctable else ():
                pattern = Pattern(word, at == self._open, Flaws(edits=edits), distance=edits)
                clauses.append(Clause(at, at + 1, (pattern,), edits))
        for first, after in self._joinable():
            if after == first + 2:  # "oa kdesk" spells "oak desk" with the space elsewhere.
                text = words[first] + words[first + 1]
                pattern = Pattern(text, first + 1 == self._open, _ONE_EDIT, max_words=2)
                clauses.append(Clause(first, after, (pattern,), edits=1))
        mistyped = _first_few(self._thesaurus.for_mistyped(words))
        return clauses + self._for_synonyms(mistyped, _ONE_EDIT.plus(_RESPELLED))

    def _joinable(self) -> list[tuple[int, int]]:
        """Return the runs of typed words that may be one word: each pair, and all together."""
        words, count = self.words, len(self.words)
        # Two numbers never make one here. `number_rules` knows when they do.
        gaps = [at for at in range(1, count) if not (words[at - 1][-1] + words[at][0]).isdigit()]
        pairs = [(at - 1, at + 1) for at in gaps]
        return [*pairs, (0, count)] if count > 2 and len(gaps) == count - 1 else pairs

    def _codes(self) -> Iterator[tuple[int, int]]:
        """Yield the runs of typed words that may be one code, such as `7q0 418 552 bc`."""
        words = self.words
        for first in range(len(words) - 1) if not "".join(words).isalpha() else ():
            joins_digits = False
            for last in range(first + 1, min(first + codes.MAX_PARTS, len(words))):
                run = words[first : last + 1]
                if any(word.isalpha() and len(word) > _MAX_LETTERS_IN_A_CODE for word in run):
                    break
                joins_digits |= (run[-2][-1] + run[-1][0]).isdigit()
                text = "".join(run)
                if codes.is_long_code(text) or not (joins_digits or text.isalpha()):
                    yield first, last + 1

    def _small_words(self) -> Iterator[int]:
        """Yield the places of the words that a sentence need not have, such as `for`.

        A single letter is a name, as in `vitamin a`, unless it comes first or after another.
        """
        is_small = [word in self.analyser.languages.small_words for word in self.words]
        for at, word in enumerate(self.words) if not all(is_small) else ():
            if is_small[at] and (len(word) > 1 or at == 0 or is_small[at - 1]):
                yield at

    def _for_synonyms(self, substitutions: Sequence[Substitution], flaws: Flaws) -> list[Clause]:
        """Return clauses for the synonyms. One of several words matches only as a phrase."""
        by_place: dict[tuple[int, int], list[Pattern]] = {}
        for first, after, synonym, is_whole in substitutions:
            *head, last = typed_words(self.analyser.normalise(synonym)) or [synonym]
            is_prefix = after - 1 == self._open and not is_whole
            by_place.setdefault((first, after), []).extend(
                Pattern("".join([*head, form]), is_prefix, flaws, max_words=len(synonym))
                for form in (last, *self.analyser.forms(last))
            )
        return [Clause(*place, tuple(each), flaws.edits) for place, each in by_place.items()]


def _first_few(substitutions: Iterable[Substitution]) -> list[Substitution]:
    """Return the first substitutions, without repeats. A member may be found by several stems."""
    return list(dict.fromkeys(islice(substitutions, 4 * MAX_SUBSTITUTIONS)))[:MAX_SUBSTITUTIONS]
