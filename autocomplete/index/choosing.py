"""Which matches get a place."""

from collections.abc import Iterator
from itertools import islice

from autocomplete.index.lookup import Lookup
from autocomplete.index.pool import Match, Source
from autocomplete.model.languages import Languages
from autocomplete.model.sentences import is_pinned
from autocomplete.model.twins import Wording
from autocomplete.model.visibility import Rules

_MOST_MERGED = 100
"""Beyond this many matches, places stay empty."""
_LOOKED_AHEAD = 20
"""Steps in each source, in search of a commoner form of what has a place."""


def _distinct(lookup: Lookup) -> Iterator[Match]:
    keys, folded = set(), set()
    for match in lookup.matches():
        entry = match.entry
        if entry.key not in keys and not (match.kind == "tail" and entry.folded in folded):
            keys.add(entry.key)
            folded.add(entry.folded)
            yield match


def choose(lookup: Lookup, limit: int, rules: Rules) -> list[Match]:
    if rules.settings.merge_similar:
        return _merged(lookup, limit, rules.languages)
    return list(islice(_distinct(lookup), limit))


class _Places:
    def __init__(self, languages: Languages) -> None:
        self.matches: list[Match] = []
        self._wordings: list[Wording] = []
        self._languages = languages

    def offer(self, match: Match, *, may_add: bool) -> None:
        """A twin joins the place of the first, and is shown there if it is the commoner."""
        wording = Wording(match.entry, self._languages)
        twins = [at for at, other in enumerate(self._wordings) if wording.is_twin_of(other)]
        if not twins and may_add:
            self.matches.append(match)
            self._wordings.append(wording)
        elif len(twins) == 1:
            [at] = twins
            shown = self.matches[at].entry
            if match.entry.times > shown.times and not is_pinned(shown.rank):
                self.matches[at], self._wordings[at] = match, wording


def _merged(lookup: Lookup, limit: int, languages: Languages) -> list[Match]:
    places = _Places(languages)
    for looked_at, match in enumerate(islice(_distinct(lookup), _MOST_MERGED)):
        places.offer(match, may_add=True)
        affordable = lookup.effort.spend_on_twins(len(match.entry.folded), limit)
        if len(places.matches) == limit or (looked_at > 2 * limit and not affordable):
            break
    if len(places.matches) == limit:
        for source in lookup.real_sources():
            for match in _commoner(source, places.matches):
                if lookup.effort.spend_on_twins(len(match.entry.folded), limit):
                    places.offer(match, may_add=False)
    return places.matches


def _commoner(source: Source, shown: list[Match]) -> Iterator[Match]:
    least = min(match.entry.times for match in shown)
    for _, match in islice(source, 2 * _LOOKED_AHEAD):
        if match and match.entry.times > least and match not in shown:
            yield match
        elif match and 2 * match.entry.times < least:
            return  # Under `relevance`, counts do not quite descend.
