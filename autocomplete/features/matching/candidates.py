"""Narrowing one term dictionary down to the sentences that may match a query.

A *conjunction* is a chain of clauses that covers every typed word once. Most queries have a single
one, with a clause for each word. Its candidates are the sentences that have a posting of each.
"""

from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple

from autocomplete.core.index.arrays import Array
from autocomplete.features.matching import postings
from autocomplete.features.matching.analysis import KEYWORDS_FROM
from autocomplete.features.matching.corrections import MAX_EDITS
from autocomplete.features.matching.expansion import Expander
from autocomplete.features.matching.query import Clause

MAX_CONJUNCTIONS = 32
"""For each number of edits, at most so many are tried."""
FEW = 1
"""So few candidates cost less to align than to narrow down further."""

_LAST = 2 + MAX_EDITS
_Conjunction = tuple[Clause, ...]


class Bounds(NamedTuple):
    """Where a search looks."""

    cutoff: int
    """It finds only the ids below this one."""
    in_titles: bool = False
    """If true, it finds only the items that have every clause in their title."""


def candidates(expander: Expander, clauses: Sequence[Clause], edits: int, bounds: Bounds) -> Array:
    """Return the ids within the bounds that may match with exactly so many edits.

    They are in order, and may repeat. A clause that has no postings is in no conjunction.
    """
    usable = [each for each in clauses if _is_put_off(each) or len(_postings(expander, each))]
    conjunctions = _conjunctions(usable, max(clause.after for clause in clauses), edits)
    found = [_intersect(expander, each, bounds) for each in conjunctions]
    return postings.union(found, expander.dictionary.no_postings)


def _postings(expander: Expander, clause: Clause) -> Array:
    return expander.expansion(clause.patterns).postings


def _is_put_off(clause: Clause) -> bool:
    """Return True if the clause is expanded only when the others have left some candidates.

    That holds for a correction and a half-typed word, which are slow to expand.
    """
    if clause.edits or not clause.patterns:
        return True
    return clause.patterns[0].is_prefix and clause.after == clause.first + 1


def _conjunctions(clauses: Sequence[Clause], word_count: int, edits: int) -> list[_Conjunction]:
    """Return the chains of clauses that cover the typed words with exactly so many edits.

    A word that may be left out is in none of them, since it would narrow nothing down.
    """
    optional = {clause.first for clause in clauses if not clause.patterns}
    # These are the chains that reach the end, by where they start and how many edits they use.
    chains: dict[tuple[int, int], list[_Conjunction]] = {(word_count, 0): [()]}
    for clause in sorted(clauses, key=lambda each: -each.first):
        is_one_word = clause.after == clause.first + 1
        if clause.first in optional and is_one_word and clause.patterns and not clause.edits:
            continue
        head = (clause,) if clause.patterns else ()
        for used in range(edits - clause.edits + 1):
            if rests := chains.get((clause.after, used)):
                own = chains.setdefault((clause.first, used + clause.edits), [])
                own += [head + rest for rest in rests[: MAX_CONJUNCTIONS - len(own)]]
    return chains.get((0, edits), [])


def _intersect(expander: Expander, conjunction: _Conjunction, bounds: Bounds) -> Array:
    """Return the ids within the bounds that have a posting of each clause. Some may repeat.

    The rarest clause goes first, so that each step searches for few ids. Where a clause's postings
    were cut short, the ids beyond their horizon pass, and the alignment decides.
    """

    def cost(clause: Clause) -> tuple[int, int]:
        if _is_put_off(clause):
            return 1 + clause.edits, -len(clause.patterns[0].text)
        size = len(_postings(expander, clause))
        return (0 if size < postings.MAX_POSTINGS else _LAST), size

    rarest, *others = sorted(conjunction, key=cost)
    best = postings.before(_postings(expander, rarest)[: postings.MAX_POSTINGS], bounds.cutoff)
    ids = postings.ids_of(
        postings.below_position(best, KEYWORDS_FROM) if bounds.in_titles else best
    )
    times_seen = {rarest.patterns: 1}  # A word that was typed twice needs two postings.
    for clause in others:
        if len(ids) <= FEW:
            return ids
        times = times_seen[clause.patterns] = times_seen.get(clause.patterns, 0) + 1
        found, horizon = expander.expansion(clause.patterns)
        known = len(ids) if horizon is None else bisect_left(ids.data, horizon)
        passed = postings.ids_among(ids[:known], found, times)
        if bounds.in_titles and len(passed):
            passed = postings.ids_below_position(passed, found, KEYWORDS_FROM)
        ids = passed if horizon is None else postings.union([passed, ids[known:]], passed)
    return _without_shared_words(expander, conjunction, ids)


def _without_shared_words(expander: Expander, conjunction: _Conjunction, ids: Array) -> Array:
    """Drop the sentences in which a single word stands for both the last clause and another.

    Without this, every sentence with `san` would be a candidate for `san s`.
    """
    *earlier, last = conjunction
    for clause in earlier:
        if len(ids) > FEW and clause.patterns[0].text.startswith(last.patterns[0].text):
            one, other = expander.expansion(clause.patterns), expander.expansion(last.patterns)
            if one.horizon is None and other.horizon is None:
                ids = postings.ids_with_two_places(ids, one.postings, other.postings)
    return ids
