"""The bridge between granian's event loop and the WSGI app.

The ready-made bridges read a body on a thread, and some take a body that was cut off for a whole
one, or merge `X_Forwarded_For` into the real header. Here a stranger's slow body costs no thread,
and only its own connection is closed.
"""

import asyncio
import io
import sys
from collections.abc import Awaitable, Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from typing import Any
from urllib.parse import unquote

from werkzeug.wrappers import Response

from autocomplete.server.pacing import Pacer
from autocomplete.settings import Settings
from autocomplete.web.app import build_app, open_site
from autocomplete.web.fast_path import try_suggest
from autocomplete.web.headers import environ_of
from autocomplete.web.parsing import MAX_BODY
from autocomplete.web.replies import HttpError, Reply, error_reply

BODY_SECONDS = 10
"""How long a request's body may take to arrive."""

Message = Mapping[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]

_CLOSE = ("Connection", "close")
_SPARE_THREADS = 64


class ServedSite:
    """The history that one set of settings names, with the Flask app and its threads."""

    def __init__(self, settings: Settings, *, needs_database: bool) -> None:
        self.site = open_site(settings)
        if needs_database and (error := self.site.runtime.error_at_start):
            self.site.history.close()
            raise error
        self.pacer = Pacer()
        self.site.runtime.committer.delay = self.pacer.delay
        self._app = build_app(self.site)
        # Threads start on demand, and commits that wait for the database can never take them all.
        threads = settings.max_waiting_commits + _SPARE_THREADS
        self._threads = ThreadPoolExecutor(threads, "autocomplete-request")

    def run_app(self, environ: dict[str, Any]) -> Awaitable[Reply]:
        """Have Flask answer the request on a thread."""
        return asyncio.get_running_loop().run_in_executor(self._threads, self._reply, environ)

    def _reply(self, environ: dict[str, Any]) -> Reply:
        response = Response.from_app(self._app, environ, buffered=True)
        return Reply(response.status_code, list(response.headers), response.get_data())

    def close(self) -> None:
        """Wait for the requests that Flask is answering, however long, and close the history."""
        self._threads.shutdown()
        self.site.history.close()


class Gateway:
    """The ASGI app of one worker.

    Suggestions that are in memory are answered on the event loop, and all else by Flask.
    """

    def __init__(
        self, served: ServedSite, lifespan: Callable[[Message, Receive, Send], Awaitable[None]]
    ) -> None:
        self.served = served
        """A reload replaces this on the event loop, so no request may hold it across an `await`."""
        self.requests_in_flask = 0
        self._lifespan = lifespan

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._lifespan(scope, receive, send)
            return
        environ = _environ(scope)
        if answer := try_suggest(self.served.site, environ):
            self.served.pacer.suggestions += 1
        else:
            answer = await self._answer(environ, scope, receive)
        headers = list(map(_encoded, answer.headers))
        await send({"type": "http.response.start", "status": answer.status, "headers": headers})
        await send({"type": "http.response.body", "body": answer.body})

    async def _answer(self, environ: dict[str, Any], scope: Message, receive: Receive) -> Reply:
        """Wait for the start of the body, complete the WSGI environ, and run the route."""
        body = _Body(receive)
        if scope["method"] == "POST":
            try:
                # All that a stranger may send. More is read only once a token has been checked.
                await body.fill(MAX_BODY + 1)
            except HttpError as refusal:
                return error_reply(refusal)
        host, port = scope["server"]
        environ |= {
            "SCRIPT_NAME": "",
            "SERVER_NAME": host,
            "SERVER_PORT": str(port),
            "wsgi.version": (1, 0),
            "wsgi.url_scheme": scope["scheme"],
            "wsgi.input": body,
            "wsgi.input_terminated": True,
            "wsgi.errors": sys.stderr,
            "wsgi.multithread": True,
            "wsgi.multiprocess": True,
            "wsgi.run_once": False,
        }
        self.requests_in_flask += 1
        try:
            return await self.served.run_app(environ)
        finally:
            self.requests_in_flask -= 1


def _environ(scope: Message) -> dict[str, Any]:
    """Return the part of the WSGI environ that the fast path needs."""
    path = scope["path"]
    return environ_of(scope) | {
        "REQUEST_METHOD": scope["method"],
        "PATH_INFO": path if path.isascii() else unquote(scope["raw_path"], "latin-1"),
        "QUERY_STRING": scope["query_string"].decode("latin-1"),
    }


@lru_cache(maxsize=1024)
def _encoded(header: tuple[str, str]) -> tuple[bytes, bytes]:
    name, value = header
    return name.encode(), value.encode("latin-1")


class _Body(io.RawIOBase):
    """A request's body as `wsgi.input`. It raises HttpError if the body is cut off or too slow.

    `fill` runs on the event loop. Reading runs on the request's thread, and asks the loop for more.
    """

    def __init__(self, receive: Receive) -> None:
        self._receive = receive
        self._loop = asyncio.get_running_loop()
        self._deadline = self._loop.time() + BODY_SECONDS
        self._received = bytearray()
        self._more = True

    async def fill(self, size: int) -> None:
        """Wait until `size` unread bytes have arrived, or the whole body."""
        try:
            async with asyncio.timeout_at(self._deadline):
                while self._more and len(self._received) < size:
                    message = await self._receive()
                    if message["type"] != "http.request":
                        raise HttpError(400, "The body was cut off. Send it again.", _CLOSE)
                    self._received += message["body"]
                    self._more = message["more_body"]
        except TimeoutError:
            late = f"The body did not arrive within {BODY_SECONDS} s. Send it again."
            raise HttpError(400, late, _CLOSE) from None

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if self._more and not self._received:
            asyncio.run_coroutine_threadsafe(self.fill(1), self._loop).result()
        size = min(len(buffer), len(self._received))
        buffer[:size] = self._received[:size]
        del self._received[:size]
        return size
