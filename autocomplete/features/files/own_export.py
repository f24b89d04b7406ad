"""Recognising our own export, whose rows are restored as they are, without any guessing."""

import json
from collections.abc import Sequence
from typing import Any

from pydantic import ValidationError

from autocomplete.errors import InvalidInputError
from autocomplete.features.files.columns import normalize
from autocomplete.features.files.export_writer import SIGNATURES
from autocomplete.features.files.input_file import InputFile
from autocomplete.features.files.known_layouts import DATE_NAMES, EXTRA_NAMES
from autocomplete.features.files.rows import Exported

FIELDS = frozenset(Exported.model_fields)
"""The keys that restore a sentence's history."""
KEYS = FIELDS | {"text", "count", *EXTRA_NAMES}
"""All the keys that a row of our JSON Lines may have."""
DISTINCTIVE_FIELDS = frozenset(
    name
    for name in FIELDS - {"visitors", "used_at", "heat", "insight"}
    if normalize(name) not in DATE_NAMES
)
"""The fields that mark a row as ours wherever it is. Other programs write the rest as well."""


def has_signature(file: InputFile) -> bool:
    """Return True if the file starts with the same bytes as our CSV or JSON Lines."""
    return any(map(file.starts_with, SIGNATURES))


def is_json_lines(file: InputFile) -> bool:
    """Return True if the file starts with a whole line of our JSON Lines."""
    try:
        return has_signature(file) and _is_row(json.loads(next(file.lines())[1]))
    except (InvalidInputError, ValueError, RecursionError):
        return False


def are_rows(items: Sequence[Any], file: InputFile) -> bool:
    """Return True if these first items of a JSON file are rows of our export.

    An export that another tool has reformatted lacks the signature, and is known by its fields.
    """
    if not items or not all(map(_is_row, items)):
        return False
    if any(not DISTINCTIVE_FIELDS.isdisjoint(item) for item in items):
        return True
    return has_signature(file) and all(map(_is_valid, items))


def _is_row(item: Any) -> bool:
    """Return True for an object that has a text, a count, and only keys that our export writes."""
    return isinstance(item, dict) and {"text", "count"} <= item.keys() <= KEYS


def _is_valid(item: dict[str, Any]) -> bool:
    """Return True if the object's history fields have the types that our export gives them."""
    try:
        Exported.model_validate(item)
    except ValidationError:
        return False
    return True
