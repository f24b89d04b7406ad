"""Turning a sentence's stored row into the entries that the index holds for it.

Building a segment and following the feed both use this one function, so they always agree.
"""

from collections.abc import Mapping
from types import MappingProxyType
from typing import NamedTuple

from autocomplete.model.decay import PeriodOfUse
from autocomplete.model.details import NO_DETAILS, parse_details
from autocomplete.model.ranking import Ranking
from autocomplete.model.sentences import Entry, FeedRow, count_of, rank_of
from autocomplete.model.text import is_aligned
from autocomplete.model.visibility import Rules, unmet_threshold


class IndexEntries(NamedTuple):
    """All that the index needs to know about one sentence."""

    entry: Entry | None = None
    """The entry for look-ups without a tag, or None if the sentence is hidden or gone."""
    tagged: Mapping[str, Entry] = MappingProxyType({})
    """An entry for each tag under which the sentence's counts pass the thresholds.

    An item has none, because it ranks the same under each of its tags as it does overall.
    """
    without_results: bool = False
    """Whether its search last returned no results."""
    changes_at: float | None = None
    """The time at which these entries go out of date, because a pin starts or ends."""


NOTHING = IndexEntries()


def index_entries_of(row: FeedRow, rules: Rules, ranking: Ranking, now: float) -> IndexEntries:
    """Return the entries for a row under these rules, at the time `now`.

    Pass the ranking of the index that will hold them, which may be older than the rules.
    """
    text = row.text or row.key
    details = parse_details(row.details) if row.details else NO_DETAILS
    pin, is_pinned, changes_at = None, False, None
    if row.pinned:
        pin = details.pin
        is_pinned, changes_at = pin.is_in_force(now), pin.next_change(now)
    if hidden_by := rules.hidden_by(text, row, pin, now):
        a_pin_would_show_it = hidden_by not in ("block", "no_results")
        return IndexEntries(None, {}, row.results == 0, changes_at if a_pin_would_show_it else None)
    folded, count, period = rules.matching.fold(text), count_of(row.seeded, row.learned), None
    if ranking.half_life:
        period = PeriodOfUse(row.created_at, row.used_at, now)
        points = ranking.points_of(row.seeded, row.learned, details.heat, period, folded)
    else:
        points = ranking.points(count, folded)
    rank, aligned = rank_of(points, is_pinned), is_aligned(text, folded)
    if rules.is_catalogue:
        extras = ",".join(sorted(details.tags)), details.data, "\n".join(details.keywords)
        entry = Entry(rank, folded, row.key, text, count, aligned, *extras)
        return IndexEntries(entry, NOTHING.tagged, False, changes_at)
    entry = Entry(rank, folded, row.key, text, count, aligned, "", details.data)
    if not details.tags:
        return IndexEntries(entry, NOTHING.tagged, False, changes_at)
    tagged = {
        tag: entry._replace(
            rank=rank_of(
                ranking.points_of(own.seeded, own.learned, own.heat, period, folded), is_pinned
            ),
            times=count_of(own.seeded, own.learned),
        )
        for tag, own in details.tags.items()
        if not unmet_threshold(rules.settings, own)
    }
    best_first = sorted(tagged, key=lambda tag: (tagged[tag].rank, tag))
    return IndexEntries(entry._replace(tags=",".join(best_first)), tagged, False, changes_at)
