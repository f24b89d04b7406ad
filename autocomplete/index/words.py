"""`word` matches: each sentence is filed once more under every later word's ending."""

from collections.abc import Iterator, Sequence

import numpy as np

from autocomplete.index import sorted_texts
from autocomplete.index.arrays import Array, Arrays
from autocomplete.index.layers import Layers
from autocomplete.index.matcher import Match, Matcher, Query
from autocomplete.index.overlay import Overlay
from autocomplete.index.sorted_texts import FIELD, SortedTexts
from autocomplete.model.sentences import Entry
from autocomplete.model.text import Matching, later_word_starts


class Words(Matcher):
    @staticmethod
    def build(
        entries: Sequence[Entry], built: dict[str, Array], matching: Matching
    ) -> dict[str, Array]:
        endings, positions = [], []
        for position, entry in enumerate(entries):
            for start in later_word_starts(entry.folded):
                endings.append(entry.folded[start:].encode() + FIELD)
                positions.append(position)
        order = sorted(range(len(endings)), key=endings.__getitem__)
        ids = built["sentences.ids"][np.array(positions, np.int64)[order]]
        return sorted_texts.build("words", [endings[each] for each in order], ids)

    def __init__(self, arrays: Arrays, sentences: Layers, matching: Matching) -> None:
        self._sentences = sentences
        self._frozen = SortedTexts(arrays, "words")
        self._overlay = Overlay()

    def update(self, old: Entry | None, new: Entry | None) -> None:
        if entry := new or old:
            for start in later_word_starts(entry.folded):
                self._overlay.set(entry.folded[start:], entry.key, new)

    def search(self, query: Query) -> Iterator[Match]:
        prefix = query.folded
        version, runs = self._sentences.version, self._overlay.runs(prefix)
        for entry in self._sentences.merge(version, self._frozen.ranked(prefix.encode()), runs):
            folded = entry.folded
            start = next(at for at in later_word_starts(folded) if folded.startswith(prefix, at))
            yield Match(entry.text, folded, entry.times, start, start + len(prefix))
