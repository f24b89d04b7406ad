"""HTTP load from wrk. The server runs on the first core, and wrk on the second."""

import http.client
import json
import os
import subprocess
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path

import psutil

from tests.support.processes import family

_COMMITTERS = 16  # Enough to hold the rate, however long an answer takes.
_SCRIPT = """
local requests, at = {}, 0
function init(args)
  for line in io.lines(args[1]) do
    local path, body = line:match("([^\\t]*)\\t(.*)")
    requests[#requests + 1] = body == "" and wrk.format("GET", path)
      or wrk.format("POST", path, {["Content-Type"] = "application/json"}, body)
  end
end
function request() at = at % #requests + 1; return requests[at] end
function done(s, latency)
  local e = s.errors
  print(s.requests / s.duration * 1e6, latency:percentile(99) / 1e3,
    e.connect + e.read + e.write + e.status + e.timeout)
end
"""


@dataclass
class Load:
    """The requests a second, and the 99th percentile of their latency, in one run of wrk."""

    rate: float
    p99_ms: float


@dataclass
class Target:
    """A running server on loopback, with the requests to send it."""

    pid: int
    port: int
    requests: Sequence[tuple[str, str]]
    """Each request's path, with a JSON body to POST, or an empty string for a GET."""

    def pin(self) -> None:
        """Confine all of the server's threads, and so its later children, to the first core."""
        for process in family(self.pid):
            with suppress(psutil.Error, OSError):
                for thread in process.threads():
                    os.sched_setaffinity(thread.id, {0})

    def load(self, folder: Path, seconds: int, connections: int = 16) -> Load:
        """Send the requests over and over for that long. Raises RuntimeError if any fails."""
        script, listed = folder / "load.lua", folder / "requests"
        script.write_text(_SCRIPT)
        listed.write_text("".join(f"{p}\t{b}\n" for p, b in self.requests))
        options = f"-t1 -c{connections} -d{seconds}s --timeout 30s -s {script}".split()
        command = ["taskset", "-c", "1", "wrk", *options, f"http://127.0.0.1:{self.port}", "--"]
        output = subprocess.run([*command, str(listed)], check=True, capture_output=True, text=True)
        rate, p99, errors = map(float, output.stdout.splitlines()[-1].split())
        if errors:
            raise RuntimeError(f"{errors:.0f} requests failed:\n{output.stdout}")
        return Load(rate, p99)


@contextmanager
def committing(port: int, texts: Sequence[str], rate: int) -> Iterator[list[int]]:
    """Commit at a steady rate from 16 connections, and yield the growing list of statuses.

    Raises RuntimeError at the end if any commit failed.
    """
    stop, statuses, began = threading.Event(), [], time.monotonic()

    def send(share: int) -> None:
        os.sched_setaffinity(0, {1})
        with closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
            for number, text in enumerate(cycle(texts[share::_COMMITTERS])):
                if stop.wait(began + (_COMMITTERS * number + share) / rate - time.monotonic()):
                    return
                body = json.dumps({"text": text}).encode()
                connection.request("POST", "/commit", body, {"Content-Type": "application/json"})
                answer = connection.getresponse()
                answer.read()
                statuses.append(answer.status)

    threads = [threading.Thread(target=send, args=[share]) for share in range(_COMMITTERS)]
    for thread in threads:
        thread.start()
    try:
        yield statuses
    finally:
        stop.set()
        for thread in threads:
            thread.join()
    if set(statuses) != {200}:
        raise RuntimeError(f"Commits were answered with {set(statuses)}.")
