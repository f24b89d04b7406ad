"""A relay on loopback that makes each round trip to Postgres take longer."""

import multiprocessing
import selectors
import socket
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from sqlalchemy import make_url


def _relay(listener: socket.socket, port: int, seconds: float) -> None:
    """Forward connections to the port, and hold back what clients send for that many seconds.

    It uses `select`, which waits to the microsecond, whereas epoll does not.
    """
    selector = selectors.SelectSelector()
    selector.register(listener, selectors.EVENT_READ)
    held: deque[tuple[float, socket.socket, bytes]] = deque()
    while True:
        for key, _ in selector.select(held[0][0] - time.monotonic() if held else None):
            if key.fileobj is listener:
                client, server = listener.accept()[0], socket.create_connection(("127.0.0.1", port))
                for source, target, delay in ((client, server, seconds), (server, client, 0)):
                    source.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    selector.register(source, selectors.EVENT_READ, (source, target, delay))
                continue
            source, target, delay = key.data
            data = b""
            with suppress(OSError):
                data = source.recv(2**16)
            if not data:
                selector.unregister(source)
                with suppress(OSError):
                    target.shutdown(socket.SHUT_WR)
            elif delay:
                held.append((time.monotonic() + delay, target, data))
            else:
                held.appendleft((0, target, data))
        while held and held[0][0] <= time.monotonic():
            _, target, data = held.popleft()
            with suppress(OSError):
                target.sendall(data)


@contextmanager
def with_latency(url: str, seconds: float) -> Iterator[str]:
    """Yield a URL that reaches the same database, with that much added to each round trip."""
    address = make_url(url)
    with socket.create_server(("127.0.0.1", 0), backlog=128) as listener:
        spawn = multiprocessing.get_context("spawn")
        process = spawn.Process(target=_relay, args=(listener, address.port, seconds))
        process.start()
        try:
            yield address.set(port=listener.getsockname()[1]).render_as_string(False)
        finally:
            process.kill()
            process.join()
