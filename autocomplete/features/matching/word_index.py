"""The index for `word` and `typo` matches: the terms of a collection's segment and overlay."""

from collections.abc import Sequence
from typing import NamedTuple

from autocomplete.core.entries import Entry
from autocomplete.core.index.arrays import Array, Arrays
from autocomplete.features.matching.analysis import Analyser
from autocomplete.features.matching.candidates import Bounds, candidates
from autocomplete.features.matching.dictionary import (
    OverlayDictionary,
    SegmentDictionary,
    TermDictionary,
)
from autocomplete.features.matching.expansion import Expander
from autocomplete.features.matching.postings import ids_of
from autocomplete.features.matching.query import Clause

_CACHE_BYTES_PER_TERM = 16
_MIN_CACHE_BYTES = 512 * 1024


class Candidates(NamedTuple):
    """The sentences that may match a query. Some may not, and some may have been removed."""

    ids: Array
    """Those of the segment, best first. An id may repeat."""
    keys: set[str]
    """Those of the overlay."""


class WordIndex:
    """Finds the candidates for a query among all of a collection's sentences, whatever their tags.

    One thread at a time may add to it, while any number read without a lock. Nothing is ever
    removed, because a look-up takes each candidate's current entry from the prefix index.
    """

    def __init__(self, arrays: Arrays, analyser: Analyser) -> None:
        self.analyser = analyser
        self._segment = _expander(SegmentDictionary(arrays))
        self._changed_terms = OverlayDictionary(analyser)
        self._overlay = _expander(self._changed_terms)
        self._keys: list[str] = []  # A sentence's id in the overlay is its place here.
        self._texts: dict[str, tuple[str, str]] = {}  # Each key's last spelling and keywords.

    @property
    def changes(self) -> int:
        return len(self._keys)

    def add(self, entry: Entry) -> None:
        """File a sentence that has entered the overlay, unless it is there with these words."""
        if self._texts.get(entry.key) != (texts := (entry.text, entry.keywords)):
            self._texts[entry.key] = texts
            self._keys.append(entry.key)
            self._changed_terms.add(entry, len(self._keys) - 1)
            self._overlay = _expander(self._changed_terms)

    def candidates(self, clauses: Sequence[Clause], edits: int, bounds: Bounds) -> Candidates:
        """Return the sentences that may match the clauses with exactly so many edits.

        The cut-off applies only to the segment.
        """
        keys: set[str] = set()
        if self._keys:
            changed = candidates(
                self._overlay, clauses, edits, bounds._replace(cutoff=len(self._keys))
            )
            keys.update(map(self._keys.__getitem__, changed.tolist()))
        return Candidates(candidates(self._segment, clauses, edits, bounds), keys)

    def neighbours(self, word: str) -> tuple[str, ...]:
        """Return the other terms that are one edit from the word, and a few texts that are none."""
        changed = self._overlay.neighbours(word) if self._keys else ()
        return self._segment.neighbours(word) + changed

    def knows(self, word: str) -> bool:
        """Return True if the word, in some form, has been filed."""
        terms = word, *self.analyser.forms(word)
        return any(map(self._segment.dictionary.has, terms)) or any(
            map(self._changed_terms.has, terms)
        )

    def with_term(self, term: str) -> Candidates:
        """Return the sentences that have been filed under exactly this term."""
        changed = ids_of(self._changed_terms.postings(term, False)).tolist() if self._keys else ()
        ids = ids_of(self._segment.dictionary.postings(term, False))
        return Candidates(ids, set(map(self._keys.__getitem__, changed)))


def _expander(dictionary: TermDictionary) -> Expander:
    return Expander(dictionary, _MIN_CACHE_BYTES + _CACHE_BYTES_PER_TERM * len(dictionary))
