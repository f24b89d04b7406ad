"""Immutable entries, by id and by prefix. An entry's id is its place in the ranking.

A record is the folded text, the text, the count and the key, with the trie's FIELD between them.
Where an entry has more to say, the count's place is empty, and all that follows the key.
"""

from array import array
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from autocomplete.index import trie
from autocomplete.index.arrays import Array
from autocomplete.index.trie import FIELD, START, Trie
from autocomplete.model.sentences import Entry
from autocomplete.model.words import Span
from autocomplete.results import Suggestion

_FIELD = FIELD.decode()
_RARE = "\2"
_AS_THE_TEXT = "\3"


class Found(NamedTuple):
    id: int
    entry: Entry


def slot_of(folded: str, key: str) -> bytes:
    """These sort as entries of one rank do."""
    return f"{folded}{_FIELD}{key}{_FIELD}".encode()


class Built(NamedTuple):
    arrays: dict[str, Array]
    by_id: Array
    """Where each entry was among those given."""


def build(name: str, entries: Iterable[Entry]) -> Built:
    slots, records, ranks = [], [], array("q")
    for entry in entries:
        slots.append(slot_of(entry.folded, entry.key))
        records.append(_record(entry))
        ranks.append(entry.rank)
    by_slot = sorted(range(len(slots)), key=slots.__getitem__)
    slots, records = (list(map(each.__getitem__, by_slot)) for each in (slots, records))
    given = np.array(by_slot, np.int64)
    places = np.argsort(np.array(ranks)[given], kind="stable")  # Ties keep their slots' order.
    return Built(trie.build(name, slots, records, places), given[places])


def _record(entry: Entry) -> bytes:
    """A field is left empty if it is what one would expect."""
    rank, folded, key, text, times, aligned, tags, data = entry
    key = "" if key == text.lower() else _AS_THE_TEXT if key == text else key
    text = "" if text == folded else text
    if aligned and times == -rank and not (tags or data):
        return _FIELD.join((folded, text, str(times), key)).encode()
    rare = [key, str(rank), str(times), "" if aligned else "~", tags, data]
    return _FIELD.join((folded, text, "", _RARE.join(rare))).encode()


def _entry(record: bytes) -> Entry:
    folded, text, digits, key = record.decode().split(_FIELD)
    text = text or folded
    if digits:
        times = int(digits)
        return Entry(-times, folded, _key(key, text), text, times, True, "", "")
    key, rank, digits, unaligned, tags, data = key.split(_RARE)
    return Entry(int(rank), folded, _key(key, text), text, int(digits), not unaligned, tags, data)


def _key(stored: str, text: str) -> str:
    return text if stored == _AS_THE_TEXT else stored or text.lower()


class FrozenEntries(Trie):
    def entry(self, id_: int) -> Entry:
        return _entry(self.record(id_))

    def best(self, cell: int, prefix: bytes, limit: int) -> list[Entry]:
        """Of those that start with the prefix, whose cell it is."""
        rests = self.listing(cell).split(START + prefix, limit)[1:]
        return [_entry(prefix + rest.partition(START)[0]) for rest in rests]

    def suggestions(
        self,
        cell: int,
        prefix: bytes,
        limit: int,
        span: Span,
        of_entry: Callable[[Entry, Span], Suggestion],
    ) -> list[Suggestion]:
        """`of_entry` for each of the `best`. An ordinary record is spared becoming an Entry."""
        found = []
        for rest in self.listing(cell).split(START + prefix, limit)[1:]:
            more, text, digits, _ = rest.split(FIELD, 3)
            if digits:
                shown = (text or prefix + more).decode()
                found.append(Suggestion(shown, int(digits), "prefix", span, [span]))
            else:
                found.append(of_entry(_entry(prefix + rest.partition(START)[0]), span))
        return found

    def find(self, folded: str, key: str) -> Found | None:
        for id_ in self.listed(self.cell(slot_of(folded, key)), folded.encode() + FIELD):
            if (entry := self.entry(id_)).key == key:
                return Found(id_, entry)
        return None

    def count_better(self, entry: Entry) -> int:
        """How many rank before it, which is the id that it would get."""
        return bisect_left(range(len(self)), entry, key=self.entry)

    def ids_holding(self, part: str) -> Iterator[int]:
        """Of at least those entries whose folded text holds the part."""
        for entry in map(_entry, self.holding(part.encode())):
            if found := self.find(entry.folded, entry.key):
                yield found.id
