"""A pin, which puts a sentence first, and the times between which it is in force."""

from datetime import UTC, datetime
from typing import Literal, NamedTuple

from autocomplete.errors import InvalidInputError


class Pin(NamedTuple):
    """A pin, with the times between which it is in force."""

    start: float | None = None
    end: float | None = None

    @classmethod
    def of_columns(cls, start: int | None, end: int | None) -> "Pin":
        """Return the pin whose times are stored as these numbers of microseconds."""
        return cls(*(None if at is None else at / 1e6 for at in (start, end)))

    def columns(self) -> list[int | None]:
        return [None if at is None else round(at * 1e6) for at in self]

    def is_in_force(self, now: float) -> bool:
        return (self.start is None or self.start <= now) and (self.end is None or now < self.end)

    def described(self) -> dict[str, str] | Literal[True]:
        """Return its times by name in ISO format, or True if it has none."""
        times = {name: at for name, at in self._asdict().items() if at is not None}
        return {n: datetime.fromtimestamp(at, UTC).isoformat() for n, at in times.items()} or True

    def next_change(self, now: float) -> float | None:
        """Return the time at which the pin next starts or ends, if it does."""
        return min((time for time in self if time is not None and time > now), default=None)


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
