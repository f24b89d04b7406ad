"""Reading what trusted proxies say about a request: who sent it, and to which address."""

import re
from collections.abc import Mapping
from typing import Any

from autocomplete.errors import InvalidInputError

_WITH_PORT = re.compile(r"\[(.+)\](?::\d+)?|([\d.]+):\d+")
_PUBLIC_PARTS = {
    "wsgi.url_scheme": ("HTTP_X_FORWARDED_PROTO", re.compile("https?")),
    "HTTP_HOST": ("HTTP_X_FORWARDED_HOST", re.compile(r"[\w.:\[\]-]+", re.ASCII)),
    "SCRIPT_NAME": ("HTTP_X_FORWARDED_PREFIX", re.compile(r"(/[\w.~-]+)+/?", re.ASCII)),
}


def _listed(environ: Mapping[str, Any], header: str) -> list[str]:
    return [each.strip(" \t") for each in environ[header].split(",")] if header in environ else []


def client_address(environ: Mapping[str, Any], proxies: int) -> str:
    """Return the client's address, given the number of trusted proxies in front of us.

    Each of them appends one address to `X-Forwarded-For`. Whatever stands before those was written
    by the client, and is ignored.
    """
    forwarded = _listed(environ, "HTTP_X_FORWARDED_FOR") if proxies else []
    if forwarded and not forwarded[-1]:
        # A server may blank a header in which a client has put a byte that is not ASCII.
        raise InvalidInputError("X-Forwarded-For cannot be read. Send only addresses in it.")
    address = forwarded[-proxies] if 0 < proxies <= len(forwarded) else ""
    address = address or environ.get("REMOTE_ADDR") or "unknown"
    if with_port := _WITH_PORT.fullmatch(address):
        address = with_port[1] or with_port[2]
    return address[:100]


def as_sent(environ: Mapping[str, Any], proxies: int) -> dict[str, Any]:
    """Return a copy of the environ with the scheme, host and path prefix that the client used."""
    sent = dict(environ)
    for part, (header, valid) in _PUBLIC_PARTS.items():
        # Some proxies append to these headers, and others replace them.
        if proxies and (values := _listed(environ, header)[-proxies:]):
            sent |= {part: values[0].rstrip("/")} if valid.fullmatch(values[0]) else {}
    return sent
