"""The kinds of match and their order as docs/concepts/matching.md states them, by brute force.

It knows letters, spaces and hyphens in a small collection, and no numbers, languages or synonyms.
"""

import re
from functools import cache
from math import log2, prod
from typing import NamedTuple

from tests.support.language_model import Model, fold

PIN = 2**53
STAGES = ["prefix", "word", "part", "tail", "typo", "doubtful tail"]
SIZES = {"aa", "aaa"}
MILD = {"later": 0.15, "rearranged": 0.1, "respelled": 0.1, "part": 0.05, "edit": 0.02, "": 0.2}
CHANCES = {
    "later": 0.07,
    "rearranged": 0.02,
    "respelled": 0.01,
    "part": 0.001,
    "edit": 0.001,
    "": 0.1,
}


def steps(factor):
    """Return a factor as a whole logarithm, so that equal scores tie exactly."""
    return round(2**26 * log2(factor))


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


def fit(typed, text, anywhere=True, parts=False, table=MILD):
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
    return edits, max(found[edits], key=lambda flaws: sum(map(steps, factors(flaws, edits, table))))


def factors(flaws, edits, table):
    """Return the weights of a match with these flaws and edits."""
    weights = [table[name] for name in table if name in flaws]
    return weights + [table["edit"] ** edits] * bool(edits) or [table[""]]


def is_slip(word, meant, sentences):
    """Return True if the word, which so many sentences have, is a slip for the other one."""
    longest = max(len(word), len(meant))
    if longest < 6 or word[0] != meant[0] or edits_between(word, meant) != 1:
        return False
    is_doubling = re.sub(r"(.)\1+", r"\1", word) == re.sub(r"(.)\1+", r"\1", meant)
    is_last = word[: longest - 1] == meant[: longest - 1]
    is_any_edit = longest >= 8 and sentences <= 3 and not is_last
    is_slipped = is_doubling or sorted(word) == sorted(meant) or is_any_edit
    return is_slipped and (word + meant).isalpha()


class Found(NamedTuple):
    """A match. Its order begins with True if it is a guess."""

    order: tuple
    text: str
    kind: str


class Matcher:
    """Suggests from a fixed set of sentences by trying every one of them."""

    def __init__(self, visible, pinned=(), ranking="count", untagged=None):
        """Take the visible texts with their counts, the pinned texts, and the ranking's name.

        If they are those under a tag, `untagged` has the visible rows of the whole collection.
        """
        self.counts, self.pinned, self.ranking = dict(visible), set(pinned), ranking
        self.model, self.whole = Model(self.counts), Model(dict(untagged or visible))
        self.table = MILD if ranking == "count" else CHANCES

    def _rank(self, text):
        points = count = self.counts[text]
        if self.ranking == "relevance" and count:
            points = 2**52 + steps(count) - len(fold(text))
        return -points - PIN * (text in self.pinned), fold(text), text

    def _smoothing(self, text):
        count = self.counts[text]
        if not 0 < count < 10:
            return 1
        return self.whole.searches(count, fold(text).split()) / count

    def _order(self, stage, text, flaws, edits, factor):
        """Return the sort key of a match that was found at this stage. A prefix has no flaws."""
        rank, is_guess = self._rank(text), STAGES.index(stage) > 1
        if self.ranking == "count":
            weight = prod(factors(flaws - {"later"}, edits, MILD)) if is_guess else 0
            return is_guess, STAGES.index(stage), rank[0] * weight, rank
        points = rank[0] + PIN * (bool(edits) and text in self.pinned)
        weights = [] if flaws is None else factors(flaws, edits, CHANCES)
        return is_guess, points - sum(map(steps, [factor, *weights])), STAGES.index(stage), rank

    def _far_commoner(self, text):
        """Return the sentences, best first, that may have been meant in place of this one."""
        count = self.counts[text]
        if self.ranking == "count" or text in self.pinned or not 0 < count < 100:
            return []
        return sorted((t for t, n in self.counts.items() if n >= 30 * count), key=self._rank)

    def meant_by(self, text):
        own, sentences = fold(text).split(" "), self.whole.words
        for other in self._far_commoner(text):
            if len(others := fold(other).split(" ")) == len(own):
                differing = [(a, b) for a, b in zip(own, others, strict=True) if a != b]
                for word, meant in differing if len(differing) == 1 else ():
                    if sentences[word] <= sentences[meant] and is_slip(
                        word, meant, sentences[word]
                    ):
                        return other
        return None

    def is_fragment(self, text):
        folded, sentences = fold(text), self.whole.words
        for other in [t for t in self._far_commoner(text) if fold(t).startswith(folded)][:1]:
            last = folded.split(" ")[-1]
            whole = fold(other).split(" ")[folded.count(" ")]
            is_within = whole != last and whole[len(last) - 1 : len(last) + 1].isalpha()
            return is_within and sentences[last] <= max(sentences[whole] // 10, 1)
        return False

    def suggest(self, typed, limit, kinds, blocked=lambda text: False):
        """Return the expected suggestions, each as a text with its kind of match."""
        folded, anywhere = fold(typed), "word" in kinds
        starting = [text for text in self.counts if fold(text).startswith(folded)]
        found, in_place = {}, []

        def collect(text, kind, stage, flaws=None, edits=0):
            smoothing = self._smoothing(text)
            order = self._order(stage, text, flaws, edits, smoothing)
            meant = self.meant_by(text) if {"word", "typo"} & set(kinds) else None
            if meant and "typo" in kinds:
                share = self.counts[text] / self.counts[meant] * smoothing
                at = "word" if stage == "prefix" else stage
                in_place.append(Found(self._order(at, meant, flaws, edits, share), meant, "typo"))
            if not (meant or self.is_fragment(text)):
                found[text] = Found(order, text, kind)
            elif not order[0]:
                found[text] = Found((False, order[1] - steps(0.05), *order[2:]), text, kind)

        def collect_words(kind, stage, edits, parts=False, counted_edits=0):
            known = found.keys() | set(starting if kind == "typo" else ())
            for text in self.counts.keys() - known if kind in kinds and words(folded) else ():
                each = fit(folded, fold(text), anywhere, parts, self.table)
                if each and each[0] == edits:
                    collect(text, kind, stage, each[1], edits + counted_edits)

        def collect_meant():
            while in_place:
                match = in_place.pop()
                found[match.text] = min(found.get(match.text, match), match)

        for text in starting if "prefix" in kinds else ():
            collect(text, "prefix", "prefix")
        collect_words("word", "word", 0)
        collect_meant()
        held = bool(found)
        collect_words("word", "part", 0, parts=True)
        if len(folded) >= 4:
            if not anywhere:
                collect_words("typo", "typo", 0, counted_edits=1)
            collect_words("typo", "typo", 1)
            if anywhere and not found:
                collect_words("typo", "typo", 1, parts=True)
            if len(folded) >= 8 and not found:
                collect_words("typo", "typo", 2)
        whole = folded[-1:] == " " or any(f"{fold(t)} ".startswith(f"{folded} ") for t in starting)
        has_tails = self.ranking == "relevance" or not held or (starting and not whole)
        tails = self._tails(typed, held) if "tail" in kinds and folded and has_tails else []
        taken = set(map(fold, found))
        tails = [each for each in tails if fold(each.text) not in taken and not blocked(each.text)]
        collect_meant()
        shown = sorted([*found.values(), *tails])[:limit]
        shown.sort(key=lambda match: match.order[1:])
        in_full = typed in self.counts and typed not in [each.text for each in shown]
        is_mixed = self.ranking == "relevance" and "prefix" in kinds and len(kinds) > 1
        if in_full and is_mixed and not self.is_fragment(typed):
            shown[-1] = Found((), typed, "prefix")
        return [(each.text, each.kind) for each in shown]

    def _tails(self, typed, held):
        """Return the `tail` matches. `held` is true if a sentence fits."""
        is_known = held or all(self.whole.words[word] for word in fold(typed).split(" ")[:-1])
        stage = STAGES.index("tail" if is_known else "doubtful tail")
        tails = []
        for place, (text, searches) in enumerate(self.model.completions(typed)):
            score = -(2**52) - steps(searches) - steps(0.1)
            order = (stage, 0) if self.ranking == "count" else (score, STAGES.index("tail"))
            tails.append(Found((True, *order, (place,)), text, "tail"))
        return tails
