"""What a sentence carries for the index beside its columns, as JSON. Most sentences have none."""

from dataclasses import dataclass, field

from pydantic import TypeAdapter

from autocomplete.core.counts import Tally
from autocomplete.core.decay import DecayedCount
from autocomplete.core.reports import ResultsReport


@dataclass(slots=True)
class Details:
    """The JSON in a sentence's column `details`."""

    tags: dict[str, Tally] = field(default_factory=dict)
    data: str = ""
    """A JSON object as text, in the form that `clean_data` returns."""
    heat: DecayedCount | None = None
    reports: list[ResultsReport] = field(default_factory=list)
    keywords: tuple[str, ...] = ()
    """The further texts by which an item is found."""


_DETAILS = TypeAdapter(Details)
NO_DETAILS = Details()
"""The details of a sentence that has none. This instance is shared, so never change it."""


def parse_details(stored: str | None) -> Details:
    """Return the details in a stored column. An empty one gives the shared NO_DETAILS."""
    return _DETAILS.validate_json(stored) if stored else NO_DETAILS


def details_json(details: Details) -> str:
    return _DETAILS.dump_json(details, exclude_defaults=True).decode()
