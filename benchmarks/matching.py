"""How good and how fast the settings that the manual advises are, beside release 1.2."""

import json
import random
from collections import Counter
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from datetime import datetime
from pathlib import Path
from statistics import median
from typing import Any

from autocomplete.core.text import FOLDED, MAX_LENGTH
from autocomplete.features.evaluate import scoring, typing_styles
from autocomplete.features.files.options import ReadOptions
from benchmarks import data, probe, report
from benchmarks.contender import Contender
from benchmarks.peers import ADVISED, ALL_KINDS, suggest_requests
from benchmarks.wrk import Target

_COLD, _WARM, _TAGS, _TAGGED = 2000, 8000, 64, 100_000
_Lines = Iterator[tuple[str, list[float]]]


def quality(path: Path, split_at: datetime | None, folder: Path) -> None:
    """Print the MRR@10 on a search log, for each way of typing, settings and release."""
    import codespell_lib  # Imported here, so that the other benchmarks run without it.

    log = scoring.read_log(path, ReadOptions(), split_at)
    styles = typing_styles.chosen(
        "all", Path(codespell_lib.__file__).parent / "data/dictionary.txt"
    )
    ways = {
        name: [(typed, FOLDED.key(text)) for typed, text in scoring.draw_prefixes(log, style)]
        for name, style in styles.items()
    }
    (saved := folder / "log.json").write_text(json.dumps([log.earlier, ways]))
    old, now = Contender.of("1.2", folder), Contender.of("now", folder)
    runs: dict[str, tuple[Contender, dict[str, Any]]] = {"Prefix only": (now, {})}
    unmerged = ADVISED | {"merge_similar": False}
    for name, settings in {"By count": ALL_KINDS, "Advised": ADVISED, "Unmerged": unmerged}.items():
        runs |= {f"{name}, 1.2": (old, settings), f"{name}, now": (now, settings)}

    def line(name: str) -> list[str]:
        contender, settings = runs[name]
        if contender is now:  # The guard would hide some of the searches that are wanted.
            settings = settings | {"guard": False}
        figures = contender.probe(probe.ranks, name, log=str(saved), settings=settings)
        return [name, *(f"{mrr:.4f}" for mrr in figures.values())]

    with ThreadPoolExecutor(2) as pool:
        header = ["MRR@10", *(f"{name} ({len(each):,})" for name, each in ways.items())]
        report.table(header, pool.map(line, runs))


def speed(path: Path, logs: Iterable[Path], folder: Path, sentences: int | None) -> None:
    """Print what the advised settings cost in release 1.2 and now, also on some search logs."""
    counts: Counter[str] = Counter()
    for text, count in data.read_rows(path):
        counts[text] += count
    rows = list(counts.items())
    if sentences and sentences < len(rows):
        rows = random.Random(0).sample(rows, sentences)
    contenders = [Contender.of("1.2", folder), Contender.of("now", folder)]
    keystrokes = data.workload(rows, 6000, by_count=True)

    def lines() -> _Lines:
        yield from _in_process(contenders, rows, keystrokes, folder)
        yield from _over_http(contenders, rows, keystrokes, folder)
        yield from _with_small_counts(contenders, rows, folder)
        for log in logs:
            yield from _replaying(contenders, log, folder)
        yield from _with_tags(contenders, rows[:: len(rows) // _TAGGED + 1], keystrokes, folder)

    table = ([what, old, now, now / old] for what, (old, now) in lines())
    report.table([f"{len(rows):,} sentences", "1.2", "Now", "Ratio"], table)


def _in_process(
    contenders: list[Contender], rows: data.Rows, keystrokes: list[str], folder: Path
) -> _Lines:
    """Measure the first build, a restart, and look-ups of which none is made twice on purpose."""
    draw, file = random.Random(0), data.write_rows(folder / "rows.tsv", rows)
    for each in contenders:
        each.load("plain", file)
        each.copy("plain", "advised", with_cache=False)
        each.probe(probe.configure, "advised", **ADVISED)
    for label in ("First build, s", "Restart, s"):
        yield (
            label,
            [each.probe(probe.start, "advised", workloads={})["start"] for each in contenders],
        )
    units = ["a", "a ", "the ", "de la ", "ß", "ﷺ", "김", "é ", "san ", ", india"]
    units += [f"{text} " for text, _ in draw.sample(rows, 100)]
    workloads = {
        "Cold": keystrokes[:_COLD],
        "Warm": keystrokes[_COLD : _COLD + _WARM],
        "Drawn evenly": data.workload(rows)[:2000],
        "With a typo": _with_typos(keystrokes[-1500:]),
        "Repeated words": [
            (unit * MAX_LENGTH)[:size] for unit in units for size in (40, MAX_LENGTH)
        ],
    }
    yield from compare_lookups(contenders, "advised", workloads, folder)


def compare_lookups(
    contenders: list[Contender],
    name: str,
    workloads: dict[str, list[str]],
    folder: Path,
    **options: object,
) -> _Lines:
    """Measure look-ups in the named database. The releases take turns, and the best turn counts."""
    (saved := folder / "workloads.json").write_text(json.dumps(workloads))
    turns = [
        [each.probe(probe.lookups, name, workloads=str(saved), **options) for each in contenders]
        for _ in range(2)
    ]
    for figure in turns[0][0]:
        by_release = zip(*turns, strict=True)
        yield f"{figure}, µs", [1e6 * min(run[figure] for run in runs) for runs in by_release]


def _fill(contenders: list[Contender], name: str, file: Path) -> None:
    """Import the file into a new database of each release, with the advised settings."""

    def fill(contender: Contender) -> None:
        contender.load(name, file)
        contender.probe(probe.configure, name, **ADVISED)

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(fill, contenders))


def _with_typos(prefixes: list[str]) -> list[str]:
    draw = random.Random(0)
    return [typing_styles.mistype(text, draw) for text in prefixes if 5 <= len(text) < MAX_LENGTH]


def _with_small_counts(contenders: list[Contender], rows: data.Rows, folder: Path) -> _Lines:
    """Measure look-ups after the counts have been scaled down to a median of 1."""
    middle = median(count for _, count in rows)
    scaled = [(text, max(round(count / middle), 1)) for text, count in rows]
    _fill(contenders, "small", data.write_rows(folder / "small.tsv", scaled))
    popular = data.workload(scaled, by_count=True)
    workloads = {
        "Small counts, popular": popular[:2000],
        "Small counts, drawn evenly": data.workload(scaled)[:2000],
        "Small counts, with a typo": _with_typos(popular[-1500:]),
    }
    yield from compare_lookups(contenders, "small", workloads, folder)


def _replaying(contenders: list[Contender], path: Path, folder: Path) -> _Lines:
    """Learn a log's earlier searches, and measure each keystroke of some later ones, in order."""
    log = scoring.read_log(path, ReadOptions(), None)
    _fill(contenders, path.stem, data.write_rows(folder / "log.tsv", log.earlier))
    later = [text for _, text in scoring.draw_prefixes(log, typing_styles.TYPING_STYLES["clean"])]
    searches = random.Random(0).choices(later, k=200)
    keystrokes = [text[:end] for text in searches for end in range(1, len(text) + 1)]
    yield from compare_lookups(contenders, path.stem, {path.name: keystrokes}, folder)


def _over_http(
    contenders: list[Contender],
    rows: data.Rows,
    keystrokes: list[str],
    folder: Path,
) -> _Lines:
    """Measure four workers' memory after some load, and one worker's rate of suggestions."""
    requests = suggest_requests(keystrokes)

    def memory(contender: Contender, name: str) -> int:
        with contender.serve(name, workers=4) as server:
            Target(server.process.pid, server.port, requests).load(folder, 8)
            return sum(each.memory_full_info().pss for each in server.workers())

    sizes = [memory(each, "advised") - memory(each, "empty") for each in contenders]
    yield "Four workers, PSS bytes a sentence", [size / len(rows) for size in sizes]
    with ExitStack() as stack:
        running = [stack.enter_context(each.serve("advised")) for each in contenders]
        targets = [Target(each.process.pid, each.port, requests) for each in running]
        for target in targets:
            target.pin()
        rounds = [[target.load(folder, 3).rate for target in targets] for _ in range(3)]
    yield "GET /suggest a second", list(map(median, zip(*rounds, strict=True)))


def _with_tags(
    contenders: list[Contender], rows: data.Rows, keystrokes: list[str], folder: Path
) -> _Lines:
    """Measure look-ups that name 64 tags, when each sentence has one of 100."""
    file = folder / "tagged.tsv"
    lines = (f"{text}\t{count}\tt{at % 100}\n" for at, (text, count) in enumerate(rows))
    file.write_text("text\tcount\ttags\n" + "".join(lines), "utf-8")
    _fill(contenders, "tagged", file)
    tags = [f"t{number}" for number in range(_TAGS)]
    yield from compare_lookups(
        contenders, "tagged", {f"{_TAGS} tags": keystrokes[:500]}, folder, tags=tags
    )
