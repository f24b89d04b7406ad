"""Finding the items of which a whole keyword was typed, such as a SKU. They come first."""

from itertools import islice

from autocomplete.core.entries import Entry
from autocomplete.features.matching.collector import Match
from autocomplete.features.matching.flaws import FLAWLESS, Stage
from autocomplete.features.matching.tag_filters import SearchedScope
from autocomplete.features.matching.word_index import WordIndex


def with_whole_keyword(
    words: WordIndex, scope: SearchedScope, folded: str, limit: int
) -> list[Match]:
    """Return the best items that have the typed text as a keyword, apart from its separators."""
    version, term = scope.version, words.analyser.whole_keyword(folded)
    candidates = words.with_term(term)
    if not (len(candidates.ids) or candidates.keys):
        return []
    entries = scope.entries_among(candidates, version, None) or ()
    # The word index forgets nothing, so an item may have lost the keyword since it was filed.
    current = (entry for entry in entries if term in words.analyser.whole_keywords(entry))
    return [_match(entry, folded.strip()) for entry in islice(current, limit)]


def _match(entry: Entry, typed: str) -> Match:
    """Return the match for such an item. It is highlighted if its text has the keyword too."""
    start = f" {entry.folded}".find(f" {typed}")
    span = (start, start + len(typed)) if start >= 0 else (0, 0)
    return Match(entry, "word" if start else "prefix", Stage.WORD, FLAWLESS, [span])
