"""The pydantic pieces that process settings, collection settings and requests share."""

import json
from collections.abc import Iterable
from difflib import get_close_matches
from typing import Any

from pydantic import ValidationError

from autocomplete.core.text import FOLDED, MAX_COUNT, as_list
from autocomplete.errors import InvalidInputError

MAX_PAGE = 1000

NAME_PATTERN = "[A-Za-z0-9][A-Za-z0-9_.-]{0,63}"
NAME_IN_WORDS = (
    "is 1 to 64 ASCII letters, digits, dots, hyphens or underscores, and starts with a letter or "
    "digit"
)

MAX_TAGS_ON_A_COMMIT = 8
MAX_TAGS_AT_ONCE = 64
"""The most tags on a seed or an imported row, or in a request for suggestions."""
MAX_TAG_LENGTH = 64
MAX_DATA_BYTES = 2048
_MAX_CONTAINERS = 150  # The parsers of answers and exports could not read deeper nesting.


def split_list(value: object) -> object:
    """Return a list for a text like `a,b` or a JSON array, and any other value as it is."""
    if not isinstance(value, str):
        return value
    listed = value.strip()
    if listed.startswith("[") and listed.endswith("]"):
        listed = listed[1:-1].replace('"', "")
    return [item.strip() for item in listed.split(",") if item.strip()]


def describe(error: ValidationError, known: Iterable[str], noun: str) -> str:
    """Return the first problem of a validation error in one line.

    `known` lists the valid names, and `noun` says what they are, such as "setting". The value is
    left out, because it may be a secret.
    """
    problem = error.errors(include_input=False)[0]
    name = ".".join(map(str, problem["loc"]))[:80].encode(errors="replace").decode()
    if problem["type"] == "extra_forbidden":
        nested = len(problem["loc"]) > 1
        return (
            f'Unknown {noun} "{name}". Remove it.'
            if nested
            else describe_unknown(name, known, noun)
        )
    if problem["type"] == "model_type":
        return f'The {noun} "{name}" must be an object.'
    if problem["type"] == "missing":
        return f'The {noun} "{name}" is missing. Add it.'
    message = problem["msg"].removeprefix("Value error, ").rstrip(".")
    if NAME_PATTERN in message:
        message = f"a collection's name {NAME_IN_WORDS}"
    return f'The {noun} "{name}" is invalid: {message}.' if name else f"{message}."


def describe_unknown(name: str, known: Iterable[str], noun: str) -> str:
    """Return a message for an unknown name, which offers the closest known one or lists all."""
    names = sorted(known)
    close = get_close_matches(name, names, n=1)
    advice = f'Did you mean "{close[0]}"?' if close else f"Use one of: {', '.join(names)}."
    return f"Unknown {noun} {json.dumps(name, ensure_ascii=False)}. {advice}"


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


def check_page(limit: int, offset: int) -> None:
    if not (1 <= limit <= MAX_PAGE and 0 <= offset <= MAX_COUNT):
        raise InvalidInputError(f"Give a limit from 1 to {MAX_PAGE}, and an offset from 0.")
