"""Checking the rows that a program, a migration or a file hands over to be counted."""

import json
from collections.abc import Iterable, Iterator, Mapping
from copy import deepcopy
from typing import Annotated, Any, NamedTuple

from pydantic import BaseModel, Field

from autocomplete.core.counts import Count, Tally
from autocomplete.core.decay import DecayedCount
from autocomplete.core.rules import unmet_threshold
from autocomplete.core.settings import DEFAULTS_BY_KIND
from autocomplete.core.text import MAX_COUNT, Matching, check_count
from autocomplete.core.validation import check_results, clean_data, clean_tags, describe_unknown
from autocomplete.errors import InvalidInputError
from autocomplete.features.insight.daily_stats import DailyStats

Rows = Mapping[str, int] | Iterable[tuple[str, int] | Mapping[str, Any]]
"""What a caller may give: counts by text, pairs of a text and a count, or mappings of fields."""

_Time = Annotated[float, Field(ge=0, le=2**37)]


class Exported(BaseModel):
    """The fields that only our own JSON Lines export holds, which let an import restore them."""

    learned: Count = 0
    visitors: Annotated[Count, Field(le=MAX_COUNT)] = 0
    from_visitors: Count | None = None
    """It is there wherever `visitors` is, except in the exports from before the guard."""
    from_logs: Count = 0
    pinned: bool = False
    spellings: Annotated[dict[str, Count], Field(max_length=8)] | None = None
    used_at: Annotated[int, Field(ge=0, le=2**37)] | None = None
    created_at: Annotated[int, Field(ge=0, le=2**37)] | None = None
    """The time of the first use. It is left out where it equals `used_at`."""
    approved: bool = False
    pin_start: _Time | None = None
    pin_end: _Time | None = None
    tag_counts: dict[str, Tally] = {}
    heat: DecayedCount | None = None
    insight: DailyStats | None = None

    def tallies(self, count: int) -> tuple[Tally, dict[str, Tally]]:
        """Return the counts of a sentence with this count and this history, and those of its tags.

        Where an export does not say whose searches they are, those with visitors are theirs.
        """
        whole = Tally(count - self.learned, self.learned, self.visitors, self.approved, self.heat)
        whole.from_visitors, whole.from_logs = self.from_visitors or 0, self.from_logs
        tags = deepcopy(self.tag_counts)
        for tally in (whole, *tags.values()):
            if self.from_visitors is None and tally.visitors:
                tally.from_visitors = tally.learned
        return whole, tags

    def is_waiting(self, count: int) -> bool:
        """Return True if the guard would make such a sentence wait, now or once its pin ends."""
        is_pinned_for_good = self.pinned and not (self.pin_start or self.pin_end)
        return not is_pinned_for_good and waits_for_the_guard(self.tallies(count)[0])


def waits_for_the_guard(counts: Tally) -> bool:
    return unmet_threshold(DEFAULTS_BY_KIND["searches"], counts) == "guard"


class Row(NamedTuple):
    """One checked row, whose text, tags and data are already clean."""

    text: str
    times: int
    tags: tuple[str, ...] = ()
    data: str = ""
    results: int | None = None
    at: float | None = None
    """The time of the searches, if the row has a date."""
    visitor: str | None = None
    exported: Exported | None = None
    guarded: bool = False
    """Whether the file's writer marked the text as literal, so that it is not a report's label."""


_KEYS = ("text", "count", "tags", "data", "results", "visitors")


def clean_rows(rows: Rows, matching: Matching) -> Iterator[Row]:
    """Yield the rows that a program gives, checked and cleaned. A count may be zero.

    Raises InvalidInputError, with the row's number, on reaching a row that is invalid.
    """
    for number, given in enumerate(rows.items() if isinstance(rows, Mapping) else rows, 1):
        try:
            row = _clean_row(given, matching)
        except InvalidInputError as error:
            raise InvalidInputError(f"Row {number}: {error}") from None
        yield row


def _clean_row(given: Any, matching: Matching) -> Row:
    """Return the row for a pair or a mapping, or raise InvalidInputError."""
    if not isinstance(given, Mapping):
        if isinstance(given, str) or not hasattr(given, "__len__") or len(given) != 2:
            raise InvalidInputError("Give a pair of a text and a count.")
        return Row(matching.clean(given[0]), check_count(given[1], minimum=0))
    for key in given:
        if key not in _KEYS:
            raise InvalidInputError(describe_unknown(str(key), _KEYS, "key"))
    row = Row(
        matching.clean(given.get("text", "")),
        check_count(given.get("count", 1), minimum=0),
        clean_tags(given.get("tags")),
        clean_data(given.get("data")),
        check_results(given.get("results")),
    )
    return with_visitors(row, check_count(given["visitors"])) if "visitors" in given else row


def with_visitors(row: Row, visitors: int) -> Row:
    """Return the row as the searches of so many visitors, who are not named."""
    times = row.times
    exported = Exported(learned=times, from_visitors=times, visitors=min(visitors, times))
    return row._replace(exported=exported)


def as_mapping(row: Row) -> dict[str, Any]:
    """Return the row as a mapping that `clean_rows` accepts, without its empty fields."""
    data = json.loads(row.data) if row.data else None
    visitors = row.exported.visitors if row.exported else None
    values = row.text, row.times, list(row.tags) or None, data, row.results, visitors
    return {key: value for key, value in zip(_KEYS, values, strict=True) if value is not None}
