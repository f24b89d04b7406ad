"""One look-up beyond the plain prefix: which kinds of match it tries, and in which order.

A *sure match* holds all that was typed, in some form or as a synonym. Anything else is a *guess*:
a part of a word, a correction or a tail. Guesses only fill the places that sure matches leave.
"""

import heapq
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, islice
from operator import attrgetter
from typing import NamedTuple

from autocomplete.core.entries import Entry, rank_of
from autocomplete.core.index.prefix_index import distinct
from autocomplete.core.ranking import Ranking
from autocomplete.core.rules import Rules
from autocomplete.core.text import allows_loose_matching
from autocomplete.features.matching.alignment import LEAST_FLAWS, align, matched_spans
from autocomplete.features.matching.collector import Collector, Match
from autocomplete.features.matching.flaws import FLAWLESS, Flaws, MatchOrder, SortKey, Stage
from autocomplete.features.matching.query import Clause, Query
from autocomplete.features.matching.readings import QueryParser, Reading
from autocomplete.features.matching.scope_index import ScopeIndex
from autocomplete.features.matching.tag_filters import SearchedScope
from autocomplete.features.matching.word_index import WordIndex
from autocomplete.results import MatchKind

MAX_CANDIDATES = 120
"""A step of word or typo matches aligns so many sentences, divided by the typed words."""
MAX_READ = 300
"""A step reads at most so many entries, though merging or a filter may leave places empty."""

SMALL_COLLECTION = 1000
"""With fewer sentences than this, any guess may fill a place, since little else can."""
ESTABLISHED = 1000
"""In a larger one, a typed text is taken as meant if its best match has at least this count."""


class _Step(NamedTuple):
    """One search for stored sentences, of which a stage may have several."""

    kind: MatchKind
    stage: Stage
    least: Flaws
    """No match that it finds has a higher weight than these flaws."""
    edits: int = 0
    """The number of edits that an alignment must have."""


_PREFIXES = _Step("prefix", Stage.PREFIX, FLAWLESS)
_OTHER_PREFIXES = _Step("prefix", Stage.OTHER_PREFIX, Flaws(respelled=True))
_WORDS = _Step("word", Stage.WORD, LEAST_FLAWS)
_PARTS_OF_WORDS = _Step("word", Stage.PARTIAL, Flaws(word_part=True))
_RETYPED_PREFIXES = _Step("prefix", Stage.RETYPED, Flaws(edits=1))
_RETYPED_WORDS = _Step("word", Stage.RETYPED, Flaws(edits=1))
_SPACING_AS_A_TYPO = _Step("typo", Stage.TYPO, Flaws(edits=1))
_ONE_TYPO = _Step("typo", Stage.TYPO, Flaws(edits=1), edits=1)
_TWO_TYPOS = _Step("typo", Stage.TYPO, Flaws(edits=2), edits=2)


class LookupRequest(NamedTuple):
    """What was typed, with the kinds of match and the rules to answer it by."""

    typed: str
    kinds: Collection[str]
    rules: Rules
    limit: int


class Searchable(NamedTuple):
    """What a look-up reads of a collection's index."""

    scopes: list[SearchedScope]
    """The whole collection, or some of its tags."""
    collection: ScopeIndex
    """All of the collection's sentences. None ranks higher under a tag than it does here."""
    words: WordIndex | None
    ranking: Ranking
    order: MatchOrder
    parser: QueryParser
    is_without_results: Callable[[str], bool]
    accepts: Callable[[Entry], bool] | None = None
    """A further condition that each match must meet."""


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
        self._has_seen_all_prefixes = False
        self._rival: SortKey | None = None  # A guess must come near this sure match.

    def matches(self) -> list[Match]:
        """Return the best matches, in the order in which they are shown."""
        if self._index.scopes:
            self._collect_prefixes(_PREFIXES, Reading(self._folded))
            self._has_seen_all_prefixes = len(self._collector.keys) < self._limit
            is_loose = self._folded and allows_loose_matching(self._folded)
            if is_loose and (self._may_find(_OTHER_PREFIXES) or self._may_find(_WORDS)):
                query = self._index.parser.query(self._typed, self._folded)
                self._collect_sure_matches(query)
                if not (self._collector.is_full or self._is_taken_as_meant()):
                    self._collect_guesses(query)
        return self._collector.matches(guesses_last=self._is_selective)

    def typed_in_full(self) -> Match | None:
        """Return the sentence that was typed in full, which must be shown. Call it after `matches`.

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
        return entry and Match(entry, "prefix", Stage.PREFIX, FLAWLESS, [(0, len(self._folded))])

    def with_all_words(self) -> Iterable[Entry]:
        """Return the sentences that may hold all the typed words, best first, without aligning."""
        if not self._folded:
            return self._starting_with("")
        query = self._index.parser.query(self._typed, self._folded)
        clauses = sorted(query.exact(splits_words=False), key=attrgetter("first"))
        return self._candidates(_WORDS, clauses) if query.words else ()

    def _is_too_low(self, step: _Step, entry: Entry) -> bool:
        """Return True if this step can show neither the entry nor any that ranks after it."""
        bound = self._index.order.bound(step.stage, entry, step.least)
        if self._rival and self._index.order.is_far_behind(bound, self._rival):
            return True
        return not self._collector.has_room_for(bound)

    def _may_find(self, step: _Step) -> bool:
        """Return True unless even the collection's best sentence is too low for this step."""
        return not self._is_too_low(step, self._index.collection.sentences.upper_bound)

    def _collect_sure_matches(self, query: Query) -> None:
        """Collect the sentences that hold all that was typed, in some form or as a synonym."""
        for reading in self._index.parser.other_readings(self._typed, self._folded, query):
            self._collect_prefixes(_OTHER_PREFIXES, reading)
        splits_words = not self._is_taken_as_meant()
        self._collect_words(_WORDS, query, partial(query.exact, splits_words=splits_words))

    def _is_taken_as_meant(self) -> bool:
        """Return True if the best match so far is so common that nothing else is worth trying."""
        best = self._collector.best
        return best is not None and best.match.entry.times >= ESTABLISHED and self._is_selective

    def _collect_guesses(self, query: Query) -> None:
        """Fill the remaining places with what the typed text may have been meant to be."""
        best_sure = self._collector.best
        if best_sure and self._is_selective:
            self._rival = best_sure.order
        clauses = partial(query.partial, splits_further=self._rival is None)
        self._collect_words(_PARTS_OF_WORDS, query, clauses)
        for text in self._index.parser.retyped(self._typed, self._folded):
            folded = self._rules.matching.fold_unchecked(text)
            self._collect_prefixes(_RETYPED_PREFIXES, Reading(folded))
            retyped = self._index.parser.query(text, folded)
            self._collect_words(_RETYPED_WORDS, retyped, retyped.exact)
        if query.max_edits:
            self._collect_typos(query)
        if "tail" in self._kinds:
            self._collect_tails(has_sure_match=best_sure is not None)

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
        for entry in self._starting_with(prefix):
            if self._is_new(entry) and reading.begins(entry):
                match = Match(entry, step.kind, step.stage, step.least, [(0, len(prefix))])
                self._collector.add(self._index.order.order(step.stage, entry, step.least), match)
            if self._collector.is_full and self._is_too_low(step, entry):
                break

    def _starting_with(self, prefix: str) -> Iterator[Entry]:
        """Yield the sentences in scope that start with the prefix, best first."""
        streams = [scope.best_first(prefix, self._limit) for scope in self._index.scopes]
        return islice(_merge(streams), MAX_READ)

    def _is_new(self, entry: Entry) -> bool:
        """Return True if no earlier step has found the sentence, and it may be shown at all."""
        accepts = self._index.accepts
        return entry.key not in self._collector.keys and (accepts is None or accepts(entry))

    def _collect_words(
        self, step: _Step, query: Query, make_clauses: Callable[[], list[Clause]]
    ) -> None:
        """Collect the sentences that match the query's clauses, which are made only if needed."""
        if not (step.kind in self._kinds and query.words and self._may_find(step)):
            return
        clauses = sorted(make_clauses(), key=attrgetter("first"))
        examined = islice(self._candidates(step, clauses), MAX_READ)
        most = max(MAX_CANDIDATES // len(query.words), self._limit)
        for entry in islice(filter(self._is_new, examined), most):
            if self._is_too_low(step, entry):
                break
            self._offer(step, entry, query, clauses)

    def _candidates(self, step: _Step, clauses: Sequence[Clause]) -> Iterable[Entry]:
        """Return the current entries that may match the clauses, best first."""
        words, scopes = self._index.words, self._index.scopes
        if not words:
            return ()
        versions = [scope.version for scope in scopes]  # See `PrefixIndex`.
        segment = self._index.collection.sentences.segment
        cutoff, too_low = segment.cutoff(partial(self._is_too_low, step)) or (len(segment), None)
        found = words.candidates(clauses, step.edits, cutoff)
        if not (len(found.ids) or found.keys):
            return ()
        pairs = zip(scopes, versions, strict=True)
        streams = (scope.entries_among(found, version, too_low) for scope, version in pairs)
        return _merge(list(filter(None, streams)))

    def _offer(self, step: _Step, entry: Entry, query: Query, clauses: Sequence[Clause]) -> None:
        """Align the clauses with a candidate, and collect it if it matches well enough."""
        if step.kind == "typo" and entry.folded.startswith(self._folded):
            return  # It is a prefix match, which the caller has not asked for.
        sentence = query.analyser.analyse(entry)
        found = align(
            sentence, clauses, step.edits, anywhere="word" in self._rules.settings.matches
        )
        if found and found.flaws.edits == step.edits:
            # The wrong keyboard, and spacing without `word`, count as an edit though none is made.
            flaws = found.flaws.plus(step.least) if step.least.edits > step.edits else found.flaws
            if self._collector.has_room_for(
                order := self._index.order.order(step.stage, entry, flaws)
            ):
                spans = matched_spans(sentence, found.placements)
                self._collector.add(order, Match(entry, step.kind, step.stage, flaws, spans))

    def _collect_tails(self, *, has_sure_match: bool) -> None:
        """Collect the texts that complete the last typed words with a known ending."""
        folded, flaws, collector = self._folded, Flaws(composed=True), self._collector
        # Nobody has searched for a tail, so each ranks as one search for what was typed.
        once = Entry(rank_of(self._ranking.points(1, folded), pinned=False), "", "", "", 1)
        if not collector.has_room_for(self._index.order.order(Stage.TAIL, once, flaws)):
            return
        if has_sure_match and not self._is_only_begun():
            return
        all_tails = [scope.tails for scope in self._index.scopes if scope.tails]
        stage, known = Stage.TAIL, self._index.collection.tails
        if not (has_sure_match or (known and known.knows_words(folded))):
            stage, flaws = Stage.DOUBTFUL_TAIL, Flaws(composed=True, unknown_word=True)
        elif not has_sure_match and self._is_large:
            stage = Stage.DOUBTFUL_TAIL  # A large history knows most misspellings too.
        order = self._index.order.order(stage, once, flaws)
        completions = chain.from_iterable(
            tails.composed(self._typed, folded) for tails in all_tails
        )
        while collector.has_room_for(order) and (completion := next(completions, None)):
            text, composed = completion
            entry = Entry(once.rank, composed, self._rules.matching.key(text), text, times=0)
            if self._may_show_tail(entry):
                collector.add(order, Match(entry, "tail", stage, flaws, [(0, len(folded))]))

    def _may_show_tail(self, entry: Entry) -> bool:
        """Return False for a composed text that is hidden, or that reads like another match."""
        if self._rules.text_hidden_by(entry.text) or self._index.is_without_results(entry.key):
            return False
        shown = self._collector.matches()
        return self._is_new(entry) and all(each.entry.folded != entry.folded for each in shown)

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
