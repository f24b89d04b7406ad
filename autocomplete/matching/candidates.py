"""Narrowing one term dictionary down to the sentences that may match a query.

A *conjunction* is a chain of clauses that covers every typed word once. Most queries have a single
one, with a clause for each word. Its candidates are the sentences that have a posting of each.
"""

from collections.abc import Sequence

from autocomplete.index.arrays import Array
from autocomplete.matching import postings
from autocomplete.matching.expansion import Expander
from autocomplete.matching.query import Clause

MAX_CONJUNCTIONS = 32
"""For each number of edits, at most so many are tried."""
FEW = 1
"""So few candidates cost less to align than to narrow down further."""

_Conjunction = tuple[Clause, ...]


def candidates(expander: Expander, clauses: Sequence[Clause], edits: int, cutoff: int) -> Array:
    """Return, in order, the ids below the cut-off that may match with exactly so many edits."""
    # Joined words are rarely found, and each that is adds conjunctions.
    usable = [
        clause
        for clause in clauses
        if clause.after == clause.first + 1
        or clause.edits
        or len(expander.postings(clause.patterns))
    ]
    word_count = max(clause.after for clause in clauses)
    found = [
        _intersect(expander, each, cutoff) for each in _conjunctions(usable, word_count, edits)
    ]
    return postings.distinct(postings.union(found, expander.dictionary.no_postings))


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


def _intersect(expander: Expander, conjunction: _Conjunction, cutoff: int) -> Array:
    """Return the ids below the cut-off that have a posting of each clause. Some may repeat.

    The rarest clause goes first, so that each step searches for few ids. A half-typed word and a
    correction go last, because they are slow to expand and the other words often leave nothing.
    """

    def cost(clause: Clause) -> tuple[int, int]:
        if clause.edits or clause.patterns[0].is_prefix:
            return 1 + clause.edits, -len(clause.patterns[0].text)
        return 0, len(expander.postings(clause.patterns))

    rarest, *others = sorted(conjunction, key=cost)
    ids = postings.ids_of(postings.before(expander.postings(rarest.patterns), cutoff))
    for clause in others:
        if len(ids) <= FEW:
            return ids
        ids = postings.ids_among(ids, expander.postings(clause.patterns))
    return _without_shared_words(expander, conjunction, ids)


def _without_shared_words(expander: Expander, conjunction: _Conjunction, ids: Array) -> Array:
    """Drop the sentences in which a single word stands for both the last clause and another.

    Without this, every sentence with `san` would be a candidate for `san s`.
    """
    *earlier, last = conjunction
    for clause in earlier:
        if len(ids) > FEW and clause.patterns[0].text.startswith(last.patterns[0].text):
            one, other = expander.postings(clause.patterns), expander.postings(last.patterns)
            ids = postings.ids_with_two_places(ids, one, other)
    return ids
