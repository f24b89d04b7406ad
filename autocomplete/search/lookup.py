"""One look-up beyond the plain prefix: which streams of matches it draws on, and when."""

from collections.abc import Callable, Collection, Iterable, Iterator
from typing import NamedTuple

from autocomplete.matching.alignment import LEAST_FLAWS, MAX_EDITS, QueryPattern, SentenceWords
from autocomplete.matching.budget import Budget
from autocomplete.matching.pool import Match, MatchPool, MatchStream
from autocomplete.matching.tails import Tails
from autocomplete.matching.words import Candidates
from autocomplete.model.queries import Reading
from autocomplete.model.ranking import Flaws, Ranking, SortKey, Stage
from autocomplete.model.sentences import Entry, rank_of
from autocomplete.model.text import allows_loose_matching
from autocomplete.model.visibility import Rules
from autocomplete.results import MatchKind
from autocomplete.search.scope_index import ScopeIndex

COMMON_PREFIX_MATCHES = 100
"""A typed text that this many sentences start with is taken as meant, and is not corrected."""

_FLAWLESS = Flaws()


class LookupRequest(NamedTuple):
    """What was typed, with the kinds of match and the rules to answer it by."""

    typed: str
    kinds: Collection[str]
    rules: Rules
    starting: list[Entry] | None = None
    """The best prefix matches, if the caller has already found all that it can show."""


class Lookup:
    """The state of one look-up, which searches each of the indexes in `scope`.

    It makes a lazy stream of matches for each kind of match and each reading of the typed text. The
    streams share one budget, which bounds the look-up's work.
    """

    def __init__(
        self,
        request: LookupRequest,
        scope: list[ScopeIndex],
        ranking: Ranking,
        is_without_results: Callable[[str], bool],
    ) -> None:
        self._request, self._scope, self._ranking = request, scope, ranking
        self._is_without_results = is_without_results
        self.rules = rules = request.rules
        self.budget = Budget()
        self._literal = literal = Reading(rules.matching.fold_prefix(request.typed))
        self._readings = [literal]
        self._kinds = request.kinds
        if not (literal.folded and allows_loose_matching(literal.folded)):
            self._kinds = {"prefix"}.intersection(request.kinds)
        elif not rules.query_parser.is_literal:
            clean = rules.matching.clean_prefix(request.typed)
            self._readings += rules.query_parser.other_readings(clean, literal.folded)
        self._candidates: dict[tuple[ScopeIndex, Reading], Candidates] = {}
        self._found: dict[str, SortKey] = {}

    def matches(self) -> MatchPool:
        """Return all matches, best first.

        A sentence may come more than once. Two edits are tried only if nothing matches with fewer.
        """
        pool = MatchPool()
        pool.add(self._exact(retyped=False))
        has_exact_match = pool.best() is not None
        if len(self._readings) > 1:
            pool.add(self._exact(retyped=True))
        pool.add(self._typos(edits=1))
        if not has_exact_match and pool.best() is None:
            pool.add(self._typos(edits=MAX_EDITS))
        if "tail" in self._kinds:
            pool.add(
                self._tail_matches(each.tails, has_exact_match)
                for each in self._scope
                if each.tails
            )
        return pool

    def stored_match_streams(self) -> list[MatchStream]:
        """Return fresh streams of the stored sentences that match with at most one edit."""
        self._found = {}
        return [*self._exact(retyped=False), *self._typos(edits=1)]

    def _exact(self, *, retyped: bool) -> Iterator[MatchStream]:
        """Yield the streams of prefix and word matches, for the retyped readings or the others."""
        known = self._request.starting
        if known is not None and not retyped:
            yield self._prefix_matches(known, self._literal)
        for reading in self._readings:
            for index in self._scope if reading.retyped == retyped else ():
                if "prefix" in self._kinds and (known is None or reading is not self._literal):
                    yield self._prefix_matches(index.sentences.ranked(reading.folded), reading)
                if "word" in self._kinds:
                    yield self._word_matches(index, reading, edits=0)

    def _typos(self, edits: int) -> list[MatchStream]:
        """Return the streams of matches with that many edits, or none if typos are off."""
        scope = self._scope if "typo" in self._kinds else ()
        return [self._word_matches(index, self._literal, edits) for index in scope]

    def _least_flaws(self, reading: Reading) -> Flaws:
        """Return the flaws that every match of this reading has."""
        if reading is self._literal:
            return _FLAWLESS
        return Flaws(edits=1) if reading.retyped else Flaws(respelled=True)

    def _record_match(self, match: Match, stage: Stage) -> tuple[SortKey, Match]:
        """Return the match with its order, and remember the best order of its sentence so far."""
        order, key = self._ranking.order(stage, match.entry, match.flaws), match.entry.key
        self._found[key] = min(order, self._found.get(key, order))
        return order, match

    def _prefix_matches(self, entries: Iterable[Entry], reading: Reading) -> MatchStream:
        """Yield the ranked entries as prefix matches, each followed by a bound on the rest."""
        literal, flaws = reading is self._literal, self._least_flaws(reading)
        stage = Stage.RETYPED if reading.retyped else Stage.OTHER_PREFIX
        stage, spans = Stage.PREFIX if literal else stage, [(0, len(reading.folded))]
        for entry in entries:
            if literal or reading.begins(entry):
                yield self._record_match(Match(entry, "prefix", flaws, spans), stage)
            yield self._ranking.bound(stage, entry, flaws), None
            if not (literal or self.budget.spend_on_entry()):
                return

    def _word_matches(self, index: ScopeIndex, reading: Reading, edits: int) -> MatchStream:
        """Yield the sentences that hold the typed words with exactly that many edits."""
        kind: MatchKind = "typo" if edits else "word"
        stage = Stage.TYPO if edits else Stage.RETYPED if reading.retyped else Stage.WORD
        least = Flaws(edits=edits) if edits else self._least_flaws(reading)
        least = LEAST_FLAWS if least is _FLAWLESS else least
        yield self._ranking.bound(stage, index.sentences.upper_bound, least), None
        if edits and index.sentences.estimate_count(reading.folded) >= COMMON_PREFIX_MATCHES:
            return
        candidates = self._candidates_for(index, reading)
        if candidates is None or edits > candidates.pattern.edits:
            return
        pattern, anywhere = candidates.pattern, "word" in self.rules.settings.matches
        for entry in candidates.within(edits):
            bound = self._ranking.bound(stage, entry, least)
            if self._found.get(entry.key, bound) < bound:
                continue
            yield bound, None
            if not self.budget.spend_on_fit(len(entry.folded), len(pattern.parts), edits):
                return
            sentence = SentenceWords(entry.folded)
            fit = sentence.fit(pattern, edits, anywhere=anywhere)
            if fit is None or not reading.allows(entry):
                continue
            # Without `word`, `typo` stands in for it where only the spacing differs.
            stands_in = not anywhere and not entry.folded.startswith(reading.folded)
            if fit.flaws.edits == edits or stands_in:
                flaws = fit.flaws if least is LEAST_FLAWS else fit.flaws.plus(least)
                yield self._record_match(Match(entry, kind, flaws, sentence.spans(fit)), stage)

    def _candidates_for(self, index: ScopeIndex, reading: Reading) -> Candidates | None:
        """Return the reading's candidates in this index, which are made once for all streams.

        Returns None if the index has no word matcher, no word was typed, or the budget is spent.
        """
        if index.words and (index, reading) not in self._candidates and self.budget.left > 0:
            pattern = QueryPattern(reading, self.rules.languages)
            if pattern.words and self.budget.spend_on_pattern(len(pattern.parts)):
                self._candidates[index, reading] = Candidates(index.words, pattern, self.budget)
        return self._candidates.get((index, reading))

    def _tail_matches(self, tails: Tails, has_exact_match: bool) -> MatchStream:
        """Yield the texts that complete the last typed words with a known ending.

        `has_exact_match` says that a stored sentence holds all the typed words.
        """
        ranking, folded, matching = self._ranking, self._literal.folded, self.rules.matching
        # Nobody has searched for any of them, so all rank as one search for what was typed.
        once = Entry(rank_of(ranking.points(1, folded), pinned=False), "", "", "", 1)
        flaws = Flaws(composed=True)
        yield (order := ranking.order(Stage.TAIL, once, flaws)), None
        if has_exact_match and not self._is_only_begun():
            return
        if not (has_exact_match or tails.knows_words(folded)):
            flaws = Flaws(composed=True, unknown_word=True)
            yield (order := ranking.order(Stage.DOUBTFUL_TAIL, once, flaws)), None
        for text, composed in tails.composed(matching.clean_prefix(self._request.typed), folded):
            key = matching.key(text)
            if not (self.rules.blocklist.find(text) or self._is_without_results(key)):
                entry = Entry(once.rank, composed, key, text, times=0)
                yield order, Match(entry, "tail", flaws, [(0, len(folded))])
                yield order, None

    def _is_only_begun(self) -> bool:
        """Return True if sentences start with the prefix, and its last word goes on in them all."""
        folded, indexes = self._literal.folded, [index.sentences for index in self._scope]
        if folded[-1].isspace() or any(each.has_word(folded) for each in indexes):
            return False
        return bool(self._request.starting) or any(each.best(folded, 1) for each in indexes)
