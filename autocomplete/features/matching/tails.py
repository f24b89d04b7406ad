"""`tail` matches: completing the last typed words from the endings of known sentences."""

import heapq
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice, takewhile
from operator import attrgetter

from autocomplete.core.entries import Entry, rank_of
from autocomplete.core.index import segment_entries
from autocomplete.core.index.arrays import Array, Arrays
from autocomplete.core.index.prefix_index import PrefixIndex
from autocomplete.core.index.segment_entries import SegmentEntries
from autocomplete.core.ranking import Ranking
from autocomplete.core.rules import Rules
from autocomplete.core.text import MAX_LENGTH, Matching, is_aligned, later_word_starts
from autocomplete.features.matching.words import typed_words

_MAX_TRIED = 50  # Nearly every composed text may be blocked, so the search gives up.
_MAX_WEIGHT = 2**36  # Caps what one sentence adds to an ending, so the sum stays a valid count.


def _endings(sentence: Entry, matching: Matching) -> Iterator[tuple[str, str]]:
    """Yield the sentence's ending from each later word on, both folded and as it is shown."""
    for start in later_word_starts(sentence.folded):
        yield sentence.folded[start:], _text_from(start, sentence, matching)


def _text_from(start: int, entry: Entry, matching: Matching) -> str:
    """Return the entry's shown text from the place that `start` has in its folded text."""
    return entry.text[
        start if entry.aligned else matching.locate(entry.text, entry.folded, start) :
    ]


def _weight(sentence: Entry | None, ranking: Ranking) -> int:
    """Return what the sentence adds to the count of each of its endings."""
    return min(ranking.integer_worth(sentence), _MAX_WEIGHT) if sentence else 0


def _ending(folded: str, text: str, count: int, ranking: Ranking) -> Entry:
    rank = rank_of(ranking.points_of_integer_worth(count, folded), pinned=False)
    return Entry(rank, folded, text, text, count, is_aligned(text, folded))


class Tails:
    """An index of the endings of sentences, from which new completions are composed.

    An ending's count is the sum over the sentences that it ends. Whole sentences serve as endings
    too.
    """

    @staticmethod
    def build(entries: Sequence[Entry], rules: Rules) -> dict[str, Array]:
        """Return the arrays of a prefix index of all the sentences' endings."""
        counts: Counter[tuple[str, str]] = Counter()
        for sentence in entries:
            weight = _weight(sentence, rules.ranking)
            for ending in _endings(sentence, rules.matching):
                counts[ending] = counts.get(ending, 0) + weight
        endings = (_ending(*ending, count, rules.ranking) for ending, count in counts.items())
        return segment_entries.build("tails", endings).arrays

    def __init__(self, arrays: Arrays, sentences: PrefixIndex, rules: Rules) -> None:
        self._sentences = sentences
        self._matching, self._ranking = rules.matching, rules.ranking
        self._endings = PrefixIndex(SegmentEntries(arrays, "tails"))

    def update(self, old: Entry | None, new: Entry | None) -> None:
        """Move the counts of the endings from the sentence's old entry to its new one."""
        changes: Counter[tuple[str, str]] = Counter()
        ranking = self._ranking
        for sentence, weight in ((old, -_weight(old, ranking)), (new, _weight(new, ranking))):
            for ending in _endings(sentence, self._matching) if sentence else ():
                changes[ending] += weight
        for (folded, text), change in changes.items():
            before = self._endings.get(folded, text)
            count = change + (before.times if before else 0)
            after = _ending(folded, text, count, self._ranking) if count else None
            self._endings.replace(folded, text, after)
        self._endings.publish()

    def knows_words(self, prefix: str) -> bool:
        """Return True if each finished word of the prefix is in some sentence."""
        finished = set(prefix.split(" ")[:-1])
        return all(self._endings.has_word(w) or self._sentences.has_word(w) for w in finished)

    def composed(self, typed: str, prefix: str) -> Iterator[tuple[str, str]]:
        """Yield the completions of a clean prefix, best first, both as shown and folded.

        A completion that would repeat a typed word is left out.
        """
        words = typed_words(prefix)
        for text, folded in islice(self._completed(typed, prefix), _MAX_TRIED):
            if folded != prefix and len(text) <= MAX_LENGTH:
                composed = typed_words(folded)
                if all(composed.count(word) <= words.count(word) for word in words):
                    yield text, folded

    def _has_ending(self, prefix: str) -> bool:
        return bool(self._endings.best(prefix, 1) or self._sentences.best(prefix, 1))

    def _completed(self, typed: str, prefix: str) -> Iterator[tuple[str, str]]:
        """Yield completions, starting with the endings that match the most typed words.

        All words but the last stay as they were typed.
        """
        matching, starts = self._matching, later_word_starts(prefix)
        last_word = len(prefix) if prefix[-1:].isspace() else max(starts, default=0)
        kept = typed[: matching.locate(typed, prefix, last_word)]
        # If no ending starts with the last words, then none starts with more of them either.
        known = takewhile(lambda start: self._has_ending(prefix[start:]), reversed([0, *starts]))
        for start in reversed(list(known)):
            endings = self._endings.ranked(prefix[start:])
            if start:
                endings = heapq.merge(self._sentences.ranked(prefix[start:]), endings, key=_shown)
            for ending in endings:
                rest = _text_from(last_word - start, ending, matching)
                yield kept + rest, prefix[:start] + ending.folded


_shown = attrgetter("rank", "folded", "text")
