"""Reports from the sentences' daily totals, and trimming those."""

from collections import Counter
from collections.abc import Iterator
from functools import reduce
from heapq import nsmallest
from typing import NamedTuple

from sqlalchemy import bindparam, select

from autocomplete.clock import DAY
from autocomplete.db.schema import in_collection, sentences
from autocomplete.db.transaction import CHUNK, Transaction
from autocomplete.model.daily_stats import (
    DAYS_KEPT,
    Day,
    Days,
    UnansweredText,
    add_days,
    date_of,
    parse_daily_stats,
)
from autocomplete.model.personal import holds_personal_data
from autocomplete.model.visibility import Rules
from autocomplete.results import DayTotals, Insight, Searched
from autocomplete.store import feed
from autocomplete.store.change import Change
from autocomplete.store.sentence_rows import ALIVE

_row = sentences.c
_EXPIRED = select(_row.key).where(
    in_collection(sentences),
    _row.key > bindparam("after"),
    _row.insight.is_not(None),
    _row.used_at < bindparam("before"),
)


class _Used(NamedTuple):
    key: str
    text: str | None
    insight: str


def _searches(days: Days, period: range) -> int:
    return sum(day.searches for number, day in days.items() if number in period)


def report(
    tx: Transaction, name: str, rules: Rules, period: range, limit: int, without: list[Searched]
) -> Insight:
    """`period` holds numbers of days. It is compared with as many before it."""
    earlier = range(period.start - len(period), period.start)
    used = ALIVE & _row.insight.is_not(None) & (_row.used_at >= earlier.start * DAY)
    totals: Days = {}
    top: list[Searched] = []
    rising: list[Searched] = []
    misses = _Misses(period, earlier)
    for rows in feed.scan(tx, name, _Used, used):
        page = []
        for row in rows:
            daily_stats = parse_daily_stats(row.insight)
            add_days(
                totals,
                {number: day for number, day in daily_stats.days.items() if number in period},
            )
            if count := _searches(daily_stats.days, period):
                page.append(
                    Searched(row.text or row.key, count, _searches(daily_stats.days, earlier))
                )
            for typed, miss in daily_stats.misses.items():
                misses.add(typed, miss)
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
        rising=rising,
        without_results=without,
        unanswered=nsmallest(limit, misses.shown(rules), _by_count),
    )


def _by_count(each: Searched) -> tuple[int, str]:
    return -each.count, each.text


def _by_rise(each: Searched) -> tuple[int, str]:
    return each.before - each.count, each.text


class _Misses:
    def __init__(self, period: range, earlier: range) -> None:
        self._period, self._earlier = period, earlier
        self._counts: Counter[str] = Counter()
        self._before: Counter[str] = Counter()
        self._visitors: Counter[str] = Counter()

    def add(self, typed: str, miss: UnansweredText) -> None:
        self._counts[typed] += _searches(miss.days, self._period)
        self._before[typed] += _searches(miss.days, self._earlier)
        # Not their sum: one visitor may have gone on to several searches.
        self._visitors[typed] = max(self._visitors[typed], miss.visitors, 1)

    def shown(self, rules: Rules) -> Iterator[Searched]:
        settings = rules.settings
        for typed, count in self._counts.items():
            common = count >= settings.min_count and self._visitors[typed] >= settings.min_visitors
            personal = common and settings.ignore_personal_data and holds_personal_data(typed)
            if common and not personal and not rules.blocklist.find(typed):
                yield Searched(typed, count, self._before[typed])


def expired(tx: Transaction, name: str, after: str) -> list[str]:
    """The next chunk of the keys whose totals are all too old. The others trim theirs when used."""
    query, before = _EXPIRED.order_by(_row.key).limit(CHUNK), tx.now() - DAYS_KEPT * DAY
    return list(tx.run(query, name=name, after=after, before=before).scalars())


def trim(change: Change, keys: list[str]) -> None:
    """Drop the daily totals of these sentences that are too old for any report."""
    stored = change.load(keys)
    for key in keys:
        stored[key].daily_stats.trim(change.now // DAY)
