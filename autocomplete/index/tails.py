"""`tail` matches: completing the last typed words from the endings of known sentences."""

import heapq
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

from autocomplete.index import frozen
from autocomplete.index.arrays import Array, Arrays
from autocomplete.index.frozen import FrozenEntries
from autocomplete.index.layers import Layers
from autocomplete.index.matcher import Match, Matcher, Query
from autocomplete.model.sentences import Entry, rank_of
from autocomplete.model.text import MAX_LENGTH, Matching, later_word_starts

_MAX_TRIED = 100  # Blocks can reject nearly every composed text, so the search gives up.
_MAX_SHARE = 2**36  # Of one sentence in an ending's count, so that the sum stays a valid count.


def _endings(sentence: Entry, matching: Matching) -> Iterator[tuple[str, str]]:
    """From each later word on: folded, and as shown."""
    for start in later_word_starts(sentence.folded):
        yield (
            sentence.folded[start:],
            sentence.text[matching.locate(sentence.text, sentence.folded, start) :],
        )


def _share(sentence: Entry | None) -> int:
    return min(sentence.times, _MAX_SHARE) or 1 if sentence else 0


def _ending(folded: str, text: str, count: int) -> Entry:
    return Entry(rank_of(count, pinned=False), folded, key=text, text=text, times=count)


class Tails(Matcher):
    """An ending counts the sum of the sentences that it ends. Whole sentences are endings too."""

    @staticmethod
    def build(
        entries: Sequence[Entry], built: dict[str, Array], matching: Matching
    ) -> dict[str, Array]:
        counts: Counter[tuple[str, str]] = Counter()
        for sentence in entries:
            share = _share(sentence)
            for ending in _endings(sentence, matching):
                counts[ending] = counts.get(ending, 0) + share
        endings = [_ending(folded, text, count) for (folded, text), count in counts.items()]
        del counts
        frozen.sort(endings)
        return frozen.build("tails", endings)

    def __init__(self, arrays: Arrays, sentences: Layers, matching: Matching) -> None:
        self._sentences = sentences
        self._matching = matching
        self._endings = Layers(FrozenEntries(arrays, "tails"))

    def update(self, old: Entry | None, new: Entry | None) -> None:
        changes: Counter[tuple[str, str]] = Counter()
        for sentence, share in ((old, -_share(old)), (new, _share(new))):
            for ending in _endings(sentence, self._matching) if sentence else ():
                changes[ending] += share
        for (folded, text), change in changes.items():
            before = self._endings.get(folded, text)
            count = change + (before.times if before else 0)
            self._endings.replace(folded, text, _ending(folded, text, count) if count else None)
        self._endings.publish()

    def knows_words(self, prefix: str) -> bool:
        """Whether each finished word of the prefix is in some sentence."""
        finished = set(prefix.split(" ")[:-1])
        return all(self._endings.has_word(w) or self._sentences.has_word(w) for w in finished)

    def search(self, query: Query) -> Iterator[Match]:
        for text in islice(self._composed(query), _MAX_TRIED):
            if len(text) <= MAX_LENGTH:
                yield Match(text, self._matching.fold(text), None, 0, len(query.folded))

    def _composed(self, query: Query) -> Iterator[str]:
        """From the longest ending to the shortest. All words but the last stay as typed."""
        locate, prefix = self._matching.locate, query.folded
        starts = later_word_starts(prefix)
        last_word = len(prefix) if prefix[-1:].isspace() else max(starts, default=0)
        kept = query.typed[: locate(query.typed, prefix, last_word)]
        for start in [0, *starts]:
            end = prefix[start:]
            sentences = self._sentences.ranked(end) if start else ()
            whole = (sentence._replace(key=sentence.text) for sentence in sentences)
            for ending in heapq.merge(whole, self._endings.ranked(end)):
                if ending.folded != end:
                    yield (
                        kept + ending.text[locate(ending.text, ending.folded, last_word - start) :]
                    )
