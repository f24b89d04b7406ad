"""The insight report, which is summed from the sentences' daily statistics, and trimming those."""

from collections import Counter
from collections.abc import Iterator
from functools import reduce
from heapq import nsmallest
from typing import NamedTuple

from sqlalchemy import bindparam, select

from autocomplete.clock import DAY
from autocomplete.core import feed
from autocomplete.core.change import Change
from autocomplete.core.rules import Rules
from autocomplete.core.sentence_rows import ALIVE
from autocomplete.core.tables import sentences
from autocomplete.db.schema import in_collection
from autocomplete.db.transaction import CHUNK, Transaction
from autocomplete.features.guard.personal import holds_personal_data
from autocomplete.features.insight.daily_stats import (
    DAYS_KEPT,
    Day,
    Days,
    UnansweredText,
    add_days,
    date_of,
    parse_daily_stats,
)
from autocomplete.results import DayTotals, Insight, Searched

_row = sentences.c
_EXPIRED = select(_row.key).where(
    in_collection(sentences),
    _row.key > bindparam("after"),
    _row.insight.is_not(None),
    _row.used_at < bindparam("before"),
)


class _DailyStatsRow(NamedTuple):
    """The columns of a sentence from which the insight reports are made."""

    key: str
    text: str | None
    insight: str
    approved: bool | None
    pinned: bool


def _searches(days: Days, period: range) -> int:
    """Return the number of searches on the days of the period."""
    return sum(day.searches for number, day in days.items() if number in period)


def report(
    tx: Transaction,
    name: str,
    rules: Rules,
    period: range,
    limit: int,
    without_results: list[Searched],
) -> Insight:
    """Scan the collection, and return its report with at most `limit` entries in each list.

    `period` holds numbers of days since 1970, and is compared with as many days before it.
    `without_results` goes into the report as it is.
    """
    earlier = range(period.start - len(period), period.start)
    used = ALIVE & _row.insight.is_not(None) & (_row.used_at >= earlier.start * DAY)
    totals: Days = {}
    top: list[Searched] = []
    rising: list[Searched] = []
    misses = _UnansweredTexts(period, earlier)
    for rows in feed.scan(tx, name, _DailyStatsRow, used):
        page = []
        for row in rows:
            daily_stats = parse_daily_stats(row.insight)
            add_days(
                totals,
                {number: day for number, day in daily_stats.days.items() if number in period},
            )
            text = row.text or row.key
            if rules.withholds(text, bool(row.approved or row.pinned)):
                continue  # What was typed before it is most likely a part of it.
            if count := _searches(daily_stats.days, period):
                page.append(Searched(text, count, _searches(daily_stats.days, earlier)))
            for typed, unanswered in daily_stats.misses.items():
                misses.add(typed, unanswered)
        top = nsmallest(limit, top + page, _by_count)
        rising = nsmallest(limit, rising + [e for e in page if e.count > e.before], _by_rise)
    whole = reduce(Day.plus, totals.values(), Day())
    return Insight(
        first_day=date_of(period.start),
        last_day=date_of(period.stop - 1),
        searches=whole.searches,
        picked=whole.picked,
        picked_share=whole.picked / whole.searches if whole.searches else None,
        keystrokes_saved=whole.keystrokes_saved,
        days=[DayTotals(date_of(number), *totals.get(number, Day())) for number in period],
        top=top,
        rising=rising if earlier.start > tx.now() // DAY - DAYS_KEPT else [],
        without_results=without_results,
        unanswered=nsmallest(limit, misses.shown(rules), _by_count),
    )


def _by_count(each: Searched) -> tuple[int, str]:
    return -each.count, each.text


def _by_rise(each: Searched) -> tuple[int, str]:
    return each.before - each.count, each.text


class _UnansweredTexts:
    """Sums up the unanswered texts of all sentences, for a period and the one before it."""

    def __init__(self, period: range, earlier: range) -> None:
        self._period, self._earlier = period, earlier
        self._counts: Counter[str] = Counter()
        self._before: Counter[str] = Counter()
        self._visitors: Counter[str] = Counter()

    def add(self, typed: str, unanswered: UnansweredText) -> None:
        self._counts[typed] += _searches(unanswered.days, self._period)
        self._before[typed] += _searches(unanswered.days, self._earlier)
        # The numbers are not added up, as one visitor may have gone on to several searches.
        self._visitors[typed] = max(self._visitors[typed], unanswered.visitors, 1)

    def shown(self, rules: Rules) -> Iterator[Searched]:
        """Yield the texts that meet the thresholds, and are neither blocked nor personal data."""
        settings = rules.settings
        for typed, count in self._counts.items():
            if count < settings.min_count or self._visitors[typed] < (settings.min_visitors or 1):
                continue
            is_ignored = settings.ignore_personal_data and holds_personal_data(typed)
            if not (is_ignored or rules.withholds(typed) or rules.blocklist.find(typed)):
                yield Searched(typed, count, self._before[typed])


def expired(tx: Transaction, name: str, after: str) -> list[str]:
    """Return the next chunk of the keys of sentences whose daily statistics are all too old.

    The other sentences trim theirs whenever they are committed.
    """
    query, before = _EXPIRED.order_by(_row.key).limit(CHUNK), tx.now() - DAYS_KEPT * DAY
    return list(tx.run(query, name=name, after=after, before=before).scalars())


def trim(change: Change, keys: list[str]) -> None:
    """Drop the daily statistics of these sentences that are too old for any report."""
    stored = change.load(keys)
    for key in keys:
        stored[key].daily_stats.trim(change.now // DAY)
