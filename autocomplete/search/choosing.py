"""Which matches get a place."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice

from autocomplete.matching.near_duplicates import Wording
from autocomplete.matching.pool import Match, Source
from autocomplete.model.languages import Languages
from autocomplete.model.sentences import is_pinned
from autocomplete.model.visibility import Rules
from autocomplete.search.lookup import Lookup

_MOST_MERGED = 100
_MOST_FILTERED = 300
"""Beyond these many matches, places stay empty."""
_LOOKED_AHEAD = 40
"""Steps in each source, in search of a commoner form of what has a place."""

Filter = Callable[[Match], bool] | None


def choose(lookup: Lookup, limit: int, only: Filter = None) -> list[Match]:
    matches = _distinct(lookup.matches())
    if only:
        matches = filter(only, islice(matches, _MOST_FILTERED))
    if lookup.rules.settings.merge_similar:
        return _merged(matches, lookup, limit, only)
    return list(islice(matches, limit))


def put_first(preferred: list[Match], rest: list[Match], limit: int, rules: Rules) -> list[Match]:
    """No preference puts a guess before a sentence that holds what was typed."""
    if any(map(_is_sure, rest)):
        preferred = list(filter(_is_sure, preferred))
    matches = list(_distinct(preferred + rest))
    if rules.settings.merge_similar:
        places = _Places(rules.languages)
        for match in matches:
            places.offer(match, may_add=True, may_replace=False)
        matches = places.matches
    return matches[:limit]


def _is_sure(match: Match) -> bool:
    return not (match.flaws.edits or match.flaws.composed)


def _distinct(matches: Iterable[Match]) -> Iterator[Match]:
    keys, folded = set(), set()
    for match in matches:
        entry = match.entry
        if entry.key not in keys and not (match.kind == "tail" and entry.folded in folded):
            keys.add(entry.key)
            folded.add(entry.folded)
            yield match


class _Places:
    def __init__(self, languages: Languages) -> None:
        self.matches: list[Match] = []
        self._wordings: list[Wording] = []
        self._languages = languages

    def offer(self, match: Match, *, may_add: bool, may_replace: bool = True) -> None:
        """A twin joins the place of the first, and is shown there if it is the commoner."""
        wording = Wording(match.entry, self._languages)
        twins = [
            at for at, other in enumerate(self._wordings) if wording.is_near_duplicate_of(other)
        ]
        if not twins and may_add:
            self.matches.append(match)
            self._wordings.append(wording)
        elif len(twins) == 1 and may_replace:
            [at] = twins
            shown = self.matches[at].entry
            if match.entry.times > shown.times and not is_pinned(shown.rank):
                self.matches[at], self._wordings[at] = match, wording


def _merged(matches: Iterator[Match], lookup: Lookup, limit: int, only: Filter) -> list[Match]:
    places, budget = _Places(lookup.rules.languages), lookup.budget
    for looked_at, match in enumerate(islice(matches, _MOST_MERGED)):
        places.offer(match, may_add=True)
        affordable = budget.spend_on_twins(len(match.entry.folded), limit)
        if len(places.matches) == limit or (looked_at > 2 * limit and not affordable):
            break
    if len(places.matches) == limit:
        for source in lookup.real_sources():
            for match in filter(only, _commoner(source, places.matches)):
                if budget.spend_on_twins(len(match.entry.folded), limit):
                    places.offer(match, may_add=False)
    return places.matches


def _commoner(source: Source, shown: list[Match]) -> Iterator[Match]:
    least = min(match.entry.times for match in shown)
    for _, match in islice(source, _LOOKED_AHEAD):
        if match and match.entry.times > least and match not in shown:
            yield match
        elif match and 2 * match.entry.times < least:
            return  # Under `relevance`, counts do not quite descend.
