"""Look-ups that need more than the best prefix matches: words, typos, tails, synonyms and tags."""

import weakref
from collections.abc import Collection, Iterable
from itertools import chain, islice, repeat
from weakref import WeakKeyDictionary

from autocomplete.core.entries import TOP, Entry
from autocomplete.core.index.arrays import Array
from autocomplete.core.index.collection_index import (
    NO_TAGS,
    CollectionIndex,
    Scope,
    Searcher,
    TagOptions,
    Tags,
    parsed_data,
)
from autocomplete.core.index.prefix_index import distinct
from autocomplete.core.rules import Rules
from autocomplete.core.text import highlight
from autocomplete.features.matching import keywords, promotions, scope_index, word_counts
from autocomplete.features.matching.analysis import analyser
from autocomplete.features.matching.collector import Match
from autocomplete.features.matching.dictionary import SegmentDictionary
from autocomplete.features.matching.flaws import MatchOrder
from autocomplete.features.matching.languages import languages_of
from autocomplete.features.matching.lookup import Lookup, LookupRequest
from autocomplete.features.matching.readings import QueryParser
from autocomplete.features.matching.scope_index import ScopeIndex
from autocomplete.features.matching.searchable import Searchable
from autocomplete.features.matching.tag_filters import SearchedScope, TagFilters
from autocomplete.features.matching.word_index import WordIndex
from autocomplete.results import Suggestion


class MatchingSearcher(Searcher):
    """Answers look-ups in one index, and keeps the word index and the model in step with it."""

    def __init__(self, index: CollectionIndex) -> None:
        # The index owns its searcher, and a cycle would keep its arrays mapped for too long.
        self._index: CollectionIndex = weakref.proxy(index)
        self._is_catalogue = index.rules.is_catalogue
        self.order = MatchOrder(index.ranking, by_model=index.settings.ranks_by_model)
        self._words = None
        if "words" in index.settings.matchers:
            self._words = WordIndex(
                index.arrays, analyser(index.matching, languages_of(index.rules))
            )
        self._all = ScopeIndex(index.whole, index.rules, self._words, is_tag=False)
        self._filters = TagFilters(index.arrays, self._all)
        self._by_scope: dict[Scope, ScopeIndex] = {}
        self._parsers: WeakKeyDictionary[Rules, QueryParser] = WeakKeyDictionary()
        self.hiding_takes_memory = self._all.model is not None

    @staticmethod
    def build(
        entries: list[Entry], by_id: Array, rules: Rules, ids: Array | None
    ) -> dict[str, Array]:
        matchers = rules.settings.matchers
        built = word_counts.build(entries) if "model" in matchers else {}
        if "words" in matchers and ids is not None:
            built |= scope_index.members(ids[by_id])
        elif "words" in matchers:
            ranked = [entries[at] for at in by_id.tolist()]
            built |= SegmentDictionary.build(ranked, analyser(rules.matching, languages_of(rules)))
        return built

    @property
    def changes(self) -> int:
        return self._words.changes if self._words else 0

    def join(self, scope: Scope) -> None:
        self._by_scope[scope] = own = ScopeIndex(scope, self._index.rules, self._words, is_tag=True)
        own.model = own.model if self.hiding_takes_memory else None

    def prepare(self, rules: Rules) -> bool:
        self._parser_for(rules)  # Make it now, so that no look-up waits for it.
        return bool(rules.lists.get("synonyms"))

    def save_memory(self) -> None:
        """Do without the language model, in which hiding a sentence takes memory."""
        self.hiding_takes_memory = False
        for each in (self._all, *self._by_scope.values()):
            each.model = None

    def _parser_for(self, rules: Rules) -> QueryParser:
        """Return the parser for these rules, whose synonyms may be newer than the segment."""
        return self._parsers.get(rules) or self._parsers.setdefault(rules, QueryParser(rules))

    def _under(self, tag: str) -> ScopeIndex | None:
        scope = self._index.tag_scope(tag)
        return self._by_scope[scope] if scope else None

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
            entry = self._index.get(suggestion.id or self._index.matching.key(suggestion.text))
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
        has_only_prefixes = len(kinds) == 1 and not (
            rules.lists.get("synonyms") or rules.settings.languages
        )
        settings = self._index.settings
        if settings.ranks_by_model or not (has_only_prefixes or settings.ranking == "count"):
            return None
        prefix, scopes = (
            self._index.matching.fold_prefix(typed),
            self._scopes(options.tags, options),
        )
        best = sorted(chain(*(islice(each.best_first(prefix, limit), limit) for each in scopes)))
        best = best if len(scopes) == 1 else [*islice(distinct(best), limit)]
        if not (has_only_prefixes or len(best) == limit) or self._by_keyword(request, scopes):
            return None
        return [*map(self._index.as_prefix_match, best, repeat((0, len(prefix))))]

    def _scopes(self, tags: Tags, options: TagOptions) -> list[SearchedScope]:
        """Return the scopes that hold the sentences with any of the tags, and with `all_tags`."""
        if not (tags or options.all_tags):
            return [self._all]
        if not (options.all_tags or self._is_catalogue):
            return list(filter(None, map(self._under, tags)))
        groups = tags, options.tags, *([tag] for tag in options.all_tags)
        return [self._filters.scope_for(frozenset(map(frozenset, filter(None, groups))))]

    def _by_keyword(self, request: LookupRequest, scopes: list[SearchedScope]) -> list[Match]:
        """Return the items whose identifier was typed. A catalogue has only one scope."""
        if not (self._is_catalogue and self._words and "word" in request.kinds):
            return []
        folded = self._index.matching.fold_prefix(request.typed)
        return keywords.with_identifier(self._words, scopes[0], folded, request.limit)

    def _searchable(self, rules: Rules, scopes: list[SearchedScope]) -> Searchable:
        parser = self._parser_for(rules)
        return Searchable(
            scopes,
            self._all,
            self._words,
            self._index.ranking,
            self.order,
            parser,
            self._index.is_without_results,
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
            is_filtered = options.all_tags or self._is_catalogue
            index = index._replace(
                scopes=self._scopes(options.prefer, options),
                accepts=is_in_scope if options.tags and not is_filtered else None,
            )
            found = promotions.put_first(Lookup(request, index).matches(), found, limit, rules)
        if by_keyword := self._by_keyword(request, scopes):
            found = promotions.put_first(by_keyword, found, limit, rules)
        if typed_in_full := lookup.typed_in_full(found):
            return promotions.include(typed_in_full, found, limit, rules)
        return found

    def lookup(self, request: LookupRequest, tags: Tags) -> Lookup:
        """Return a look-up that has not run yet, which can say how it would rate a sentence."""
        return Lookup(request, self._searchable(request.rules, self._scopes(tags, NO_TAGS)))

    def with_all_words(self, typed: str, rules: Rules, options: TagOptions) -> Iterable[Entry]:
        """Return the entries that may hold all the typed words, best first, within the tags."""
        index = self._searchable(rules, self._scopes(options.tags, options))
        return Lookup(LookupRequest(typed, ["word"], rules, TOP), index).with_all_words()

    def _suggestion(self, match: Match) -> Suggestion:
        """Return the match as a suggestion, with its highlights mapped onto the shown text."""
        entry = match.entry
        spans = [
            span
            if entry.aligned
            else highlight(self._index.matching, entry.text, entry.folded, *span)
            for span in match.spans
        ]
        count = None if match.kind == "tail" else entry.times
        id_ = entry.key if self._is_catalogue else None
        return Suggestion(
            entry.text, count, match.kind, spans[0], spans, parsed_data(entry.data), id_
        )


def searcher_of(index: CollectionIndex) -> MatchingSearcher:
    """Return the index's searcher, for those who need its matches and not only suggestions."""
    assert isinstance(index.searcher, MatchingSearcher)
    return index.searcher
