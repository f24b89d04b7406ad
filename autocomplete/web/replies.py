"""HTTP answers as plain values, so that Flask and the fast path send the same bytes."""

import json
from typing import NamedTuple

from autocomplete import errors

Headers = list[tuple[str, str]]

JSON = "application/json"
CODES = {
    400: "bad_request",
    401: "unauthorized",
    403: "forbidden",
    404: "not_found",
    405: "method_not_allowed",
    409: "conflict",
    413: "too_large",
    415: "unsupported_media_type",
    429: "rate_limited",
    503: "unavailable",
}


class Reply(NamedTuple):
    """A complete HTTP answer."""

    status: int
    headers: Headers
    body: bytes


class HttpError(errors.AutocompleteError):
    """A refusal that has a meaning only over HTTP, with its status and any further headers."""

    def __init__(self, status: int, message: str, *headers: tuple[str, str]) -> None:
        super().__init__(message)
        self.status = status
        self.headers = headers


def reply(
    body: bytes, content_type: str = JSON, status: int = 200, cache: str = "no-store"
) -> Reply:
    """Return an answer with this body and the headers that every answer has."""
    headers = [
        ("Content-Type", content_type),
        ("Content-Length", str(len(body))),
        ("Cache-Control", cache),
        ("X-Content-Type-Options", "nosniff"),
    ]
    return Reply(status, headers, body)


def _for_the_public(error: errors.AutocompleteError, is_read: bool) -> str:
    """Return the error's message without the driver's, which can name the database's address."""
    if type(error) is errors.DatabaseUnavailableError:
        advice = "Try again." if is_read else errors.write_outcome(error.may_have_landed)
        return f"The database is unavailable. {advice}"
    return str(error)


def error_reply(
    error: errors.AutocompleteError, *, to_admin: bool = False, is_read: bool = False
) -> Reply:
    """Return the JSON answer for an error. It says why a database failed only `to_admin`."""
    code = None
    match error:
        case HttpError():
            status = error.status
        case errors.UnknownTagError() | errors.ClosedCollectionError():
            status = 403
        case errors.UnknownItemError():
            status = 404
        case errors.InvalidInputError():
            status = 400
        case errors.UnknownCollectionError():
            status, code = 404, "unknown_collection"
        case errors.ConflictError():
            status = 409
        case errors.DatabaseUnavailableError(may_have_landed=True):
            status, code = 503, "may_have_landed"
        case _:
            status = 503
    message = str(error) if to_admin else _for_the_public(error, is_read)
    body = {"error": {"code": code or CODES[status], "message": message}}
    answer = reply(json.dumps(body).encode(), status=status)
    answer.headers.extend(error.headers if isinstance(error, HttpError) else ())
    if status == 503:
        answer.headers.append(("Retry-After", "1"))
    return answer
