"""Sentences that a program, a migration or a file hands over."""

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Annotated, Any, NamedTuple

from pydantic import BaseModel, Field

from autocomplete.errors import InvalidInputError
from autocomplete.model.daily_stats import DailyStats
from autocomplete.model.decay import DecayedCount
from autocomplete.model.details import Count, Tally, check_results, clean_data, clean_tags
from autocomplete.model.text import MAX_COUNT, Matching, check_count
from autocomplete.model.validation import describe_unknown

Rows = Mapping[str, int] | Iterable[tuple[str, int] | Mapping[str, Any]]

_Time = Annotated[float, Field(ge=0, le=2**37)]


class Exported(BaseModel):
    """What only our JSON Lines export holds."""

    learned: Count = 0
    visitors: Annotated[Count, Field(le=MAX_COUNT)] = 0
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


class Row(NamedTuple):
    """Clean."""

    text: str
    times: int
    tags: tuple[str, ...] = ()
    data: str = ""
    results: int | None = None
    at: float | None = None
    visitor: str | None = None
    exported: Exported | None = None
    guarded: bool = False
    """A file's writer marked it as a text, so it is no report's label."""


_KEYS = ("text", "count", "tags", "data", "results")


def clean_rows(rows: Rows, matching: Matching) -> Iterator[Row]:
    """Check the rows that a program gives. An error names the row. A count may be zero."""
    for number, given in enumerate(rows.items() if isinstance(rows, Mapping) else rows, 1):
        try:
            row = _clean_row(given, matching)
        except InvalidInputError as error:
            raise InvalidInputError(f"Row {number}: {error}") from None
        yield row


def _clean_row(given: Any, matching: Matching) -> Row:
    if not isinstance(given, Mapping):
        if isinstance(given, str) or not hasattr(given, "__len__") or len(given) != 2:
            raise InvalidInputError("Give a pair of a text and a count.")
        return Row(matching.clean(given[0]), check_count(given[1], minimum=0))
    for key in given:
        if key not in _KEYS:
            raise InvalidInputError(describe_unknown(str(key), _KEYS, "key"))
    return Row(
        matching.clean(given.get("text", "")),
        check_count(given.get("count", 1), minimum=0),
        clean_tags(given.get("tags")),
        clean_data(given.get("data")),
        check_results(given.get("results")),
    )


def as_mapping(row: Row) -> dict[str, Any]:
    """As `clean_rows` takes it."""
    data = json.loads(row.data) if row.data else None
    values = row.text, row.times, list(row.tags) or None, data, row.results
    return {key: value for key, value in zip(_KEYS, values, strict=True) if value is not None}
