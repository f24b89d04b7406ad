"""Candidates for `word` and `typo` matches, from the segment and from the overlay."""

from collections.abc import Iterator, Sequence
from itertools import chain

from autocomplete.index.arrays import Array, Arrays
from autocomplete.index.prefix_index import PrefixIndex
from autocomplete.matching.alignment import Pattern
from autocomplete.matching.budget import Budget
from autocomplete.matching.candidates import CandidateFilter, Probes
from autocomplete.matching.matcher import Matcher
from autocomplete.matching.postings import Postings
from autocomplete.model.languages import Languages
from autocomplete.model.sentences import Entry
from autocomplete.model.visibility import Rules

_MOST_WAITING = 128


class _Recent:
    """The overlay's sentences. Each keeps its slot for as long as it stays."""

    def __init__(self, languages: Languages) -> None:
        self.entries: list[Entry | None] = []
        self._slots: dict[str, int] = {}
        self._languages = languages
        self._starts = Postings.of((), languages)

    def set(self, key: str, entry: Entry | None) -> None:
        if key in self._slots:
            self.entries[self._slots[key] if entry else self._slots.pop(key)] = entry
        elif entry:
            self._slots[key] = len(self.entries)
            self.entries.append(entry)
            if len(self.entries) - self._starts.size >= _MOST_WAITING:
                self.starts()

    def starts(self) -> Postings:
        """New sentences are added when they are first needed. Threads that race do it twice."""
        starts = self._starts
        if waiting := self.entries[starts.size :]:
            texts = [entry.folded if entry else "" for entry in waiting]
            self._starts = starts = starts.followed_by(Postings.of(texts, self._languages))
        return starts


class Words(Matcher):
    @staticmethod
    def build(entries: Sequence[Entry], by_id: Array, rules: Rules) -> dict[str, Array]:
        texts = [entry.folded for entry in entries]
        return Postings.of(map(texts.__getitem__, by_id.tolist()), rules.languages).arrays("words")

    def __init__(self, arrays: Arrays, sentences: PrefixIndex, rules: Rules) -> None:
        self.sentences = sentences
        self.frozen = Postings.read(arrays, "words")
        self.recent = _Recent(rules.languages)

    def update(self, old: Entry | None, new: Entry | None) -> None:
        if entry := new or old:
            self.recent.set(entry.key, new)


class Candidates:
    """For one pattern."""

    def __init__(self, words: Words, pattern: Pattern, budget: Budget) -> None:
        self.pattern = pattern
        self._words = words
        self._version = words.sentences.version
        probes = Probes(pattern)
        self._frozen = CandidateFilter(words.frozen, probes, budget)
        self._recent = (
            CandidateFilter(words.recent.starts(), probes, budget) if words.recent.entries else None
        )

    def within(self, edits: int) -> Iterator[Entry]:
        """At least the sentences that fit with so many edits, best first."""
        ids = chain.from_iterable(self._frozen.batches(edits))
        runs = []
        if self._recent:
            slots = chain.from_iterable(self._recent.batches(edits))
            if run := sorted(filter(None, map(self._words.recent.entries.__getitem__, slots))):
                runs.append(run)
        return self._words.sentences.merge(self._version, ids, runs)
