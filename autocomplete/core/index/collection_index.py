"""A collection's visible sentences, and the suggestions that they give."""

import json
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from itertools import chain, islice, repeat
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from autocomplete.core.entries import TOP, Entry, FeedRow
from autocomplete.core.index import keyed_texts, segment
from autocomplete.core.index.arrays import Array, Arrays
from autocomplete.core.index.prefix_index import distinct
from autocomplete.core.rules import IndexEntries, Rules
from autocomplete.core.settings import CollectionSettings, parse_settings
from autocomplete.core.text import Matching, Span, highlight
from autocomplete.features.blocks.blocklist import MAX_REQUIRED_SUBSTRINGS
from autocomplete.features.matching import keywords, promotions
from autocomplete.features.matching.analysis import analyser
from autocomplete.features.matching.collector import Match
from autocomplete.features.matching.lookup import Lookup, LookupRequest, Searchable
from autocomplete.features.matching.readings import QueryParser
from autocomplete.features.matching.scope_index import ScopeIndex
from autocomplete.features.matching.tag_filters import NO_TAGS, Scope, TagFilters, TagOptions, Tags
from autocomplete.features.matching.word_index import WordIndex
from autocomplete.results import Suggestion


class CollectionIndex:
    """A collection's segment and the changes since, for all its sentences and for each tag.

    One thread at a time may change it, while any number read without a lock.
    """

    def __init__(self, matching: Matching, arrays: Arrays) -> None:
        self.matching = matching
        self.settings = parse_settings(arrays.header["settings"])
        """The settings that the segment was built with. They fix its kinds, stems and ranking."""
        self._rules = Rules(matching, self.settings, epoch=arrays.header["epoch"])
        self.ranking = self._rules.ranking
        self._arrays = arrays
        self._words = None
        if "words" in self.settings.matchers:
            self._words = WordIndex(arrays, analyser(matching, self._rules.languages))
        self._all = ScopeIndex(arrays, self._rules, self._words, is_tag=False)
        self._filters = TagFilters(arrays, self._all)
        self._item_texts = None
        if self._rules.is_catalogue:
            self._item_texts = keyed_texts.ItemTexts(arrays, self._all.sentences.segment)
        self._parsers: WeakKeyDictionary[Rules, QueryParser] = WeakKeyDictionary()
        self._by_tag: dict[str, ScopeIndex] = {}  # Opened on first use.
        self._changes_by_tag = 0
        self._has_tails = True
        self._without_results: dict[str, bool] = {}  # Only what differs from the segment.

    @classmethod
    def of(cls, rules: Rules, rows: Iterable[FeedRow] = ()) -> "CollectionIndex":
        """Build an index of these rows in memory."""
        return cls(rules.matching, Arrays(segment.build(rows, rules)))

    def __len__(self) -> int:
        return len(self._all.sentences)

    @property
    def segment_size(self) -> int:
        return len(self._all.sentences.segment)

    @property
    def changes(self) -> int:
        """Roughly how many entries differ from the segment's, which measures the overlays' size."""
        words = self._words.changes if self._words else 0
        return max(self._all.changes, self._changes_by_tag, words) + len(self._without_results)

    def timed_rows(self) -> list[tuple[float, FeedRow]]:
        """Return the segment's rows whose pin is yet to start or end, each with that time."""
        return [(at, FeedRow._make(row)) for at, row in self._arrays.header["timed"]]

    def serves(self, settings: CollectionSettings) -> bool:
        """Return True if the segment has the matchers and the ranking that these settings need."""
        own = self.settings
        return own.matchers >= settings.matchers and own.ordering == settings.ordering

    def parser_for(self, rules: Rules) -> QueryParser:
        """Return the parser for these rules, whose synonyms may be newer than the segment."""
        return self._parsers.get(rules) or self._parsers.setdefault(rules, QueryParser(rules))

    def get(self, key: str) -> Entry | None:
        """Return the entry of the sentence with this key, or None if it is not visible."""
        return self._all.sentences.get(self._filed_under(key), key)

    def _filed_under(self, key: str) -> str:
        """Return the folded text under which the index has the key, if it has the key at all."""
        return self._item_texts.folded(key) if self._item_texts else self.matching.fold(key)

    def set(self, key: str, index_entries: IndexEntries) -> None:
        """Replace all that the index holds of one sentence, also under its old and new tags."""
        entry, tagged = index_entries.entry, index_entries.tagged
        if self._item_texts:
            self._set_item(key, entry, self._item_texts)
            return
        folded = entry.folded if entry else self.matching.fold(key)
        old = self._all.set(folded, key, entry)
        old_tags = old.tags.split(",") if old and old.tags else []
        for tag in {*old_tags, *tagged}:
            scope = self._tag_index(tag) or self._open_tag_index(tag, self._empty)
            self._changes_by_tag -= scope.changes
            scope.set(folded, key, tagged.get(tag))
            self._changes_by_tag += scope.changes
        if index_entries.without_results != self.is_without_results(key):
            self._without_results[key] = index_entries.without_results

    def _set_item(self, id_: str, entry: Entry | None, texts: keyed_texts.ItemTexts) -> None:
        """Replace an item. A renamed one is added before it is removed, so it is never missing."""
        old_text = texts.folded(id_)
        if entry:
            self._all.set(entry.folded, id_, entry)
        if not entry or entry.folded != old_text:
            self._all.set(old_text, id_, None)
        if entry and entry.folded != old_text:
            texts.rename(id_, entry.folded)

    def _tag_index(self, tag: str) -> ScopeIndex | None:
        """Return the index of the sentences under the tag, or None if the tag is unknown."""
        if scope := self._by_tag.get(tag):
            return scope
        arrays = self._arrays.nested(segment.TAG + tag)
        return self._open_tag_index(tag, arrays) if arrays else None

    def _open_tag_index(self, tag: str, arrays: Arrays) -> ScopeIndex:
        """Open a tag's index and keep it. If two threads race, both get the same one."""
        scope = ScopeIndex(arrays, self._rules, self._words, is_tag=True)
        scope.tails = scope.tails if self._has_tails else None
        return self._by_tag.setdefault(tag, scope)

    @cached_property
    def _empty(self) -> Arrays:
        """The arrays that a tag starts from if the segment does not have it."""
        return Arrays(segment.build_tag([], self._rules, np.empty(0, np.uint32)))

    @cached_property
    def _hashes_without_results(self) -> Array:
        return self._arrays.array("without_results")

    def is_without_results(self, key: str) -> bool:
        """Return True if the search with this key was last reported to return no results."""
        hashes = self._hashes_without_results
        if key in self._without_results or not len(hashes):
            return self._without_results.get(key, False)
        hashed = np.uint64(keyed_texts.hashed(key))
        return bool(hashes.take(hashes.searchsorted(hashed), mode="clip") == hashed)

    def disable_tails(self) -> None:
        """Stop giving tail matches, the one kind in which hiding a sentence takes much memory."""
        if self._has_tails:
            self._has_tails = False
            for each in (self._all, *self._by_tag.values()):
                each.tails = None

    def entries_containing(self, substrings: Collection[str]) -> Iterator[Entry]:
        """Yield the entries whose folded form contains one of the substrings, and maybe others."""
        entries = self._all.sentences.segment
        ids: Iterable[int] = range(len(entries))
        if len(substrings) <= MAX_REQUIRED_SUBSTRINGS and all(substrings):
            ids = chain.from_iterable(map(entries.ids_containing, substrings))
        return self._all.sentences.current_entries(ids)

    def rank(self, entry: Entry, typed: str) -> int:
        """Return the entry's place among the prefix matches of the typed text, counting from 1."""
        return 1 + self._all.sentences.count_better(entry, self.matching.fold_prefix(typed))

    def starting_with(self, typed: str, limit: int) -> list[Suggestion]:
        """Return the best prefix matches.

        This is the hot path under the default settings. It gives the same answer as `suggest` does
        there, with less work.
        """
        prefix, sentences = self.matching.fold_prefix(typed), self._all.sentences
        entries, encoded, span = sentences.segment, prefix.encode(), (0, len(prefix))
        if (node := entries.node_for(encoded)) in sentences.dirty_nodes:
            return [*map(self._as_prefix_match, sentences.best(prefix, limit), repeat(span))]
        return entries.suggestions(node, encoded, limit, span, self._as_prefix_match)

    def _as_prefix_match(self, entry: Entry, span: Span) -> Suggestion:
        """Return the entry as a suggestion. `span` is the matched part of its folded form."""
        _, folded, key, text, times, aligned, _, data, _ = entry
        span = span if aligned else highlight(self.matching, text, folded, *span)
        id_ = key if self._item_texts else None
        return Suggestion(text, times, "prefix", span, [span], _parsed(data), id_)

    def suggest(
        self,
        typed: str,
        limit: int,
        kinds: Collection[str],
        rules: Rules,
        options: TagOptions = NO_TAGS,
    ) -> list[Suggestion]:
        """Return the best suggestions of these kinds of match, within the tags of the options."""
        request = LookupRequest(typed, kinds, rules, limit)
        found = self._settled_by_prefixes(request, options)
        if found is None:
            found = list(map(self._suggestion, self.matches(request, options)))
        for suggestion in found if options.top_tags else ():
            entry = self.get(suggestion.id or self.matching.key(suggestion.text))
            if entry and entry.tags:
                suggestion.tags = entry.tags.split(",")[: options.top_tags]
        return found

    def _settled_by_prefixes(
        self, request: LookupRequest, options: TagOptions
    ) -> list[Suggestion] | None:
        """Return the best prefix matches if no other matcher can change them, and else None."""
        typed, kinds, rules, limit = request
        if "prefix" not in kinds or options.prefer or rules.settings.merge_similar:
            return None
        has_only_prefixes = len(kinds) == 1 and not (rules.synonyms or rules.languages.codes)
        if not (has_only_prefixes or self.settings.ranking == "count"):
            return None
        prefix, scopes = self.matching.fold_prefix(typed), self._scopes(options.tags, options)
        best = sorted(chain(*(islice(each.best_first(prefix, limit), limit) for each in scopes)))
        best = best if len(scopes) == 1 else [*islice(distinct(best), limit)]
        if not (has_only_prefixes or len(best) == limit) or self._by_keyword(request, scopes):
            return None
        return [*map(self._as_prefix_match, best, repeat((0, len(prefix))))]

    def _scopes(self, tags: Tags, options: TagOptions) -> list[Scope]:
        """Return the scopes that hold the sentences with any of the tags, and with `all_tags`."""
        if not (tags or options.all_tags):
            return [self._all]
        if not (options.all_tags or self._item_texts):
            return list(filter(None, map(self._tag_index, tags)))
        groups = tags, options.tags, *([tag] for tag in options.all_tags)
        return [self._filters.scope_for(frozenset(map(frozenset, filter(None, groups))))]

    def _by_keyword(self, request: LookupRequest, scopes: list[Scope]) -> list[Match]:
        """Return the items of which a whole keyword was typed. A catalogue has only one scope."""
        if not (self._item_texts and self._words and "word" in request.kinds):
            return []
        folded = self.matching.fold_prefix(request.typed)
        return keywords.with_whole_keyword(self._words, scopes[0], folded, request.limit)

    def _searchable(self, rules: Rules, scopes: list[Scope]) -> Searchable:
        parser = self.parser_for(rules)
        return Searchable(
            scopes, self._all, self._words, self.ranking, parser, self.is_without_results
        )

    def matches(self, request: LookupRequest, options: TagOptions) -> list[Match]:
        """Return the matches that `suggest` chooses, each with its kind and its flaws."""
        _, _, rules, limit = request
        scopes = self._scopes(options.tags, options)
        index = self._searchable(rules, scopes)
        lookup = Lookup(request, index)
        found = lookup.matches()
        if options.prefer:

            def is_in_scope(entry: Entry) -> bool:
                alike = (other for scope in scopes for other in scope.with_text(entry.folded))
                return any(other.key == entry.key for other in alike)

            # A filter has applied `tags` already, but the index of a preferred tag has not.
            is_filtered = options.all_tags or self._item_texts
            index = index._replace(
                scopes=self._scopes(options.prefer, options),
                accepts=is_in_scope if options.tags and not is_filtered else None,
            )
            found = promotions.put_first(Lookup(request, index).matches(), found, limit, rules)
        if by_keyword := self._by_keyword(request, scopes):
            found = promotions.put_first(by_keyword, found, limit, rules)
        if typed_in_full := lookup.typed_in_full():
            return promotions.include(typed_in_full, found, limit, rules)
        return found

    def with_all_words(self, typed: str, rules: Rules, options: TagOptions) -> Iterable[Entry]:
        """Return the entries that may hold all the typed words, best first, within the tags."""
        index = self._searchable(rules, self._scopes(options.tags, options))
        return Lookup(LookupRequest(typed, ["word"], rules, TOP), index).with_all_words()

    def _suggestion(self, match: Match) -> Suggestion:
        """Return the match as a suggestion, with its highlights mapped onto the shown text."""
        entry = match.entry
        spans = [
            span if entry.aligned else highlight(self.matching, entry.text, entry.folded, *span)
            for span in match.spans
        ]
        count = None if match.kind == "tail" else entry.times
        id_ = entry.key if self._item_texts else None
        return Suggestion(entry.text, count, match.kind, spans[0], spans, _parsed(entry.data), id_)


def _parsed(data: str) -> dict[str, Any] | None:
    return json.loads(data) if data else None
