"""Between granian's event loop and the WSGI app.

Under WSGI, granian reads a body on a thread, without a timeout, takes a broken-off body for a
whole one, and merges `X_Forwarded_For` into the real header. So `serve` takes requests by RSGI,
granian's own interface, which is quicker than its ASGI. A slow body then costs no thread,
and only its own connection is closed.
"""

import asyncio
import io
import sys
from collections.abc import AsyncIterator, Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any
from wsgiref.types import WSGIApplication

from granian.rsgi import HTTPProtocol, Scope  # type: ignore[attr-defined]
from werkzeug.wrappers import Response

from autocomplete.web.parsing import MAX_BODY
from autocomplete.web.replies import Refusal, Reply, error_reply

BODY_SECONDS = 10

Shortcut = Callable[[Mapping[str, Any]], Reply | None]
"""Answers a request from memory, or gives None if it has to wait for something."""

_CLOSE = ("Connection", "close")


class Gateway:
    def __init__(self, app: WSGIApplication, shortcut: Shortcut, threads: int) -> None:
        self._app = app
        self._shortcut = shortcut
        self._threads = ThreadPoolExecutor(threads, "autocomplete-request")

    async def __rsgi__(self, scope: Scope, protocol: HTTPProtocol) -> None:
        environ = _environ(scope)
        answer = self._shortcut(environ) or await self._on_a_thread(environ, scope, protocol)
        protocol.response_bytes(answer.status, answer.headers, answer.body)

    async def _on_a_thread(
        self, environ: dict[str, Any], scope: Scope, protocol: HTTPProtocol
    ) -> Reply:
        environ |= _headers(scope.headers)
        loop, body = asyncio.get_running_loop(), _Body(protocol, environ.get("CONTENT_LENGTH"))
        if scope.method == "POST":
            try:
                # All that a stranger may send. More is read only once a token has been checked.
                await body.fill(MAX_BODY + 1)
            except Refusal as refusal:
                return error_reply(refusal)
        host, _, port = scope.server.rpartition(":")
        environ |= {
            "SCRIPT_NAME": "",
            "SERVER_NAME": host,
            "SERVER_PORT": port,
            "SERVER_PROTOCOL": f"HTTP/{scope.http_version}",
            "REMOTE_ADDR": scope.client.rpartition(":")[0].strip("[]"),
            "wsgi.version": (1, 0),
            "wsgi.url_scheme": scope.scheme,
            "wsgi.input": body,
            "wsgi.input_terminated": True,
            "wsgi.errors": sys.stderr,
            "wsgi.multithread": True,
            "wsgi.multiprocess": True,
            "wsgi.run_once": False,
        }
        return await loop.run_in_executor(self._threads, self._run_app, environ)

    def _run_app(self, environ: dict[str, Any]) -> Reply:
        response = Response.from_app(self._app, environ, buffered=True)
        return Reply(response.status_code, list(response.headers), response.get_data())


def _environ(scope: Scope) -> dict[str, Any]:
    """As much of it as a shortcut needs. WSGI has a character for each byte."""
    path, query = scope.path, scope.query_string
    environ = {
        "REQUEST_METHOD": scope.method,
        "PATH_INFO": path if path.isascii() else path.encode().decode("latin-1"),
        "QUERY_STRING": query if query.isascii() else query.encode().decode("latin-1"),
    }
    if origin := scope.headers.get("origin"):
        environ["HTTP_ORIGIN"] = origin
    return environ


def _headers(headers: Any) -> dict[str, str]:
    variables = {}
    for header in headers:
        if "_" not in header:  # In WSGI it would pass for the header with a hyphen.
            name = header.upper().replace("-", "_")
            name = name if name in ("CONTENT_TYPE", "CONTENT_LENGTH") else f"HTTP_{name}"
            variables[name] = ",".join(
                headers.get_all(header)
            )  # Less the lines that are not ASCII.
    return variables


async def _whole_chunks(protocol: HTTPProtocol, length: int | None) -> AsyncIterator[bytes]:
    """Raises at the end if the body was cut off.

    Granian ends each body with one empty chunk, and gives another for a read that failed.
    """
    size = empty = 0
    async for chunk in protocol:
        size, empty = size + len(chunk), empty + (not chunk)
        if chunk:
            yield chunk
        if size == length:
            return
    if length is not None or empty > 1:
        raise Refusal(400, "The body was cut off. Send it again, without trailers.", _CLOSE)


class _Body(io.RawIOBase):
    """`fill` runs on the loop, and reading on the request's thread."""

    def __init__(self, protocol: HTTPProtocol, length: str | None) -> None:
        self._chunks = _whole_chunks(protocol, int(length) if length else None)
        self._loop = asyncio.get_running_loop()
        self._deadline = self._loop.time() + BODY_SECONDS
        self._received = bytearray()
        self._more = True

    async def fill(self, size: int) -> None:
        try:
            async with asyncio.timeout_at(self._deadline):
                while self._more and len(self._received) < size:
                    self._received += (chunk := await anext(self._chunks, b""))
                    self._more = bool(chunk)
        except TimeoutError:
            late = f"The body did not arrive within {BODY_SECONDS} s. Send it again."
            raise Refusal(400, late, _CLOSE) from None

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if self._more and not self._received:
            asyncio.run_coroutine_threadsafe(self.fill(1), self._loop).result()
        size = min(len(buffer), len(self._received))
        buffer[:size] = self._received[:size]
        del self._received[:size]
        return size
