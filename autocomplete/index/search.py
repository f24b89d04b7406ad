"""A collection's visible sentences, and the suggestions that they give."""

from collections.abc import Collection, Iterable, Iterator
from itertools import chain

from autocomplete.index import choosing, segment
from autocomplete.index.arrays import Arrays
from autocomplete.index.frozen import FrozenEntries
from autocomplete.index.layers import Layers
from autocomplete.index.lookup import Lookup, Parts
from autocomplete.index.pool import Match
from autocomplete.index.tails import Tails
from autocomplete.index.words import Words
from autocomplete.model.blocks import MAX_TELLTALES
from autocomplete.model.sentences import Entry
from autocomplete.model.settings import CollectionSettings, parse_settings
from autocomplete.model.text import Matching, highlight
from autocomplete.model.visibility import Rules
from autocomplete.results import Suggestion


class Index:
    """A segment and what has changed since. One thread at a time may change it; any may read."""

    def __init__(self, matching: Matching, arrays: Arrays) -> None:
        self.matching = matching
        self.settings = parse_settings(arrays.header["settings"])
        """As they were when the segment was built. Its kinds, stems and ranking are theirs."""
        rules = Rules(matching, self.settings)
        self.ranking = rules.ranking
        self._sentences = sentences = Layers(FrozenEntries(arrays, "sentences"))
        needed = segment.matchers(self.settings.matches)
        self._parts = Parts(
            sentences,
            Words(arrays, sentences, rules) if Words in needed else None,
            Tails(arrays, sentences, rules) if Tails in needed else None,
            rules.ranking,
        )

    @classmethod
    def of(cls, rules: Rules, entries: Iterable[Entry] = ()) -> "Index":
        return cls(rules.matching, Arrays(segment.build(entries, rules)))

    def __len__(self) -> int:
        return len(self._sentences)

    @property
    def frozen_size(self) -> int:
        return len(self._sentences.frozen)

    @property
    def changes(self) -> int:
        """About how many sentences differ from the segment."""
        words = self._parts.words
        return max(self._sentences.changes, len(words.recent.entries) if words else 0)

    def serves(self, settings: CollectionSettings) -> bool:
        """Whether it holds all that these settings need."""
        own = self.settings
        same = (own.ranking, own.languages) == (settings.ranking, settings.languages)
        return same and set(segment.matchers(own.matches)) >= set(
            segment.matchers(settings.matches)
        )

    def get(self, key: str) -> Entry | None:
        return self._sentences.get(self.matching.fold(key), key)

    def set(self, key: str, entry: Entry | None) -> None:
        folded = entry.folded if entry else self.matching.fold(key)
        old = self._sentences.replace(folded, key, entry)
        if old != entry:
            for matcher in filter(None, (self._parts.words, self._parts.tails)):
                matcher.update(old, entry)
            self._sentences.publish()

    def give_up_tails(self) -> None:
        """They are the one kind for which hiding a sentence takes memory."""
        self._parts = self._parts._replace(tails=None)

    def holding(self, parts: Collection[str]) -> Iterator[Entry]:
        """At least those sentences whose folded form holds one of the parts."""
        frozen = self._sentences.frozen
        ids: Iterable[int] = range(len(frozen))
        if len(parts) <= MAX_TELLTALES and all(parts):
            ids = chain.from_iterable(map(frozen.holding, parts))
        return self._sentences.now(ids)

    def rank(self, entry: Entry, typed: str) -> int:
        """Its place among the prefix matches, from 1."""
        return 1 + self._sentences.count_better(entry, self.matching.fold_prefix(typed))

    def suggest(
        self, typed: str, limit: int, kinds: Collection[str], rules: Rules
    ) -> list[Suggestion]:
        starting = None
        if "prefix" in kinds and not rules.settings.merge_similar:
            prefix = self.matching.fold_prefix(typed)
            starting = self._sentences.best(prefix, limit)
            is_enough = len(starting) == limit and self.ranking.name == "count"
            if is_enough or (len(kinds) == 1 and rules.reader.is_literal):
                found, whole = [], (0, len(prefix))
                for _, folded, _, text, times, aligned in starting:
                    span = whole if aligned else highlight(self.matching, text, folded, *whole)
                    found.append(Suggestion(text, times, "prefix", span, [span]))
                return found
        lookup = Lookup(self._parts, rules, typed, kinds, starting)
        return [self._suggestion(match) for match in choosing.choose(lookup, limit, rules)]

    def matches(self, typed: str, limit: int, rules: Rules) -> list[Match]:
        """What `suggest` chooses, with the reasons."""
        return choosing.choose(
            Lookup(self._parts, rules, typed, rules.settings.matches), limit, rules
        )

    def _suggestion(self, match: Match) -> Suggestion:
        entry = match.entry
        spans = [
            span if entry.aligned else highlight(self.matching, entry.text, entry.folded, *span)
            for span in match.spans
        ]
        count = None if match.kind == "tail" else entry.times
        return Suggestion(entry.text, count, match.kind, spans[0], spans)
