"""This service side by side with other libraries and servers, on one data file."""

import subprocess
import time
from collections import defaultdict
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from statistics import fmean, median
from urllib.parse import quote

from autocomplete import Autocomplete
from benchmarks import data, distance, in_process, report, rivals
from benchmarks.wrk import Load, Target, committing
from tests.support.postgres import Postgres
from tests.support.processes import COMMAND, Server, environment

LOOKUP = "Look-up in process, mean µs"
POPULAR_LOOKUP = "Look-up in process, drawn by popularity, mean µs"
RATE = "GET /suggest, requests a second"
P99 = "GET /suggest, p99 ms"
COMMITS = "Durable commits a second, 32 threads"
MEMORY = "Resident bytes a sentence"
PEAK = "Peak bytes a sentence"
START = "First build, seconds"
IMPORT = "Import, seconds"
OURS, BUSY = "autocomplete", "autocomplete beside 200 commits a second"
ROUND_TRIP_SECONDS = 0.002
WARM_UP_SECONDS = {"OpenSearch": 60}  # The JVM compiles on two cores.

Figures = dict[str, dict[str, float]]


def import_seconds(url: str, path: Path, *options: str, name: str = "import") -> float:
    """Return how long a command that imports takes, including the interpreter's start."""
    began = time.perf_counter()
    command, variables = [*COMMAND, name, str(path), *options], environment(database_url=url)
    subprocess.run(command, env=variables, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - began


def suggest_requests(prefixes: list[str]) -> list[tuple[str, str]]:
    """Return a `GET /suggest` request for each prefix, in the form that `Target` takes."""
    return [(f"/suggest?q={quote(prefix, safe='')}", "") for prefix in prefixes]


def run(path: Path, peers: Path | None, folder: Path, out: Path) -> None:
    """Check the answers, measure every contender, and write the table and the plot into `out`."""
    rows = data.read_rows(path)
    prefixes, texts = data.workload(rows), data.popular(rows)
    popular = data.workload(rows, by_count=True)
    figures: Figures = defaultdict(dict)
    with Postgres() as postgres:
        urls = {"SQLite": f"sqlite:///{folder}/history.db", "Postgres": postgres.url}
        for kind, url in urls.items():
            figures[IMPORT][f"{OURS}, {kind}"] = import_seconds(url, path)
            with Server(folder, database_url=url) as server:
                checked = data.check_answers(rows, server.suggest, prefixes[:2000])
                print(f"{kind}: {checked:,} answers over HTTP agree with brute force.", flush=True)
        _in_process(figures, urls, path, rows, prefixes, popular)
        with distance.with_latency(postgres.url, ROUND_TRIP_SECONDS) as far:
            for kind, url in (urls | {"Postgres 2 ms away": far}).items():
                _commits(figures, kind, url, rows, prefixes, texts)
    print("In process: done. Now over HTTP.", flush=True)
    _over_http(figures, urls["SQLite"], rows, prefixes, popular, peers, folder)
    listed = ((what, name, value) for what, each in figures.items() for name, value in each.items())
    (out / "benchmarks.md").write_text(report.table(["What", "Who", "Measured"], listed))
    plotted = (LOOKUP, RATE, COMMITS, IMPORT, MEMORY, START)
    report.plot({what: figures[what] for what in plotted}, out / "benchmarks.png")


def _commits(
    figures: Figures, kind: str, url: str, rows: data.Rows, prefixes: list[str], texts: list[str]
) -> None:
    """Add the commit rate beside that of plain upserts, and on Postgres the time of a LIKE."""
    with rivals.plain_table(url, rows) as (like, upsert), Autocomplete(url) as history:
        if kind == "Postgres":
            figures[LOOKUP]["Postgres LIKE"] = fmean(in_process.timings(like, prefixes[:3000]))
        rates = [
            [in_process.commit_rate(commit, texts) for commit in (history.commit, upsert)]
            for _ in range(3)
        ]
    ours, theirs = map(median, zip(*rates, strict=True))
    figures[COMMITS] |= {f"{OURS}, {kind}": ours, f"one upsert each, {kind}": theirs}


def _in_process(
    figures: Figures,
    urls: dict[str, str],
    path: Path,
    rows: data.Rows,
    prefixes: list[str],
    popular: list[str],
) -> None:
    """Add the look-up time, build time and memory of each library."""
    sources = {f"{OURS}, {kind}": url for kind, url in urls.items()} | {"completype": str(path)}
    runs: dict[str, list[in_process.Measured]] = defaultdict(list)
    # The radix trie takes minutes to build, so it gets one turn, between the others'.
    radix = ("pypruningradixtrie", str(path))
    for name, source in [*sources.items(), radix, *sources.items()]:
        workloads = prefixes[:8000], popular[:8000]
        runs[name].append(in_process.measure(name.partition(",")[0], source, *workloads))
    for name, each in runs.items():
        figures[LOOKUP][name] = median(run.mean_us[0] for run in each)
        figures[POPULAR_LOOKUP][name] = median(run.mean_us[1] for run in each)
        figures[START][name] = median(run.build_seconds for run in each)
        figures[MEMORY][name] = median(run.resident_bytes for run in each) / len(rows)
        figures[PEAK][name] = median(run.peak_bytes for run in each) / len(rows)


def _over_http(
    figures: Figures,
    url: str,
    rows: data.Rows,
    prefixes: list[str],
    popular: list[str],
    peers: Path | None,
    folder: Path,
) -> None:
    """Add the request rate and latency of each server. The servers take turns."""
    requests = suggest_requests(prefixes)
    with ExitStack() as stack:
        targets: dict[str, Target] = {}
        for name, settings in {
            OURS: {"database_url": url},
            f"{OURS} with metrics": {"database_url": url, "admin_token": "token"},
        }.items():
            server = stack.enter_context(Server(folder, wait=True, **settings))
            targets[name] = Target(server.process.pid, server.port, requests)
        targets[f"{OURS}, by popularity"] = replace(
            targets[OURS], requests=suggest_requests(popular)
        )
        for name, start in (("OpenSearch", rivals.opensearch), ("Meilisearch", rivals.meilisearch)):
            if peers:
                targets[name], figures[IMPORT][name] = stack.enter_context(
                    start(peers, rows, prefixes)
                )
        if plain := targets.get("OpenSearch"):
            targets["OpenSearch, by popularity"] = replace(
                plain, requests=rivals.completions(popular)
            )
        for name, target in targets.items():
            target.load(folder, WARM_UP_SECONDS.get(name, 2))
        for target in targets.values():
            target.pin()
        targets[BUSY] = targets[OURS]
        loads: dict[str, list[Load]] = defaultdict(list)
        texts = [text for text, _ in rows[:: max(len(rows) // 5000, 1)]]
        for _ in range(5):
            for name, target in targets.items():
                with ExitStack() as beside:
                    if name == BUSY:
                        sent = beside.enter_context(committing(target.port, texts, 200))
                    loads[name].append(target.load(folder, 3))
                if name == BUSY and len(sent) < 0.95 * 3 * 200:
                    print(f"Only {len(sent) / 3:.0f} commits a second were made.", flush=True)
    for name, each in loads.items():
        figures[RATE][name] = median(load.rate for load in each)
        figures[P99][name] = median(load.p99_ms for load in each)
