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
    """Wait for a true value. Connection errors count as "not yet"."""
    deadline = time.monotonic() + seconds
    while True:
        with suppress(OSError, http.client.HTTPException):
            if result := check():
                return result
        if time.monotonic() > deadline:
            raise TimeoutError(f"still false after {seconds} s")
        time.sleep(0.02)


def environment(**settings: object) -> dict[str, str]:
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("AUTOCOMPLETE_")}
    return inherited | {f"AUTOCOMPLETE_{k.upper()}": str(v) for k, v in settings.items()}


def family(pid: int) -> list[psutil.Process]:
    with suppress(psutil.NoSuchProcess):
        parent = psutil.Process(pid)
        return [parent, *parent.children(recursive=True)]
    return []


def send(processes: Sequence[psutil.Process], number: signal.Signals) -> None:
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.send_signal(number)


def kill_family(process: subprocess.Popen[bytes]) -> None:
    if process.poll() is None:
        send(family(process.pid)[:1], signal.SIGSTOP)  # So that it starts no more children.
        send(family(process.pid)[::-1], signal.SIGKILL)
    process.wait()


class Server:
    """`autocomplete serve`, or another command in which `{port}` stands for the port."""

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
        command = [part.replace("{port}", str(self.port)) for part in self._command]
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                command, cwd=self._folder, env=self._environment, stdout=log, stderr=log
            )
        if wait:
            self.wait_until_ready()

    def wait_until_ready(self, seconds: float = 600) -> None:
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
        found = []
        for process in family(self.process.pid):
            with suppress(psutil.Error):
                found += [process] * ("--multiprocessing-fork" in process.cmdline())
        return found

    def kill(self) -> None:
        kill_family(self.process)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.terminate()
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(3)
        self.kill()

    def request(
        self, method: str, path: str, body: object = None, token: str = "", key: str = ""
    ) -> tuple[int, Any, dict[str, str]]:
        headers = {"Content-Type": "application/json"}
        headers |= {"Authorization": f"Bearer {token}"} if token else {}
        headers |= {"Idempotency-Key": key} if key else {}
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)) as connection:
            connection.request(method, path, None if body is None else json.dumps(body), headers)
            answer = connection.getresponse()
            data, found = answer.read(), {k.lower(): v for k, v in answer.getheaders()}
        is_json = "json" in found.get("content-type", "")
        return answer.status, json.loads(data) if is_json else data.decode(), found

    def commit(self, text: str, key: str = "") -> tuple[int, Any, dict[str, str]]:
        return self.request("POST", "/commit", {"text": text}, key=key)

    def suggest(self, prefix: str, **more: object) -> list[tuple[str, int]]:
        status, body, _ = self.request("GET", f"/suggest?{urlencode({'q': prefix, **more})}")
        if status != 200:
            raise ConnectionError(f"{status}: {body}")
        return [(each["text"], each.get("count")) for each in body["suggestions"]]
