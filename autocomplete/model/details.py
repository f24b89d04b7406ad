"""What a sentence may carry beside its counts. It is stored as JSON, and most have none."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Annotated, Any, NamedTuple

from pydantic import Field, TypeAdapter

from autocomplete.errors import InvalidInputError
from autocomplete.model.fading import Heat
from autocomplete.model.text import FOLDED, MAX_COUNT, listed

MAX_TAGS = 2000
"""In a collection."""
MAX_TAGS_ON_A_COMMIT = 8
MAX_TAGS_AT_ONCE = 64
"""On a seed or an imported row, or in a question."""
MAX_TAG_LENGTH = 64
MAX_DATA_BYTES = 2048

Count = Annotated[int, Field(ge=0)]


@dataclass(slots=True)
class Tally:
    """A sentence's counts under one tag."""

    seeded: Count = 0
    learned: Count = 0
    visitors: Count = 0
    approved: bool = False
    heat: Heat | None = None

    @property
    def pinned(self) -> bool:
        """A pin lifts no sentence into a tag."""
        return False


class Word(NamedTuple):
    """On how many results a search finds."""

    results: int | None = None
    at: float = 0
    id: int = 0
    """Tells `forget` whether a visitor's word is still the latest."""


@dataclass(slots=True)
class Details:
    tags: dict[str, Tally] = field(default_factory=dict)
    data: str = ""
    """A JSON object, as `clean_data` gives it."""
    heat: Heat | None = None
    pin_start: float | None = None
    pin_end: float | None = None
    word: Word | None = None

    def is_in_season(self, now: float) -> bool:
        started = self.pin_start is None or self.pin_start <= now
        return started and (self.pin_end is None or now < self.pin_end)

    def next_change(self, now: float) -> float | None:
        times = (self.pin_start, self.pin_end)
        return min((time for time in times if time is not None and time > now), default=None)


_DETAILS = TypeAdapter(Details)
NO_DETAILS = Details()
"""For reading only."""


def parse_details(stored: str | None) -> Details:
    return _DETAILS.validate_json(stored) if stored else NO_DETAILS


def details_json(details: Details | None) -> str | None:
    if details is None or details == NO_DETAILS:
        return None
    return _DETAILS.dump_json(details, exclude_defaults=True).decode()


def clean_tag(tag: str) -> str:
    """Tags ignore case."""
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
    """From a list, or from a text with commas."""
    if tags is None:
        return ()
    if isinstance(tags, str):
        tags = filter(str.strip, tags.split(","))
    if not isinstance(tags, Iterable):
        raise InvalidInputError("Give the tags as a list of texts.")
    if len(given := listed(tags)) > most:
        raise InvalidInputError(f"There are {len(given)} tags; the limit is {most}. Give fewer.")
    return tuple(dict.fromkeys(map(clean_tag, given)))


def clean_data(data: dict[str, Any] | None) -> str:
    """As compact JSON; empty for none."""
    if data is not None and not isinstance(data, dict):
        raise InvalidInputError('The data must be a JSON object, such as {"url": "/desks"}.')
    try:
        text = json.dumps(data, ensure_ascii=False, separators=(",", ":"), allow_nan=False)
        size = len(text.encode())
    except (TypeError, ValueError, RecursionError):
        raise InvalidInputError("The data holds a value that JSON cannot. Remove it.") from None
    if size > MAX_DATA_BYTES or text.count("[") + text.count("{") > _MAX_CONTAINERS:
        raise InvalidInputError(
            f"The data takes {size:,} bytes as JSON. The limit is {MAX_DATA_BYTES:,}, "
            f"with {_MAX_CONTAINERS} lists and objects. Shorten it."
        )
    return text if data else ""


_MAX_CONTAINERS = 150  # Deeper nesting would be more than the readers of answers and exports take.


def check_results(results: int | None) -> int | None:
    if results is not None and (type(results) is not int or not 0 <= results <= MAX_COUNT):
        raise InvalidInputError("The number of results must be an integer from 0.")
    return results


def check_season(start: datetime | None, end: datetime | None) -> tuple[float | None, float | None]:
    for moment in (start, end):
        if moment is not None and (not isinstance(moment, datetime) or moment.utcoffset() is None):
            raise InvalidInputError("A pin's start and end are times with a zone. Add one, as UTC.")
        if moment is not None and not 1970 < moment.year < 9999:
            raise InvalidInputError("A pin's start and end are after 1970. Leave one out instead.")
    if start and end and end <= start:
        raise InvalidInputError("The pin would end before it starts. Give a later end.")
    return start.timestamp() if start else None, end.timestamp() if end else None
