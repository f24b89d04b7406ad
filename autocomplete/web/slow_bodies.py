"""Keeps clients that send a body slowly from taking the server's threads.

Granian reads a body on the request's thread, with no timeout. Here the read happens on one of a
bounded number of helpers. When it is overdue the request is answered, which closes the connection
and so frees the helper.
"""

import threading
import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from wsgiref.types import InputStream, StartResponse, WSGIApplication, WSGIEnvironment

from autocomplete.web.replies import Refusal

MAX_READERS = 256
BODY_SECONDS = 10

_CLOSE = ("Connection", "close")


def guard_bodies(app: WSGIApplication) -> WSGIApplication:
    pool = ThreadPoolExecutor(MAX_READERS, "autocomplete-body")
    slots = threading.Semaphore(MAX_READERS)

    def application(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        if environ["REQUEST_METHOD"] == "POST":
            length = environ.get("CONTENT_LENGTH", "")
            size = int(length) if length.isdecimal() else -1
            environ["wsgi.input"] = _Body(environ["wsgi.input"], size, pool, slots)
        return app(environ, start_response)

    return application


class _Body:
    def __init__(
        self, stream: InputStream, size: int, pool: ThreadPoolExecutor, slots: threading.Semaphore
    ) -> None:
        self._stream, self._left, self._pool, self._slots = stream, size, pool, slots
        self._deadline = time.monotonic() + BODY_SECONDS

    def read(self, size: int) -> bytes:
        if not self._left:
            return b""
        if not self._slots.acquire(blocking=False):
            raise Refusal(503, "Too many bodies are arriving. This one was not read.", _CLOSE)
        try:
            data = self._pool.submit(self._read, size).result(self._deadline - time.monotonic())
        except TimeoutError:
            raise Refusal(
                400, f"The body took over {BODY_SECONDS} s. Send it at once.", _CLOSE
            ) from None
        self._left -= len(data)
        if not data and self._left > 0:
            raise Refusal(400, "The body was cut off. Send it again.", _CLOSE)
        return data

    def _read(self, size: int) -> bytes:
        try:
            return self._stream.read(size)
        finally:
            self._slots.release()
