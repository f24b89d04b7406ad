"""Why a sentence is suggested where it is, or is not."""

from collections.abc import Callable
from dataclasses import replace
from math import prod

from autocomplete.index.pool import Match
from autocomplete.index.search import Index
from autocomplete.live.replica import Replica
from autocomplete.model.ranking import length_weight
from autocomplete.model.sentences import TOP, FeedRow
from autocomplete.model.twins import Wording
from autocomplete.model.visibility import Rules, unmet_threshold
from autocomplete.results import Explanation, Score, Sentence
from autocomplete.store.records import Record


def explain(
    record: Record,
    sentence: Sentence | None,
    prefix: str,
    rules: Rules,
    borrow: Callable[[], Replica],
) -> Explanation:
    """`borrow` is called only if the index has something to say, as it may have to be built."""
    start, settings = rules.matching.fold_prefix(prefix), rules.settings
    hidden = _why_hidden(record, rules)
    result = Explanation(record.text, sentence, prefix, None, hidden or "")
    if hidden and not (settings.enabled and "tail" in settings.matches):
        return result
    replica = borrow()
    index, shown = replica.index, replica.index.matches(prefix, TOP, replica.rules)
    place = next((at for at, match in enumerate(shown, 1) if match.entry.key == record.key), None)
    if hidden:
        if place is None:
            return result
        reason = "Suggested as a tail: it is composed of what was typed and a known ending."
        score = _score(shown[place - 1], rules, start)
        return replace(result, reason=reason, match="tail", place=place, score=score)
    # The replica may be a commit further on, and must not count the sentence itself.
    row = FeedRow._make(getattr(record, part) for part in FeedRow._fields)
    entry = index.get(record.key) or rules.entry(row, index.ranking)
    assert entry
    found = (
        [shown[place - 1]] if place else Index.of(rules, [entry]).matches(prefix, 1, replica.rules)
    )
    rank = index.rank(entry, prefix) if entry.folded.startswith(start) else None
    if not found or found[0].entry.key != record.key:
        loosely = settings.matches != ["prefix"]
        fault = "no kind of match finds it for" if loosely else "it does not start with"
        return replace(result, rank=rank, reason=f"Visible, but {fault} this prefix.")
    reason = _why_shown(record, rules)
    if settings.merge_similar and not place:
        wording = Wording(entry, rules.languages)
        for other in shown:
            if wording.is_twin_of(Wording(other.entry, rules.languages)):
                reason = f'Merged with "{other.entry.text}", which is shown in its place.'
                break
    match, score = found[0].kind, _score(found[0], rules, start)
    return replace(result, rank=rank, reason=reason, match=match, place=place, score=score)


def _score(match: Match, rules: Rules, typed: str) -> Score | None:
    if rules.settings.ranking != "relevance":
        return None
    count, folded = (1, typed) if match.kind == "tail" else (match.entry.times, match.entry.folded)
    weights = {"length": length_weight(folded), **match.flaws.weights()}
    return Score(count, weights, count * prod(weights.values()))


def _why_hidden(record: Record, rules: Rules) -> str | None:
    if block := rules.blocklist.find(record.text):
        return f'Hidden by the {"exact " if block.exact else ""}block "{block.text}".'
    if not record.alive:
        return "Not stored: it was never learned, or has been removed."
    if rule := unmet_threshold(rules.settings, record):
        has = record.learned if rule == "min_count" else record.visitors
        return f"Hidden by {rule}: it has {has} of {getattr(rules.settings, rule)}."
    if not rules.settings.enabled:
        return "Not shown: the collection has enabled=false."
    return None


def _why_shown(record: Record, rules: Rules) -> str:
    if record.pinned:
        return "Lifted by a pin."
    unseeded = Record(record.key, record.text, learned=record.learned, visitors=record.visitors)
    if unmet_threshold(rules.settings, unseeded):
        return "Visible: it is seeded, so thresholds do not apply."
    return (
        f"Visible, and ranked by its {'count' if rules.settings.ranking == 'count' else 'score'}."
    )
