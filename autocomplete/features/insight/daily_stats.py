"""A sentence's daily statistics, from which the insight reports are made.

They are kept in the sentence's own row, so they are exported and deleted together with it.
"""

from dataclasses import dataclass, field
from datetime import date, timedelta
from operator import add, neg
from typing import NamedTuple

from pydantic import TypeAdapter

from autocomplete.results import DayTotals

DAYS_KEPT = 90
MAX_UNANSWERED_TEXTS = 8
"""The most unanswered texts that one sentence keeps."""


class Day(NamedTuple):
    """One day's searches for a sentence, how many were picked, and the keystrokes that saved."""

    searches: int = 0
    picked: int = 0
    keystrokes_saved: int = 0

    def plus(self, other: "Day") -> "Day":
        return Day._make(map(add, self, other))


Days = dict[int, Day]
"""Statistics by the number of the day, counted in UTC from 1 January 1970."""


def add_days(days: Days, more: Days, *, subtract: bool = False) -> None:
    """Add `more` to `days` in place, or subtract it if `subtract` is true.

    No number falls below zero, and a day that is left without searches is removed.
    """
    for number, day in more.items():
        difference = Day._make(map(neg, day)) if subtract else day
        total = days.pop(number, Day()).plus(difference)
        if total.searches > 0:
            days[number] = Day._make(max(part, 0) for part in total)


def date_of(number: int) -> date:
    return date(1970, 1, 1) + timedelta(days=number)


def day_totals(days: Days) -> list[DayTotals]:
    """Return the days in the form of the public API, oldest first."""
    return [DayTotals(date_of(number), *day) for number, day in sorted(days.items())]


def trim_days(days: Days, today: int) -> None:
    """Remove, in place, the days that are too old for any report."""
    for number in [number for number in days if number <= today - DAYS_KEPT]:
        del days[number]


@dataclass(slots=True)
class UnansweredText:
    """The statistics of a text that was typed before this search, and got no suggestion."""

    days: Days = field(default_factory=dict)
    visitors: int = 0

    @property
    def searches(self) -> int:
        return sum(day.searches for day in self.days.values())


@dataclass(slots=True)
class DailyStats:
    """A sentence's searches by day, and the unanswered texts that led to it."""

    days: Days = field(default_factory=dict)
    misses: dict[str, UnansweredText] = field(default_factory=dict)
    """The unanswered texts, by what was typed. The field's name is a stored JSON key."""

    def trim(self, today: int) -> None:
        """Remove the days that are too old, and the unanswered texts that then have none."""
        for days in (self.days, *(miss.days for miss in self.misses.values())):
            trim_days(days, today)
        self.misses = {typed: miss for typed, miss in self.misses.items() if miss.days}


_DAILY_STATS = TypeAdapter(DailyStats)


def parse_daily_stats(stored: str) -> DailyStats:
    return _DAILY_STATS.validate_json(stored)


def daily_stats_json(daily_stats: DailyStats) -> str | None:
    """Return the JSON to store for the statistics, or None if they are empty."""
    if not (daily_stats.days or daily_stats.misses):
        return None
    return _DAILY_STATS.dump_json(daily_stats, exclude_defaults=True).decode()
