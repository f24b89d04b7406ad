"""Aligning a query's clauses with a sentence, which is the rule for `word` and `typo` matches.

Every typed word must be in one clause, and no two clauses may use the same word of the sentence,
unless they match its numbers in turn. Of all the ways to do that, the one with the fewest edits and
then the lightest flaws counts.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import product
from typing import NamedTuple

from autocomplete.core.text import Span
from autocomplete.features.matching.analysis import AnalysedSentence
from autocomplete.features.matching.codes import is_long_code
from autocomplete.features.matching.corrections import corrected_length
from autocomplete.features.matching.flaws import FLAWLESS, Flaws
from autocomplete.features.matching.query import Clause, Pattern
from autocomplete.features.matching.word_parts import MARK
from autocomplete.features.matching.words import is_unspaced, spans_of

LEAST_FLAWS = Flaws(punctuation=True)
"""The flaws of the best possible alignment. No other has a higher weight."""

_MAX_OPEN = 24  # Bounds the unfinished alignments that are kept. Only repeated words make many.
_RESPELLED, _REARRANGED = Flaws(respelled=True), Flaws(rearranged=True)
_LATER_START, _DROPPED_WORD = Flaws(later_start=True), Flaws(dropped_word=True)
_KEYWORD = Flaws(keyword=True)


class Placement(NamedTuple):
    """A pattern's match on the sentence's words from `first` up to, but not including, `after`."""

    first: int
    after: int
    term: str
    """The last of the terms that it uses."""
    length: int
    """How many characters of that term it matches."""


class Alignment(NamedTuple):
    """The placements of the clauses so far, in the order in which their words were typed."""

    flaws: Flaws = FLAWLESS
    placements: tuple[Placement, ...] = ()
    used: int = 0
    """A bit for each word of the sentence that a placement uses."""


def align(
    sentence: AnalysedSentence,
    clauses: Sequence[Clause],
    edits: int,
    penalty: Callable[[Flaws], int],
    *,
    anywhere: bool,
) -> Alignment | None:
    """Return the best alignment with at most so many edits, or None if there is none.

    The clauses must be sorted by their first word. Unless `anywhere` is set, they must match in
    order, from the sentence's first word.
    """
    terms, word_count = _Terms(sentence), max(clause.after for clause in clauses)
    exact = {at: terms.matching(clause) for at, clause in enumerate(clauses) if not clause.edits}
    satisfied = [clauses[at] for at, found in exact.items() if found or not clauses[at].patterns]
    missing = set(range(word_count)).difference(*map(_typed_words, satisfied))
    if len(missing) > 2 * edits:  # One edit covers at most two typed words.
        return None

    def cost(alignment: Alignment) -> tuple[int, int, int]:
        return alignment.flaws.edits, penalty(alignment.flaws), alignment.used

    # These are the alignments that cover the typed words up to each place.
    reaching: dict[int, list[Alignment]] = {0: [Alignment()]}
    for at, clause in enumerate(clauses):
        if clause.edits == edits > 0 and not missing.issubset(_typed_words(clause)):
            continue  # It would use up the edits that a missing word needs.
        spare = edits - clause.edits
        starts = [each for each in reaching.get(clause.first, ()) if each.flaws.edits <= spare]
        if not starts:
            continue
        longer = reaching.setdefault(clause.after, [])
        if not clause.patterns:
            longer += [each._replace(flaws=each.flaws.plus(_DROPPED_WORD)) for each in starts]
        for placement, flaws in terms.matching(clause) if clause.edits else exact[at]:
            longer += _extended(starts, placement, flaws, anywhere)
        if len(longer) > _MAX_OPEN:
            longer[:] = sorted(longer, key=cost)[:_MAX_OPEN]
    complete = reaching.get(word_count)
    return min((_finished(each, sentence) for each in complete), key=cost) if complete else None


def _typed_words(clause: Clause) -> range:
    return range(clause.first, clause.after)


def _extended(
    alignments: list[Alignment], placement: Placement, flaws: Flaws, anywhere: bool
) -> Iterator[Alignment]:
    """Yield each of the alignments with one more placement, if its words are still free."""
    words = (1 << placement.after) - (1 << placement.first)
    for so_far, placements, used in alignments:
        is_next = placement.first == (placements[-1].after if placements else 0)
        is_further_number = bool(placements) and _are_numbers_of_a_word(placements[-1], placement)
        if is_further_number or (not used & words and (is_next or anywhere)):
            is_in_order = is_next or is_further_number or not placements
            is_title_only = not (flaws.keyword or so_far.keyword)  # Keywords have no order.
            added = flaws.plus(_REARRANGED) if is_title_only and not is_in_order else flaws
            yield Alignment(so_far.plus(added), (*placements, placement), used | words)


def _are_numbers_of_a_word(one: Placement, other: Placement) -> bool:
    """Return True for two different numbers within one word, as `65` and `15` are in `65r15`."""
    if one.first != other.first or one.term == other.term:
        return False
    return all(term[0] == MARK and term[1:].isdigit() for term in (one.term, other.term))


def _finished(alignment: Alignment, sentence: AnalysedSentence) -> Alignment:
    """Add the flaws that only a complete alignment can tell."""
    flaws, placements, used = alignment
    shown = used & ((1 << sentence.shown_words) - 1)
    skips_a_word = shown & (shown + 1)
    flaws = flaws.plus(_LATER_START) if skips_a_word else flaws
    return Alignment(flaws if any(flaws) else LEAST_FLAWS, placements, used)


class _Terms:
    """A sentence's terms, among which patterns are looked for."""

    def __init__(self, sentence: AnalysedSentence) -> None:
        self._words, self._by_position = sentence.words, sentence.terms
        self._shown_words = sentence.shown_words
        self._all = [(at, term) for at, terms in enumerate(sentence.terms) for term in terms]
        self._by_initial: dict[str, dict[int, None]] = {}  # The positions, as an ordered set.
        for at, term in self._all:
            self._by_initial.setdefault(term[0], {})[at] = None
        self._afters = {(token.first, token.term): token.after for token in sentence.phrases}

    def matching(self, clause: Clause) -> list[tuple[Placement, Flaws]]:
        """Return each place at which one of the clause's patterns matches, with its flaws."""
        return [
            (placement, self._flaws(clause, pattern, placement))
            for pattern in clause.patterns
            for placement in self._placements(pattern)
        ]

    def _flaws(self, clause: Clause, pattern: Pattern, placement: Placement) -> Flaws:
        first, after, term, _ = placement
        word = self._words[after - 1]
        is_respaced = after - first != clause.after - clause.first and not is_unspaced(word)
        is_respelled = is_respaced or (term != word and term[0] != MARK)
        flaws = pattern.flaws.plus(_RESPELLED) if is_respelled else pattern.flaws
        return flaws.plus(_KEYWORD) if after > self._shown_words else flaws

    def _placements(self, pattern: Pattern) -> list[Placement]:
        if pattern.distance:
            return [each for at, term in self._all for each in self._corrected(pattern, at, term)]
        starts = self._by_initial.get(pattern.text[0], ())
        return [each for at in starts for each in self._spelling(pattern.text, pattern, at, at)]

    def _spelling(self, text: str, pattern: Pattern, first: int, start: int) -> list[Placement]:
        """Return the ways in which the terms from position `start` on spell the text."""
        found, rests = [], {text}
        for at in range(start, min(start + pattern.max_words, len(self._words))):
            current, rests = rests, set()
            for rest, term in product(sorted(current), self._by_position[at]):
                after = self._afters.get((at, term), at + 1)
                if term.startswith(rest) if pattern.is_prefix else term == rest:
                    found.append(Placement(first, after, term, len(rest)))
                elif after == at + 1 and rest.startswith(term):
                    joins_digits = rest[len(term) - 1 : len(term) + 1].isdigit()
                    if not joins_digits or is_long_code(pattern.text):
                        rests.add(rest[len(term) :])
            if not rests:
                break
        return found

    def _corrected(self, pattern: Pattern, at: int, term: str) -> Iterator[Placement]:
        """Yield the ways in which the pattern's text is a misspelling of this term.

        A letter that was typed in place of the space after the term is one edit too.
        """
        text, after = pattern.text, self._afters.get((at, term), at + 1)
        if length := corrected_length(text, term, pattern.distance, is_prefix=pattern.is_prefix):
            yield Placement(at, after, term, length)
        if after == at + 1 and text.startswith(term):
            in_place_of_space, rest = text[len(term) : len(term) + 1], text[len(term) + 1 :]
            if rest and in_place_of_space.isalpha():
                yield from self._spelling(rest, pattern, at, after)


def matched_spans(sentence: AnalysedSentence, placements: Sequence[Placement]) -> list[Span]:
    """Return the spans of the folded text that matched. Consecutive placements share one.

    If only keywords matched, the result is one empty span.
    """
    text = sentence.normalised
    words = spans_of(sentence.words[: sentence.shown_words], text)
    spans: list[Span] = []
    following = None
    for first, after, term, length in placements:
        if after > sentence.shown_words:
            continue
        start, (last_start, end) = words[first][0], words[after - 1]
        if term[0] == MARK:
            if (inside := text.rfind(term[1:], start, end)) >= 0:
                start, end, following = inside, inside + length - len(MARK), None
        elif term == sentence.words[after - 1]:
            end = last_start + length
        spans.append((spans.pop()[0] if first == following else start, end))
        following = after if end == words[after - 1][1] else None
    return sorted(spans) or [(0, 0)]
