"""A segment: a collection's visible sentences at one time, with what each kind of match needs."""

from collections.abc import Iterable, Mapping
from operator import attrgetter
from typing import Any

from autocomplete.index import arrays, frozen
from autocomplete.index.matcher import Matcher
from autocomplete.index.tails import Tails
from autocomplete.index.words import Words
from autocomplete.model.sentences import Entry
from autocomplete.model.visibility import Rules
from autocomplete.results import MatchKind

_MATCHERS: dict[MatchKind, type[Matcher]] = {"word": Words, "typo": Words, "tail": Tails}


def matchers(kinds: Iterable[MatchKind]) -> list[type[Matcher]]:
    return list(dict.fromkeys(_MATCHERS[kind] for kind in kinds if kind in _MATCHERS))


def build(entries: Iterable[Entry], rules: Rules, header: Mapping[str, Any] | None = None) -> bytes:
    listed, settings = list(entries), rules.settings
    frozen.sort(listed)
    built = frozen.build("sentences", listed)
    for matcher in matchers(settings.matches):
        listed.sort(key=attrgetter("rank"))
        built |= matcher.build(listed, rules)
    stated = settings.model_dump_json(exclude_defaults=True)
    return arrays.pack({**(header or {}), "settings": stated}, built)
