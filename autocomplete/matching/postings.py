"""The postings of numbered sentences: where each word starts, by sentence and in sorted order.

A sentence's words are stored as symbols without the spaces, so that `lunchbox` is found at the
start of `lunch box`. Their stems come after them, as further words.
"""

from collections.abc import Iterable
from dataclasses import dataclass, fields

import numpy as np

from autocomplete.index.arrays import Array, Arrays, narrow, of_bytes
from autocomplete.matching import symbols
from autocomplete.matching.symbols import END, GAP, KEY_BYTES, SPACE, WIDTH
from autocomplete.model.languages import Languages
from autocomplete.model.words import words_of

Range = tuple[int, int]

_NO_WORD = "-"  # Stands in a sentence without words, as numpy cannot reduce an empty group.


def _windows(text: Array, width: int) -> Array:
    """Return a view whose item at each offset is the `width` symbols from that offset on."""
    return np.ndarray((len(text) - width + 1,), f"V{width}", text.data, strides=(1,))


def _distinct(keys: Array) -> tuple[Array, Array]:
    """Return the distinct ones of sorted keys, and where each starts and the last one ends."""
    is_first = np.ones(len(keys) + 1, bool)
    is_first[1:-1] = keys[1:] != keys[:-1]
    return keys[is_first[:-1]], narrow(np.flatnonzero(is_first))


@dataclass
class Postings:
    """An immutable index from the start of a word to the sentences that hold it."""

    text: Array
    """The symbols of all the sentences, one after another."""
    offsets: Array
    """The offset of each word in `text`."""
    firsts: Array
    """The number of each sentence's first word, followed by the number of all words."""
    keys: Array
    """The distinct keys of the words, sorted."""
    bounds: Array
    """Each key's first position in `owners` and `sketches`, followed by their length."""
    owners: Array
    """The sentence of each word, in the order of the keys."""
    sketches: Array
    """The sketch of each owner. It is repeated for each word, as sequential reads are quickest."""

    def __post_init__(self) -> None:
        self.size = len(self.firsts) - 1
        self._windows = _windows(self.text, WIDTH)

    @classmethod
    def of(cls, folded_texts: Iterable[str], languages: Languages) -> "Postings":
        """Build the postings of these texts, which are numbered from 0."""
        lines, counts = [], [0]
        for folded in folded_texts:
            words = words_of(folded) or [_NO_WORD]
            stems = languages.further_stems(words)
            lines.append(SPACE.join(words))
            lines += stems
            counts.append(len(words) + len(stems))
        spaced = of_bytes(symbols.encode((SPACE + GAP).join([*lines, GAP * WIDTH])))
        del lines
        spaces = spaced == ord(SPACE)
        text = (spaced | np.roll(spaces, -1) * np.uint8(END))[~spaces]
        before = np.roll(text, 1)
        offsets = np.flatnonzero((text != ord(GAP)) & ((before >= END) | (before == ord(GAP))))
        keys = symbols.keys_of(_windows(text, KEY_BYTES)[offsets])
        firsts, order = narrow(np.cumsum(counts)), np.argsort(keys)
        owners = narrow(np.arange(len(counts) - 1)).repeat(counts[1:])[order]
        sketches = symbols.sketches_of(text, offsets[firsts[:-1]])[owners]
        return cls(text, narrow(offsets), firsts, *_distinct(keys[order]), owners, sketches)

    @classmethod
    def read(cls, arrays: Arrays, name: str) -> "Postings":
        """Open the postings that `arrays` stored in a segment under this name."""
        return cls(*(arrays.array(f"{name}.{field.name}") for field in fields(cls)))

    def arrays(self, name: str) -> dict[str, Array]:
        return {f"{name}.{field.name}": getattr(self, field.name) for field in fields(self)}

    def followed_by(self, more: "Postings") -> "Postings":
        """Return a copy with the sentences of `more` added, and numbered on from these."""

        def shifted(numbers: Array, by: int) -> Array:
            return numbers.astype(np.uint32) + by

        keys, new_keys = (each.keys.repeat(np.diff(each.bounds)) for each in (self, more))
        text, places = self.text[:-WIDTH], keys.searchsorted(new_keys)
        return Postings(
            np.concatenate([text, more.text]),
            np.concatenate([self.offsets, shifted(more.offsets, len(text))]),
            np.concatenate([self.firsts[:-1], shifted(more.firsts, len(self.offsets))]),
            *_distinct(np.insert(keys, places, new_keys)),
            np.insert(shifted(self.owners, 0), places, shifted(more.owners, self.size)),
            np.insert(self.sketches, places, more.sketches),
        )

    def ranges(self, heads: bytes) -> list[Range]:
        """Return, for each head, the range in `owners` of the words that begin with it."""
        lowest, highest = symbols.key_ranges(heads)
        return self._places(self.keys.searchsorted(lowest), highest)

    def ranges_found(self, heads: bytes) -> list[Range]:
        """Return what `ranges` does without the empty ones, which is quicker if most are empty."""
        lowest, highest = symbols.key_ranges(heads)
        firsts = self.keys.searchsorted(lowest)
        [found] = (self.keys.take(firsts, mode="clip") <= highest).nonzero()
        return self._places(firsts.take(found), highest.take(found))

    def _places(self, firsts: Array, highest: Array) -> list[Range]:
        afters = self.bounds.take(self.keys.searchsorted(highest, "right"))
        return list(zip(self.bounds.take(firsts).tolist(), afters.tolist(), strict=True))

    def words(self, sentences: Array) -> tuple[Array, Array, Array]:
        """Return the sentences' words for `Shapes.match`, and each one's first index and count."""
        firsts = self.firsts.take(sentences).astype(np.intp)
        counts = self.firsts[1:].take(sentences).astype(np.intp)
        counts -= firsts
        bounds = counts.cumsum()
        bounds -= counts
        firsts -= bounds
        numbers = firsts.repeat(counts)
        numbers += np.arange(len(numbers))
        words = self._windows[self.offsets.take(numbers).astype(np.intp)]
        return words.view(np.uint64).reshape(-1, 2).T.copy(), bounds, counts
