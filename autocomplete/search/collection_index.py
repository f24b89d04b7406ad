"""A collection's visible sentences, and the suggestions that they give."""

import json
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, islice, repeat

import numpy as np

from autocomplete.index import arrays as packing
from autocomplete.index.arrays import Arrays
from autocomplete.index.prefix_index import distinct
from autocomplete.matching.pool import Match
from autocomplete.model.blocks import MAX_REQUIRED_SUBSTRINGS
from autocomplete.model.index_entries import IndexEntries
from autocomplete.model.sentences import Entry, FeedRow
from autocomplete.model.settings import CollectionSettings, parse_settings
from autocomplete.model.text import Matching, highlight
from autocomplete.model.visibility import Rules
from autocomplete.model.words import Span
from autocomplete.results import Suggestion
from autocomplete.search import choosing, scope_index, segment
from autocomplete.search.lookup import Lookup, Question
from autocomplete.search.scope_index import ScopeIndex

Tags = Sequence[str]
"""Clean ones."""


class CollectionIndex:
    """A segment and what has changed since. One thread at a time may change it; any may read."""

    def __init__(self, matching: Matching, arrays: Arrays) -> None:
        self.matching = matching
        self.settings = parse_settings(arrays.header["settings"])
        """As they were when the segment was built. Its kinds, stems and ranking are theirs."""
        self._rules = Rules(matching, self.settings, epoch=arrays.header["epoch"])
        self.ranking = self._rules.ranking
        self._arrays = arrays
        self._all = ScopeIndex(arrays, self._rules)
        self._by_tag: dict[str, ScopeIndex] = {}  # Opened on first use.
        self._changes_by_tag = 0
        self._has_tails = True
        self._without_results: dict[str, bool] = {}  # Where that differs from the segment.

    @classmethod
    def of(cls, rules: Rules, rows: Iterable[FeedRow] = ()) -> "CollectionIndex":
        return cls(rules.matching, Arrays(segment.build(rows, rules)))

    def __len__(self) -> int:
        return len(self._all.sentences)

    @property
    def frozen_size(self) -> int:
        return len(self._all.sentences.frozen)

    @property
    def changes(self) -> int:
        """About how many entries differ from the segment."""
        return max(self._all.changes, self._changes_by_tag) + len(self._without_results)

    def timed_rows(self) -> list[tuple[float, FeedRow]]:
        """The segment's rows that must be shown anew at some time."""
        return [(at, FeedRow._make(row)) for at, row in self._arrays.header["timed"]]

    def serves(self, settings: CollectionSettings) -> bool:
        """Whether it holds all that these settings need."""
        needed, held = (
            set(scope_index.matchers(each.matches)) for each in (settings, self.settings)
        )
        return held >= needed and self.settings.ordering == settings.ordering

    def get(self, key: str) -> Entry | None:
        return self._all.sentences.get(self.matching.fold(key), key)

    def set(self, key: str, showing: IndexEntries) -> None:
        entry, tagged = showing.entry, showing.tagged
        folded = entry.folded if entry else self.matching.fold(key)
        old = self._all.set(folded, key, entry)
        for tag in {*old.tags.split(","), *tagged} if old and old.tags else tagged:
            own = self._tag(tag) or self._open(tag, self._empty)
            self._changes_by_tag -= own.changes
            own.set(folded, key, tagged.get(tag))
            self._changes_by_tag += own.changes
        if self._all.tails and showing.without_results != self._is_without_results(key):
            self._without_results[key] = showing.without_results

    def _tag(self, tag: str) -> ScopeIndex | None:
        if own := self._by_tag.get(tag):
            return own
        arrays = self._arrays.nested(segment.TAG + tag)
        return self._open(tag, arrays) if arrays else None

    def _open(self, tag: str, arrays: Arrays) -> ScopeIndex:
        own = ScopeIndex(arrays, self._rules)
        own.tails = own.tails if self._has_tails else None
        return self._by_tag.setdefault(tag, own)

    @cached_property
    def _empty(self) -> Arrays:
        return Arrays(packing.pack({}, scope_index.build([], self._rules)))

    @cached_property
    def _hashes_without_results(self) -> packing.Array:
        return self._arrays.array("without_results")

    def _is_without_results(self, key: str) -> bool:
        hashes = self._hashes_without_results
        if key in self._without_results or not len(hashes):
            return self._without_results.get(key, False)
        hashed = np.uint64(segment.hashed(key))
        return bool(hashes.take(hashes.searchsorted(hashed), mode="clip") == hashed)

    def give_up_tails(self) -> None:
        """They are the one kind for which hiding a sentence takes memory."""
        if self._has_tails:
            self._has_tails = False
            for each in (self._all, *self._by_tag.values()):
                each.tails = None

    def holding(self, pieces: Collection[str]) -> Iterator[Entry]:
        """At least those sentences whose folded form holds one of the pieces."""
        frozen = self._all.sentences.frozen
        ids: Iterable[int] = range(len(frozen))
        if len(pieces) <= MAX_REQUIRED_SUBSTRINGS and all(pieces):
            ids = chain.from_iterable(map(frozen.ids_holding, pieces))
        return self._all.sentences.now(ids)

    def rank(self, entry: Entry, typed: str) -> int:
        """Its place among the prefix matches, from 1."""
        return 1 + self._all.sentences.count_better(entry, self.matching.fold_prefix(typed))

    def starting_with(self, typed: str, limit: int) -> list[Suggestion]:
        """What `suggest` gives for the plain job."""
        prefix, sentences = self.matching.fold_prefix(typed), self._all.sentences
        frozen, encoded, span = sentences.frozen, prefix.encode(), (0, len(prefix))
        if (cell := frozen.cell(encoded)) in sentences.touched:
            return [*map(self._as_prefix_match, sentences.best(prefix, limit), repeat(span))]
        return frozen.suggestions(cell, encoded, limit, span, self._as_prefix_match)

    def _as_prefix_match(self, entry: Entry, span: Span) -> Suggestion:
        _, folded, _, text, times, aligned, _, data = entry
        span = span if aligned else highlight(self.matching, text, folded, *span)
        return Suggestion(text, times, "prefix", span, [span], json.loads(data) if data else None)

    def suggest(
        self,
        typed: str,
        limit: int,
        kinds: Collection[str],
        rules: Rules,
        tags: Tags = (),
        prefer: Tags = (),
    ) -> list[Suggestion]:
        starting = None
        if "prefix" in kinds and not (prefer or rules.settings.merge_similar):
            prefix = self.matching.fold_prefix(typed)
            if tags:
                starting = self._best_under(tags, prefix, limit)
            else:
                starting = self._all.sentences.best(prefix, limit)
            is_enough = len(starting) == limit and self.settings.ranking == "count"
            if is_enough or (len(kinds) == 1 and rules.query_parser.is_literal):
                return [*map(self._as_prefix_match, starting, repeat((0, len(prefix))))]
        question = Question(typed, kinds, rules, starting)
        return list(map(self._suggestion, self.matches(question, limit, tags, prefer)))

    def _best_under(self, tags: Tags, prefix: str, limit: int) -> list[Entry]:
        lists = [own.sentences.best(prefix, limit) for own in self._scope(tags)]
        return lists[0] if len(lists) == 1 else [*islice(distinct(sorted(chain(*lists))), limit)]

    def _scope(self, tags: Tags) -> list[ScopeIndex]:
        return list(filter(None, map(self._tag, tags))) if tags else [self._all]

    def matches(self, question: Question, limit: int, tags: Tags, prefer: Tags) -> list[Match]:
        """What `suggest` chooses, with the reasons."""

        def lookup(under: Tags) -> Lookup:
            return Lookup(question, self._scope(under), self.ranking, self._is_without_results)

        def is_in_scope(match: Match) -> bool:
            folded, key = match.entry.folded, match.entry.key
            return any(own.sentences.get(folded, key) for own in self._scope(tags))

        found = choosing.choose(lookup(tags), limit)
        if not prefer:
            return found
        preferred = choosing.choose(lookup(prefer), limit, is_in_scope if tags else None)
        return choosing.put_first(preferred, found, limit, question.rules)

    def _suggestion(self, match: Match) -> Suggestion:
        entry = match.entry
        spans = [
            span if entry.aligned else highlight(self.matching, entry.text, entry.folded, *span)
            for span in match.spans
        ]
        count = None if match.kind == "tail" else entry.times
        data = json.loads(entry.data) if entry.data else None
        return Suggestion(entry.text, count, match.kind, spans[0], spans, data)
