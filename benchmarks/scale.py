"""Measurements of large and awkward histories, of their restarts, and of a long mixed load."""

import json
import random
import resource
import shutil
import sqlite3
import sys
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path
from statistics import median

from autocomplete import Autocomplete
from autocomplete.model.settings import MATCH_KINDS
from autocomplete.typing_styles import mistype
from benchmarks import data, in_process, probe, report
from benchmarks.contender import Contender
from benchmarks.peers import import_seconds, suggest_requests
from benchmarks.wrk import Target, committing
from tests.support.processes import Server


def sizes(path: Path, folder: Path, largest: int) -> None:
    """Print the speed, memory and disk space of several made-up histories."""
    rows, results = data.read_rows(path), []
    stem = "".join(text for text, _ in rows[:200])[:200].strip()
    histories: dict[str, Iterable[tuple[str, int]]] = {
        f"{largest // 10:,} combined": data.combined(rows, largest // 10),
        f"{largest:,} combined": data.combined(rows, largest),
        "100,000 sharing 200 characters": ((f"{stem}{t[:50]}", n) for t, n in rows[:100_000]),
    }
    for number, (name, made) in enumerate(histories.items()):
        url, sample = f"sqlite:///{folder}/{number}.db", []
        file = data.write_rows(folder / "rows.tsv", made)
        with file.open(encoding="utf-8") as lines:
            sample = [(line.rpartition("\t")[0], 1) for line in lines if random.random() < 0.05]
        imported = import_seconds(url, file)
        measured = in_process.measure("autocomplete", url, data.workload(sample)[:30_000])
        with Autocomplete(url) as history:
            size, texts = history.stats().sentences, [text for text, _ in sample]
            rate = median(in_process.commit_rate(history.commit, texts) for _ in range(3))
        disk = (folder / f"{number}.db").stat().st_size
        results.append(_row(name, size, measured, rate, imported, disk))
    url, draw = f"sqlite:///{folder}/many.db", random.Random(1)
    with Autocomplete(url, collections=[]) as history:
        for name in ["default", *(f"c{number}" for number in range(999))]:
            if name != "default":
                history.create_collection(name)
            history.commit_many(some := draw.sample(rows, 100), name)
            sample = some if name == "default" else sample
    measured = in_process.measure("autocomplete", url, data.workload(sample))
    with Autocomplete(url) as history:
        names = [each.name for each in history.collections()]
        rate = in_process.commit_rate(lambda name: history.commit("oak desk", name), names)
    disk = (folder / "many.db").stat().st_size
    results.append(_row("1,000 collections of 100", 100_000, measured, rate, "", disk))
    header = ["History", "Sentences", "Look-up µs", "Commits/s", "Start-up s", "Memory MB"]
    report.table([*header, "Bytes each", "Peak bytes each", "Import s", "Disk MB"], results)


def _row(
    name: str, size: int, m: in_process.Measured, rate: float, imported: object, disk: int
) -> list[object]:
    """Return one history's line in the table of `sizes`."""
    memory = m.resident_bytes / 1e6, m.resident_bytes / size, m.peak_bytes / size
    return [name, size, m.mean_us[0], rate, m.build_seconds, *memory, imported, disk / 1e6]


def soak(path: Path, folder: Path, minutes: int) -> None:
    """Run suggestions at full speed beside 200 commits a second and moderation.

    Any error ends it.
    """
    rows, url = data.read_rows(path), f"sqlite:///{folder}/history.db"
    import_seconds(url, path)
    texts, results = [text for text, _ in rows[:: max(len(rows) // 5000, 1)]], []
    with Server(folder, database_url=url, admin_token="token") as server:
        target = Target(server.process.pid, server.port, suggest_requests(data.workload(rows)))
        [worker] = server.workers()
        with committing(server.port, texts, 200) as commits:
            for minute in range(1, minutes + 1):
                load = target.load(folder, 60)
                for action in ("block", "unblock", "pin", "delete"):
                    body = {"text": texts[minute]}
                    assert server.request("POST", f"/admin/{action}", body, "token")[0] == 200
                memory, disk = (
                    worker.memory_info().rss / 1e6,
                    (folder / "history.db").stat().st_size,
                )
                results.append([minute, load.rate, load.p99_ms, len(commits), memory, disk / 1e6])
        workers, log = server.workers(), server.log.read_text()
    report.table(["Minute", "Requests/s", "p99 ms", "Commits", "Memory MB", "Disk MB"], results)
    if workers != [worker] or any(" INFO " not in line for line in log.splitlines()):
        raise RuntimeError(f"The worker was replaced, or logged trouble:\n{log}")


def restarts(path: Path, folder: Path, times: int) -> None:
    """Print the cost of building and restarting, with all kinds of match.

    It measures the data file, and then a history that holds each sentence `times` over, with other
    last words.
    """
    ours, url = Contender([sys.executable], folder), f"sqlite:///{folder}/large.db"
    prefixes, draw = data.workload(data.read_rows(path))[:2000], random.Random(1)
    typos = [mistype(each, draw) for each in prefixes if 5 <= len(each) < 200]
    typed = {"Clean": prefixes, "With a typo": typos}
    workloads = {name: str(folder / f"{name}.json") for name in typed}
    for name, file in workloads.items():
        Path(file).write_text(json.dumps(typed[name]))

    def measure() -> list[object]:
        first = ours.probe(probe.start, "large", workloads={})["start"]
        times = ours.probe(probe.start, "large", workloads=workloads)
        lookups = [1000 * times[f"{name} {what}"] for name in workloads for what in ("mean", "p99")]
        again = median(ours.probe(probe.start, "large", workloads={})["start"] for _ in range(3))
        [file] = folder.glob("large.db-cache/*.segment")
        peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024
        with closing(sqlite3.connect(folder / "large.db")) as db:
            [size] = db.execute("SELECT count(*) FROM autocomplete_sentences").fetchone()
        return [size, first, peak / size, again, file.stat().st_size / size, *lookups]

    def lines() -> Iterator[list[object]]:
        ours.load("large", path)
        ours.probe(probe.configure, "large", matches=list(MATCH_KINDS))
        yield measure()
        # In SQL, and without the admin pages' indexes, which takes a tenth of an import's time.
        ours.seconds("-m", "autocomplete", "--database-url", url, "db", "downgrade", "0003")
        with closing(sqlite3.connect(folder / "large.db")) as db, db:
            db.execute(_MULTIPLY, [json.dumps([f" no{number}" for number in range(1, times)])])
        ours.seconds("-m", "autocomplete", "--database-url", url, "db", "upgrade")
        shutil.rmtree(folder / "large.db-cache")
        yield measure()

    header = ["Sentences", "First build, s", "Its peak, bytes a sentence", "Restart, s"]
    per_lookup = [f"{name}: {what}, ms" for name in workloads for what in ("mean", "p99")]
    report.table([*header, "File, bytes a sentence", *per_lookup], lines())


_MULTIPLY = """
    INSERT OR IGNORE INTO autocomplete_sentences
    SELECT collection, s.key || word.value, text || word.value, seeded / (word.key + 2) + 1,
        learned, visitors, pinned, NULL, created_at, used_at, revision
    FROM autocomplete_sentences AS s, json_each(?) AS word
"""
