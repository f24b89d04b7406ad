"""Finding a catalogue's entry by its id.

The prefix index files an entry under its folded text. A sentence's key gives that text, but an
item's id does not, so a catalogue keeps this table beside its index.
"""

from collections.abc import Sequence

import numpy as np
import xxhash

from autocomplete.core.entries import Entry
from autocomplete.core.index.arrays import Array, Arrays
from autocomplete.core.index.segment_entries import SegmentEntries


def hashed(key: str) -> int:
    """Return the hash under which a segment remembers a key without storing its text."""
    return xxhash.xxh3_64_intdigest(key.encode())


def build(ranked: Sequence[Entry]) -> dict[str, Array]:
    """Return the sorted hashes of the items' ids, with each item's place in the ranking."""
    hashes = np.array([hashed(entry.key) for entry in ranked], np.uint64)
    order = hashes.argsort()
    return {"items.hashes": hashes[order], "items.places": order.astype(np.uint32)}


class KeyedTexts:
    """Knows the folded text under which each item was last filed, even if it has gone since."""

    def __init__(self, arrays: Arrays, segment: SegmentEntries) -> None:
        self._hashes, self._places = arrays.array("items.hashes"), arrays.array("items.places")
        self._segment = segment
        self._renamed: dict[str, str] = {}

    def folded(self, id_: str) -> str:
        """Return the item's folded text, or an empty one if the item has never been here."""
        if (renamed := self._renamed.get(id_)) is not None:
            return renamed
        wanted = np.uint64(hashed(id_))
        first, after = (self._hashes.searchsorted(wanted, side) for side in ("left", "right"))
        entries = map(self._segment.entry, self._places[first:after].tolist())
        return next((entry.folded for entry in entries if entry.key == id_), "")

    def rename(self, id_: str, folded: str) -> None:
        self._renamed[id_] = folded
