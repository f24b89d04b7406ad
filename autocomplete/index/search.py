"""A collection's visible sentences, and the suggestions that they give."""

from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import chain

from autocomplete.index import segment
from autocomplete.index.arrays import Arrays
from autocomplete.index.frozen import FrozenEntries
from autocomplete.index.layers import Layers
from autocomplete.index.matcher import Query
from autocomplete.index.tails import Tails
from autocomplete.model.blocks import MAX_TELLTALES
from autocomplete.model.sentences import Entry
from autocomplete.model.text import Matching, is_short
from autocomplete.results import MatchKind, Suggestion


class Index:
    """A segment and what has changed since. One thread at a time may change it; any may read."""

    def __init__(self, matching: Matching, arrays: Arrays) -> None:
        self.matching = matching
        self.kinds: list[MatchKind] = arrays.header["kinds"]
        """Those beyond `prefix` that the segment was built for."""
        self._sentences = Layers(FrozenEntries(arrays, "sentences"))
        self._matchers = {
            kind: segment.MATCHERS[kind](arrays, self._sentences, matching) for kind in self.kinds
        }

    @classmethod
    def of(
        cls, matching: Matching, entries: Iterable[Entry] = (), kinds: Collection[str] = ()
    ) -> "Index":
        return cls(matching, Arrays(segment.build(entries, matching, kinds)))

    def __len__(self) -> int:
        return len(self._sentences)

    @property
    def frozen_size(self) -> int:
        return len(self._sentences.frozen)

    @property
    def changes(self) -> int:
        """About how many sentences differ from the segment."""
        return self._sentences.changes

    def get(self, key: str) -> Entry | None:
        return self._sentences.get(self.matching.fold(key), key)

    def set(self, key: str, entry: Entry | None) -> None:
        folded = entry.folded if entry else self.matching.fold(key)
        old = self._sentences.replace(folded, key, entry)
        if old != entry:
            for matcher in self._matchers.values():
                matcher.update(old, entry)
            self._sentences.publish()

    def give_up_tails(self) -> None:
        """They are the one kind for which hiding a sentence takes memory."""
        self._matchers = {kind: each for kind, each in self._matchers.items() if kind != "tail"}

    def holding(self, parts: Collection[str]) -> Iterator[Entry]:
        """At least those sentences whose folded form holds one of the parts; also former ones."""
        frozen = self._sentences.frozen
        ids: Iterable[int] = range(len(frozen))
        if len(parts) <= MAX_TELLTALES and all(parts):
            ids = chain.from_iterable(map(frozen.holding, parts))
        return chain(self._sentences.overlay, map(frozen.entry, ids))

    def rank(self, entry: Entry, typed: str) -> int:
        """Its place among the prefix matches, from 1."""
        return 1 + self._sentences.count_better(entry, self.matching.fold_prefix(typed))

    def starting_with(self, typed: str, limit: int) -> list[Suggestion]:
        prefix = self.matching.fold_prefix(typed)
        end, found = len(prefix), []
        for entry in self._sentences.best(prefix, limit):
            text = entry.text
            marked = end if text.isascii() else self.matching.locate(text, entry.folded, end)
            found.append(Suggestion(text, entry.times, "prefix", (0, marked)))
        return found

    def fill(
        self,
        found: list[Suggestion],
        typed: str,
        limit: int,
        kinds: Collection[str],
        blocked: Callable[[str], object],
    ) -> None:
        """Fill the empty places after the prefix matches with the other kinds."""
        matching, matchers = self.matching, self._matchers
        query = Query(matching.clean_prefix(typed), matching.fold_prefix(typed))
        if not query.folded or not is_short(query.folded):
            return
        keys = {matching.key(each.text) for each in found}
        folded = {matching.fold(each.text) for each in found}
        for kind in self._order(query):
            for match in matchers[kind].search(query) if kind in kinds and kind in matchers else ():
                key = matching.key(match.text)
                if key in keys or (
                    kind == "tail" and (match.folded in folded or blocked(match.text))
                ):
                    continue
                keys.add(key)
                folded.add(match.folded)
                start, end = (
                    matching.locate(match.text, match.folded, at) for at in (match.start, match.end)
                )
                found.append(Suggestion(match.text, match.times, kind, (start, end)))
                if len(found) == limit:
                    return

    def _order(self, query: Query) -> Iterator[MatchKind]:
        yield "word"
        # Known words are unlikely to be mistyped. docs/benchmarks.md has the figures.
        tails = self._matchers.get("tail")
        plausible = isinstance(tails, Tails) and tails.knows_words(query.folded)
        yield from ("tail", "typo") if plausible else ("typo", "tail")
