"""A collection's visible sentences, and the suggestions that they give."""

from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import chain, islice

from autocomplete.index.distance import matched_length
from autocomplete.index.entries import FIELD, by_weight, make_entry, make_slot, read_entry, unpack
from autocomplete.index.sorting import sort_in_batches
from autocomplete.index.tails import Tails
from autocomplete.index.trie import Trie
from autocomplete.index.typos import Typos, allowed_edits
from autocomplete.index.words import Words
from autocomplete.results import MatchKind, Suggestion
from autocomplete.text import MAX_COUNT, MAX_LENGTH, Matching, is_short

PINNED = MAX_COUNT + 1
"""Added to a count, it makes a weight that outranks every count."""

Item = tuple[str, str, int]
"""A sentence's key, text and weight. A weight of 0 means that it is not to be suggested."""

# One character can fold to eighteen, and the work of the other kinds grows with the square of a
# text's length. Both limits are beyond what people type: 256 Hangul syllables fold to 1,280.
MAX_FOLDED = 1280
"""Prefixes are compared this far."""

# Blocks can reject nearly every composed text, so the search for tails gives up.
_MAX_TAILS_TRIED = 100


class Index:
    """One thread at a time may call `update`, while any number call the other methods."""

    def __init__(self, matching: Matching, items: Iterable[Item] = ()) -> None:
        self.matching = matching
        fold = matching.fold
        entries = (
            make_entry(fold(text)[:MAX_FOLDED], key, text, weight) for key, text, weight in items
        )
        self._trie = Trie(sort_in_batches(entries))
        self._words: Words | None = None
        self._typos: Typos | None = None
        self._tails: Tails | None = None

    def add_kinds(self, kinds: Collection[str]) -> None:
        """Build what the kinds of match other than `prefix` need."""
        self._words = Words(self._trie) if "word" in kinds else None
        self._typos = Typos(self._trie) if "typo" in kinds else None
        self._tails = Tails(self._trie, self.matching) if "tail" in kinds else None

    def __len__(self) -> int:
        return self._trie.size

    def update(self, items: Iterable[Item]) -> None:
        changes = {}
        for key, text, weight in items:
            folded = self.matching.fold(text)[:MAX_FOLDED]
            changes[make_slot(folded, key)] = (
                make_entry(folded, key, text, weight) if weight else None
            )
        replaced = self._trie.update(changes)
        for helper in (self._words, self._typos, self._tails):
            if helper is not None:
                helper.update(replaced)

    def get(self, key: str) -> Item | None:
        found = self._trie.top(make_slot(self.matching.fold(key)[:MAX_FOLDED], key), 1)
        return read_entry(found[0])[1:] if found else None

    def items_holding(self, parts: Collection[str]) -> Iterator[Item]:
        """At least those sentences whose folded form holds one of the parts."""
        leaves = self._trie.leaves()
        if len(parts) <= 100:  # Beyond that, filtering costs more than it saves.
            cut = [leaf for leaf in leaves if len(leaf) > MAX_FOLDED and not leaf.isascii()]
            leaves = list({leaf for part in parts for leaf in leaves if part in leaf}.union(cut))
        for leaf in leaves:
            for entry in unpack(leaf):
                if len(parts) > 100 or len(entry) > MAX_FOLDED or any(p in entry for p in parts):
                    yield read_entry(entry)[1:]

    def starting_with(self, typed: str, limit: int) -> list[Suggestion]:
        prefix = self.matching.fold_prefix(typed)[:MAX_FOLDED]
        end = len(prefix)
        found = []
        for entry in self._trie.top(prefix, limit):
            folded, _, text, weight = entry.split(FIELD)
            marked = end if text.isascii() else self.matching.locate(text, end)
            found.append(Suggestion(text or folded, int(weight) & MAX_COUNT, "prefix", (0, marked)))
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
        prefix = self.matching.fold_prefix(typed)
        if not prefix or not is_short(prefix):
            return
        words = self._word_matches(prefix) if "word" in kinds else ()
        typos = self._typo_matches(prefix, limit) if "typo" in kinds else ()
        tails = self._tail_matches(typed, prefix, found, blocked) if "tail" in kinds else ()
        # Known words are unlikely to be mistyped. docs/matching.md has the figures.
        plausible = self._tails and self._tails.knows_words(prefix)
        others = chain(words, tails, typos) if plausible else chain(words, typos, tails)
        key = self.matching.key
        keys = {key(suggestion.text) for suggestion in found}
        for suggestion in others:
            if key(suggestion.text) not in keys:
                keys.add(key(suggestion.text))
                found.append(suggestion)
                if len(found) == limit:
                    return

    def _suggestion(self, entry: str, kind: MatchKind, start: int, end: int) -> Suggestion:
        _, _, text, weight = read_entry(entry)
        marked = self.matching.locate(text, start), self.matching.locate(text, end)
        return Suggestion(text, weight & MAX_COUNT, kind, marked)

    def _word_matches(self, prefix: str) -> Iterator[Suggestion]:
        for entry, start in self._words.search(prefix) if self._words else ():
            yield self._suggestion(entry, "word", start, start + len(prefix))

    def _typo_matches(self, prefix: str, limit: int) -> Iterator[Suggestion]:
        if self._typos is None:
            return
        for edits in range(1, allowed_edits(prefix) + 1):
            for entry in sorted(self._typos.search(prefix, edits, limit), key=by_weight)[:limit]:
                end = matched_length(entry.partition(FIELD)[0], prefix, edits)
                yield self._suggestion(entry, "typo", 0, end)

    def _tail_matches(
        self, typed: str, prefix: str, found: list[Suggestion], blocked: Callable[[str], object]
    ) -> Iterator[Suggestion]:
        if self._tails is None:
            return
        matching = self.matching
        texts = self._tails.search(matching.clean_prefix(typed), prefix)
        for text in islice(texts, _MAX_TAILS_TRIED):
            folded = matching.fold(text)
            known = any(folded == matching.fold(other.text) for other in found)
            if not known and len(text) <= MAX_LENGTH and not blocked(text):
                yield Suggestion(text, None, "tail", (0, matching.locate(text, len(prefix))))
