"""A segment's entries, found by id or by prefix. An entry's id is its place in the ranking.

Each entry is a record in the trie: its folded form, text, count and key, with the trie's FIELD
between them. If the entry has tags, data, keywords, a rank that is not simply its count, or a text
that is not aligned with its folded form, the count's field is empty and those details follow the
key.
"""

from array import array
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from autocomplete.core.entries import Entry
from autocomplete.core.index import trie
from autocomplete.core.index.arrays import Array
from autocomplete.core.index.trie import FIELD, START, Trie
from autocomplete.core.text import Span
from autocomplete.results import Suggestion

_FIELD = FIELD.decode()
_EXTRA_FIELD = "\2"
_KEY_IS_TEXT = "\3"


class FoundEntry(NamedTuple):
    """An entry of the segment, with its id."""

    id: int
    entry: Entry


def sort_key_of(folded: str, key: str) -> bytes:
    """Return the bytes by which the trie orders an entry. Entries of equal rank sort alike."""
    return f"{folded}{_FIELD}{key}{_FIELD}".encode()


class BuiltEntries(NamedTuple):
    """The arrays that hold the entries, and the order in which the entries got their ids."""

    arrays: dict[str, Array]
    by_id: Array
    """For each id, the position of its entry among those that were passed to `build`."""


def build(name: str, entries: Iterable[Entry]) -> BuiltEntries:
    """Rank the entries and lay them out as a trie, in arrays whose names start with `name`."""
    sort_keys, records, ranks = [], [], array("q")
    for entry in entries:
        sort_keys.append(sort_key_of(entry.folded, entry.key))
        records.append(_record(entry))
        ranks.append(entry.rank)
    order = sorted(range(len(sort_keys)), key=sort_keys.__getitem__)
    sort_keys = [sort_keys[at] for at in order]
    records = [records[at] for at in order]
    given = np.array(order, np.int64)
    places = np.argsort(np.array(ranks)[given], kind="stable")  # Ties stay in sort key order.
    return BuiltEntries(trie.build(name, sort_keys, records, places), given[places])


def _record(entry: Entry) -> bytes:
    """Encode an entry. The text and the key are left out where they can be derived."""
    rank, folded, key, text, times, aligned, tags, data, keywords = entry
    if key == text.lower():
        key = ""
    elif key == text:
        key = _KEY_IS_TEXT
    text = "" if text == folded else text
    if aligned and times == -rank and not (tags or data or keywords):
        return _FIELD.join((folded, text, str(times), key)).encode()
    extra = [key, str(rank), str(times), "" if aligned else "~", tags, data, keywords]
    return _FIELD.join((folded, text, "", _EXTRA_FIELD.join(extra))).encode()


def _entry(record: bytes) -> Entry:
    """Decode a record that `_record` made."""
    folded, text, digits, key = record.decode().split(_FIELD)
    text = text or folded
    if digits:
        times = int(digits)
        return Entry(-times, folded, _key(key, text), text, times, True, "", "")
    key, rank, digits, unaligned, *extras = key.split(_EXTRA_FIELD)
    return Entry(int(rank), folded, _key(key, text), text, int(digits), not unaligned, *extras)


def _key(stored: str, text: str) -> str:
    """Return an entry's key from its text and from what the record stores in the key's field."""
    return text if stored == _KEY_IS_TEXT else stored or text.lower()


class SegmentEntries(Trie):
    """A trie whose records are entries. It never changes, so any thread may read it."""

    def entry(self, id_: int) -> Entry:
        return _entry(self.record(id_))

    def best(self, node: int, prefix: bytes, limit: int) -> list[Entry]:
        """Return the best entries that start with the prefix. `node` is `node_for(prefix)`."""
        rests = self.listing(node).split(START + prefix, limit)[1:]
        return [_entry(prefix + rest.partition(START)[0]) for rest in rests]

    def suggestions(
        self,
        node: int,
        prefix: bytes,
        limit: int,
        span: Span,
        of_entry: Callable[[Entry, Span], Suggestion],
    ) -> list[Suggestion]:
        """Return the entries that `best` would, as suggestions.

        This is the hot path of a plain look-up, so an ordinary record becomes a suggestion
        directly. Only a record with details becomes an Entry first, which `of_entry` converts.
        """
        found = []
        for rest in self.listing(node).split(START + prefix, limit)[1:]:
            more, text, digits, _ = rest.split(FIELD, 3)
            if digits:
                shown = (text or prefix + more).decode()
                found.append(Suggestion(shown, int(digits), "prefix", span, [span]))
            else:
                found.append(of_entry(_entry(prefix + rest.partition(START)[0]), span))
        return found

    def find(self, folded: str, key: str) -> FoundEntry | None:
        """Return the entry with this folded form and key, or None if there is none."""
        for id_ in self.listed(self.node_for(sort_key_of(folded, key)), folded.encode() + FIELD):
            if (entry := self.entry(id_)).key == key:
                return FoundEntry(id_, entry)
        return None

    def cutoff(self, is_too_low: Callable[[Entry], bool]) -> FoundEntry | None:
        """Return an entry near the first that is too low, or None. All after it are too low too."""
        at = bisect_left(self._landmarks, True, key=lambda found: is_too_low(found.entry))
        return self._landmarks[at] if at < len(self._landmarks) else None

    @cached_property
    def _landmarks(self) -> list[FoundEntry]:
        """Entries at ids that grow by half each time. They are few, and need no more decoding."""
        landmarks, id_ = [], 0
        while id_ < len(self):
            landmarks.append(FoundEntry(id_, self.entry(id_)))
            id_ += id_ // 2 + 1
        return landmarks

    def count_better(self, entry: Entry) -> int:
        """Return how many entries rank before this one, which is the id that it would get."""
        return bisect_left(range(len(self)), entry, key=self.entry)

    def ids_containing(self, part: str) -> Iterator[int]:
        """Yield the ids of the entries whose folded form contains `part`, and maybe of others."""
        for entry in map(_entry, self.records_containing(part.encode())):
            if found := self.find(entry.folded, entry.key):
                yield found.id
