"""Today's code beside release 1.2, each on SQLite databases of its own."""

import json
import random
import time
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from statistics import fmean, median

from benchmarks import data, probe, report
from benchmarks.contender import Contender
from benchmarks.peers import suggest_requests
from benchmarks.probe import Figures
from benchmarks.wrk import Target, committing

PARTS = ("index", "commits", "busy", "collections", "admin", "imports")
"""The methods of `Comparison` that each give one table."""

Lines = Iterator[tuple[str, list[float]]]
"""The lines of a table: what was measured, and a figure for each contender."""

_RELEASES = ("1.2",)
_COMMITS_A_SECOND = 200


class Comparison:
    """The measurements that compare the releases, on one data file.

    Each contender imports the file once, into its database "all". A measurement that writes works
    on a copy of that, so no part depends on which others have run.
    """

    def __init__(self, path: Path, folder: Path, sentences: int | None, seconds: int) -> None:
        """Unpack the releases, and let each import the file or a sample of `sentences` rows."""
        self._folder, self._seconds = folder, seconds
        self._rows = data.read_rows(path)
        draw = random.Random(0)
        if sentences and sentences < len(self._rows):
            self._rows = draw.sample(self._rows, sentences)
            path = data.write_rows(folder / "sample.tsv", self._rows)
        self._contenders = [Contender.of(name, folder) for name in (*_RELEASES, "now")]
        self._import_seconds = [each.load("all", path) for each in self._contenders]
        self._prefixes = data.workload(self._rows)
        # Texts drawn evenly change the most sentences, which is the hardest case for rebuilds.
        self._texts = [text for text, _ in draw.choices(self._rows, k=200_000)]

    def _save(self, name: str, texts: list[str]) -> str:
        """Write the texts to a JSON file for a probe, and return its path."""
        path = self._folder / f"{name}.json"
        path.write_text(json.dumps(texts))
        return str(path)

    def _alternating(self, measure: Callable[[Contender], float], rounds: int) -> list[float]:
        """Return each contender's median. They alternate, since a machine's speed drifts."""
        runs = [[measure(each) for each in self._contenders] for _ in range(rounds)]
        return [median(own) for own in zip(*runs, strict=True)]

    def index(self) -> Lines:
        """Measure the import, starts, look-ups, memory and HTTP, with prefix matches only."""
        yield "Import, s", self._import_seconds
        name, workloads = "index", {"Look-up": self._save("prefixes", self._prefixes[:10_000])}
        for each in self._contenders:
            each.copy("all", name, with_cache=False)
        first = [each.probe(probe.start, name, workloads={})["start"] for each in self._contenders]
        yield "First build, s", first
        runs: list[list[Figures]] = [[] for _ in self._contenders]
        for _ in range(3):
            for each, own in zip(self._contenders, runs, strict=True):
                own.append(each.probe(probe.start, name, workloads=workloads))
        yield "Restart, s", [median(run["start"] for run in own) for own in runs]
        for figure in ("Look-up mean", "Look-up p99"):
            yield f"{figure}, µs", [1e6 * median(run[figure] for run in own) for own in runs]
        memory = [self._memory(each, name) for each in self._contenders]
        yield "Four workers, PSS bytes a sentence", memory
        yield "GET /suggest a second", self._over_http()

    def _memory(self, contender: Contender, name: str) -> float:
        """Return four workers' bytes a sentence, beyond what they take with an empty history."""
        sizes = []
        for database in ("empty", name):
            with contender.serve(database, workers=4) as server:
                for typed in self._prefixes[:300]:
                    server.suggest(typed)
                sizes.append(sum(each.memory_full_info().pss for each in server.workers()))
        empty, full = sizes
        return (full - empty) / len(self._rows)

    def _serve(self, contender: Contender, name: str, stack: ExitStack) -> Target:
        """Start one worker that lasts as long as the stack, warm it up, and pin it to its core."""
        server = stack.enter_context(contender.serve(name))
        target = Target(server.process.pid, server.port, suggest_requests(self._prefixes))
        target.load(self._folder, 1)
        target.pin()
        return target

    def _over_http(self) -> list[float]:
        """Return each contender's rate of `GET /suggest` while nothing is written."""
        with ExitStack() as stack:
            targets = {each.folder: self._serve(each, "all", stack) for each in self._contenders}
            return self._alternating(lambda c: targets[c.folder].load(self._folder, 1).rate, 7)

    def commits(self) -> Lines:
        """Measure the CPU time of commits, one at a time and in batches.

        The contenders run side by side. That saves time, and gives all of them the same machine.
        """
        texts = self._save("commits", self._texts)
        paths = [each.probe(probe.commit_path, "path") for each in self._contenders]
        for what in paths[0]:
            yield f"{what} that a plain commit enters", [each[what] for each in paths]

        def measure(contender: Contender, batch: int) -> Figures:
            name = f"batches-of-{batch}"
            contender.copy("all", name)
            options = {"texts": texts, "batch": batch, "seconds": self._seconds}
            return contender.probe(probe.commit_cost, name, **options)

        for label, batch in (("one at a time", 1), ("in batches of 200", 200)):
            with ThreadPoolExecutor(len(self._contenders)) as pool:
                futures = [pool.submit(measure, each, batch) for each in self._contenders]
            costs = [future.result() for future in futures]
            for whose in costs[0]:
                yield f"CPU µs a commit, {label}, {whose}", [1e6 * each[whose] for each in costs]

    def busy(self) -> Lines:
        """Measure `GET /suggest` beside 200 commits a second, as a share of its idle rate."""
        runs = [self._beside_commits(each, self._seconds) for each in self._contenders]
        for figure in runs[0]:
            yield figure, [run[figure] for run in runs]

    def _beside_commits(self, contender: Contender, seconds: float) -> Figures:
        """Load one worker without commits, then with them, and then without them again."""
        contender.copy("all", "busy")
        with ExitStack() as stack:
            target = self._serve(contender, "busy", stack)
            idle = [target.load(self._folder, 3).rate]
            rates, files = [], {contender.cache_written_at("busy")}
            with committing(target.port, self._texts, _COMMITS_A_SECOND) as statuses:
                began = time.monotonic()
                while time.monotonic() < began + seconds:
                    rates.append(target.load(self._folder, 2).rate)
                    files.add(contender.cache_written_at("busy"))
                commit_rate = len(statuses) / (time.monotonic() - began)
        with ExitStack() as stack:  # A new worker on the unchanged data, so that none rebuilds.
            idle.append(self._serve(contender, "all", stack).load(self._folder, 3).rate)
        return {
            "GET /suggest a second, idle": fmean(idle),
            "Beside commits, share of that": fmean(rates) / fmean(idle),
            "The same in the worst two seconds": min(rates) / fmean(idle),
            "Commits a second that were made": commit_rate,
            "Rebuilds during the run": len(files) - 1,
        }

    def collections(self) -> Lines:
        """Measure start-up, idle CPU and commits with very many collections."""
        rows = random.Random(1).sample(self._rows, 20)
        for size in (1, 10_000):
            name = f"of-{size}"
            for each in self._contenders:
                each.probe(probe.fill, name, collections=size, rows=rows)
            starts = self._alternating(
                lambda c, n=name: c.probe(probe.start, n, workloads={})["start"],  # type: ignore[misc]
                rounds=3 if size == 1 else 1,
            )
            yield f"{size:,} collections: start-up, s", starts
            shares = [each.probe(probe.idle, name, seconds=10)["cpu"] for each in self._contenders]
            yield f"{size:,} collections: idle, % of a core", [100 * share for share in shares]
        texts = data.popular(self._rows)[:20_000]
        for each in self._contenders:
            each.probe(probe.fill, "spread", collections=1000, rows=rows)
        for spread in (1, 1000):
            options = {"texts": texts, "spread": spread, "seconds": 3}
            rates = [
                each.probe(probe.commits, "spread", **options)["rate"] for each in self._contenders
            ]
            yield f"Commits a second, over {spread:,} collections", rates

    def admin(self) -> Lines:
        """Measure the admin's reads on the data and on a tenth of it, with 1,000 rows hidden."""
        tenth = data.write_rows(self._folder / "tenth.tsv", self._rows[::10])
        options = {"hidden": [f"hidden {number}" for number in range(1000)], "block": "kettle"}
        measured = []
        for each in self._contenders:
            each.load("tenth", tenth)
            each.copy("all", "admin")
            names = ("tenth", "admin")
            measured.append([each.probe(probe.admin, name, **options) for name in names])
        for figure in measured[0][0]:
            yield f"Admin: {figure}, ms", [1000 * full[figure] for _, full in measured]
            yield (
                "  times that of a tenth",
                [full[figure] / less[figure] for less, full in measured],
            )

    def imports(self) -> Lines:
        """Measure how long Python takes to import the package, and to print the command's help."""
        for label, arguments in {
            "import autocomplete": ["-c", "import autocomplete"],
            "from autocomplete import Autocomplete": [
                "-c",
                "from autocomplete import Autocomplete",
            ],
            "autocomplete --help": ["-m", "autocomplete", "--help"],
        }.items():
            yield f"{label}, s", self._alternating(lambda c, a=arguments: c.seconds(*a), 5)  # type: ignore[misc]


def run(
    path: Path, folder: Path, parts: Collection[str], sentences: int | None, seconds: int
) -> None:
    """Print a table for each part, with today's figures as multiples of each release's."""
    comparison = Comparison(path, folder, sentences, seconds)
    ratios = [f"Now / {version}" for version in _RELEASES]
    for part in parts:
        lines = getattr(comparison, part)()
        rows = ([what, *figures, *_ratios(figures)] for what, figures in lines)
        report.table([part, *_RELEASES, "Now", *ratios], rows)


def _ratios(figures: list[float]) -> list[float | str]:
    """Return the last figure divided by each of the others, or a blank where that one is zero."""
    *earlier, now = figures
    return [now / each if each else "" for each in earlier]
