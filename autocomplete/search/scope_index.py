"""One history as it is searched: a collection's sentences, or those under one of its tags."""

from collections.abc import Iterable

from autocomplete.index import frozen
from autocomplete.index.arrays import Array, Arrays
from autocomplete.index.frozen import FrozenEntries
from autocomplete.index.prefix_index import PrefixIndex
from autocomplete.matching.matcher import Matcher
from autocomplete.matching.tails import Tails
from autocomplete.matching.words import Words
from autocomplete.model.sentences import Entry
from autocomplete.model.visibility import Rules
from autocomplete.results import MatchKind

_MATCHERS: dict[MatchKind, type[Matcher]] = {"word": Words, "typo": Words, "tail": Tails}


def matchers(kinds: Iterable[MatchKind]) -> list[type[Matcher]]:
    return list(dict.fromkeys(_MATCHERS[kind] for kind in kinds if kind in _MATCHERS))


def build(entries: Iterable[Entry], rules: Rules) -> dict[str, Array]:
    if not (needed := matchers(rules.settings.matches)):
        return frozen.build("sentences", entries).arrays
    kept = list(entries)
    built, by_id = frozen.build("sentences", kept)
    for matcher in needed:
        built |= matcher.build(kept, by_id, rules)
    return built


class ScopeIndex:
    def __init__(self, arrays: Arrays, rules: Rules) -> None:
        """The rules have the settings that it was built with."""
        needed = matchers(rules.settings.matches)
        self.sentences = sentences = PrefixIndex(FrozenEntries(arrays, "sentences"))
        self.words = Words(arrays, sentences, rules) if Words in needed else None
        self.tails = Tails(arrays, sentences, rules) if Tails in needed else None

    @property
    def changes(self) -> int:
        """About how many sentences differ from the segment."""
        return max(self.sentences.changes, len(self.words.recent.entries) if self.words else 0)

    def set(self, folded: str, key: str, entry: Entry | None) -> Entry | None:
        """Returns the entry that was there."""
        old = self.sentences.replace(folded, key, entry)
        if old != entry:
            for matcher in filter(None, (self.words, self.tails)):
                matcher.update(old, entry)
            self.sentences.publish()
        return old
