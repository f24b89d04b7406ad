"""`tail` matches: searches that nobody has made, which the language model composes."""

import heapq
from collections.abc import Iterator
from typing import NamedTuple

from autocomplete.core.text import Matching
from autocomplete.features.matching.language_model import LanguageModel
from autocomplete.features.matching.word_counts import EDGE, words_in

MIN_LETTERS = 3
"""With fewer letters typed, a word is offered only after one that it has followed."""
MAX_ADDED_WORDS = 3
"""A tail adds at most so many words, including the one that is being typed."""
COMPLETIONS, CONTINUATIONS = 10, 2
"""So many words are tried for the one that is being typed, and so many for each further one."""
LEAST_SHARE = 0.1
"""A completion needs this share of the likeliest one's probability, and its last word must end a
sentence in this share of its uses. Without that, empty places fill with texts such as `cure for`.
"""
MAX_STEPS = 40
"""The search gives up after so many steps, since nearly every text may be stored or blocked."""


class Tail(NamedTuple):
    """A composed text: the finished words of a folded prefix, and the words that follow."""

    head: str
    added: tuple[str, ...]
    probability: float

    @property
    def folded(self) -> str:
        return self.head + " ".join(self.added)

    def spelt(self, model: LanguageModel, matching: Matching, typed: str, prefix: str) -> str:
        """Return the text to show, in which the finished words stay as they were typed."""
        kept = typed[: matching.locate(typed, prefix, len(self.head))]
        return kept + " ".join(map(model.counts.spelling, self.added))


class _Draft(NamedTuple):
    """Words that may follow the finished ones. As tuples, drafts sort from the likeliest on."""

    negated_probability: float
    words: tuple[str, ...]
    """They end with `EDGE` if the draft is complete."""


def composed(model: LanguageModel, prefix: str) -> Iterator[Tail]:
    """Yield the completions of a folded text, from the likeliest on. No word is repeated."""
    counts, finished = model.counts, words_in(prefix)
    begun = "" if prefix[-1].isspace() or not finished else finished.pop()
    before = finished[-1] if finished else EDGE
    if not (finished or begun):
        return
    words = set(counts.commonest_after(before, begun, COMPLETIONS))
    if len(begun) >= MIN_LETTERS or not finished:
        words.update(counts.commonest(begun, COMPLETIONS))
    if not (words := words.difference(finished)):
        return
    head, so_far = prefix.removesuffix(begun), model.start(finished)
    drafts = sorted(_Draft(-so_far * model.next_word(before, word), (word,)) for word in words)
    least = 0.0
    for _ in range(MAX_STEPS):
        if not drafts or -drafts[0].negated_probability < least:
            return
        negated, added = heapq.heappop(drafts)
        if (last := added[-1]) == EDGE:
            least = least or -negated * LEAST_SHARE
            if (tail := Tail(head, added[:-1], -negated)).folded != prefix:
                yield tail
            continue
        is_full = len(added) == MAX_ADDED_WORDS
        further = set() if is_full else set(counts.commonest_after(last, "", CONTINUATIONS))
        if counts.of_pair(last, EDGE) >= LEAST_SHARE * counts.of_word(last):
            further.add(EDGE)
        for word in further.difference(finished, added):
            heapq.heappush(drafts, _Draft(negated * model.next_word(last, word), (*added, word)))
