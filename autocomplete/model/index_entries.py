"""From a stored row to what the index holds of it."""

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
    entry: Entry | None = None
    """None if it is hidden or gone."""
    tagged: Mapping[str, Entry] = MappingProxyType({})
    """Under each tag whose own counts pass the thresholds."""
    without_results: bool = False
    changes_at: float | None = None
    """When its pin starts or ends."""


NOTHING = IndexEntries()


def index_entries_of(row: FeedRow, rules: Rules, ranking: Ranking, now: float) -> IndexEntries:
    """The ranking is that of the index, which may be older than the rules."""
    text, details = row.text or row.key, parse_details(row.details) if row.details else NO_DETAILS
    pin, is_pinned, changes_at = None, False, None
    if row.pinned:
        pin = details.pin
        is_pinned, changes_at = pin.is_in_force(now), pin.next_change(now)
    if hidden_by := rules.hidden_by(text, row, pin, now):
        waits = hidden_by not in ("block", "no_results")
        return IndexEntries(None, {}, row.results == 0, changes_at if waits else None)
    folded, count, life = rules.matching.fold(text), count_of(row.seeded, row.learned), None
    if ranking.half_life:
        life = PeriodOfUse(row.created_at, row.used_at, now)
        points = ranking.points_of(row.seeded, row.learned, details.heat, life, folded)
    else:
        points = ranking.points(count, folded)
    rank, aligned = rank_of(points, is_pinned), is_aligned(text, folded)
    entry = Entry(rank, folded, row.key, text, count, aligned, "", details.data)
    if not details.tags:
        return IndexEntries(entry, NOTHING.tagged, False, changes_at)
    tagged = {
        tag: entry._replace(
            rank=rank_of(
                ranking.points_of(own.seeded, own.learned, own.heat, life, folded), is_pinned
            ),
            times=count_of(own.seeded, own.learned),
        )
        for tag, own in details.tags.items()
        if not unmet_threshold(rules.settings, own)
    }
    return IndexEntries(entry._replace(tags=",".join(tagged)), tagged, False, changes_at)
