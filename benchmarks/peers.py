"""This service side by side with other libraries and servers, on one data file."""

import random
import shutil
import subprocess
import sys
import time
from collections import defaultdict
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from statistics import fmean, median
from typing import Any
from urllib.parse import quote

from autocomplete import Autocomplete
from autocomplete.core.settings import MATCH_KINDS
from autocomplete.core.text import MAX_LENGTH
from autocomplete.features.evaluate.typing_styles import mistype
from benchmarks import data, distance, in_process, report, rivals
from benchmarks.wrk import Load, Target, committing
from tests.support.postgres import Postgres
from tests.support.processes import COMMAND, Server, environment

ALL_KINDS: dict[str, Any] = {"matches": list(MATCH_KINDS)}
ADVISED: dict[str, Any] = {
    **ALL_KINDS,
    "ranking": "relevance",
    "merge_similar": True,
    "languages": ["en"],
}

LOOKUP = "Look-up in process, mean µs"
EVEN_LOOKUP = "Look-up in process, drawn evenly, mean µs"
TYPO_LOOKUP = "Look-up in process, with a typo, mean µs"
RATE = "GET /suggest, requests a second"
EVEN_RATE = "GET /suggest, drawn evenly, requests a second"
P99 = "GET /suggest, p99 ms"
COMMITS = "Durable commits a second, 32 threads"
MEMORY = "Resident bytes a sentence"
PEAK = "Peak bytes a sentence"
START = "First build, seconds"
IMPORT = "Import, seconds"
OURS, BUSY = "autocomplete", "autocomplete beside 200 commits a second"
TOLERANT = "autocomplete, advised settings"
WSGI_SERVERS = {
    "gunicorn": "gunicorn --bind 127.0.0.1:{port}",
    "gunicorn with 8 threads": "gunicorn --bind 127.0.0.1:{port} --threads 8",
    "granian": "granian --interface wsgi --port {port} --blocking-threads 8",
}
ROUND_TRIP_SECONDS = 0.002
WARM_UP_SECONDS = {"OpenSearch": 60, "OpenSearch, fuzzy": 30}  # The JVM compiles on two cores.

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
    even, popular = data.workload(rows), data.workload(rows, by_count=True)
    figures: Figures = defaultdict(dict)
    with Postgres() as postgres:
        urls = {"SQLite": f"sqlite:///{folder}/history.db", "Postgres": postgres.url}
        for kind, url in urls.items():
            figures[IMPORT][f"{OURS}, {kind}"] = import_seconds(url, path)
            with Server(folder, database_url=url) as server:
                checked = data.check_answers(rows, server.suggest, even[:2000])
                print(f"{kind}: {checked:,} answers over HTTP agree with brute force.", flush=True)
        tolerant = f"sqlite:///{shutil.copy(folder / 'history.db', folder / 'advised.db')}"
        with Autocomplete(tolerant, collections=[]) as history:
            history.configure(**ADVISED)
        ours = {f"{OURS}, {kind}": url for kind, url in urls.items()} | {TOLERANT: tolerant}
        _in_process(figures, ours, path, len(rows), even, popular)
        print("In process: done. Now over HTTP.", flush=True)
        _over_http(figures, urls["SQLite"], tolerant, rows, even, popular, peers, folder)
        with distance.with_latency(postgres.url, ROUND_TRIP_SECONDS) as far:
            for kind, url in (urls | {"Postgres 2 ms away": far}).items():
                _commits(figures, kind, url, rows, popular, data.popular(rows))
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
    ours: dict[str, str],
    path: Path,
    size: int,
    even: list[str],
    popular: list[str],
) -> None:
    """Add the look-up time, build time and memory of each library."""
    draw = random.Random(0)
    typos = [mistype(text, draw) for text in popular[-1500:] if 5 <= len(text) < MAX_LENGTH]
    workloads = {LOOKUP: popular[:8000], EVEN_LOOKUP: even[:8000], TYPO_LOOKUP: typos}
    sources = ours | {"completype": str(path)}
    runs: dict[str, list[in_process.Measured]] = defaultdict(list)
    # The radix trie takes minutes to build, so it gets one turn, between the others'.
    radix = ("pypruningradixtrie", str(path))
    for name, source in [*sources.items(), radix, *sources.items()]:
        runs[name].append(in_process.measure(name.partition(",")[0], source, *workloads.values()))
    for name, each in runs.items():
        for at, what in enumerate(workloads):
            figures[what][name] = median(run.mean_us[at] for run in each)
            figures[what.replace("mean", "p99")][name] = median(run.p99_us[at] for run in each)
        figures[START][name] = median(run.build_seconds for run in each)
        figures[MEMORY][name] = median(run.resident_bytes for run in each) / size
        figures[PEAK][name] = median(run.peak_bytes for run in each) / size


def _our_servers(
    stack: ExitStack, url: str, tolerant: str, prefixes: list[str], folder: Path
) -> dict[str, Target]:
    """Start `serve` with several settings, and a Flask app under each WSGI server."""
    requests, root = suggest_requests(prefixes), Path(__file__).parent.parent

    # The other servers use a copy, or they would follow the first one's commits on the same core.
    copy = f"sqlite:///{shutil.copy(folder / 'history.db', folder / 'copy.db')}"

    def start(*command: str, **settings: Any) -> Target:
        server = stack.enter_context(Server(folder, command, **settings))
        return Target(server.process.pid, server.port, requests)

    targets = {
        OURS: start(database_url=url),
        f"{OURS} with metrics": start(database_url=copy, admin_token="token"),
        TOLERANT: start(database_url=tolerant),
    }
    for name, line in WSGI_SERVERS.items():
        command = ["env", f"PYTHONPATH={root}", sys.executable, "-m", *line.split()]
        host = start(*command, "benchmarks.flask_host:app", database_url=copy)
        targets[f"{OURS} in Flask, {name}"] = host
        targets[f"An empty Flask route, {name}"] = replace(host, requests=[("/empty", "")])
    return targets


def _over_http(
    figures: Figures,
    url: str,
    tolerant: str,
    rows: data.Rows,
    even: list[str],
    popular: list[str],
    peers: Path | None,
    folder: Path,
) -> None:
    """Add the request rate and latency of each server. The servers take turns."""
    with ExitStack() as stack:
        targets = _our_servers(stack, url, tolerant, popular, folder)
        evenly = {n: replace(targets[n], requests=suggest_requests(even)) for n in (OURS, TOLERANT)}
        for name, start in (("OpenSearch", rivals.opensearch), ("Meilisearch", rivals.meilisearch)):
            if peers:
                started = stack.enter_context(start(peers, rows, popular))
                targets[name], figures[IMPORT][name] = started
        if plain := targets.get("OpenSearch"):
            fuzzy = "OpenSearch, fuzzy"
            targets[fuzzy] = replace(plain, requests=rivals.completions(popular, fuzzy=True))
            evenly["OpenSearch"] = replace(plain, requests=rivals.completions(even))
            evenly[fuzzy] = replace(plain, requests=rivals.completions(even, fuzzy=True))
        for name, target in targets.items():
            target.load(folder, WARM_UP_SECONDS.get(name, 2))
        for target in targets.values():
            target.pin()
        turns = [(RATE, *each) for each in targets.items()]
        turns += [(EVEN_RATE, *each) for each in evenly.items()]
        turns.append((RATE, BUSY, targets[OURS]))
        loads: dict[tuple[str, str], list[Load]] = defaultdict(list)
        texts = [text for text, _ in rows[:: max(len(rows) // 5000, 1)]]
        for what, name, target in 5 * turns:
            with ExitStack() as beside:
                if name == BUSY:
                    sent = beside.enter_context(committing(target.port, texts, 200))
                loads[what, name].append(target.load(folder, 3))
            if name == BUSY and len(sent) < 0.95 * 3 * 200:
                print(f"Only {len(sent) / 3:.0f} commits a second were made.", flush=True)
    for (what, name), each in loads.items():
        figures[what][name] = median(load.rate for load in each)
        if what == RATE:
            figures[P99][name] = median(load.p99_ms for load in each)
