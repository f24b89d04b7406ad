"""One measurement in a new process. It uses only the public API, so it runs on every release.

Run it as `probe.py NAME < ARGUMENTS.json`. It calls the function of that name, and prints the
figures as JSON. Times are in seconds.
"""

import inspect
import json
import os
import random
import resource
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import cycle, islice, starmap
from pathlib import Path
from statistics import fmean, median
from types import CodeType, FrameType
from typing import Any

import psutil

from autocomplete import Autocomplete

Figures = dict[str, float]


def _seconds(call: Callable[[], object]) -> float:
    began = time.perf_counter()
    call()
    return time.perf_counter() - began


def start(url: str, workloads: dict[str, str], collection: str = "default") -> Figures:
    """Return the time to the first answer, and that of look-ups of each file's prefixes."""
    began = time.perf_counter()
    with Autocomplete(url) as history:
        history.suggest("a", collection=collection)
        figures = {"start": time.perf_counter() - began}
        for name, path in workloads.items():
            calls = [
                partial(history.suggest, typed) for typed in json.loads(Path(path).read_text())
            ]
            rounds = [sorted(map(_seconds, calls)) for _ in range(3)]
            figures[f"{name} mean"] = min(map(fmean, rounds))
            figures[f"{name} p99"] = min(each[len(each) * 99 // 100] for each in rounds)
    return figures


def lookups(
    url: str, workloads: str, tags: list[str] | None = None, collection: str = "default"
) -> Figures:
    """Return the mean and the 99th percentile of each list of prefixes in the file, in one pass."""
    figures = {}
    with Autocomplete(url) as history:
        suggest = partial(history.suggest, collection=collection, tags=tags)
        suggest("")
        for name, prefixes in json.loads(Path(workloads).read_text()).items():
            times = sorted(_seconds(partial(suggest, typed)) for typed in prefixes)
            figures[f"{name}, mean"] = fmean(times)
            figures[f"{name}, p99"] = times[len(times) * 99 // 100]
    return figures


def ranks(url: str, log: str, settings: dict[str, Any]) -> Figures:
    """Learn a log's earlier searches, and return the MRR@10 for each way of typing later ones.

    The file holds the earlier rows, and for each way a list of what is typed and what is wanted.
    """
    earlier, ways = json.loads(Path(log).read_text())
    with Autocomplete(url, commit_timeout=600) as history:
        for start in range(0, len(earlier), 1000):
            history.commit_many(map(tuple, earlier[start : start + 1000]))
        history.configure(**settings)

        def reciprocal_rank(typed: str, wanted: str) -> float:
            found = [each.text.casefold() for each in history.suggest(typed, 10)]
            return 1 / (found.index(wanted) + 1) if wanted in found else 0

        return {way: fmean(starmap(reciprocal_rank, cases)) for way, cases in ways.items()}


def idle(url: str, seconds: float) -> Figures:
    """Return the share of a core that the process takes at rest, with one collection in use."""
    with Autocomplete(url) as history:
        history.suggest("a")
        time.sleep(1)
        before = time.process_time()
        time.sleep(seconds)
        return {"cpu": (time.process_time() - before) / seconds}


def fill(url: str, collections: int, rows: list[tuple[str, int]]) -> Figures:
    """Create that many collections, and commit the rows to each."""
    with Autocomplete(url, collections=[]) as history:
        for number in range(collections):
            name = f"c{number}" if number else "default"
            if number:
                history.create_collection(name)
            history.commit_many(rows, name)
    return {}


def commits(url: str, texts: list[str], spread: int, seconds: float) -> Figures:
    """Return the commits a second of 32 threads, spread over collections that `fill` made."""
    names = ["default", *(f"c{number}" for number in range(1, spread))]

    def work(seed: int) -> int:
        draw, done = random.Random(seed), 0
        while time.monotonic() < end:
            history.commit(draw.choice(texts), draw.choice(names))
            done += 1
        return done

    with Autocomplete(url) as history, ThreadPoolExecutor(32) as pool:
        for name in names:
            history.suggest("", collection=name)
        end = time.monotonic() + seconds
        return {"rate": sum(pool.map(work, range(32))) / seconds}


def _cpu_seconds() -> tuple[float, float]:
    """Return the CPU time of this process, and that of its children that have ended."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time(), children.ru_utime + children.ru_stime


def commit_cost(
    url: str,
    texts: str,
    batch: int,
    seconds: float,
    visitors: int = 0,
    settings: dict[str, Any] | None = None,
) -> Figures:
    """Return the CPU seconds per commit, of this process alone and with its children.

    One thread commits the texts that the file lists, `batch` at a time, for that many seconds. With
    `visitors`, so many of them take turns to be named. Closing the history ends a build that is
    under way, whose time up to then is counted.
    """
    upcoming, done = cycle(json.loads(Path(texts).read_text())), 0
    named = cycle([f"visitor {number}" for number in range(visitors)] or [None])
    with Autocomplete(url) as history:
        if settings:
            history.configure(**settings)
            _wait_until_idle()
        history.suggest("a")
        own_before, children_before = _cpu_seconds()
        end = time.monotonic() + seconds
        while time.monotonic() < end:
            if batch == 1:
                history.commit(next(upcoming), visitor=next(named))
            else:
                history.commit_many(list(islice(upcoming, batch)), visitor=next(named))
            done += batch
    own_after, children_after = _cpu_seconds()
    own, children = own_after - own_before, children_after - children_before
    return {"alone": own / done, "with children": (own + children) / done}


def commit_path(url: str) -> Figures:
    """Return how many of the package's files and named functions one plain commit enters."""
    package, entered = os.path.dirname(inspect.getfile(Autocomplete)), set[CodeType]()

    def note(frame: FrameType, event: str, argument: object) -> None:
        is_committing = threading.current_thread().name in ("MainThread", "autocomplete-committer")
        if is_committing and event == "call":
            entered.add(frame.f_code)

    threading.setprofile(note)
    with Autocomplete(url) as history:
        history.commit_many(["oak", "elm"])
        history.commit("oak")
        entered.clear()
        sys.setprofile(note)
        history.commit("oak")
        sys.setprofile(None)
        ours = [each for each in entered.copy() if each.co_filename.startswith(package)]
    named = [each for each in ours if not each.co_name.startswith("<")]
    return {"Files": len({each.co_filename for each in named}), "Functions": len(named)}


def _wait_until_idle() -> None:
    """Wait for the end of the rebuild that a change of the rules has started."""
    own = psutil.Process()
    while own.cpu_percent(1) > 20 or own.children():
        pass


def admin(url: str, hidden: list[str], block: str) -> Figures:
    """Return each admin read's median time of five, and the time of the first hidden page."""
    with Autocomplete(url) as history:
        history.configure(min_count=2)
        history.commit_many(hidden)
        history.block(block)
        figures = {"first hidden page": _seconds(partial(history.sentences, hidden=True))}
        _wait_until_idle()
        size = history.stats().sentences
        rare = history.sentences(offset=size // 2, limit=1).sentences[0].text
        calls: dict[str, Callable[[], object]] = {
            "first page": history.sentences,
            "last page": partial(history.sentences, offset=size - 50),
            "middle page": partial(history.sentences, offset=size // 2),
            "newest page": partial(history.sentences, order="newest"),
            "hidden page": partial(history.sentences, hidden=True),
            "stats": history.stats,
            "explain": partial(history.explain, rare, prefix=rare[:1]),
        }
        return figures | {name: median(map(_seconds, [call] * 5)) for name, call in calls.items()}


def configure(url: str, **settings: Any) -> Figures:
    """Change the default collection's settings, without loading it."""
    with Autocomplete(url, collections=[]) as history:
        history.configure(**settings)
    return {}


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]](**json.load(sys.stdin))))
