"""A bigram model of a scope's sentences, which says how likely a rare or a new search is.

It is smoothed by absolute discounting: each count gives up `DISCOUNT`, and what is given up goes to
what has not been seen. That is done twice. Pairs of words back off to single words, and whole
searches back off to the model. Trigrams and Kneser-Ney's counts ranked no better on real logs.
"""

from itertools import pairwise

from autocomplete.features.matching.word_counts import EDGE, WordCounts, words_in

DISCOUNT = 0.8
TRUSTED_COUNT = 10
"""From this count on, the discount would hardly matter, and a count is taken as it is."""

_UNSEEN_WORD = 0.005  # The count of a word that no sentence has. Such words are countless.


class LanguageModel:
    """Works out probabilities from the present counts."""

    def __init__(self, counts: WordCounts) -> None:
        self.counts = counts

    def next_word(self, before: str, word: str) -> float:
        """Return the probability that the word follows the other one."""
        counts = self.counts
        alone = (counts.of_word(word) or _UNSEEN_WORD) / max(counts.total, 1)
        if (times := counts.of_word(before)) <= 0:
            return alone
        together = max(counts.of_pair(before, word) - DISCOUNT, 0)
        return (together + DISCOUNT * max(counts.followers(before), 1) * alone) / times

    def start(self, words: list[str]) -> float:
        """Return the probability that a sentence starts with these words."""
        probability = 1.0
        for before, word in pairwise([EDGE, *words]):
            probability *= self.next_word(before, word)
        return probability

    def searches(self, count: int, probability: float) -> float:
        """Return how many searches a sentence with this count and this probability is worth.

        The model gives back at most the discount, so it orders only equal counts, and a search that
        nobody has made is worth less than one.
        """
        expected = probability * self.counts.of_word(EDGE)
        return max(count - DISCOUNT, 0) + DISCOUNT * expected / (1 + expected)

    def smoothing(self, folded: str, count: int) -> float:
        """Return the factor, of at most 1, that turns a stored count into what it is worth."""
        if not 0 < count < TRUSTED_COUNT:
            return 1
        return self.searches(count, self.start([*words_in(folded), EDGE])) / count
