"""The sections of one dropdown: several collections, each with its own limit."""

import re

from autocomplete.core.validation import NAME_PATTERN
from autocomplete.errors import InvalidInputError

MAX_SECTIONS = 8

_SECTION = re.compile(f"({NAME_PATTERN})(?::([0-9]{{1,4}}))?")


def parse_sections(text: str, usual_limit: int) -> dict[str, int]:
    """Return the limits by collection in a text such as "default:5,products:3".

    A collection without a limit gets the usual one. Raises InvalidInputError for another shape.
    """
    parts = [_SECTION.fullmatch(part.strip()) for part in text.split(",", MAX_SECTIONS)]
    limits = {found[1]: int(found[2] or usual_limit) for found in parts if found}
    if len(limits) < len(parts) or len(parts) > MAX_SECTIONS:
        raise InvalidInputError(
            f"Name up to {MAX_SECTIONS} different collections with their limits, as in "
            "default:5,products:3."
        )
    return limits
