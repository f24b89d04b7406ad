"""Choosing which matches are shown: without repeats, and with near-duplicates merged."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice

from autocomplete.matching.near_duplicates import Wording
from autocomplete.matching.pool import Match, MatchStream
from autocomplete.model.languages import Languages
from autocomplete.model.sentences import is_pinned
from autocomplete.model.visibility import Rules
from autocomplete.search.lookup import Lookup

_MAX_MERGED = 100
"""How many matches are examined when near-duplicates are merged. Then places stay empty."""
_MAX_FILTERED = 300
"""How many matches are offered to a filter. After that, places stay empty."""
_LOOK_AHEAD_STEPS = 40
"""How far each stream of matches is searched for a more common form of a chosen match."""

Filter = Callable[[Match], bool] | None


def choose(lookup: Lookup, limit: int, only: Filter = None) -> list[Match]:
    """Return the look-up's best distinct matches, of those that the filter `only` accepts."""
    matches = _distinct(lookup.matches())
    if only:
        matches = filter(only, islice(matches, _MAX_FILTERED))
    if lookup.rules.settings.merge_similar:
        return _merged(matches, lookup, limit, only)
    return list(islice(matches, limit))


def put_first(preferred: list[Match], rest: list[Match], limit: int, rules: Rules) -> list[Match]:
    """Return up to `limit` matches, with the preferred ones before the rest.

    A preference never puts a correction or a composed tail before a sentence that holds what was
    typed.
    """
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
    """Return True if the match is a stored sentence that needed no correction."""
    return not (match.flaws.edits or match.flaws.composed)


def _distinct(matches: Iterable[Match]) -> Iterator[Match]:
    """Yield each sentence's first match, and skip a tail that reads like an earlier match."""
    keys, folded = set(), set()
    for match in matches:
        entry = match.entry
        if entry.key not in keys and not (match.kind == "tail" and entry.folded in folded):
            keys.add(entry.key)
            folded.add(entry.folded)
            yield match


class _Places:
    """The matches that have been chosen so far, with one place for each set of near-duplicates."""

    def __init__(self, languages: Languages) -> None:
        self.matches: list[Match] = []
        self._wordings: list[Wording] = []
        self._languages = languages

    def offer(self, match: Match, *, may_add: bool, may_replace: bool = True) -> None:
        """Give the match a new place, or the place of its near-duplicate, or none.

        It replaces a near-duplicate only if it has just one, has the higher count, and the other is
        not pinned.
        """
        wording = Wording(match.entry, self._languages)
        duplicates = [
            at for at, other in enumerate(self._wordings) if wording.is_near_duplicate_of(other)
        ]
        if not duplicates and may_add:
            self.matches.append(match)
            self._wordings.append(wording)
        elif len(duplicates) == 1 and may_replace:
            [at] = duplicates
            shown = self.matches[at].entry
            if match.entry.times > shown.times and not is_pinned(shown.rank):
                self.matches[at], self._wordings[at] = match, wording


def _merged(matches: Iterator[Match], lookup: Lookup, limit: int, only: Filter) -> list[Match]:
    """Fill the places while merging near-duplicates, and show each in its most common form."""
    places, budget = _Places(lookup.rules.languages), lookup.budget
    for looked_at, match in enumerate(islice(matches, _MAX_MERGED)):
        places.offer(match, may_add=True)
        affordable = budget.spend_on_near_duplicates(len(match.entry.folded), limit)
        if len(places.matches) == limit or (looked_at > 2 * limit and not affordable):
            break
    if len(places.matches) == limit:
        for stream in lookup.stored_match_streams():
            for match in filter(only, _more_common(stream, places.matches)):
                if budget.spend_on_near_duplicates(len(match.entry.folded), limit):
                    places.offer(match, may_add=False)
    return places.matches


def _more_common(stream: MatchStream, shown: list[Match]) -> Iterator[Match]:
    """Yield the stream's next matches whose count exceeds the lowest count that is shown."""
    least = min(match.entry.times for match in shown)
    for _, match in islice(stream, _LOOK_AHEAD_STEPS):
        if match and match.entry.times > least and match not in shown:
            yield match
        elif match and 2 * match.entry.times < least:
            return  # Under `relevance`, counts do not quite descend.
