"""Finding the candidates for `word` and `typo` matches, in the segment and in the overlay."""

from collections.abc import Iterator, Sequence
from itertools import chain

from autocomplete.index.arrays import Array, Arrays
from autocomplete.index.prefix_index import PrefixIndex
from autocomplete.matching.alignment import QueryPattern
from autocomplete.matching.budget import Budget
from autocomplete.matching.candidates import CandidateFilter, Probes
from autocomplete.matching.matcher import Matcher
from autocomplete.matching.postings import Postings
from autocomplete.model.languages import Languages
from autocomplete.model.sentences import Entry
from autocomplete.model.visibility import Rules

_MOST_WAITING = 128


class _OverlayPostings:
    """The postings of the overlay's sentences. Each keeps its number for as long as it stays."""

    def __init__(self, languages: Languages) -> None:
        self.entries: list[Entry | None] = []
        self._numbers: dict[str, int] = {}
        self._languages = languages
        self._postings = Postings.of((), languages)

    def set(self, key: str, entry: Entry | None) -> None:
        """Add or replace the sentence with this key, or remove it if `entry` is None."""
        if key in self._numbers:
            self.entries[self._numbers[key] if entry else self._numbers.pop(key)] = entry
        elif entry:
            self._numbers[key] = len(self.entries)
            self.entries.append(entry)
            if len(self.entries) - self._postings.size >= _MOST_WAITING:
                self.postings()

    def postings(self) -> Postings:
        """Return the postings, after adding the sentences that have come since the last call.

        Threads that race here do the same work twice, which is harmless.
        """
        postings = self._postings
        if waiting := self.entries[postings.size :]:
            texts = [entry.folded if entry else "" for entry in waiting]
            self._postings = postings = postings.followed_by(Postings.of(texts, self._languages))
        return postings


class Words(Matcher):
    """The index for `word` and `typo` matches: the postings of the segment and of the overlay."""

    @staticmethod
    def build(entries: Sequence[Entry], by_id: Array, rules: Rules) -> dict[str, Array]:
        texts = [entry.folded for entry in entries]
        return Postings.of(map(texts.__getitem__, by_id.tolist()), rules.languages).arrays("words")

    def __init__(self, arrays: Arrays, sentences: PrefixIndex, rules: Rules) -> None:
        self.sentences = sentences
        self.frozen = Postings.read(arrays, "words")
        self.recent = _OverlayPostings(rules.languages)

    def update(self, old: Entry | None, new: Entry | None) -> None:
        if entry := new or old:
            self.recent.set(entry.key, new)


class Candidates:
    """The sentences that one pattern may fit, from the segment and the overlay together."""

    def __init__(self, words: Words, pattern: QueryPattern, budget: Budget) -> None:
        self.pattern = pattern
        self._words = words
        self._version = words.sentences.version
        probes = Probes(pattern)
        self._frozen = CandidateFilter(words.frozen, probes, budget)
        self._recent = (
            CandidateFilter(words.recent.postings(), probes, budget)
            if words.recent.entries
            else None
        )

    def within(self, edits: int) -> Iterator[Entry]:
        """Return, best first, the sentences that may fit with this many edits. Some may not."""
        ids = chain.from_iterable(self._frozen.batches(edits))
        runs = []
        if self._recent:
            numbers = chain.from_iterable(self._recent.batches(edits))
            if run := sorted(filter(None, map(self._words.recent.entries.__getitem__, numbers))):
                runs.append(run)
        return self._words.sentences.merge(self._version, ids, runs)
