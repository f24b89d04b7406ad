"""One look-up beyond the plain prefix: which kinds of match it tries, and in which order.

A *sure match* holds all that was typed, in some form or as a synonym. Anything else is a *guess*:
a part of a word, a correction or a tail. Guesses only fill the places that sure matches leave.
"""

import heapq
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from operator import attrgetter
from typing import NamedTuple

from autocomplete.core.entries import Entry
from autocomplete.core.index.prefix_index import distinct
from autocomplete.core.rules import Rules
from autocomplete.core.text import allows_loose_matching
from autocomplete.features.matching import tail_matches, word_parts
from autocomplete.features.matching.alignment import LEAST_FLAWS, align, matched_spans
from autocomplete.features.matching.candidates import Bounds
from autocomplete.features.matching.collector import Collector, Match
from autocomplete.features.matching.flaws import FLAWLESS, Flaws, SortKey, Stage
from autocomplete.features.matching.language_model import TRUSTED_COUNT
from autocomplete.features.matching.query import Clause, Query
from autocomplete.features.matching.readings import Reading
from autocomplete.features.matching.searchable import Searchable
from autocomplete.features.matching.slips import ESTABLISHED, Slips, in_place_of
from autocomplete.results import MatchKind

MAX_CANDIDATES = 120
"""A step of word or typo matches aligns so many sentences, divided by the typed words."""
MAX_READ = 300
"""A step reads at most so many entries, though merging or a filter may leave places empty."""
MAX_CORRECTED_WORDS = 8
"""A selective look-up corrects no text with more words, since the work grows with their square."""
MAX_DECOMPOUNDED = 4
"""A look-up tries so many ways to write the typed compounds apart."""
MAX_TIED = 8
"""A step gives up once the language model has kept so many sentences out of a full list."""

SMALL_COLLECTION = 1000
"""With fewer sentences than this, any guess may fill a place, since little else can."""


class _Step(NamedTuple):
    """One search for stored sentences, of which a stage may have several."""

    kind: MatchKind
    stage: Stage
    least: Flaws
    """No match that it finds has a higher weight than these flaws."""
    edits: int = 0
    """The number of edits that an alignment must have."""
    always_has_least: bool = False
    """Whether the flaws in `least` lie in how it reads the text, so no alignment shows them."""
    in_titles: bool = False
    """Whether it passes over the items that need their keywords to match."""


_PREFIXES = _Step("prefix", Stage.PREFIX, FLAWLESS)
_OTHER_PREFIXES = _Step("prefix", Stage.OTHER_PREFIX, Flaws(respelled=True))
_WORDS = _Step("word", Stage.WORD, LEAST_FLAWS)
_KEYWORDS = _Step("word", Stage.WORD, Flaws(keyword=True))
_TITLES = _Step("word", Stage.WORD, LEAST_FLAWS, in_titles=True)
_COMPOUNDS = _Step("word", Stage.PARTIAL, Flaws(word_part=True), always_has_least=True)
_PARTS_OF_WORDS = _Step("word", Stage.PARTIAL, Flaws(word_part=True))
_RETYPED_PREFIXES = _Step("prefix", Stage.RETYPED, Flaws(edits=1))
_RETYPED_WORDS = _Step("word", Stage.RETYPED, Flaws(edits=1), always_has_least=True)
_SPACING_AS_A_TYPO = _Step("typo", Stage.TYPO, Flaws(edits=1), always_has_least=True)
_ONE_TYPO = _Step("typo", Stage.TYPO, Flaws(edits=1), edits=1)
_TWO_TYPOS = _Step("typo", Stage.TYPO, Flaws(edits=2), edits=2)


class LookupRequest(NamedTuple):
    """What was typed, with the kinds of match and the rules to answer it by."""

    typed: str
    kinds: Collection[str]
    rules: Rules
    limit: int


class Lookup:
    """The state of one look-up.

    It goes through the stages from the surest to the loosest. Each step offers its matches to one
    collector, best first, and ends as soon as the collector has no room for the rest.
    """

    def __init__(self, request: LookupRequest, index: Searchable) -> None:
        typed, self._kinds, self._rules, self._limit = request
        self._index, self._ranking = index, index.ranking
        self._typed = self._rules.matching.clean_prefix(typed)
        self._folded = self._rules.matching.fold_prefix(self._typed)
        self._collector = Collector(self._limit, self._rules)
        self._is_large = len(index.collection.sentences) >= SMALL_COLLECTION
        # If this is true, a guess needs more than an empty place to be shown.
        self._is_selective = self._is_large and self._ranking.by_relevance
        self._top_count = 0  # The best prefix match's count. Only a selective look-up sets it.
        self._has_seen_all_prefixes = False
        self._model = index.collection.model if self._rules.settings.ranks_by_model else None
        self._slips = self._model and Slips(
            index.scopes, index.collection, index.words, self._model.counts
        )
        self._meant: list[Match] = []  # What the misspellings that were found were meant to be.

    def matches(self) -> list[Match]:
        """Return the best matches, in the order in which they are shown."""
        if self._index.scopes:
            self._collect_prefixes(_PREFIXES, Reading(self._folded))
            self._has_seen_all_prefixes = len(self._collector.keys) < self._limit
            if self._is_selective and (best := self._collector.best):
                self._top_count = best.match.entry.times
            is_loose = self._folded and allows_loose_matching(self._folded)
            if is_loose and (self._may_find(_OTHER_PREFIXES) or self._may_find(_WORDS)):
                query = self._index.parser.query(self._typed, self._folded)
                self._collect_sure_matches(query)
                self._collect_meant()
                if not self._collector.is_full:
                    self._collect_guesses(query)
            self._collect_meant()
        return self._collector.matches()

    def typed_in_full(self, shown: list[Match]) -> Match | None:
        """Return the sentence that was typed in full, if `shown` lacks it. Call `matches` first.

        Where prefix matches come first and are not merged, they stay exactly the top ones, and the
        result is None.
        """
        is_mixed = self._ranking.by_relevance and len(self._kinds) > 1
        if "prefix" not in self._kinds or not (is_mixed or self._rules.settings.merge_similar):
            return None
        key_of = self._rules.matching.key
        key = key_of(self._typed)
        is_unseen = key not in self._collector.keys and not self._rules.is_catalogue
        if self._has_seen_all_prefixes and is_unseen:
            return None
        alike = _merge([scope.with_text(self._folded) for scope in self._index.scopes])
        entry = next((each for each in alike if key_of(each.text) == key), None)
        if entry is None or any(match.entry.key == entry.key for match in shown):
            return None
        if self._is_fragment(entry):
            return None
        return self.rated(Match(entry, "prefix", Stage.PREFIX, FLAWLESS, [(0, len(self._folded))]))

    def rated(self, match: Match) -> Match:
        """Return a stored sentence's match with the factors that the other sentences give it."""
        entry = match.entry
        is_unmeant = self.meant_by(entry) or self._is_fragment(entry)
        flaws = match.flaws._replace(unmeant=bool(is_unmeant))
        return replace(match, flaws=flaws, smoothing=self._smoothing(entry))

    def meant_by(self, entry: Entry) -> Entry | None:
        """Return the sentence of which this one is taken to be a misspelling, if any."""
        return self._slips.meant_by(entry) if self._slips else None

    def _is_fragment(self, entry: Entry) -> bool:
        return bool(self._slips and self._slips.is_fragment(entry))

    def _smoothing(self, entry: Entry) -> float:
        return self._model.smoothing(entry.folded, entry.times) if self._model else 1

    def with_all_words(self) -> Iterable[Entry]:
        """Return the items whose titles may hold all the typed words, best first, unaligned."""
        if not self._folded:
            return self._starting_with("")
        query = self._index.parser.query(self._typed, self._folded)
        clauses = sorted(query.exact(splits_words=False), key=attrgetter("first"))
        return self._candidates(_TITLES, clauses) if query.words else ()

    def _is_too_low(self, step: _Step, entry: Entry) -> bool:
        """Return True if this step can show neither the entry nor any that ranks after it."""
        return not self._collector.has_room_for(
            self._index.order.bound(step.stage, entry, step.least)
        )

    def _may_find(self, step: _Step) -> bool:
        """Return True unless even the collection's best sentence is too low for this step."""
        return not self._is_too_low(step, self._index.collection.sentences.upper_bound)

    def _collect_sure_matches(self, query: Query) -> None:
        """Collect the sentences that hold all that was typed, in some form or as a synonym."""
        for reading in self._index.parser.other_readings(self._typed, self._folded, query):
            self._collect_prefixes(_OTHER_PREFIXES, reading)
        splits_words = self._top_count < ESTABLISHED
        clauses = partial(query.exact, splits_words=splits_words)
        self._collect_words(_KEYWORDS if self._rules.is_catalogue else _WORDS, query, clauses)
        # That step has ended where no keyword could get a place, but a title still may.
        if self._rules.is_catalogue and self._collector.is_full:
            self._collect_words(_TITLES, query, clauses)

    def _collect_guesses(self, query: Query) -> None:
        """Fill the remaining places with what the typed text may have been meant to be."""
        has_sure_match = self._collector.best is not None
        is_held_back = has_sure_match or len(query.words) > MAX_CORRECTED_WORDS
        may_correct = not (self._is_selective and is_held_back)
        if may_correct or self._rules.is_catalogue or query.analyser.splits_compounds:
            self._collect_parts(query)
        if may_correct:
            self._collect_corrections(query)
        if "tail" in self._kinds and self._top_count < TRUSTED_COUNT:
            self._collect_tails(has_sure_match=has_sure_match)

    def _collect_parts(self, query: Query) -> None:
        """Collect the sentences of which parts of words were typed, or that have a word's parts."""
        self._collect_words(_PARTS_OF_WORDS, query, partial(query.partial, splits_further=True))
        words = self._index.words
        if words and query.analyser.splits_compounds and self._may_find(_COMPOUNDS):
            texts = (
                self._folded.replace(word, apart, 1)
                for word in query.words
                for apart in word_parts.decompounded(word, words.knows)
            )
            for text in islice(texts, MAX_DECOMPOUNDED):
                apart = self._index.parser.query(text, text)
                self._collect_words(_COMPOUNDS, apart, partial(apart.exact, splits_words=False))

    def _collect_corrections(self, query: Query) -> None:
        for text in self._index.parser.retyped(self._typed, self._folded):
            folded = self._rules.matching.fold_unchecked(text)
            self._collect_prefixes(_RETYPED_PREFIXES, Reading(folded))
            retyped = self._index.parser.query(text, folded)
            self._collect_words(_RETYPED_WORDS, retyped, retyped.exact)
        if query.max_edits:
            self._collect_typos(query)

    def _collect_typos(self, query: Query) -> None:
        """Collect the matches with one edit.

        Only if nothing else is found may an edit join with parts of words, or with a second edit.
        """
        has_words = "word" in self._rules.settings.matches
        if not has_words:
            self._collect_words(_SPACING_AS_A_TYPO, query, query.exact)
        self._collect_words(_ONE_TYPO, query, lambda: query.exact() + query.corrections())
        if has_words and not self._collector.keys:
            self._collect_words(_ONE_TYPO, query, lambda: query.partial() + query.corrections())
        if query.max_edits >= _TWO_TYPOS.edits and not self._collector.keys:
            self._collect_words(_TWO_TYPOS, query, lambda: query.exact() + query.corrections())

    def _collect_prefixes(self, step: _Step, reading: Reading) -> None:
        """Collect the sentences that start with this reading of the typed text."""
        if step.kind not in self._kinds:
            return
        prefix = reading.folded
        entries = (each for each in self._starting_with(prefix) if reading.begins(each))
        for entry, smoothing in self._promising(step, entries, MAX_READ):
            spans = [(0, len(prefix))]
            self._collect(Match(entry, step.kind, step.stage, step.least, spans, smoothing))

    def _promising(
        self, step: _Step, entries: Iterable[Entry], most: int
    ) -> Iterator[tuple[Entry, float]]:
        """Yield those of the first new entries that may get a place, each with its smoothing."""
        tied = 0
        for entry in islice(filter(self._is_new, entries), most):
            if tied == MAX_TIED or self._is_too_low(step, entry):
                return
            smoothing = self._smoothing(entry)
            if smoothing == 1 or self._collector.has_room_for(
                self._index.order.bound(step.stage, entry, step.least, smoothing)
            ):
                yield entry, smoothing
            else:
                tied += 1

    def _order(self, match: Match) -> SortKey:
        factor = match.smoothing * match.misspelt
        return self._index.order.order(match.stage, match.entry, match.flaws, factor)

    def _collect(self, match: Match) -> None:
        """Give the match to the collector.

        A misspelling or a fragment gets a lower score, and is left out if it is only a guess.
        """
        meant = self.meant_by(match.entry)
        if meant and "typo" in self._kinds:
            self._meant.append(in_place_of(match, meant))
        if meant or self._is_fragment(match.entry):
            if match.stage.is_guess:
                return
            match.flaws = match.flaws._replace(unmeant=True)
        self._collector.add(self._order(match), match)

    def _collect_meant(self) -> None:
        """Collect what the misspellings that were found stand for."""
        for match in self._meant:
            if self._index.may_show(match.entry):
                self._collector.improve(self._order(match), match)
        self._meant.clear()

    def _starting_with(self, prefix: str) -> Iterator[Entry]:
        """Yield the sentences in scope that start with the prefix, best first."""
        streams = [scope.best_first(prefix, self._limit) for scope in self._index.scopes]
        return islice(_merge(streams), MAX_READ)

    def _is_new(self, entry: Entry) -> bool:
        """Return True if no earlier step has found the sentence, and it may be shown at all."""
        return entry.key not in self._collector.keys and self._index.may_show(entry)

    def _collect_words(
        self, step: _Step, query: Query, make_clauses: Callable[[], list[Clause]]
    ) -> None:
        """Collect the sentences that match the query's clauses, which are made only if needed."""
        if not (step.kind in self._kinds and query.words and self._may_find(step)):
            return
        clauses = sorted(make_clauses(), key=attrgetter("first"))
        examined = islice(self._candidates(step, clauses), MAX_READ)
        most = max(MAX_CANDIDATES // len(query.words), self._limit)
        for entry, smoothing in self._promising(step, examined, most):
            self._offer(step, entry, smoothing, query, clauses)

    def _candidates(self, step: _Step, clauses: Sequence[Clause]) -> Iterable[Entry]:
        """Return the current entries that may match the clauses, best first."""
        words, scopes = self._index.words, self._index.scopes
        if not words:
            return ()
        versions = [scope.version for scope in scopes]  # See `PrefixIndex`.
        segment = self._index.collection.sentences.segment
        cutoff, too_low = segment.cutoff(partial(self._is_too_low, step)) or (len(segment), None)
        found = words.candidates(clauses, step.edits, Bounds(cutoff, step.in_titles))
        if not (len(found.ids) or found.keys):
            return ()
        pairs = zip(scopes, versions, strict=True)
        streams = (scope.entries_among(found, version, too_low) for scope, version in pairs)
        return _merge(list(filter(None, streams)))

    def _offer(
        self, step: _Step, entry: Entry, smoothing: float, query: Query, clauses: Sequence[Clause]
    ) -> None:
        """Align the clauses with a candidate, and collect it if it matches well enough."""
        if step.kind == "typo" and entry.folded.startswith(self._folded):
            return  # It is a prefix match, which the caller has not asked for.
        sentence = query.analyser.analyse(entry)
        anywhere = "word" in self._rules.settings.matches
        found = align(sentence, clauses, step.edits, self._index.order.penalty, anywhere=anywhere)
        if found and found.flaws.edits == step.edits:
            flaws = found.flaws.plus(step.least) if step.always_has_least else found.flaws
            match = Match(entry, step.kind, step.stage, flaws, [], smoothing)
            if self._collector.has_room_for(self._order(match)):
                match.spans = matched_spans(sentence, found.placements)
                self._collect(match)

    def _collect_tails(self, *, has_sure_match: bool) -> None:
        """Collect the texts that the scopes' language models compose."""
        folded, model = self._folded, self._index.collection.model
        stage, by_relevance = Stage.TAIL, self._ranking.by_relevance
        if model is None or (has_sure_match and not (by_relevance or self._is_only_begun())):
            return
        if not (by_relevance or has_sure_match):
            # A large history knows most misspellings too.
            is_known = all(map(model.counts.of_word, folded.split(" ")[:-1]))
            stage = Stage.TAIL if is_known and not self._is_large else Stage.DOUBTFUL_TAIL
        tail_matches.collect(self._collector, stage, self._typed, folded, self._index, self._rules)

    def _is_only_begun(self) -> bool:
        """Return True if sentences start with the prefix, and its last word goes on in them all."""
        starting = [f"{entry.folded} " for entry in self._starting_with(self._folded)]
        is_whole = self._folded[-1].isspace() or any(
            folded.startswith(f"{self._folded} ") for folded in starting
        )
        return bool(starting) and not is_whole


def _merge(streams: list[Iterator[Entry]]) -> Iterator[Entry]:
    """Merge streams that are best first. A sentence under several tags keeps its best entry."""
    return streams[0] if len(streams) == 1 else distinct(heapq.merge(*streams))
