"""The kinds of match and their order as docs/matching.md states them, by brute force.

It knows letters, digits, spaces and hyphens, and no languages or synonyms.
"""

import re
import unicodedata
from collections import Counter
from functools import cache
from itertools import pairwise
from math import log2

PIN = 2**53
STAGES = ["prefix", "word", "tail", "typo", "doubtful tail"]


def steps(factor):
    """Return a factor as a whole logarithm, so that equal scores tie exactly."""
    return round(2**26 * log2(factor))


def fold(text):
    letters = unicodedata.normalize("NFD", text.casefold())
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


@cache
def edits_between(one, other):
    """Return the optimal string alignment distance, in which a swap of neighbours is one edit."""
    if not one or not other:
        return len(one + other)
    rest = edits_between(one[1:], other[1:]) + (one[0] != other[0])
    best = min(edits_between(one[1:], other) + 1, edits_between(one, other[1:]) + 1, rest)
    swapped = len(one) > 1 and one[:2] == other[1::-1]
    return min(best, edits_between(one[2:], other[2:]) + 1) if swapped else best


def words(folded):
    return re.findall(r"[^ -]+", folded)


def _numbers(text):
    return re.findall(r"\d+", text)


def _edits_allowed(typed):
    """Return the most edits that these typed words may have when they are joined."""
    joined = "".join(typed)
    if len(joined) < 3 or joined.isdigit() or len(typed) > 2:
        return 0
    if len(typed) == 2:
        return int(min(map(len, typed)) < 3 and not _numbers(joined))
    return 2 if len(joined) >= 8 else 1


@cache
def _cost(typed, run, unfinished):
    """Return the fewest edits from some typed words to a run of a sentence's words, or None."""
    spaced = " ".join(run)
    ends = range(len(spaced) - len(run[-1]) + 1, len(spaced) + 1) if unfinished else [len(spaced)]
    joined = "".join(typed)
    costs = [
        edits_between(joined, spaced[:end].replace(" ", ""))
        for end in ends
        if _numbers(spaced[:end]) == _numbers(joined)
    ]
    return min((cost for cost in costs if cost <= _edits_allowed(typed)), default=None)


def _placings(typed, sentence, unfinished, at=0, used=()):
    """Yield each way to give all the typed words runs of their own in the sentence.

    A way is a list of (number of typed words, first word, word after the last, edits).
    """
    if at == len(typed):
        yield []
        return
    for after in {at + 1, min(at + 2, len(typed)), len(typed) if not at else at + 1}:
        part = typed[at:after]
        if any((a[-1] + b[0]).isdigit() for a, b in pairwise(part)):
            continue
        for first in range(len(sentence)):
            for end in range(first + 1, len(sentence) + 1):
                if end - 1 in used:
                    break
                cost = _cost(part, sentence[first:end], unfinished and after == len(typed))
                if cost is not None:
                    now_used = (*used, *range(first, end))
                    for rest in _placings(typed, sentence, unfinished, after, now_used):
                        yield [(len(part), first, end, cost), *rest]


def fit(typed, text, anywhere=True):
    """Return the fewest edits and the best weight with that many, or None if nothing fits."""
    found = []
    for placing in _placings(tuple(words(typed)), tuple(words(text)), typed[-1] not in " -"):
        _, firsts, ends, costs = zip(*placing, strict=True)
        later = max(ends) > sum(ends) - sum(firsts)
        rearranged = firsts[1:] != ends[:-1]
        respelled = any(count != end - first for count, first, end, _ in placing)
        if anywhere or not (later or rearranged):
            factors = [0.2] * later + [0.1] * rearranged + [0.1] * respelled
            factors += [0.02 ** sum(costs)] * any(costs)
            found.append((sum(costs), -sum(map(steps, factors or [0.2]))))
    return (min(found)[0], -min(found)[1]) if found else None


class Matcher:
    """Suggests from a fixed set of sentences by trying every one of them."""

    def __init__(self, visible, pinned=(), ranking="count"):
        """Take the visible texts with their counts, the pinned texts, and the ranking's name."""
        self.counts, self.pinned, self.ranking = dict(visible), set(pinned), ranking

    def _points(self, text, count):
        if self.ranking == "count" or not count:
            return count
        return 2**52 + steps(count * max(len(fold(text)), 1) ** -0.5)

    def _rank(self, text):
        points = self._points(text, self.counts[text]) + PIN * (text in self.pinned)
        return -points, fold(text), text

    def _order(self, stage, text, weight):
        """Return the sort key of a match that was found at this stage."""
        rank = self._rank(text)
        points = rank[0] + PIN * (stage == "typo" and text in self.pinned)
        return 0 if self.ranking == "count" else points - weight, STAGES.index(stage), rank

    def tails(self, typed):
        """Return the completions of what was typed from the endings of sentences, best first."""
        endings = Counter()
        for text, count in self.counts.items():
            parts = text.split(" ")
            for start in range(1, len(parts)):
                endings[" ".join(parts[start:])] += count or 1
        ranked = [(-self._points(text, n), fold(text), text) for text, n in endings.items()]
        parts, found = typed.split(" "), []
        for start in range(len(parts) - (parts[-1] == "")):
            end = fold(" ".join(parts[start:]))
            for _, folded, text in sorted(
                [*ranked, *map(self._rank, self.counts if start else ())]
            ):
                if folded.startswith(end):
                    found.append(" ".join(parts[:-1] + text.split(" ")[len(parts) - 1 - start :]))
        before = Counter(words(fold(typed)))
        return [
            text
            for text in found[:50]
            if fold(text) != fold(typed)
            and all(words(fold(text)).count(word) <= times for word, times in before.items())
        ]

    def suggest(self, typed, limit, kinds, blocked=lambda text: False):
        """Return the expected suggestions, each as a text with its kind of match."""
        folded = fold(typed)
        starting = [text for text in self.counts if fold(text).startswith(folded)]
        found = [(self._order("prefix", t, 0), t, "prefix") for t in starting if "prefix" in kinds]
        loose = {"word", "typo"} & set(kinds) and words(folded)
        fits = {t: fit(folded, fold(t), "word" in kinds) for t in self.counts if loose}

        def fitting(kind, edits, as_if):
            return [
                (
                    self._order(kind, text, each[1] if edits == as_if else self._as_typo(each)),
                    text,
                    kind,
                )
                for text, each in fits.items()
                if each and each[0] == edits and (edits == as_if or text not in starting)
            ]

        found += fitting("word", 0, 0) if "word" in kinds else []
        held = bool(found)
        if "typo" in kinds and len(starting) < 100 and len(folded) >= 4:
            found += fitting("typo", 1, 1) + (fitting("typo", 0, 1) if "word" not in kinds else [])
            found += fitting("typo", 2, 2) if not found and len(folded) >= 8 else []
        if "tail" in kinds and folded:
            whole = folded[-1] == " " or any(
                f"{fold(t)} ".startswith(f"{folded} ") for t in starting
            )
            if not held or (starting and not whole):
                found += self._tails(typed, held, blocked)
        shown = {}
        for _, text, kind in sorted(found):
            if kind != "tail" or fold(text) not in map(fold, shown):
                shown.setdefault(text, kind)
        return list(shown.items())[:limit]

    @staticmethod
    def _as_typo(exact):
        """Return the weight of a fit without edits when it can only be shown as a `typo` match."""
        return steps(0.02) + (0 if exact[1] == steps(0.2) else exact[1])

    def _tails(self, typed, held, blocked):
        """Return the `tail` matches with their sort keys. `held` is true if a sentence fit."""
        vocabulary = {word for text in self.counts for word in fold(text).split(" ")}
        known = held or vocabulary.issuperset(fold(typed).split(" ")[:-1])
        score = -self._points(typed, 1) - steps(0.03) - (0 if known else steps(0.1))
        stage = STAGES.index("tail" if known else "doubtful tail")
        return [
            ((0 if self.ranking == "count" else score, stage, (place,)), text, "tail")
            for place, text in enumerate(self.tails(typed))
            if not blocked(text)
        ]
