"""The factors of a match's score, as numbers and in words."""

from math import prod

from autocomplete.core.index.collection_index import CollectionIndex
from autocomplete.core.ranking import Ranking
from autocomplete.features.matching.collector import Match
from autocomplete.features.matching.searcher import searcher_of
from autocomplete.results import Score

_MISFITS = {
    "later_start": "a word that was not typed comes first",
    "rearranged": "its words are in another order, or have others between them",
    "respelled": "it has other spacing, another form of a word, or a synonym",
    "word_part": "only a part of a word was typed",
    "dropped_word": "it lacks a small word that was typed",
    "keyword": "a typed word is only among its keywords",
    "edits": "it needs a correction",
    "punctuation": "it has other punctuation",
    "misspelt": "what was typed is a known misspelling of it",
}
"""The weights that depend on what was typed. The others say how likely the search is."""


def score_of(match: Match, index: CollectionIndex, now: float, ranking: Ranking) -> Score | None:
    """Return the factors of the match's score, or None if it is ranked by its count alone.

    `ranking` is the one that gave the match's entry its points.
    """
    entry, weights = match.entry, {}
    count = 1 if match.kind == "tail" else entry.times
    if ranking.half_life:
        weights["age"] = min(ranking.worth(entry, now) / entry.times, 1) if entry.times else 1
    if index.settings.ranks_by_model:
        weights["smoothing"] = match.smoothing
    if match.misspelt != 1:
        weights["misspelt"] = match.misspelt
    if ranking.by_relevance:
        weights |= match.flaws.weights(searcher_of(index).order.table)
    if not (weights or ranking.by_relevance):
        return None
    return Score(count, weights, count * prod(weights.values()))


def in_words(score: Score | None) -> str:
    """Return sentences to append about both factors of a score that a language model has given."""
    if not (score and "smoothing" in score.weights):
        return ""
    misfits = {name: weight for name, weight in score.weights.items() if name in _MISFITS}
    fit = prod(misfits.values())
    worth = score.total / fit
    searches = f"{worth:,.0f}" if worth >= 100 else f"{worth:.2g}"
    unmeant = ", as it is a misspelling or a fragment of a far commoner one"
    likelihood = f" It is as likely as a search with a count of {searches}"
    likelihood += unmeant * ("unmeant" in score.weights)
    if not misfits:
        return f"{likelihood}, and it starts with what was typed."
    reasons = ", and ".join(map(_MISFITS.__getitem__, misfits))
    return f"{likelihood}. One in {1 / fit:,.0f} who mean it would type this, because {reasons}."
