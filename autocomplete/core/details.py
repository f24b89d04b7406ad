"""What a sentence may carry beside its counts: tags, data, a pin's times and reports.

These details are stored as JSON in one column, which is empty for most sentences. This module also
checks them when a caller supplies them.
"""

from dataclasses import dataclass, field

from pydantic import TypeAdapter

from autocomplete.core.counts import Tally
from autocomplete.core.decay import DecayedCount
from autocomplete.core.pins import Pin
from autocomplete.core.reports import ResultsReport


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
