"""Reading the dates of a column.

A date such as `2/3/2026` does not say which number is the month. It is read only if the other
dates of its column leave one possibility, as `1/25/2026` does.
"""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import UTC, date, datetime
from functools import cached_property, lru_cache

from autocomplete.errors import InvalidInputError
from autocomplete.features.files.values import shown

_MONTH_NAMES = """
    january february march april may june july august september october november december
""".split()
_MONTHS = {
    spelling: number for number, name in enumerate(_MONTH_NAMES, 1) for spelling in (name, name[:3])
}

# Seconds since 1970, or milli-, micro- or nanoseconds.
_UNIX_TIME = re.compile(r"\d{9,10}(?:\.\d+)?|\d{13}(?:\.\d+)?|\d{16}|\d{19}")
_YEAR_FIRST = re.compile(
    r"(?P<year>\d{4})[-/.](?P<month>\d\d?)(?:[-/.](?P<day>\d\d?))?(?P<time>.*)"
)
# In these, the order of day and month is not in doubt. Dots go with the day first.
_CLEAR_DATES = [
    _YEAR_FIRST,
    re.compile(r"(?P<day>\d\d?)\.(?P<month>\d\d?)\.(?P<year>\d{4})(?P<time>.*)"),
    re.compile(r"(?P<day>\d\d?)[-/ ](?P<month>[A-Za-z]{3,9})[-/ ](?P<year>\d{4})(?P<time>.*)"),
    re.compile(r"(?P<month>[A-Za-z]{3,9}) (?P<day>\d\d?),? (?P<year>\d{4})(?P<time>.*)"),
    re.compile(r"(?P<year>20\d\d)(?P<month>\d\d)(?P<day>\d\d)(?P<time>\d{6})"),
]
_LOCAL_DATE = re.compile(r"(?P<date>\d\d?[-/]\d\d?[-/](?:\d{4}|\d\d))(?P<time>(?:[ ,T].*)?)")
_CLOCK = re.compile(r"(?P<hour>\d\d?)(?P<rest>:[\d:.]+)\s*(?P<half>[AP]M)?\s*(?P<zone>.*)", re.I)

# Where the year, the month and the day are, in each order that a local date may have.
_ORDERS = {"month first": (2, 0, 1), "day first": (2, 1, 0), "year first": (0, 1, 2)}

# Times that look like numbers: counted from 1970, or written as 20260131 or 260131101500.
_DAY_DIGITS = r"\d\d(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])"
_HOUR_DIGITS = r"(?:[01]\d|2[0-3])[0-5]\d"
_TIMESTAMP = re.compile(
    r"1[3-9]\d{8}(?:\d{3}){0,3}(?:\.\d+)?"
    rf"|20{_DAY_DIGITS}(?:\d\d|{_HOUR_DIGITS}(?:[0-5]\d)?)?|{_DAY_DIGITS}{_HOUR_DIGITS}(?:[0-5]\d)?"
)


def are_timestamps(cells: Iterable[object]) -> bool:
    """Return True if most of these numbers look like moments in time, and so may be no counts."""
    texts = [text for cell in cells if cell is not None and (text := str(cell).strip())]
    return 2 * sum(_TIMESTAMP.fullmatch(text) is not None for text in texts) > len(texts)


class DateColumn:
    """Reads the cells of one column as moments. A time without a zone is in UTC."""

    def __init__(self, all_cells: Callable[[], Iterable[object]]) -> None:
        """`all_cells` reads the whole column afresh. It is called only if a date is ambiguous."""
        self._all_cells = all_cells

    def read(self, cell: object) -> datetime:
        """Return the moment, or raise InvalidInputError if the cell is no date or is ambiguous."""
        if cell is None or not (text := str(cell).strip().removesuffix(" UTC")):
            raise InvalidInputError("the date is missing")
        with suppress(ValueError):
            moment = self._parse(text)
            return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
        raise InvalidInputError(f"the date {shown(cell)} is unclear; write it like 2026-01-31")

    def _parse(self, text: str) -> datetime:
        """Return the moment, with or without a zone, or raise ValueError."""
        if _UNIX_TIME.fullmatch(text):
            digits = len(text.partition(".")[0])
            return datetime.fromtimestamp(float(text) / 10 ** max(digits - 10, 0), UTC)
        if found := _LOCAL_DATE.fullmatch(text):
            return _at_time(self._local_day(found["date"]), found["time"])
        for pattern in _CLEAR_DATES:
            if found := pattern.fullmatch(text):
                month = _MONTHS.get(found["month"].lower()) or int(found["month"])
                day = date(int(found["year"]), month, int(found["day"] or 1))
                return _at_time(day, found["time"])
        return datetime.fromisoformat(text)

    def _local_day(self, text: str) -> date:
        """Return the one day that a date such as `2/3/2026` can mean here, or raise ValueError."""
        readings = _readings(text)
        days = set(readings.values())
        if len(days) > 1:
            days = {day for order, day in readings.items() if order in self._orders}
        if len(days) != 1:
            raise ValueError(text)
        return days.pop()

    @cached_property
    def _orders(self) -> set[str]:
        """Return the orders of day, month and year in which all of the column's dates exist."""
        orders = set(_ORDERS)
        for cell in self._all_cells():
            if found := _LOCAL_DATE.fullmatch(str(cell).strip()):
                orders.intersection_update(_readings(found["date"]) or orders)
        return orders


@lru_cache(maxsize=1000)
def _readings(text: str) -> dict[str, date]:
    """Return the day that a local date means in each order in which it exists."""
    numbers = re.split("[-/]", text)
    readings = {}
    for order, places in _ORDERS.items():
        year, month, day = (numbers[place] for place in places)
        if len(year) > 1:
            with suppress(ValueError):
                century = 2000 if len(year) == 2 else 0
                readings[order] = date(century + int(year), int(month), int(day))
    return readings


def _at_time(day: date, time: str) -> datetime:
    """Combine a day with what follows it in a cell, such as ` 3:04 PM` or `:10:00:00 +0100`."""
    time = time.lstrip(" ,T:_") or "00:00"
    if found := _CLOCK.fullmatch(time):
        hour = int(found["hour"])
        if found["half"]:
            hour = hour % 12 + (12 if found["half"].upper() == "PM" else 0)
        time = f"{hour:02}{found['rest']}{found['zone']}"
    return datetime.fromisoformat(f"{day}T{time}")
