"""Strict parsing of query strings and bodies. Nothing is repaired, and nothing may be repeated."""

import json
from collections.abc import Collection, Iterable
from typing import Any, TypeVar
from urllib.parse import unquote_to_bytes

from flask import Request
from pydantic import BaseModel, ValidationError
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge

from autocomplete.core.validation import describe
from autocomplete.errors import InvalidInputError
from autocomplete.web.replies import HttpError

MAX_BYTES = 16 * 2**20
"""The limit for an upload and for a download. A worker holds either in memory, several times."""


MAX_BODY = 64 * 1024
MAX_BULK_BODY = 4 * 1024 * 1024  # Room for a full batch, every character escaped.
FORMS = ("application/x-www-form-urlencoded", "multipart/form-data")

M = TypeVar("M", bound=BaseModel)


def _repeated(name: str) -> InvalidInputError:
    return InvalidInputError(f"The parameter {json.dumps(name[:80])} is repeated. Send it once.")


def decoded(name: str, value: str) -> str:
    """Undo the percent-encoding of one parameter's value, which must give UTF-8."""
    value = value.replace("+", " ").replace("%20", " ")  # Most queries have no other escape.
    if "%" not in value and value.isascii():
        return value
    try:
        return unquote_to_bytes(value.encode("latin-1")).decode()
    except UnicodeError:
        raise InvalidInputError(
            f'The parameter "{name}" is not UTF-8. Percent-encode its UTF-8 bytes.'
        ) from None


def parse_query(query: str, names: Collection[str]) -> dict[str, str]:
    """Return the parameters with these names. As in WSGI, `query` has a character for each byte."""
    values: dict[str, str] = {}
    for pair in query.split("&"):
        name, _, value = pair.partition("=")
        if name in names:
            if name in values:
                raise _repeated(name)
            values[name] = decoded(name, value)
    return values


def validated(model: type[M], values: object, *, strict: bool = False) -> M:
    """Return the values as the model, or raise InvalidInputError with their first fault."""
    try:
        return model.model_validate(values, strict=strict)
    except ValidationError as error:
        raise InvalidInputError(describe(error, model.model_fields, "parameter")) from None


def _unique(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    """Return the pairs as a dictionary, or raise InvalidInputError if a name is repeated."""
    values = {}
    for name, value in pairs:
        if name in values:
            raise _repeated(name)
        values[name] = value
    return values


def parse_body(request: Request, model: type[M], limit: int, *, forms: bool) -> M:
    """Read and validate a body of at most `limit` bytes.

    It must be JSON or, if `forms` is true, may be a form. The collection may also be named in the
    query string. Every fault raises an error that says how to send the body instead.
    """
    too_large = HttpError(413, f"The body is over the limit of {limit // 1024} KiB. Send less.")
    if (request.content_length or 0) > limit:
        raise too_large
    if not request.is_json and not (forms and request.mimetype in FORMS):
        accepted = "application/json or a form" if forms else "application/json"
        raise HttpError(415, f"Send the body with the Content-Type {accepted}.")
    request.max_content_length = limit + 1  # A chunked body is cut here without an error.
    try:
        data = request.get_data()
        if len(data) > limit:
            raise too_large
        text = data.decode("utf-8-sig")
        if request.is_json:
            values = json.loads(text, object_pairs_hook=_unique)
        elif data and request.mimetype == FORMS[0]:
            values = parse_query(data.decode("latin-1"), model.model_fields)
        else:  # Multipart, or a host's hook has read the form already.
            pairs = request.form.items(multi=True)
            values = _unique(pair for pair in pairs if pair[0] in model.model_fields)
    except InvalidInputError:
        raise
    except RequestEntityTooLarge:
        raise too_large from None
    except UnicodeError:
        raise InvalidInputError("The body is not UTF-8. Encode it as UTF-8.") from None
    except (ValueError, RecursionError):
        raise InvalidInputError("The body is not valid JSON. Check its syntax.") from None
    except (HTTPException, OSError):
        raise InvalidInputError("The body was cut off. Send it again.") from None
    if not isinstance(values, dict):
        raise InvalidInputError('The body must be a JSON object, such as {"text": "oak desk"}.')
    if not values and not request.is_json and data.lstrip().startswith(b"{"):
        raise InvalidInputError("The body looks like JSON. Send Content-Type: application/json.")
    # Proxies route by the query's collection, and ignoring it would change the wrong one.
    for name, value in parse_query(request.query_string.decode("latin-1"), ["collection"]).items():
        if values.setdefault(name, value) != value:
            raise InvalidInputError("The query and the body name different collections.")
    return validated(model, values, strict=request.is_json)
