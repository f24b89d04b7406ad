"""One look-up beyond the plain prefix: which sources of matches it asks."""

from collections.abc import Callable, Collection, Iterable, Iterator
from typing import NamedTuple

from autocomplete.matching.alignment import LEAST_FLAWS, MAX_EDITS, Pattern, Sentence
from autocomplete.matching.budget import Budget
from autocomplete.matching.pool import Match, Pool, Source
from autocomplete.matching.tails import Tails
from autocomplete.matching.words import Candidates
from autocomplete.model.queries import Reading
from autocomplete.model.ranking import Flaws, Order, Ranking, Stage
from autocomplete.model.sentences import Entry, rank_of
from autocomplete.model.text import is_short
from autocomplete.model.visibility import Rules
from autocomplete.results import MatchKind
from autocomplete.search.scope_index import ScopeIndex

SURELY_MEANT = 100
"""What this many sentences start with is not corrected."""

_FLAWLESS = Flaws()


class Question(NamedTuple):
    typed: str
    kinds: Collection[str]
    rules: Rules
    starting: list[Entry] | None = None
    """The best prefix matches, if the caller has all that it can show."""


class Lookup:
    def __init__(
        self,
        question: Question,
        scope: list[ScopeIndex],
        ranking: Ranking,
        is_without_results: Callable[[str], bool],
    ) -> None:
        """It searches each of the histories in `scope`."""
        self._question, self._scope, self._ranking = question, scope, ranking
        self._is_without_results = is_without_results
        self.rules = rules = question.rules
        self.budget = Budget()
        self._literal = literal = Reading(rules.matching.fold_prefix(question.typed))
        self._readings = [literal]
        self._kinds = question.kinds
        if not (literal.folded and is_short(literal.folded)):
            self._kinds = {"prefix"}.intersection(question.kinds)
        elif not rules.query_parser.is_literal:
            clean = rules.matching.clean_prefix(question.typed)
            self._readings += rules.query_parser.other_readings(clean, literal.folded)
        self._candidates: dict[tuple[ScopeIndex, Reading], Candidates] = {}
        self._found: dict[str, Order] = {}

    def matches(self) -> Pool:
        """A sentence may come more than once."""
        pool = Pool()
        pool.add(self._exact(retyped=False))
        held = pool.best() is not None
        if len(self._readings) > 1:
            pool.add(self._exact(retyped=True))
        pool.add(self._typos(edits=1))
        if not held and pool.best() is None:
            pool.add(self._typos(edits=MAX_EDITS))
        if "tail" in self._kinds:
            pool.add(self._composing(each.tails, held) for each in self._scope if each.tails)
        return pool

    def real_sources(self) -> list[Source]:
        """Anew, of the stored sentences that need at most one edit."""
        self._found = {}
        return [*self._exact(retyped=False), *self._typos(edits=1)]

    def _exact(self, *, retyped: bool) -> Iterator[Source]:
        known = self._question.starting
        if known is not None and not retyped:
            yield self._starting(known, self._literal)
        for reading in self._readings:
            for parts in self._scope if reading.retyped == retyped else ():
                if "prefix" in self._kinds and (known is None or reading is not self._literal):
                    yield self._starting(parts.sentences.ranked(reading.folded), reading)
                if "word" in self._kinds:
                    yield self._fitting(parts, reading, edits=0)

    def _typos(self, edits: int) -> list[Source]:
        scope = self._scope if "typo" in self._kinds else ()
        return [self._fitting(parts, self._literal, edits) for parts in scope]

    def _least_flaws(self, reading: Reading) -> Flaws:
        if reading is self._literal:
            return _FLAWLESS
        return Flaws(edits=1) if reading.retyped else Flaws(respelled=True)

    def _note(self, match: Match, stage: Stage) -> tuple[Order, Match]:
        order, key = self._ranking.order(stage, match.entry, match.flaws), match.entry.key
        self._found[key] = min(order, self._found.get(key, order))
        return order, match

    def _starting(self, entries: Iterable[Entry], reading: Reading) -> Source:
        literal, flaws = reading is self._literal, self._least_flaws(reading)
        stage = Stage.RETYPED if reading.retyped else Stage.OTHER_PREFIX
        stage, spans = Stage.PREFIX if literal else stage, [(0, len(reading.folded))]
        for entry in entries:
            if literal or reading.begins(entry):
                yield self._note(Match(entry, "prefix", flaws, spans), stage)
            yield self._ranking.bound(stage, entry, flaws), None
            if not (literal or self.budget.spend_on_entry()):
                return

    def _fitting(self, parts: ScopeIndex, reading: Reading, edits: int) -> Source:
        """Sentences that hold the typed words with just so many edits."""
        kind: MatchKind = "typo" if edits else "word"
        stage = Stage.TYPO if edits else Stage.RETYPED if reading.retyped else Stage.WORD
        least = Flaws(edits=edits) if edits else self._least_flaws(reading)
        least = LEAST_FLAWS if least is _FLAWLESS else least
        yield self._ranking.bound(stage, parts.sentences.unbeaten, least), None
        if edits and parts.sentences.about_how_many(reading.folded) >= SURELY_MEANT:
            return
        candidates = self._candidates_for(parts, reading)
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
            sentence = Sentence(entry.folded)
            fit = sentence.fit(pattern, edits, anywhere=anywhere)
            if fit is None or not reading.allows(entry):
                continue
            # Without `word`, `typo` stands in for it where only the spacing differs.
            stands_in = not anywhere and not entry.folded.startswith(reading.folded)
            if fit.flaws.edits == edits or stands_in:
                flaws = fit.flaws if least is LEAST_FLAWS else fit.flaws.plus(least)
                yield self._note(Match(entry, kind, flaws, sentence.spans(fit)), stage)

    def _candidates_for(self, parts: ScopeIndex, reading: Reading) -> Candidates | None:
        if parts.words and (parts, reading) not in self._candidates and self.budget.left > 0:
            pattern = Pattern(reading, self.rules.languages)
            if pattern.words and self.budget.spend_on_pattern(len(pattern.parts)):
                self._candidates[parts, reading] = Candidates(parts.words, pattern, self.budget)
        return self._candidates.get((parts, reading))

    def _composing(self, tails: Tails, held: bool) -> Source:
        """`held` says that a real sentence holds all the typed words."""
        ranking, folded, matching = self._ranking, self._literal.folded, self.rules.matching
        # Nobody has searched for any of them, so all rank as one search for what was typed.
        once = Entry(rank_of(ranking.points(1, folded), pinned=False), "", "", "", 1)
        flaws = Flaws(composed=True)
        yield (order := ranking.order(Stage.TAIL, once, flaws)), None
        if held and not self._is_only_begun():
            return
        if not (held or tails.knows_words(folded)):
            flaws = Flaws(composed=True, unknown_word=True)
            yield (order := ranking.order(Stage.DOUBTFUL_TAIL, once, flaws)), None
        for text, composed in tails.composed(matching.clean_prefix(self._question.typed), folded):
            key = matching.key(text)
            if not (self.rules.blocklist.find(text) or self._is_without_results(key)):
                entry = Entry(once.rank, composed, key, text, times=0)
                yield order, Match(entry, "tail", flaws, [(0, len(folded))])
                yield order, None

    def _is_only_begun(self) -> bool:
        """Whether sentences start with the prefix, and in all of them its last word goes on."""
        folded, layers = self._literal.folded, [parts.sentences for parts in self._scope]
        if folded[-1].isspace() or any(each.has_word(folded) for each in layers):
            return False
        return bool(self._question.starting) or any(each.best(folded, 1) for each in layers)
