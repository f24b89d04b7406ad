"""Offering the texts that the language models compose to a look-up's collector."""

from autocomplete.core.entries import Entry, rank_of
from autocomplete.core.rules import Rules
from autocomplete.core.text import MAX_LENGTH
from autocomplete.features.matching import tails
from autocomplete.features.matching.collector import Collector, Match
from autocomplete.features.matching.flaws import Flaws, Stage
from autocomplete.features.matching.searchable import Searchable

_COMPOSED = Flaws(composed=True)


def collect(
    collector: Collector, stage: Stage, typed: str, folded: str, index: Searchable, rules: Rules
) -> None:
    """Collect the tails of a clean text and its folded form, for as long as there is room.

    Each is ranked as a part of one search. A text that is hidden, or that reads like another match,
    is left out.
    """
    once = Entry(rank_of(index.ranking.points(1, ""), pinned=False), "", "", "", 1)
    if not collector.has_room_for(index.order.order(stage, once, _COMPOSED)):
        return
    for model in filter(None, (scope.model for scope in index.scopes)):
        for tail in tails.composed(model, folded):
            worth = model.searches(0, tail.probability)
            factor = worth if index.ranking.by_relevance else 1
            if not collector.has_room_for(
                order := index.order.order(stage, once, _COMPOSED, factor)
            ):
                break
            if tail.folded not in collector.folded:
                text = tail.spelt(model, rules.matching, typed, folded)
                entry = Entry(once.rank, tail.folded, rules.matching.key(text), text, times=0)
                if entry.key not in collector.keys and _may_show(entry, index, rules):
                    spans = [(0, len(folded))]
                    collector.add(order, Match(entry, "tail", stage, _COMPOSED, spans, worth))


def _may_show(entry: Entry, index: Searchable, rules: Rules) -> bool:
    if len(entry.text) > MAX_LENGTH or rules.text_hidden_by(entry.text):
        return False
    return index.may_show(entry) and not index.is_without_results(entry.key)
