"""A sentence's daily statistics, in the form in which they are exported and shown."""

from dataclasses import dataclass, field
from datetime import date, timedelta
from typing import NamedTuple

from autocomplete.results import DayTotals

MAX_UNANSWERED_TEXTS = 8
"""The most unanswered texts that one sentence keeps."""


class Day(NamedTuple):
    """One day's searches for a sentence, how many were picked, and the keystrokes that saved."""

    searches: int = 0
    picked: int = 0
    keystrokes_saved: int = 0


Days = dict[int, Day]
"""Statistics by the number of the day, counted in UTC from 1 January 1970."""


def date_of(number: int) -> date:
    return date(1970, 1, 1) + timedelta(days=number)


def day_totals(days: Days) -> list[DayTotals]:
    """Return the days in the form of the public API, oldest first."""
    return [DayTotals(date_of(number), *day) for number, day in sorted(days.items())]


@dataclass(slots=True)
class UnansweredText:
    """The statistics of a text that was typed before this search, and got no suggestion."""

    days: Days = field(default_factory=dict)
    visitors: int = 0


@dataclass(slots=True)
class DailyStats:
    """A sentence's searches by day, and the unanswered texts that led to it."""

    days: Days = field(default_factory=dict)
    misses: dict[str, UnansweredText] = field(default_factory=dict)
    """The unanswered texts, by what was typed. The field's name is a key in exports."""
