"""Finding the items of which an identifier was typed in full, such as a SKU. They come first."""

import re

from autocomplete.core.entries import Entry
from autocomplete.features.matching.codes import in_latin
from autocomplete.features.matching.collector import Match
from autocomplete.features.matching.flaws import FLAWLESS, Stage
from autocomplete.features.matching.tag_filters import SearchedScope
from autocomplete.features.matching.word_index import WordIndex

MAX_SHARING = 2
"""A keyword that more items have, with the same separators, identifies none of them."""

_MAX_CANDIDATES = 16  # With more, it is a brand or a model, however its separators differ.
_GROUP = re.compile(r"[^\W_]+")


def with_identifier(words: WordIndex, scope: SearchedScope, folded: str, limit: int) -> list[Match]:
    """Return the items that have the typed text as an identifier, apart from its separators.

    Those with the very same separators come first, and then those with others in the same places.
    """
    analyser, typed = words.analyser, in_latin(folded.strip())
    version, term = scope.version, analyser.identifier(typed)
    candidates = words.with_term(term)
    if not 0 < len(candidates.ids) + len(candidates.keys) <= _MAX_CANDIDATES:
        return []
    by_spelling: dict[str, list[Entry]] = {}
    for entry in scope.entries_among(candidates, version, None) or ():
        # The word index forgets nothing, so an item may have lost the keyword since it was filed.
        own = [in_latin(text) for text, each in analyser.identifiers(entry).items() if each == term]
        if own:
            by_spelling.setdefault(typed if typed in own else own[0], []).append(entry)
    found = [
        (spelling != typed, _GROUP.findall(spelling) != _GROUP.findall(typed), entry)
        for spelling, entries in by_spelling.items()
        if len(entries) <= MAX_SHARING
        for entry in entries
    ]
    return [_match(entry, folded.strip()) for *_, entry in sorted(found)[:limit]]


def _match(entry: Entry, typed: str) -> Match:
    """Return the match for such an item. It is highlighted if its text has the keyword too."""
    start = f" {entry.folded}".find(f" {typed}")
    span = (start, start + len(typed)) if start >= 0 else (0, 0)
    return Match(entry, "word" if start else "prefix", Stage.WORD, FLAWLESS, [span])
