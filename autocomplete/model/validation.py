"""The pydantic pieces that process settings, collection settings and requests share."""

import json
from collections.abc import Iterable
from difflib import get_close_matches

from pydantic import ValidationError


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
    return f'The {noun} "{name}" is invalid: {message}.' if name else f"{message}."


def describe_unknown(name: str, known: Iterable[str], noun: str) -> str:
    """Return a message for an unknown name, which offers the closest known one or lists all."""
    names = sorted(known)
    close = get_close_matches(name, names, n=1)
    advice = f'Did you mean "{close[0]}"?' if close else f"Use one of: {', '.join(names)}."
    return f"Unknown {noun} {json.dumps(name, ensure_ascii=False)}. {advice}"
