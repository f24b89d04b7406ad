"""Keeps clients that send a body slowly from taking the server's threads.

Granian reads a body on the request's thread, with no timeout, and nothing but the end of the
connection interrupts that. So the readers are bounded, and overdue ones lose their socket.
"""

import os
import socket
import struct
import threading
import time
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from wsgiref.types import InputStream, StartResponse, WSGIApplication, WSGIEnvironment

from autocomplete.web.replies import Refusal

MAX_READERS = 512
MAX_READERS_OF_ONE_ADDRESS = 256
BODY_SECONDS = 10


class BodyGuard:
    """WSGI middleware."""

    def __init__(self, app: WSGIApplication, port: int) -> None:
        self._app = app
        self._port = port
        self._lock = threading.Lock()
        self._reading: set[_Body] = set()
        self._by_address: Counter[str] = Counter()
        if hasattr(socket, "TCP_INFO"):
            threading.Thread(target=self._reap, name="autocomplete-reaper", daemon=True).start()

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        if environ["REQUEST_METHOD"] == "POST":
            environ["wsgi.input"] = _Body(self, environ)
        return self._app(environ, start_response)

    def read(self, body: "_Body", size: int) -> bytes:
        with self._lock:
            crowded = self._by_address[body.address] >= MAX_READERS_OF_ONE_ADDRESS
            if crowded or len(self._reading) >= MAX_READERS:
                message = "Too many bodies are arriving slowly. This one was not read; try again."
                raise Refusal(503, message, ("Connection", "close"))
            self._reading.add(body)
            self._by_address[body.address] += 1
        try:
            return body.stream.read(size)
        finally:
            with self._lock:
                self._reading.remove(body)
                self._by_address[body.address] -= 1
                if not self._by_address[body.address]:
                    del self._by_address[body.address]

    def _reap(self) -> None:
        while True:
            time.sleep(1)
            with self._lock:
                overdue = {b.address for b in self._reading if b.deadline < time.monotonic()}
            if overdue:
                with suppress(OSError):
                    for descriptor in os.listdir("/proc/self/fd"):
                        self._drop_if_stalled(int(descriptor), overdue)

    def _drop_if_stalled(self, descriptor: int, addresses: set[str]) -> None:
        """Granian does not say which socket is a request's, so it is known by its silence."""
        with suppress(OSError):
            # Only sockets: closing a duplicate of a file would release SQLite's locks on it.
            if not os.readlink(f"/proc/self/fd/{descriptor}").startswith("socket:"):
                return
            with socket.socket(fileno=os.dup(descriptor)) as peer:
                info = peer.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, 56)
                since_sent, _, since_received = struct.unpack_from("III", info, 44)  # In ms.
                ours = peer.getsockname()[1] == self._port and peer.getpeername()[0] in addresses
                if ours and since_sent >= max(since_received, 900 * BODY_SECONDS):
                    peer.shutdown(socket.SHUT_RDWR)


class _Body:
    def __init__(self, guard: BodyGuard, environ: WSGIEnvironment) -> None:
        length = environ.get("CONTENT_LENGTH", "")
        self.stream: InputStream = environ["wsgi.input"]
        self.address: str = environ["REMOTE_ADDR"]
        self.deadline = time.monotonic() + BODY_SECONDS
        self._guard = guard
        self._left = int(length) if length.isdecimal() else -1

    def read(self, size: int) -> bytes:
        data = self._guard.read(self, size) if self._left else b""
        self._left -= len(data)
        if not data and (self._left > 0 or self.deadline < time.monotonic()):
            raise Refusal(400, "The body was cut off. Send it again.")
        return data
