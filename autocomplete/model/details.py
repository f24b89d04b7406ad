"""What a sentence may carry beside its counts: tags, data, a pin's times and reports.

These details are stored as JSON in one column, which is empty for most sentences. This module also
checks them when a caller supplies them.
"""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import Field, TypeAdapter

from autocomplete.errors import InvalidInputError
from autocomplete.model.decay import DecayedCount
from autocomplete.model.reports import ResultsReport
from autocomplete.model.text import FOLDED, MAX_COUNT, as_list

MAX_TAGS = 2000
"""The most tags that a collection may have."""
MAX_TAGS_ON_A_COMMIT = 8
MAX_TAGS_AT_ONCE = 64
"""The most tags on a seed or an imported row, or in a request for suggestions."""
MAX_TAG_LENGTH = 64
MAX_DATA_BYTES = 2048
_MAX_CONTAINERS = 150  # The parsers of answers and exports could not read deeper nesting.
Count = Annotated[int, Field(ge=0)]


@dataclass(slots=True)
class Tally:
    """A sentence's counts, either as a whole or under one tag."""

    seeded: Count = 0
    learned: Count = 0
    visitors: Count = 0
    approved: bool = False
    heat: DecayedCount | None = None
    """The decayed form of the learned count. The field's name is a stored JSON key."""
    from_visitors: Count = field(default=0, kw_only=True)
    """How much of the learned count came from outsiders, or from named visitors and users."""
    from_logs: Count = field(default=0, kw_only=True)
    """How much of it came from files that name no visitors. The rest is the owner's own."""

    def fit_to_learned(self) -> None:
        """Lower the numbers that are parts of the learned count, where they exceed it."""
        if self.visitors > self.learned:
            self.visitors = self.learned
        if self.from_visitors + self.from_logs > self.learned:
            self.from_visitors = min(self.from_visitors, self.learned)
            self.from_logs = self.learned - self.from_visitors


class Pin(NamedTuple):
    """A pin, with the times between which it is in force."""

    start: float | None = None
    end: float | None = None

    def is_in_force(self, now: float) -> bool:
        return (self.start is None or self.start <= now) and (self.end is None or now < self.end)

    def described(self) -> dict[str, str] | Literal[True]:
        """Return its times by name in ISO format, or True if it has none."""
        times = {name: at for name, at in self._asdict().items() if at is not None}
        return {n: datetime.fromtimestamp(at, UTC).isoformat() for n, at in times.items()} or True

    def next_change(self, now: float) -> float | None:
        """Return the time at which the pin next starts or ends, if it does."""
        return min((time for time in self if time is not None and time > now), default=None)


@dataclass(slots=True)
class Details:
    """The JSON in a sentence's column `details`."""

    tags: dict[str, Tally] = field(default_factory=dict)
    data: str = ""
    """A JSON object as text, in the form that `clean_data` returns."""
    heat: DecayedCount | None = None
    pin_start: float | None = None
    pin_end: float | None = None
    word: tuple[int | None, float, int] | None = None
    """The first three fields of the report of results that stands. Release 1.1 reads only this."""
    reports: list[ResultsReport] = field(default_factory=list)
    """All of the reports, unless `word` says everything about them."""
    keywords: tuple[str, ...] = ()
    """The further texts by which an item is found."""

    @property
    def pin(self) -> Pin:
        """The sentence's pin, if its column `pinned` says that it has one."""
        return Pin(self.pin_start, self.pin_end)


_DETAILS = TypeAdapter(Details)
NO_DETAILS = Details()
"""The details of a sentence that has none. This instance is shared, so never change it."""


def parse_details(stored: str | None) -> Details:
    """Return the details in a stored column. An empty one gives the shared NO_DETAILS."""
    return _DETAILS.validate_json(stored) if stored else NO_DETAILS


def details_json(details: Details) -> str | None:
    """Return the JSON to store for the details, or None if there are none."""
    if details == NO_DETAILS:
        return None
    return _DETAILS.dump_json(details, exclude_defaults=True).decode()


def clean_tag(tag: str) -> str:
    """Return the tag as it is stored, which ignores case, or raise InvalidInputError."""
    try:
        clean = FOLDED.key(FOLDED.clean(tag))
    except InvalidInputError:
        clean = ""
    if not 0 < len(clean) <= MAX_TAG_LENGTH or "," in clean:
        raise InvalidInputError(
            f"A tag is a text of 1 to {MAX_TAG_LENGTH} characters, without a comma. Change it."
        )
    return clean


def clean_tags(tags: str | Iterable[str] | None, most: int = MAX_TAGS_AT_ONCE) -> tuple[str, ...]:
    """Return the distinct clean tags in a list, or in a text with commas between them.

    Raises InvalidInputError if one is invalid, or if more than `most` are given.
    """
    if tags is None or tags == ():
        return ()
    if isinstance(tags, str):
        tags = filter(str.strip, tags.split(","))
    if not isinstance(tags, Iterable):
        raise InvalidInputError("Give the tags as a list of texts.")
    given = as_list(tags)
    if len(given) > most:
        raise InvalidInputError(f"There are {len(given)} tags; the limit is {most}. Give fewer.")
    return tuple(dict.fromkeys(map(clean_tag, given)))


def clean_data(data: dict[str, Any] | None) -> str:
    """Return a sentence's data as compact JSON, or an empty text if there is none.

    Raises InvalidInputError unless it is a JSON object within the limits on size.
    """
    if data is not None and not isinstance(data, dict):
        raise InvalidInputError('The data must be a JSON object, such as {"url": "/desks"}.')
    try:
        text = json.dumps(data, ensure_ascii=False, separators=(",", ":"), allow_nan=False)
        size = len(text.encode())
    except (TypeError, ValueError, RecursionError):
        raise InvalidInputError(
            "The data has a value that cannot be written as JSON. Remove it."
        ) from None
    if size > MAX_DATA_BYTES or text.count("[") + text.count("{") > _MAX_CONTAINERS:
        raise InvalidInputError(
            f"The data takes {size:,} bytes as JSON. The limit is {MAX_DATA_BYTES:,}, "
            f"with {_MAX_CONTAINERS} lists and objects. Shorten it."
        )
    return text if data else ""


def check_results(results: int | None) -> int | None:
    """Return a number of results, or None, unchanged. Raises InvalidInputError for all else."""
    if results is not None and (type(results) is not int or not 0 <= results <= MAX_COUNT):
        raise InvalidInputError("The number of results must be an integer from 0.")
    return results


def check_pin_times(
    start: datetime | None, end: datetime | None
) -> tuple[float | None, float | None]:
    """Return a pin's start and end as seconds since 1970. Either may be None.

    Raises InvalidInputError if a time has no zone or is out of range, or if the end is not after
    the start.
    """
    for moment in (start, end):
        if moment is not None and (not isinstance(moment, datetime) or moment.utcoffset() is None):
            raise InvalidInputError(
                "A pin's start and end are times with a zone. Add one, such as UTC."
            )
        if moment is not None and not 1970 < moment.year < 9999:
            raise InvalidInputError("A pin's start and end are after 1970. Leave one out instead.")
    if start and end and end <= start:
        raise InvalidInputError("The pin would end before it starts. Give a later end.")
    return start.timestamp() if start else None, end.timestamp() if end else None
