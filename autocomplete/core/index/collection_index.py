"""A collection's visible sentences, and the suggestions that they give."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, repeat
from typing import Any, NamedTuple

import numpy as np

from autocomplete.core.entries import Entry, FeedRow
from autocomplete.core.hooks import hooks
from autocomplete.core.index import keyed_texts, segment
from autocomplete.core.index.arrays import Array, Arrays
from autocomplete.core.index.prefix_index import PrefixIndex
from autocomplete.core.index.segment_entries import SegmentEntries
from autocomplete.core.rules import MAX_REQUIRED_SUBSTRINGS, IndexEntries, Rules
from autocomplete.core.settings import CollectionSettings, parse_settings
from autocomplete.core.text import Matching, Span, highlight
from autocomplete.results import Suggestion

Tags = Sequence[str]
"""Tag names that have been cleaned already."""


class TagOptions(NamedTuple):
    """All that a request for suggestions says about tags. The fields are `suggest`'s arguments."""

    tags: Tags = ()
    prefer: Tags = ()
    all_tags: Tags = ()
    top_tags: int = 0


NO_TAGS = TagOptions()


class Scope:
    """All of a collection's sentences, or those under one tag, where each has another count."""

    def __init__(self, arrays: Arrays) -> None:
        self.arrays = arrays
        self.sentences = PrefixIndex(SegmentEntries(arrays, "sentences"))
        self.on_update: Callable[[str, Entry | None, Entry | None], None] | None = None
        """It gets a key with its old and its new entry, before readers see the difference."""

    def set(self, folded: str, key: str, entry: Entry | None) -> Entry | None:
        """Set a sentence's entry, or remove it if it is None, and return the one that was there."""
        old = self.sentences.replace(folded, key, entry)
        if old != entry:
            if self.on_update:
                self.on_update(key, old, entry)
            self.sentences.publish()
        return old


class Searcher(ABC):
    """A feature's way to answer look-ups in one index, with further arrays in its segment."""

    hiding_takes_memory: bool
    """Whether it grows with each sentence that is hidden, until `save_memory` is called."""

    @abstractmethod
    def __init__(self, index: "CollectionIndex") -> None: ...

    @staticmethod
    @abstractmethod
    def build(
        entries: list[Entry], by_id: Array, rules: Rules, ids: Array | None
    ) -> dict[str, Array]:
        """Return its arrays for one scope. It is called only if the settings name `matchers`.

        `by_id` has the position in `entries` of each of the scope's ids. For a tag, `ids` has each
        entry's id in the whole collection.
        """

    @property
    @abstractmethod
    def changes(self) -> int:
        """Roughly how many entries it holds beside the segment."""

    @abstractmethod
    def join(self, scope: Scope) -> None:
        """Prepare the scope of a tag, which has just been opened."""

    @abstractmethod
    def prepare(self, rules: Rules) -> bool:
        """Get ready for these rules, and return True if they need it for every look-up."""

    @abstractmethod
    def suggest(
        self, typed: str, limit: int, kinds: Collection[str], rules: Rules, options: TagOptions
    ) -> list[Suggestion]:
        """Return the best suggestions of these kinds of match, within the tags of the options."""

    @abstractmethod
    def save_memory(self) -> None:
        """Give up some kinds of match until the next segment."""


class CollectionIndex:
    """A collection's segment and the changes since, for all its sentences and for each tag.

    One thread at a time may change it, while any number read without a lock.
    """

    def __init__(self, matching: Matching, arrays: Arrays) -> None:
        self.matching = matching
        self.settings = parse_settings(arrays.header["settings"])
        """The settings that the segment was built with. They fix its kinds, stems and ranking."""
        self.rules = Rules(matching, self.settings, epoch=arrays.header["epoch"])
        self.ranking = self.rules.ranking
        self.arrays = arrays
        self.whole = Scope(arrays)
        self._keyed_texts = None
        if self.rules.is_catalogue:
            self._keyed_texts = keyed_texts.KeyedTexts(arrays, self.whole.sentences.segment)
        self._by_tag: dict[str, Scope] = {}  # Opened on first use.
        self._changes_by_tag = 0
        self._without_results: dict[str, bool] = {}  # Only what differs from the segment.
        [kind] = hooks().searcher
        self.searcher = kind(self)

    @classmethod
    def of(cls, rules: Rules, rows: Iterable[FeedRow] = ()) -> "CollectionIndex":
        """Build an index of these rows in memory."""
        return cls(rules.matching, Arrays(segment.build(rows, rules)))

    def __len__(self) -> int:
        return len(self.whole.sentences)

    @property
    def segment_size(self) -> int:
        return len(self.whole.sentences.segment)

    @property
    def changes(self) -> int:
        """Roughly how many entries differ from the segment's, which measures the overlays' size."""
        sizes = self.whole.sentences.changes, self._changes_by_tag, self.searcher.changes
        return max(sizes) + len(self._without_results)

    def timed_rows(self) -> list[tuple[float, FeedRow]]:
        """Return the segment's rows whose pin is yet to start or end, each with that time."""
        return [(at, FeedRow._make(row)) for at, row in self.arrays.header["timed"]]

    def serves(self, settings: CollectionSettings) -> bool:
        """Return True if the segment has the matchers and the ranking that these settings need."""
        own = self.settings
        return own.matchers >= settings.matchers and own.ordering == settings.ordering

    def get(self, key: str) -> Entry | None:
        """Return the entry of the sentence with this key, or None if it is not visible."""
        return self.whole.sentences.get(self._filed_under(key), key)

    def _filed_under(self, key: str) -> str:
        """Return the folded text under which the index has the key, if it has the key at all."""
        return self._keyed_texts.folded(key) if self._keyed_texts else self.matching.fold(key)

    def set(self, key: str, index_entries: IndexEntries) -> None:
        """Replace all that the index holds of one sentence, also under its old and new tags."""
        entry, tagged = index_entries.entry, index_entries.tagged
        if self._keyed_texts:
            self._set_item(key, entry, self._keyed_texts)
            return
        folded = entry.folded if entry else self.matching.fold(key)
        old = self.whole.set(folded, key, entry)
        old_tags = old.tags.split(",") if old and old.tags else []
        for tag in {*old_tags, *tagged}:
            scope = self.tag_scope(tag) or self._open_tag_scope(tag, self._empty)
            self._changes_by_tag -= scope.sentences.changes
            scope.set(folded, key, tagged.get(tag))
            self._changes_by_tag += scope.sentences.changes
        if index_entries.without_results != self.is_without_results(key):
            self._without_results[key] = index_entries.without_results

    def _set_item(self, id_: str, entry: Entry | None, texts: keyed_texts.KeyedTexts) -> None:
        """Replace an item. A renamed one is added before it is removed, so it is never missing."""
        old_text = texts.folded(id_)
        if entry:
            self.whole.set(entry.folded, id_, entry)
        if not entry or entry.folded != old_text:
            self.whole.set(old_text, id_, None)
        if entry and entry.folded != old_text:
            texts.rename(id_, entry.folded)

    def tag_scope(self, tag: str) -> Scope | None:
        """Return the index of the sentences under the tag, or None if the tag is unknown."""
        if scope := self._by_tag.get(tag):
            return scope
        arrays = self.arrays.nested(segment.TAG + tag)
        return self._open_tag_scope(tag, arrays) if arrays else None

    def _open_tag_scope(self, tag: str, arrays: Arrays) -> Scope:
        """Open a tag's index and keep it. If two threads race, both get the same one."""
        self.searcher.join(scope := Scope(arrays))
        return self._by_tag.setdefault(tag, scope)

    @cached_property
    def _empty(self) -> Arrays:
        """The arrays that a tag starts from if the segment does not have it."""
        return Arrays(segment.build_tag([], self.rules, np.empty(0, np.uint32)))

    @cached_property
    def _hashes_without_results(self) -> Array:
        return self.arrays.array("without_results")

    def is_without_results(self, key: str) -> bool:
        """Return True if the search with this key was last reported to return no results."""
        hashes = self._hashes_without_results
        if key in self._without_results or not len(hashes):
            return self._without_results.get(key, False)
        hashed = np.uint64(keyed_texts.hashed(key))
        return bool(hashes.take(hashes.searchsorted(hashed), mode="clip") == hashed)

    def entries_containing(self, substrings: Collection[str]) -> Iterator[Entry]:
        """Yield the entries whose folded form contains one of the substrings, and maybe others."""
        entries = self.whole.sentences.segment
        ids: Iterable[int] = range(len(entries))
        if len(substrings) <= MAX_REQUIRED_SUBSTRINGS and all(substrings):
            ids = chain.from_iterable(map(entries.ids_containing, substrings))
        return self.whole.sentences.current_entries(ids)

    def rank(self, entry: Entry, typed: str) -> int:
        """Return the entry's place among the prefix matches of the typed text, counting from 1."""
        return 1 + self.whole.sentences.count_better(entry, self.matching.fold_prefix(typed))

    def starting_with(self, typed: str, limit: int) -> list[Suggestion]:
        """Return the best prefix matches.

        This is the hot path under the default settings. It gives the searcher's answer, with less
        work.
        """
        prefix, sentences = self.matching.fold_prefix(typed), self.whole.sentences
        entries, encoded, span = sentences.segment, prefix.encode(), (0, len(prefix))
        if (node := entries.node_for(encoded)) in sentences.dirty_nodes:
            return [*map(self.as_prefix_match, sentences.best(prefix, limit), repeat(span))]
        return entries.suggestions(node, encoded, limit, span, self.as_prefix_match)

    def as_prefix_match(self, entry: Entry, span: Span) -> Suggestion:
        """Return the entry as a suggestion. `span` is the matched part of its folded form."""
        _, folded, key, text, times, aligned, _, data, _ = entry
        span = span if aligned else highlight(self.matching, text, folded, *span)
        id_ = key if self._keyed_texts else None
        return Suggestion(text, times, "prefix", span, [span], parsed_data(data), id_)


def parsed_data(data: str) -> dict[str, Any] | None:
    return json.loads(data) if data else None
