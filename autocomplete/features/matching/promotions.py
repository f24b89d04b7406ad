"""Moving matches into or up a finished list: preferred tags, and the sentence typed in full."""

from autocomplete.core.entries import is_pinned
from autocomplete.core.rules import Rules
from autocomplete.features.matching import near_duplicates
from autocomplete.features.matching.collector import Match, merged
from autocomplete.features.matching.languages import languages_of


def put_first(preferred: list[Match], rest: list[Match], limit: int, rules: Rules) -> list[Match]:
    """Return up to `limit` distinct matches, with the preferred ones before the rest.

    A preference never puts a guess before a sentence that holds what was typed, and a guess never
    takes the place of such a sentence.
    """
    if not all(match.stage.is_guess for match in rest):
        preferred = [match for match in preferred if not match.stage.is_guess]
    matches = preferred.copy()
    for match in rest:
        if not any(_is_repeat(match, earlier, rules) for earlier in preferred):
            matches.append(match)
    return _shortened(matches, limit)


def _shortened(matches: list[Match], limit: int) -> list[Match]:
    """Return the first `limit` matches, in their order, with guesses the first to be dropped."""
    kept = sorted(range(len(matches)), key=lambda at: matches[at].stage.is_guess)[:limit]
    return [matches[at] for at in sorted(kept)]


def _is_repeat(match: Match, earlier: Match, rules: Rules) -> bool:
    if match.entry.key == earlier.entry.key or merged(earlier, match, rules):
        return True
    return match.kind == "tail" and match.entry.folded == earlier.entry.folded


def include(typed_in_full: Match, matches: list[Match], limit: int, rules: Rules) -> list[Match]:
    """Return the matches with the sentence that was typed in full, which they lack, among them.

    It takes the place of its variant, unless that is pinned, or else the last place.
    """
    entry = typed_in_full.entry
    for at, match in enumerate(matches if rules.settings.merge_similar else ()):
        other = match.entry
        may_give_way = not is_pinned(other.rank) and near_duplicates.may_be(entry, other)
        if may_give_way and near_duplicates.are_variants(entry, other, languages_of(rules)):
            return [*matches[:at], typed_in_full, *matches[at + 1 :]]
    return [*_shortened(matches, limit - 1), typed_in_full]
