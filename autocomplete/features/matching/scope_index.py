"""What a look-up searches in one scope: all of a collection's sentences, or those under one tag.

Each scope has its own prefix index and language model, because each tag has other sentences and
counts. The word index is shared, so that a query is expanded once, however many tags it names.
"""

from collections.abc import Iterator
from itertools import groupby

import numpy as np

from autocomplete.core.entries import Entry
from autocomplete.core.index.arrays import Array
from autocomplete.core.index.collection_index import Scope
from autocomplete.core.rules import Rules
from autocomplete.features.matching import postings
from autocomplete.features.matching.language_model import LanguageModel
from autocomplete.features.matching.word_counts import WordCounts
from autocomplete.features.matching.word_index import Candidates, WordIndex


def members(collection_ids: Array) -> dict[str, Array]:
    """Return the arrays that translate the word index's ids into the ids under one tag.

    `collection_ids` has, for each id under the tag, the same sentence's id without the tag.
    """
    ids = collection_ids.astype(np.uint32)
    own_ids = ids.argsort()
    return {"members": ids[own_ids], "members.ids": own_ids.astype(np.uint32)}


class ScopeIndex:
    """A scope's prefix index and model, which it keeps in step with each other and the words."""

    def __init__(
        self, scope: Scope, rules: Rules, words: WordIndex | None, *, is_tag: bool
    ) -> None:
        """Open the scope's further arrays. The rules must have the settings of their build."""
        sentences, arrays = scope.sentences, scope.arrays
        self.sentences = sentences
        has_model = "model" in rules.settings.matchers
        self.model = LanguageModel(WordCounts(arrays)) if has_model else None
        self._words = words
        self._changed: dict[str, Entry] = {}  # The overlay by key, as the word index names it.
        self._members = None
        if words and is_tag:
            self._members = arrays.array("members"), arrays.array("members.ids")
        if words or self.model:
            scope.on_update = self._update

    @property
    def version(self) -> int:
        """The version of the prefix index, which a reader notes before it looks for candidates."""
        return self.sentences.version

    def best_first(self, prefix: str, expected: int) -> Iterator[Entry]:
        """Yield the entries that start with the prefix, best first, of which few may be read."""
        return self.sentences.best_first(prefix, expected)

    def with_text(self, folded: str) -> Iterator[Entry]:
        """Yield the entries that have exactly this folded form, best first."""
        return self.sentences.with_text(folded)

    def _update(self, key: str, old: Entry | None, entry: Entry | None) -> None:
        if self._words and entry:
            self._changed[key] = entry
            self._words.add(entry)
        elif self._changed.get(key) == old:  # A renamed item is there under its new text.
            self._changed.pop(key, None)
        if self.model:
            self.model.counts.update(old, entry)

    def entries_among(
        self, candidates: Candidates, version: int, too_low: Entry | None
    ) -> Iterator[Entry] | None:
        """Return the current entries of the candidates in this scope, best first, or None.

        `version` is that of the prefix index from before the candidates were found. Entries from
        `too_low` on may be left out.
        """
        ids, keys = candidates
        if self._members:
            members, own_ids = self._members
            shared = postings.intersection(ids.astype(members.dtype, copy=False), members)
            ids = np.sort(own_ids[members.searchsorted(shared)]) if len(shared) else shared
        run = []
        if keys:
            changed = filter(None, map(self._changed.get, self._changed.keys() & keys))
            run = sorted(entry for entry in changed if too_low is None or entry < too_low)
        if not (run or len(ids)):
            return None
        distinct_ids = (id_ for id_, _ in groupby(ids.data))
        return self.sentences.merge(version, distinct_ids, [run] if run else [])
