"""Talking HTTP to a server on loopback byte by byte, as no ordinary client would."""

import re
import socket
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from tests.support.processes import Server

POST = (
    b"POST /commit HTTP/1.1\r\nHost: localhost\r\n"
    b"Content-Type: application/x-www-form-urlencoded\r\n"
)
CHUNKED = POST + b"Transfer-Encoding: chunked\r\n\r\n8\r\ntext=oak\r\n"


@contextmanager
def connections() -> Iterator[Callable[[Server, bytes], socket.socket]]:
    """Give a function that connects to a server and sends bytes. The sockets close on exit."""

    def connect(server: Server, data: bytes) -> socket.socket:
        client = stack.enter_context(socket.create_connection(("127.0.0.1", server.port), 60))
        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        client.sendall(data)
        return client

    with ExitStack() as stack:
        yield connect


def read_answer(client: socket.socket) -> tuple[int, bytes]:
    """Read exactly one answer, and return its status and body."""
    head = b""
    while not head.endswith(b"\r\n\r\n"):
        head += _read(client, 1)
    length = re.search(rb"(?i)\ncontent-length: (\d+)", head)
    return int(head.split()[1]), _read(client, int(length[1]) if length else 0)


def _read(client: socket.socket, length: int) -> bytes:
    data = bytearray()
    while len(data) < length:
        if not (more := client.recv(length - len(data))):
            raise ConnectionError("The server closed the connection without a whole answer.")
        data += more
    return bytes(data)
