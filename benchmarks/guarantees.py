"""The promises about time: freshness, commits beside an import, and suggestions in an outage."""

import subprocess
import time
from collections.abc import Callable
from pathlib import Path

from autocomplete import Autocomplete
from benchmarks import data, in_process, report
from benchmarks.peers import suggest_requests
from benchmarks.wrk import Target
from tests.support.postgres import Postgres
from tests.support.processes import COMMAND, Server, environment


def _delay(server: Server, change: Callable[[], object], prefix: str, shown: bool) -> float:
    """Make the change, and return the milliseconds until the server's answers show it."""
    change()
    began = time.perf_counter()
    while bool(server.suggest(prefix)) != shown:
        if time.perf_counter() > began + 60:
            raise TimeoutError(prefix)
        time.sleep(0.002)
    return 1000 * (time.perf_counter() - began)


def _delays(server: Server, history: Autocomplete) -> dict[str, list[float]]:
    """Time each kind of change a hundred times, and return the milliseconds by kind."""
    text = "zzqq probe"
    steps: list[tuple[str, Callable[[], object], bool]] = [
        ("commit", lambda: history.commit(text), True),
        ("block", lambda: history.block("zzqq"), False),
        ("unblock", lambda: history.unblock("zzqq"), True),
        ("threshold", lambda: history.configure(min_count=2), False),
        ("threshold", lambda: history.configure(min_count=1), True),
        ("delete", lambda: history.delete(text), False),
    ]
    delays: dict[str, list[float]] = {name: [] for name, _, _ in steps}
    for number in range(100):
        for name, change, shown in steps:
            time.sleep(number % 10 / 200)  # Not in step with the polls.
            delays[name].append(_delay(server, change, text, shown))
    return delays


def run(path: Path, folder: Path) -> None:
    """Print the delays on both databases, the rates in an outage, and the cost of many blocks."""
    prefixes = data.workload(data.read_rows(path))
    with Postgres() as postgres:
        for kind, url in {"SQLite": f"sqlite:///{folder}/h.db", "Postgres": postgres.url}.items():
            with (
                Server(folder, database_url=url) as server,
                Autocomplete(url, collections=[]) as history,
            ):
                waits, lags = [], []
                command, variables = [*COMMAND, "import", str(path)], environment(database_url=url)
                with subprocess.Popen(
                    command, env=variables, stdout=subprocess.DEVNULL
                ) as importer:
                    while importer.poll() is None:
                        began = time.perf_counter()
                        assert server.commit("live commit")[0] == 200
                        waits.append(1000 * (time.perf_counter() - began))
                        lags.append(1000 * server.request("GET", "/readyz")[1]["stale_seconds"])
                        time.sleep(0.02)
                while server.request("GET", "/readyz")[1]["stale_seconds"] > 0.1:
                    time.sleep(0.1)
                times = {
                    f"{name}, until it shows elsewhere": each
                    for name, each in _delays(server, history).items()
                }
                times |= {"a commit beside an import": waits, "staleness beside an import": lags}
                report.table(
                    [f"{kind}, ms", "Median", "p99", "Worst"],
                    (
                        [name, *(report.percentile(each, s) for s in (0.5, 0.99, 1))]
                        for name, each in times.items()
                    ),
                )
        with Server(folder, database_url=postgres.url) as server:
            target = Target(server.process.pid, server.port, suggest_requests(prefixes))
            target.load(folder, 1)
            rates = [["usual", target.load(folder, 4).rate]]
            with postgres.frozen():
                rates.append(["Postgres frozen", target.load(folder, 4).rate])
            rates.append(["500 connections", target.load(folder, 4, connections=500).rate])
            report.table(["GET /suggest", "Requests/s"], rates)
    with Autocomplete(f"sqlite:///{folder}/h.db") as history:
        means = []
        for blocks in (0, 20_000):
            history.block([f"blocked{number}" for number in range(blocks)])
            spent = min(sum(in_process.timings(history.suggest, prefixes)) for _ in range(5))
            means.append([blocks, spent / len(prefixes)])
        report.table(["Blocks", "Look-up µs"], means)
