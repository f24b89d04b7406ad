"""Explaining why a sentence is suggested where it is, or why it is not suggested."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from autocomplete.core.entries import DEFAULT_LIMIT, TOP
from autocomplete.core.index.collection_index import CollectionIndex, TagOptions, Tags
from autocomplete.core.replica import Replica
from autocomplete.core.rules import Counted, Rules, index_entries_of, people_behind, unmet_threshold
from autocomplete.core.sentence_rows import feed_row, to_row
from autocomplete.core.sentences import StoredSentence
from autocomplete.core.settings import GUARD_VISITORS
from autocomplete.features.blocks.screen import blocklist_of
from autocomplete.features.catalogue.phrases import with_phrases
from autocomplete.features.guard.personal import holds_personal_data
from autocomplete.features.guard.screen import withholds
from autocomplete.features.matching.collector import Match, merged
from autocomplete.features.matching.lookup import LookupRequest
from autocomplete.features.matching.searcher import searcher_of
from autocomplete.features.review.scores import in_words, score_of
from autocomplete.results import Explanation, Sentence


class ExplainOptions(NamedTuple):
    """The look-up to explain. Without a prefix, the sentence's own text is taken as typed."""

    prefix: str | None
    tags: Tags
    prefer: Tags


def explain(
    stored: StoredSentence,
    sentence: Sentence | None,
    options: ExplainOptions,
    rules: Rules,
    current_replica: Callable[[], Replica],
    now: float,
) -> Explanation:
    """Return where the sentence stands in the look-up that `options` describes, and why.

    `sentence` is the public form of `stored`, or None if it does not exist. `current_replica`
    is called only if the index is needed, since the replica may have to be built.
    """
    prefix, settings = stored.text if options.prefix is None else options.prefix, rules.settings
    start, block = rules.matching.fold_prefix(prefix), blocklist_of(rules).find(stored.text)
    hidden = _why_hidden(stored, rules, options.tags, now)
    result = Explanation(stored.text, sentence, prefix, None, hidden or "", block=block)
    if hidden and not (settings.enabled and "tail" in settings.matches):
        return result
    replica = current_replica()
    replica.update_timed_pins()
    index, request = replica.index, LookupRequest(prefix, settings.matches, replica.rules, TOP)
    shown = searcher_of(index).matches(request, TagOptions(options.tags, options.prefer))
    place = next((at for at, match in enumerate(shown, 1) if match.entry.key == stored.key), None)
    if place:
        found = shown[place - 1]
        score = score_of(found, index, now, index.ranking)
        result = replace(result, match=found.kind, place=place, score=score)
    if hidden:
        as_a_tail = replace(result, reason=_AS_A_TAIL + in_words(result.score))
        return as_a_tail if result.match == "tail" else result
    row = feed_row(to_row(stored))
    # The replica may be a commit further on, and must not count the sentence itself.
    entry = index.get(stored.key) or index_entries_of(row, rules, index.ranking, now).entry
    assert entry
    if entry.folded.startswith(start) and not options.tags:
        result = replace(result, rank=index.rank(entry, prefix))
    if place:
        reason = _why_shown(stored, rules, now) + _if_outranked(place, shown)
        return replace(result, reason=reason + in_words(result.score))
    alone = CollectionIndex.of(Rules(rules.matching, settings, epoch=now), [row])
    matches = searcher_of(alone).matches(request._replace(limit=1), TagOptions(options.tags))
    if not matches or matches[0].entry.key != stored.key:
        plain = settings.matches == ["prefix"]
        fault = "it does not start with" if plain else "no kind of match finds it for"
        return replace(result, reason=f"Visible, but {fault} this prefix.")
    lookup = searcher_of(index).lookup(request, options.tags)
    match, meant = lookup.rated(matches[0]), lookup.meant_by(entry)
    score = score_of(match, index, now, alone.ranking)
    if meant and match.stage.is_guess:
        reason = f'Visible, but a misspelling of "{meant.text}", which is never a correction.'
    else:
        outranked = _why_shown(stored, rules, now) + _if_outranked(None, shown) + in_words(score)
        reason = _why_no_place(match, shown, rules) or outranked
    return replace(result, reason=reason, match=match.kind, score=score)


_AS_A_TAIL = "Suggested as a tail: it is composed of what was typed and words of other searches."
_SENSITIVE = (
    "Hidden by the guard: it holds personal data, a link or a secret. Approve it if that is wrong."
)


def as_a_phrase(
    result: Explanation, options: ExplainOptions, replica: Replica, catalogue: Replica
) -> Explanation:
    """Return the explanation of a text without a place of its own, which may be a phrase."""
    tags, fold = TagOptions(options.tags, options.prefer), replica.rules.matching.fold
    own = replica.suggest(result.prefix, TOP, None, tags)
    shown = with_phrases(own, replica, catalogue, result.prefix, TOP, tags)
    for place, each in enumerate(shown, 1):
        if each.match == "phrase" and fold(each.text) == fold(result.text):
            reason = (
                f'Suggested as a phrase from the titles in the catalogue "{catalogue.name}", '
                "after all real searches."
            )
            return replace(result, reason=reason, match="phrase", place=place)
    return result


def _why_no_place(match: Match, shown: list[Match], rules: Rules) -> str | None:
    """Say which sentence keeps the match out of the list, unless it simply ranks too low."""
    for other in shown:
        if merged(other, match, rules):
            return f'Merged with "{other.entry.text}", which is shown in its place.'
    sure = [other for other in shown if not other.stage.is_guess]
    if match.stage.is_guess and sure:
        return f'Visible, but only a guess, while "{sure[0].entry.text}" holds all that was typed.'
    return None


def _if_outranked(place: int | None, shown: list[Match]) -> str:
    """Return a sentence to append if an answer of the usual length ends before this place."""
    if place is None and len(shown) == TOP:
        return f" But others take all {TOP} places that an answer can have."
    if place and place > DEFAULT_LIMIT:
        return f" But it is in place {place}, and an answer has {DEFAULT_LIMIT} by default."
    return ""


def _why_hidden(stored: StoredSentence, rules: Rules, tags: Tags, now: float) -> str | None:
    """Put into words why the sentence is not suggested under these tags, if it is not."""
    reason = rules.hidden_by(stored.text, stored, stored.pin, now)
    if reason == "block":
        block = blocklist_of(rules).find(stored.text)
        assert block
        return f'Hidden by the {"exact " if block.exact else ""}block "{block.text}".'
    if rules.is_catalogue and not stored.exists:
        return "Not stored: the catalogue has no item with this id or text."
    if rules.is_catalogue and reason:
        return "Hidden: the catalogue marks this item as hidden, perhaps because it is sold out."
    if (
        not stored.exists
        and rules.settings.ignore_personal_data
        and holds_personal_data(stored.text)
    ):
        return "Not stored: it looks like personal data, and ignore_personal_data is on."
    if not stored.exists:
        return "Not stored: it was never learned, or has been removed."
    if reason == "no_results":
        return "Hidden: this search last returned no results."
    if reason:
        about_pin = " Its pin is not in force now." if stored.pinned else ""
        if withholds(rules.settings, stored.text, stored.approved):
            return f"{_SENSITIVE}{about_pin}"
        return f"Hidden by {_unmet(stored, rules)}{about_pin}"
    own = stored.tags
    under = {tag: _unmet(own[tag], rules) for tag in tags if tag in own}
    if tags and not under:
        return "Visible, but not counted under any of these tags."
    if under and all(under.values()):
        return " ".join(f'Hidden under "{tag}" by {unmet}' for tag, unmet in under.items())
    return None if rules.settings.enabled else "Not shown: the collection has enabled=false."


def _unmet(counted: Counted, rules: Rules) -> str | None:
    """Describe the threshold that the counts miss, as in "min_count: it has 1 of 2.", if any."""
    if not (rule := unmet_threshold(rules.settings, counted)):
        return None
    if rule == "guard":
        return (
            f"the guard: it has {people_behind(counted)} of {GUARD_VISITORS} different visitors. "
            "Approve it to show it now."
        )
    has = counted.learned if rule == "min_count" else counted.visitors
    return f"{rule}: it has {has} of {getattr(rules.settings, rule)}."


def _why_shown(stored: StoredSentence, rules: Rules, now: float) -> str:
    """Put into words why a visible sentence is visible, or how it is ranked."""
    if stored.is_pinned_at(now):
        return "Lifted by a pin."
    if withholds(rules.settings, stored.text):
        return "Visible: it is approved, so the guard does not apply."
    if not rules.is_catalogue and _unmet(replace(stored, seeded=0, approved=False), rules):
        why = "seeded" if stored.seeded else "approved"
        return f"Visible: it is {why}, so thresholds do not apply."
    by_count = rules.settings.ranking == "count" and not rules.settings.half_life
    return f"Visible, and ranked by its {'count' if by_count else 'score'}."
