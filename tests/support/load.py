"""Clients that keep asking for suggestions and committing, and fail the test at any error."""

import http.client
import json
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from typing import Self

from tests.support.processes import eventually


class Load:
    """Runs clients against a server until the `with` block ends.

    Half of them keep their connection for as long as the server does, and the others reconnect for
    each request. `acknowledged` counts each text's successful commits.
    """

    def __init__(self, port: int, clients: int = 4) -> None:
        self.acknowledged: Counter[str] = Counter()
        self._port, self._done = port, threading.Event()
        self._pool = ThreadPoolExecutor(clients)
        self._clients = [self._pool.submit(self._run, number) for number in range(clients)]

    def _run(self, number: int) -> None:
        """Alternate a suggestion and a commit as one client, until the load ends."""
        text, headers = f"client {number}", {"Content-Type": "application/json"}
        with closing(http.client.HTTPConnection("127.0.0.1", self._port, timeout=60)) as client:
            while not self._done.wait(0.005):
                for method, path in (("GET", "/suggest?q=c"), ("POST", "/commit")):
                    body = json.dumps({"text": text}).encode() if method == "POST" else None
                    client.request(method, path, body, headers)
                    answer = client.getresponse()
                    content = answer.read()
                    assert answer.status == 200, content
                    if number % 2:
                        client.close()
                self.acknowledged[text] += 1

    def wait_for_progress(self) -> None:
        """Wait until over 40 more commits are acknowledged, and raise any client's failure."""
        enough = self.acknowledged.total() + 40

        def has_gone_on() -> bool:
            return any(c.done() for c in self._clients) or self.acknowledged.total() > enough

        eventually(has_gone_on)
        for client in self._clients:
            if client.done():
                client.result()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()
        for client in self._clients:
            client.result()
        self._pool.shutdown()
