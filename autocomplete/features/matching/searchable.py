"""What a look-up reads of a collection's index."""

from collections.abc import Callable
from typing import NamedTuple

from autocomplete.core.entries import Entry
from autocomplete.core.ranking import Ranking
from autocomplete.features.matching.flaws import MatchOrder
from autocomplete.features.matching.readings import QueryParser
from autocomplete.features.matching.scope_index import ScopeIndex
from autocomplete.features.matching.tag_filters import SearchedScope
from autocomplete.features.matching.word_index import WordIndex


class Searchable(NamedTuple):
    """The scopes to search, with the collection's shared indexes and its ranking."""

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

    def may_show(self, entry: Entry) -> bool:
        return self.accepts is None or self.accepts(entry)
