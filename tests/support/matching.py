"""The kinds of match and their order as docs/concepts/matching.md states them, by brute force.

It knows letters, spaces and hyphens in a small collection, and no numbers, languages or synonyms.
"""

import re
import unicodedata
from collections import Counter
from functools import cache
from math import log2, prod

PIN = 2**53
STAGES = ["prefix", "word", "part", "tail", "typo", "doubtful tail"]
SIZES = {"aa", "aaa"}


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


def _spells(typed, run, is_open):
    """Return True if the run of words spells the typed text, which may end within its last."""
    joined = "".join(run)
    return (
        joined.startswith(typed)
        and len(typed) > len(joined) - len(run[-1])
        and (is_open or joined == typed)
    )


@cache
def _ways(typed, run, is_open, is_last, word_count):
    """Return each way in which typed words may be a run of words, as (edits, is a word part)."""
    text, ways = "".join(typed), set()
    if _spells(text, run, is_open):
        if len(run) == 1 or (len(run) == 2 and len(typed) == 1):
            ways.add((0, False))
        if len(typed) == 1 and word_count <= 2:
            ways.add((0, True))
        if len(typed) == 2 and len(run) <= 2:
            ways.add((1, False))
    if len(typed) > 1:
        return ways
    if len(run) == 1 and not is_last and len(text) >= 3 and run[0].startswith(text):
        ways.add((0, True))
    if len(text) >= (3 if word_count == 1 else 2) and text not in SIZES:
        if len(run) == 1:
            ends = range(1, len(run[0]) + 1) if is_open else [len(run[0])]
            edits = max(min(edits_between(text, run[0][:end]) for end in ends), 1)
            if edits <= (2 if len(text) >= 8 else 1):
                ways.add((edits, False))
        rest = text[len(run[0]) + 1 :]
        if len(run) == 2 and text.startswith(run[0]) and _spells(rest, run[1:], is_open):
            ways.add((1, False))  # A letter stands in place of the space.
    return ways


def _placings(typed, sentence, is_open, at=0, used=()):
    """Yield each way to give all the typed words runs of their own in the sentence.

    A way is a list of (number of typed words, first word, word after the last, edits, is a part).
    """
    if at == len(typed):
        yield []
        return
    for after in {at + 1, min(at + 2, len(typed)), len(typed) if not at else at + 1}:
        is_last = after == len(typed)
        for first in range(len(sentence)):
            for end in range(first + 1, len(sentence) + 1):
                if end - 1 in used:
                    break
                run, now_used = sentence[first:end], (*used, *range(first, end))
                for way in _ways(typed[at:after], run, is_open and is_last, is_last, len(typed)):
                    for rest in _placings(typed, sentence, is_open, after, now_used):
                        yield [(after - at, first, end, *way), *rest]


def fit(typed, text, anywhere=True, parts=False):
    """Return the fewest edits, with the weights of each fit that has so many, or None."""
    found = {}
    for placing in _placings(tuple(words(typed)), tuple(words(text)), typed[-1] not in " -"):
        _, firsts, ends, costs, are_parts = zip(*placing, strict=True)
        flaws = {
            "later": max(ends) > sum(ends) - sum(firsts),
            "rearranged": firsts[1:] != ends[:-1],
            "respelled": any(count != end - first for count, first, end, *_ in placing),
            "part": any(are_parts),
        }
        if (anywhere or not (flaws["later"] or flaws["rearranged"])) and (
            parts or not flaws["part"]
        ):
            found.setdefault(sum(costs), []).append({name for name in flaws if flaws[name]})
    if not found:
        return None
    edits = min(found)
    return edits, max(found[edits], key=lambda flaws: sum(map(steps, factors(flaws, edits))))


def factors(flaws, edits):
    """Return the weights of a match with these flaws and edits."""
    table = {"later": 0.25 if edits else 0.15, "rearranged": 0.1, "respelled": 0.1, "part": 0.05}
    return [table[name] for name in table if name in flaws] + [0.02**edits] * bool(edits) or [0.2]


class Matcher:
    """Suggests from a fixed set of sentences by trying every one of them."""

    def __init__(self, visible, pinned=(), ranking="count", untagged=None):
        """Take the visible texts with their counts, the pinned texts, and the ranking's name.

        If they are those under a tag, `untagged` has the visible rows of the whole collection.
        """
        self.untagged = dict(untagged or visible)
        self.counts, self.pinned, self.ranking = dict(visible), set(pinned), ranking

    def _points(self, text, count):
        if self.ranking == "count" or not count:
            return count
        return 2**52 + steps(count * max(len(fold(text)), 1) ** -0.5)

    def _rank(self, text):
        points = self._points(text, self.counts[text]) + PIN * (text in self.pinned)
        return -points, fold(text), text

    def _order(self, stage, text, flaws=(), edits=0):
        """Return the sort key of a match that was found at this stage."""
        rank, is_guess = self._rank(text), STAGES.index(stage) > 1
        if self.ranking == "count":
            weight = prod(factors(set(flaws) - {"later"}, edits)) if is_guess else 0
            return is_guess, STAGES.index(stage), rank[0] * weight, rank
        points = rank[0] + PIN * (bool(edits) and text in self.pinned)
        weight = 0 if stage == "prefix" else sum(map(steps, factors(flaws, edits)))
        return is_guess, points - weight, STAGES.index(stage), rank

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
        found = [(self._order("prefix", t), t, "prefix") for t in starting if "prefix" in kinds]
        anywhere = "word" in kinds

        def add(kind, stage, edits, parts=False, counted_edits=0):
            known = {text for _, text, _ in found} | set(starting if kind == "typo" else ())
            for text in self.counts.keys() - known if kind in kinds and words(folded) else ():
                if (each := fit(folded, fold(text), anywhere, parts)) and each[0] == edits:
                    found.append(
                        (self._order(stage, text, each[1], edits + counted_edits), text, kind)
                    )

        add("word", "word", 0)
        held = bool(found)
        add("word", "part", 0, parts=True)
        if len(folded) >= 4:
            if not anywhere:
                add("typo", "typo", 0, counted_edits=1)
            add("typo", "typo", 1)
            if anywhere and not found:
                add("typo", "typo", 1, parts=True)
            if len(folded) >= 8 and not found:
                add("typo", "typo", 2)
        shown = sorted(found)[:limit]
        if "tail" in kinds and folded:
            whole = folded[-1] == " " or any(
                f"{fold(t)} ".startswith(f"{folded} ") for t in starting
            )
            if not held or (starting and not whole):
                for tail in self._tails(typed, held, blocked):
                    if fold(tail[1]) not in [fold(text) for _, text, _ in shown]:
                        shown = sorted([*shown, tail])[:limit]
        shown.sort(key=lambda match: match[0][1:])
        in_full = typed in self.counts and typed not in [text for _, text, _ in shown]
        if in_full and self.ranking == "relevance" and "prefix" in kinds and len(kinds) > 1:
            shown[-1] = None, typed, "prefix"
        return [(text, kind) for _, text, kind in shown]

    def _tails(self, typed, held, blocked):
        """Return the `tail` matches with their sort keys. `held` is true if a sentence fit."""
        vocabulary = {word for text in self.untagged for word in fold(text).split(" ")}
        known = held or vocabulary.issuperset(fold(typed).split(" ")[:-1])
        score = -self._points(typed, 1) - steps(0.03) - (0 if known else steps(0.1))
        stage = STAGES.index("tail" if known else "doubtful tail")
        return [
            (
                (True, *((stage, 0) if self.ranking == "count" else (score, stage)), (place,)),
                text,
                "tail",
            )
            for place, text in enumerate(self.tails(typed))
            if not blocked(text)
        ]
