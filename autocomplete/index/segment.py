"""A segment: a collection's visible sentences at one time, with what each kind of match needs."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

from autocomplete.index import arrays, frozen
from autocomplete.index.matcher import Matcher
from autocomplete.index.tails import Tails
from autocomplete.index.typos import Typos
from autocomplete.index.words import Words
from autocomplete.model.sentences import Entry
from autocomplete.model.text import Matching
from autocomplete.results import MatchKind

MATCHERS: dict[MatchKind, type[Matcher]] = {"word": Words, "typo": Typos, "tail": Tails}


def build(
    entries: Iterable[Entry],
    matching: Matching,
    kinds: Collection[str] = (),
    header: Mapping[str, Any] | None = None,
) -> bytes:
    listed = list(entries)
    frozen.sort(listed)
    built = frozen.build("sentences", listed)
    loose = [kind for kind in MATCHERS if kind in kinds]
    for kind in loose:
        built |= MATCHERS[kind].build(listed, built, matching)
    return arrays.pack({**(header or {}), "kinds": loose}, built)
