"""Reading what trusted proxies say about a request: who sent it, and to which address."""

import re
from collections.abc import Mapping
from typing import Any

from autocomplete.errors import InvalidInputError
from autocomplete.features.visitors.addresses import (
    forwarded_client,
    is_address,
    is_internal,
    without_port,
)

_PUBLIC_PARTS = {
    "wsgi.url_scheme": ("HTTP_X_FORWARDED_PROTO", re.compile("https?")),
    "HTTP_HOST": ("HTTP_X_FORWARDED_HOST", re.compile(r"[\w.:\[\]-]+", re.ASCII)),
    "SCRIPT_NAME": ("HTTP_X_FORWARDED_PREFIX", re.compile(r"(/[\w.~-]+)+/?", re.ASCII)),
}


def _listed(environ: Mapping[str, Any], header: str) -> list[str]:
    return [each.strip(" \t") for each in environ[header].split(",")] if header in environ else []


def has_internal_peer(environ: Mapping[str, Any]) -> bool:
    """Return True if the request came over a Unix socket, or from an internal address.

    Servers describe a socket's peer in many ways, but never by an address.
    """
    peer = environ.get("REMOTE_ADDR") or ""
    return is_internal(peer) or not is_address(peer)


def client_address(environ: Mapping[str, Any], proxies: int | None) -> str:
    """Return the client's address, given the number of trusted proxies in front of us.

    Each of them appends one address to `X-Forwarded-For`. Whatever stands before those was written
    by the client, and is ignored. Without a number, the proxies are those with internal addresses.
    """
    is_proxied = has_internal_peer(environ) if proxies is None else proxies > 0
    forwarded = _listed(environ, "HTTP_X_FORWARDED_FOR") if is_proxied else []
    if forwarded and not forwarded[-1]:
        # A server may blank a header in which a client has put a byte that is not ASCII.
        raise InvalidInputError("X-Forwarded-For cannot be read. Send only addresses in it.")
    address = ""
    if forwarded and proxies is None:
        address = forwarded_client(forwarded)
    elif proxies and proxies <= len(forwarded):
        address = forwarded[-proxies]
    return without_port(address or environ.get("REMOTE_ADDR") or "unknown")[:100]


def as_sent(environ: Mapping[str, Any], proxies: int | None) -> dict[str, Any]:
    """Return a copy of the environ with the scheme, host and path prefix that the client used."""
    sent = dict(environ)
    for part, (header, valid) in _PUBLIC_PARTS.items():
        # Some proxies append to these headers, and others replace them.
        if proxies and (values := _listed(environ, header)[-proxies:]):
            sent |= {part: values[0].rstrip("/")} if valid.fullmatch(values[0]) else {}
    return sent
