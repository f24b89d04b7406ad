"""A sentence's daily totals. Kept in its own row, they go wherever the sentence goes."""

from dataclasses import dataclass, field
from datetime import date, timedelta
from operator import add, neg
from typing import NamedTuple

from pydantic import TypeAdapter

from autocomplete.results import DayTotals

DAYS_KEPT = 90
MAX_UNANSWERED_TEXTS = 8
"""For each sentence."""


class Day(NamedTuple):
    searches: int = 0
    picked: int = 0
    keystrokes_saved: int = 0

    def plus(self, other: "Day") -> "Day":
        return Day._make(map(add, self, other))


Days = dict[int, Day]
"""By the number of the day since 1970."""


def add_days(days: Days, more: Days, *, back: bool = False) -> None:
    for number, day in more.items():
        total = days.pop(number, Day()).plus(Day._make(map(neg, day)) if back else day)
        if total.searches > 0:
            days[number] = Day._make(max(part, 0) for part in total)


def date_of(number: int) -> date:
    return date(1970, 1, 1) + timedelta(days=number)


def day_totals(days: Days) -> list[DayTotals]:
    return [DayTotals(date_of(number), *day) for number, day in sorted(days.items())]


def trim_days(days: Days, today: int) -> None:
    for number in [number for number in days if number <= today - DAYS_KEPT]:
        del days[number]


@dataclass(slots=True)
class UnansweredText:
    """Something that was typed before this search, and had no suggestion."""

    days: Days = field(default_factory=dict)
    visitors: int = 0

    @property
    def searches(self) -> int:
        return sum(day.searches for day in self.days.values())


@dataclass(slots=True)
class DailyStats:
    days: Days = field(default_factory=dict)
    misses: dict[str, UnansweredText] = field(default_factory=dict)

    def trim(self, today: int) -> None:
        for days in (self.days, *(miss.days for miss in self.misses.values())):
            trim_days(days, today)
        self.misses = {typed: miss for typed, miss in self.misses.items() if miss.days}


_DAILY_STATS = TypeAdapter(DailyStats)


def parse_daily_stats(stored: str) -> DailyStats:
    return _DAILY_STATS.validate_json(stored)


def daily_stats_json(daily_stats: DailyStats) -> str | None:
    if not (daily_stats.days or daily_stats.misses):
        return None
    return _DAILY_STATS.dump_json(daily_stats, exclude_defaults=True).decode()
