"""The index of one scope: all of a collection's sentences, or those under one of its tags."""

from collections.abc import Iterable

from autocomplete.index import segment_entries
from autocomplete.index.arrays import Array, Arrays
from autocomplete.index.prefix_index import PrefixIndex
from autocomplete.index.segment_entries import SegmentEntries
from autocomplete.matching.matcher import Matcher
from autocomplete.matching.tails import Tails
from autocomplete.matching.words import Words
from autocomplete.model.sentences import Entry
from autocomplete.model.visibility import Rules
from autocomplete.results import MatchKind

_MATCHERS: dict[MatchKind, type[Matcher]] = {"word": Words, "typo": Words, "tail": Tails}


def matchers(kinds: Iterable[MatchKind]) -> list[type[Matcher]]:
    """Return the classes that these kinds of match need beyond the prefix index, each once."""
    return list(dict.fromkeys(_MATCHERS[kind] for kind in kinds if kind in _MATCHERS))


def build(entries: Iterable[Entry], rules: Rules) -> dict[str, Array]:
    """Return the arrays of one scope: its prefix index, and those of the matchers that it needs."""
    if not (needed := matchers(rules.settings.matches)):
        return segment_entries.build("sentences", entries).arrays
    kept = list(entries)
    built, by_id = segment_entries.build("sentences", kept)
    for matcher in needed:
        built |= matcher.build(kept, by_id, rules)
    return built


class ScopeIndex:
    """A scope's prefix index and its word and tail matchers, which it keeps in step."""

    def __init__(self, arrays: Arrays, rules: Rules) -> None:
        """Open the arrays that `build` made. The rules must have the settings of that build."""
        needed = matchers(rules.settings.matches)
        self.sentences = sentences = PrefixIndex(SegmentEntries(arrays, "sentences"))
        self.words = Words(arrays, sentences, rules) if Words in needed else None
        self.tails = Tails(arrays, sentences, rules) if Tails in needed else None

    @property
    def changes(self) -> int:
        """Roughly how many sentences differ from the segment's."""
        return max(self.sentences.changes, len(self.words.recent.entries) if self.words else 0)

    def set(self, folded: str, key: str, entry: Entry | None) -> Entry | None:
        """Set a sentence's entry, or remove it if it is None, and return the one that was there."""
        old = self.sentences.replace(folded, key, entry)
        if old != entry:
            for matcher in filter(None, (self.words, self.tails)):
                matcher.update(old, entry)
            self.sentences.publish()
        return old
