"""One look-up beyond the plain prefix: which sources of matches it asks."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from autocomplete.index.effort import Effort
from autocomplete.index.layers import Layers
from autocomplete.index.pool import Match, Pool, Source
from autocomplete.index.tails import Tails
from autocomplete.index.words import Candidates, Words
from autocomplete.model.fitting import LEAST_FLAWS, MAX_EDITS, Pattern, Sentence
from autocomplete.model.queries import Reading
from autocomplete.model.ranking import Flaws, Order, Ranking, Stage
from autocomplete.model.sentences import Entry, rank_of
from autocomplete.model.text import is_short
from autocomplete.model.visibility import Rules
from autocomplete.results import MatchKind

SURELY_MEANT = 100
"""What this many sentences start with is not corrected."""

_FLAWLESS = Flaws()


class Parts(NamedTuple):
    """Of an index."""

    sentences: Layers
    words: Words | None
    tails: Tails | None
    ranking: Ranking


class Lookup:
    def __init__(
        self,
        parts: Parts,
        rules: Rules,
        typed: str,
        kinds: Collection[str],
        starting: list[Entry] | None = None,
    ) -> None:
        """`starting` are the best prefix matches, if the caller has all that it can show."""
        self._starting_entries = starting
        self._parts, self._rules, self._ranking = parts, rules, parts.ranking
        self._typed = typed
        self._literal = literal = Reading(rules.matching.fold_prefix(typed))
        self._readings = [literal]
        self._kinds = kinds
        if not (literal.folded and is_short(literal.folded)):
            self._kinds = {"prefix"}.intersection(kinds)
        elif not rules.reader.is_literal:
            clean = rules.matching.clean_prefix(typed)
            self._readings += rules.reader.other_readings(clean, literal.folded)
        self.effort = Effort()
        self._candidates: dict[Reading, Candidates] = {}
        self._found: dict[str, Order] = {}

    def matches(self) -> Pool:
        """A sentence may come more than once."""
        pool, kinds = Pool(), self._kinds
        pool.add(self._exact(retyped=False))
        held = pool.best() is not None
        if len(self._readings) > 1:
            pool.add(self._exact(retyped=True))
        if "typo" in kinds:
            pool.add([self._fitting(self._literal, edits=1)])
            if not held and pool.best() is None:
                pool.add([self._fitting(self._literal, edits=MAX_EDITS)])
        if "tail" in kinds and self._parts.tails:
            pool.add([self._composing(self._parts.tails, held)])
        return pool

    def real_sources(self) -> list[Source]:
        """Anew, of the stored sentences that need at most one edit."""
        self._found = {}
        typos = [self._fitting(self._literal, edits=1)] if "typo" in self._kinds else []
        return [*self._exact(retyped=False), *typos]

    def _exact(self, *, retyped: bool) -> Iterator[Source]:
        for reading in self._readings:
            if reading.retyped == retyped:
                if "prefix" in self._kinds:
                    yield self._starting(reading)
                if "word" in self._kinds:
                    yield self._fitting(reading, edits=0)

    def _least_flaws(self, reading: Reading) -> Flaws:
        if reading is self._literal:
            return _FLAWLESS
        return Flaws(edits=1) if reading.retyped else Flaws(respelled=True)

    def _starting(self, reading: Reading) -> Source:
        literal, flaws = reading is self._literal, self._least_flaws(reading)
        stage = Stage.RETYPED if reading.retyped else Stage.OTHER_PREFIX
        stage, weight = (Stage.PREFIX, 1) if literal else (stage, flaws.weight)
        spans = [(0, len(reading.folded))]
        entries = self._starting_entries if literal else None
        for entry in self._parts.sentences.ranked(reading.folded) if entries is None else entries:
            if literal or reading.begins(entry):
                order = self._found[entry.key] = self._ranking.order(stage, entry, flaws)
                yield order, Match(entry, "prefix", flaws, spans)
            yield self._ranking.bound(stage, entry, weight), None
            if not (literal or self.effort.spend_on_entry()):
                return

    def _fitting(self, reading: Reading, edits: int) -> Source:
        """Sentences that hold the typed words with just so many edits."""
        kind: MatchKind = "typo" if edits else "word"
        stage = Stage.TYPO if edits else Stage.RETYPED if reading.retyped else Stage.WORD
        added = self._least_flaws(reading)
        least = Flaws(edits=edits) if edits else LEAST_FLAWS if added is _FLAWLESS else added
        ranking, weight = self._ranking, least.weight
        yield ranking.bound(stage, self._parts.sentences.unbeaten, weight), None
        if edits and self._parts.sentences.about_how_many(reading.folded) >= SURELY_MEANT:
            return
        candidates = self._candidates_for(reading)
        if candidates is None or edits > candidates.pattern.edits:
            return
        pattern = candidates.pattern
        # Without `word`, `typo` also stands in for it where only the spacing differs.
        anywhere = "word" in self._rules.settings.matches
        for entry in candidates.within(edits):
            bound = ranking.bound(stage, entry, weight)
            if self._found.get(entry.key, bound) < bound:
                continue
            yield bound, None
            if not self.effort.spend_on_fit(len(entry.folded), len(pattern.parts), edits):
                return
            sentence = Sentence(entry.folded)
            fit = sentence.fit(pattern, edits, anywhere=anywhere)
            if fit is None or not reading.allows(entry):
                continue
            stands_in = not anywhere and not entry.folded.startswith(reading.folded)
            if fit.flaws.edits == edits or stands_in:
                flaws = fit.flaws if least is LEAST_FLAWS else fit.flaws.plus(least)
                order = ranking.order(stage, entry, flaws)
                self._found[entry.key] = min(order, self._found.get(entry.key, order))
                yield order, Match(entry, kind, flaws, sentence.spans(fit))

    def _candidates_for(self, reading: Reading) -> Candidates | None:
        words = self._parts.words
        if words and reading not in self._candidates and self.effort.left > 0:
            pattern = Pattern(reading, self._rules.languages)
            if pattern.words and self.effort.spend_on_pattern(len(pattern.parts)):
                self._candidates[reading] = Candidates(words, pattern, self.effort)
        return self._candidates.get(reading)

    def _composing(self, tails: Tails, held: bool) -> Source:
        """`held` says that a real sentence holds all the typed words."""
        ranking, folded, matching = self._ranking, self._literal.folded, self._rules.matching
        # Nobody has searched for any of them, so all rank as one search for what was typed.
        once = Entry(rank_of(ranking.points(1, folded), pinned=False), "", "", "", 1)
        flaws = Flaws(composed=True)
        yield (order := ranking.order(Stage.TAIL, once, flaws)), None
        if held and not self._is_only_begun():
            return
        if not (held or tails.knows_words(folded)):
            flaws = Flaws(composed=True, unknown_word=True)
            yield (order := ranking.order(Stage.DOUBTFUL_TAIL, once, flaws)), None
        for text, composed in tails.composed(matching.clean_prefix(self._typed), folded):
            if not self._rules.blocklist.find(text):
                entry = Entry(once.rank, composed, matching.key(text), text, times=0)
                yield order, Match(entry, "tail", flaws, [(0, len(folded))])
                yield order, None

    def _is_only_begun(self) -> bool:
        """Whether sentences start with the prefix, and in all of them its last word goes on."""
        folded, sentences = self._literal.folded, self._parts.sentences
        if folded[-1].isspace() or sentences.has_word(folded):
            return False
        return bool(self._starting_entries or sentences.best(folded, 1))
