"""Putting the headers of an ASGI request into a WSGI environ."""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any


def environ_of(scope: Mapping[str, Any]) -> dict[str, Any]:
    """Return the headers, the peer and the protocol of an ASGI request, under the names of WSGI."""
    environ = {
        "REMOTE_ADDR": scope["client"][0] if scope.get("client") else "",
        "SERVER_PROTOCOL": f"HTTP/{scope.get('http_version')}",
    }
    add_headers(environ, scope["headers"])
    return environ


def add_headers(environ: dict[str, Any], headers: Iterable[tuple[bytes, bytes]]) -> None:
    """Add headers to a WSGI environ. The values of a repeated header are joined with commas."""
    for raw_name, raw_value in headers:
        if name := _variable(raw_name):
            value = raw_value.decode("latin-1")
            environ[name] = f"{environ[name]},{value}" if name in environ else value


@lru_cache(maxsize=256)
def _variable(header: bytes) -> str | None:
    """Return the header's name in a WSGI environ, or None if the header must be dropped.

    A name with an underscore is dropped, because it would pass for the one with a hyphen.
    """
    if b"_" in header:
        return None
    name = header.decode().upper().replace("-", "_")
    return name if name in ("CONTENT_TYPE", "CONTENT_LENGTH") else f"HTTP_{name}"
