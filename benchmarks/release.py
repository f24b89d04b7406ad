"""Side by side with release 1.0, each on a database of its own."""

import json
import random
import resource
import shutil
import sqlite3
import subprocess
import sys
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

from autocomplete.model.settings import MATCH_KINDS
from autocomplete.typing_styles import mistype
from benchmarks import data, probe, report
from benchmarks.peers import suggest_requests
from benchmarks.wrk import Target
from tests.support.processes import Server, environment, eventually
from tests.support.release import Release

Figures = dict[str, float]
Lines = Iterator[tuple[str, list[float]]]
"""What was measured, and a figure for each contender."""


@dataclass
class Contender:
    python: list[str]
    folder: Path

    def url(self, name: str) -> str:
        return f"sqlite:///{self.folder}/{name}.db"

    def seconds(self, *arguments: object) -> float:
        began = time.perf_counter()
        command = [*self.python, *map(str, arguments)]
        subprocess.run(command, env=environment(), check=True, stdout=subprocess.DEVNULL)
        return time.perf_counter() - began

    def load(self, name: str, path: Path) -> float:
        return self.seconds("-m", "autocomplete", "--database-url", self.url(name), "import", path)

    def probe(self, what: Callable[..., Figures], name: str, **arguments: Any) -> Figures:
        given = json.dumps({"url": self.url(name), **arguments})
        command = [*self.python, probe.__file__, what.__name__]
        done = subprocess.run(command, input=given, text=True, check=True, stdout=subprocess.PIPE)
        return dict(json.loads(done.stdout))

    def serve(self, name: str, workers: int = 1) -> Server:
        command = [*self.python, "-m", "autocomplete", "serve", "--port", "{port}"]
        server = Server(self.folder, command, database_url=self.url(name), workers=workers)
        eventually(lambda: server.log.read_text().count("Serving") == workers, 900)
        return server


class Comparison:
    def __init__(self, path: Path, folder: Path) -> None:
        self._path, self._folder = path, folder
        self._rows = data.read_rows(path)
        self._prefixes = data.workload(self._rows)
        self._both = []
        for name in ("old", "new"):
            (folder / name).mkdir()
            python = Release(folder / name).python() if name == "old" else [sys.executable]
            self._both.append(Contender(python, folder / name))
        draw = random.Random(0)
        typos = [mistype(typed, draw) for typed in self._prefixes[:2000] if 5 <= len(typed) < 200]
        self._clean = self._saved("clean", self._prefixes[:10_000])
        self._typos = self._saved("typos", typos)

    def _saved(self, name: str, prefixes: list[str]) -> dict[str, str]:
        (path := self._folder / f"{name}.json").write_text(json.dumps(prefixes))
        return {name: str(path)}

    def _alternating(self, measure: Callable[[Contender], float], rounds: int) -> list[float]:
        runs = [[measure(each) for each in self._both] for _ in range(rounds)]
        return [median(own) for own in zip(*runs, strict=True)]

    def index(self) -> Lines:
        yield "Import, s", [each.load("all", self._path) for each in self._both]
        for label, kinds in (("prefix only", ["prefix"]), ("all kinds", list(MATCH_KINDS))):
            loose = len(kinds) > 1
            for each in self._both:
                each.probe(probe.configure, "all", matches=kinds)
            workloads = self._typos if loose else self._clean
            first = [each.probe(probe.start, "all", workloads=workloads) for each in self._both]
            yield f"First build, {label}, s", [each["start"] for each in first]
            # Release 1.0 builds at every start.
            again = [
                self._both[1].probe(probe.start, "all", workloads={})["start"] for _ in range(3)
            ]
            yield f"Restart, {label}, s", [first[0]["start"], median(again)]
            for figure in (f"{name} {kind}" for name in workloads for kind in ("mean", "p99")):
                yield f"Look-up, {label}, {figure}, µs", [1e6 * each[figure] for each in first]
            yield (
                f"Four workers, {label}, PSS bytes a sentence",
                list(map(self._memory, self._both)),
            )
            if not loose:
                yield "GET /suggest a second", self._over_http()

    def _memory(self, contender: Contender) -> float:
        """Beyond that of four workers with an empty history."""
        sizes = []
        for name in ("empty", "all"):
            with contender.serve(name, workers=4) as server:
                for typed in self._prefixes[:300]:
                    server.suggest(typed)
                sizes.append(sum(each.memory_full_info().pss for each in server.workers()))
        empty, full = sizes
        return (full - empty) / len(self._rows)

    def _over_http(self) -> list[float]:
        with ExitStack() as stack:
            targets = {}
            for each in self._both:
                server = stack.enter_context(each.serve("all"))
                requests = suggest_requests(self._prefixes)
                targets[each.folder] = target = Target(server.process.pid, server.port, requests)
                target.load(self._folder, 1)
                target.pin()
            return self._alternating(lambda c: targets[c.folder].load(self._folder, 2).rate, 7)

    def collections(self) -> Lines:
        rows = random.Random(1).sample(self._rows, 20)
        for size in (1, 10_000):
            name = f"of-{size}"
            for each in self._both:
                each.probe(probe.fill, name, collections=size, rows=rows)
            starts = self._alternating(
                lambda c, n=name: c.probe(probe.start, n, workloads={})["start"],  # type: ignore[misc]
                rounds=3 if size == 1 else 1,
            )
            yield f"{size:,} collections: start-up, s", starts
            shares = [each.probe(probe.idle, name, seconds=10)["cpu"] for each in self._both]
            yield f"{size:,} collections: idle, % of a core", [100 * share for share in shares]
        texts = data.popular(self._rows)[:20_000]
        for each in self._both:
            each.probe(probe.fill, "spread", collections=1000, rows=rows)
        for spread in (1, 1000):
            options = {"texts": texts, "spread": spread, "seconds": 3}
            rates = [each.probe(probe.commits, "spread", **options)["rate"] for each in self._both]
            yield f"Commits a second, over {spread:,} collections", rates

    def admin(self) -> Lines:
        """The data file and a tenth of it, each with 1,000 sentences below a threshold."""
        tenth = data.write_rows(self._folder / "tenth.tsv", self._rows[::10])
        options = {"hidden": [f"hidden {number}" for number in range(1000)], "block": "kettle"}
        measured = []
        for each in self._both:
            each.load("tenth", tenth)
            each.load("all", self._path)
            each.probe(probe.configure, "all", matches=["prefix"])
            measured.append([each.probe(probe.admin, name, **options) for name in ("tenth", "all")])
        for figure in measured[0][0]:
            yield f"Admin: {figure}, ms", [1000 * full[figure] for _, full in measured]
            yield (
                "  times that of a tenth",
                [full[figure] / less[figure] for less, full in measured],
            )

    def imports(self) -> Lines:
        for label, arguments in {
            "import autocomplete": ["-c", "import autocomplete"],
            "from autocomplete import Autocomplete": [
                "-c",
                "from autocomplete import Autocomplete",
            ],
            "autocomplete --help": ["-m", "autocomplete", "--help"],
        }.items():
            yield f"{label}, s", self._alternating(lambda c, a=arguments: c.seconds(*a), 5)  # type: ignore[misc]


PARTS = ("index", "collections", "admin", "imports")


def run(path: Path, folder: Path, parts: Collection[str]) -> None:
    comparison = Comparison(path, folder)
    for part in parts:
        lines = getattr(comparison, part)()
        report.table(
            [part, "1.0", "Now", "Now / 1.0"],
            ([what, old, new, new / old] for what, (old, new) in lines),
        )


def restarts(path: Path, folder: Path, times: int) -> None:
    """With all kinds on: the data file, then each sentence `times` over, with other last words."""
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
