"""Starting and ending processes on loopback."""

import http.client
import json
import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, Self, TypeVar
from urllib.parse import urlencode

import psutil

T = TypeVar("T")

COMMAND = [sys.executable, "-m", "autocomplete"]


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def eventually(check: Callable[[], T], seconds: float = 30) -> T:
    """Call `check` until it returns a true value, and return that, or raise TimeoutError.

    Connection errors count as "not yet".
    """
    deadline = time.monotonic() + seconds
    while True:
        with suppress(OSError, http.client.HTTPException):
            if result := check():
                return result
        if time.monotonic() > deadline:
            raise TimeoutError(f"still false after {seconds} s")
        time.sleep(0.02)


def environment(**settings: object) -> dict[str, str]:
    """Return this process's environment, with these settings as its only ones for the service."""
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("AUTOCOMPLETE_")}
    return inherited | {f"AUTOCOMPLETE_{k.upper()}": str(v) for k, v in settings.items()}


def family(pid: int) -> list[psutil.Process]:
    """Return a process followed by all its descendants, or nothing if it has ended."""
    with suppress(psutil.NoSuchProcess):
        parent = psutil.Process(pid)
        return [parent, *parent.children(recursive=True)]
    return []


def send(processes: Sequence[psutil.Process], number: signal.Signals) -> None:
    """Send a signal to each of the processes that is still running."""
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.send_signal(number)


def kill_family(process: subprocess.Popen[bytes]) -> None:
    """Kill a process and all its descendants, and wait for the process to end."""
    if process.poll() is None:
        send(family(process.pid)[:1], signal.SIGSTOP)  # So that it starts no more children.
        send(family(process.pid)[::-1], signal.SIGKILL)
    process.wait()


class Server:
    """A server process on a free port, with a small HTTP client for it.

    It runs `autocomplete serve`, or another command in which `{port}` stands for the port.
    """

    def __init__(
        self, folder: Path, command: Sequence[str] = (), *, wait: bool = True, **settings: object
    ) -> None:
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.log = folder / f"server-{self.port}.log"
        self._folder = folder
        self._command = command or [*COMMAND, "serve", "--port", "{port}"]
        self._environment = environment(**settings)
        self.start(wait=wait)

    def start(self, *, wait: bool = True) -> None:
        """Start the process, also after `kill`. Its output is appended to `log`."""
        command = [part.replace("{port}", str(self.port)) for part in self._command]
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                command, cwd=self._folder, env=self._environment, stdout=log, stderr=log
            )
        if wait:
            self.wait_until_ready()

    def wait_until_ready(self, seconds: float = 600) -> None:
        """Wait until `/readyz` answers, with any status. Kill the server if it never does."""

        def answers() -> bool:
            if self.process.poll() is not None:
                raise RuntimeError(f"The server ended:\n{self.log.read_text()}")
            return bool(self.request("GET", "/readyz"))

        try:
            eventually(answers, seconds)
        except BaseException:
            self.kill()
            raise

    def workers(self) -> list[psutil.Process]:
        """Return the server's worker processes."""
        found = []
        for process in family(self.process.pid):
            with suppress(psutil.Error):
                if "--multiprocessing-fork" in process.cmdline():
                    found.append(process)
        return found

    def kill(self) -> None:
        kill_family(self.process)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        children = family(self.process.pid)[1:] if self.process.poll() is None else []
        self.process.terminate()
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(3)
        self.kill()
        send(children, signal.SIGKILL)  # A server without a master process leaves them behind.

    def request(
        self,
        method: str,
        path: str,
        body: object = None,
        token: str = "",
        key: str = "",
        address: str = "",
    ) -> tuple[int, Any, dict[str, str]]:
        """Send one request on a new connection, and return the status, body and headers.

        With an `address`, it is an outsider's request as a proxy would pass it on.
        """
        headers = {"Content-Type": "application/json"}
        headers |= {"Authorization": f"Bearer {token}"} if token else {}
        headers |= {"Idempotency-Key": key} if key else {}
        headers |= {"X-Forwarded-For": address} if address else {}
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)) as connection:
            connection.request(method, path, None if body is None else json.dumps(body), headers)
            answer = connection.getresponse()
            data, found = answer.read(), {k.lower(): v for k, v in answer.getheaders()}
        is_json = "json" in found.get("content-type", "")
        return answer.status, json.loads(data) if is_json else data.decode(), found

    def commit(self, text: str, key: str = "") -> tuple[int, Any, dict[str, str]]:
        return self.request("POST", "/commit", {"text": text}, key=key)

    def suggest(self, prefix: str, **more: object) -> list[tuple[str, int]]:
        """Return the suggested texts with their counts, or raise ConnectionError unless 200."""
        status, body, _ = self.request("GET", f"/suggest?{urlencode({'q': prefix, **more})}")
        if status != 200:
            raise ConnectionError(f"{status}: {body}")
        return [(each["text"], each.get("count")) for each in body["suggestions"]]
