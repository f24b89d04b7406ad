"""The language model as docs/concepts/matching.md states it, counted anew from the sentences."""

import unicodedata
from collections import Counter
from itertools import pairwise


def fold(text):
    letters = unicodedata.normalize("NFD", text.casefold())
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


class Model:
    """The counts of the words and pairs. The empty word stands before and after each sentence."""

    def __init__(self, texts):
        sentences = [fold(text).split() for text in texts]
        self.words = Counter(word for words in sentences for word in [*words, ""])
        self.pairs = Counter(pair for words in sentences for pair in pairwise(["", *words, ""]))
        self.followers = Counter(before for before, _ in self.pairs)
        self.spellings = Counter(word for text in texts for word in text.split())

    def _probability(self, words):
        probability = 1.0
        for before, word in pairwise(["", *words, ""]):
            alone = (self.words[word] or 0.005) / max(self.words.total(), 1)
            together = max(self.pairs[before, word] - 0.8, 0)
            backed_off = together + 0.8 * self.followers[before] * alone
            probability *= backed_off / self.words[before] if self.words[before] else alone
        return probability

    def searches(self, count, words):
        """Return what a sentence with this count and these words is worth."""
        expected = self._probability(words) * self.words[""]
        return max(count - 0.8, 0) + 0.8 * expected / (1 + expected)

    def _after(self, before, begun, most):
        pairs = sorted(
            (-n, word) for (one, word), n in self.pairs.items() if one == before and word
        )
        return [word for _, word in pairs if word.startswith(begun)][:most]

    def _spelling(self, word):
        return min((-n, each) for each, n in self.spellings.items() if fold(each) == word)[1]

    def completions(self, typed):
        """Return each completion with what it is worth, from the likeliest on."""
        *kept, _ = typed.split(" ")
        *finished, begun = fold(typed).split(" ")
        first = set(self._after(finished[-1] if finished else "", begun, 10))
        if len(begun) >= 3 or not finished:
            ranked = sorted((-n, word) for word, n in self.words.items() if word.startswith(begun))
            first.update(word for _, word in ranked[:10])
        drafts = [[word] for word in first if word not in finished]
        for added in drafts:  # The list grows meanwhile.
            further = self._after(added[-1], "", 2) if len(added) < 3 else []
            drafts += [[*added, word] for word in further if word not in finished + added]
        complete = [
            each for each in drafts if self.pairs[each[-1], ""] >= 0.1 * self.words[each[-1]]
        ]
        ranked = sorted((-self._probability(finished + each), each) for each in complete)
        likely = [each for negated, each in ranked if negated <= 0.1 * ranked[0][0]]
        return [
            (" ".join([*kept, *map(self._spelling, each)]), self.searches(0, finished + each))
            for each in likely
            if each != [begun]
        ]
