"""Start-up, memory and look-up, each contender in a new process of its own."""

import gc
import multiprocessing
import random
import re
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import dataclass
from math import log1p
from pathlib import Path
from statistics import fmean, median
from typing import Any

from autocomplete import Autocomplete
from benchmarks.data import Rows, read_rows
from benchmarks.report import percentile

Lookup = Callable[[str], object]

_INPUTS_PER_TURN = 200


@dataclass
class Measured:
    """One contender's build time, memory and look-up times."""

    build_seconds: float
    resident_bytes: int
    peak_bytes: int
    mean_us: list[float]
    """The mean microseconds of a look-up. This and the next have an item for each workload."""
    p99_us: list[float]


def completype_index(rows: Rows) -> Any:
    """Return completype's index of the rows.

    Its popularity runs from 0 to 1, and it ranks better on a logarithmic scale than on a linear
    one.
    """
    import completype

    most = log1p(max(count for _, count in rows))
    return completype.Index.from_documents(
        {"id": number, "text": text, "popularity": log1p(count) / most}
        for number, (text, count) in enumerate(rows)
    )


def _prepare(name: str, source: str, scratch: str) -> Callable[[], Lookup]:
    """Return a function that builds the contender's index and returns its look-up function.

    What is imported and read here counts towards neither its time nor its memory.
    """
    if name == "autocomplete":
        cache_dir = tempfile.mkdtemp(dir=scratch)  # An empty one, so that it has to build.
        return lambda: Autocomplete(source, cache_dir=cache_dir).suggest
    rows = read_rows(Path(source))
    if name == "completype":
        completype_index(rows[:10])

        def build_completype() -> Lookup:
            index = completype_index(rows)
            return lambda typed: index.complete(typed, 3)

        return build_completype
    from pypruningradixtrie.insert import insert_term
    from pypruningradixtrie.trie import PruningRadixTrie

    def build_radix() -> Lookup:
        trie = PruningRadixTrie()
        for text, count in rows:
            insert_term(trie, text.lower(), count)
        return lambda typed: trie.get_top_k_for_prefix(typed.lower(), 3)

    return build_radix


def _memory(field: str) -> int:
    """Return a field of this process's status, such as VmRSS, in bytes."""
    return 1024 * int(re.findall(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[0])


def timings(lookup: Lookup, prefixes: Sequence[str]) -> list[float]:
    """Return the microseconds that the look-up takes for each prefix."""
    clock, spent = time.perf_counter, []
    for typed in prefixes:
        began = clock()
        lookup(typed)
        spent.append(clock() - began)
    return [seconds * 1e6 for seconds in spent]


def interleaved_timings(lookups: dict[str, Lookup], typed: list[str]) -> dict[str, list[float]]:
    """Return each contender's microseconds for each input, as the median of three.

    The contenders take short turns, which keeps the comparison fair while the machine's speed
    drifts.
    """
    spent: dict[str, list[list[float]]] = {name: [[], [], []] for name in lookups}
    for round_ in range(3):
        for start in range(0, len(typed), _INPUTS_PER_TURN):
            for name, lookup in lookups.items():
                spent[name][round_] += timings(lookup, typed[start : start + _INPUTS_PER_TURN])
    return {name: list(map(median, zip(*rounds, strict=True))) for name, rounds in spent.items()}


def _measure(name: str, source: str, scratch: str, workloads: Sequence[Sequence[str]]) -> Measured:
    """Build the contender's index in this process, and measure it on each workload."""
    build = _prepare(name, source, scratch)
    gc.collect()
    Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
    before, began = _memory("VmRSS"), time.perf_counter()
    lookup = build()
    seconds = time.perf_counter() - began
    gc.collect()
    # A mapped file counts whole, though a process holds only the pages that it has read.
    mapped = sum(path.stat().st_size for path in Path(scratch).rglob("*.segment"))
    resident = _memory("VmRSS") - before + mapped
    result = Measured(seconds, resident, max(_memory("VmHWM") - before, resident), [], [])
    for prefixes in workloads:
        rounds = [timings(lookup, prefixes)]
        rounds += [timings(lookup, prefixes) for _ in range(8 if sum(rounds[0]) < 1e6 else 2)]
        result.mean_us.append(median(map(fmean, rounds)))
        result.p99_us.append(median(percentile(each, 0.99) for each in rounds))
    return result


def measure(name: str, source: object, *workloads: Sequence[str]) -> Measured:
    """Measure a contender in a new process.

    `source` is a database URL for "autocomplete", and the data file for a peer.
    """
    spawn = multiprocessing.get_context("spawn")
    with tempfile.TemporaryDirectory() as scratch, ProcessPoolExecutor(1, spawn) as pool:
        return pool.submit(_measure, name, str(source), scratch, workloads).result()


def commit_rate(commit: Callable[[str], object], texts: Sequence[str], seconds: float = 3) -> float:
    """Return how many commits a second 32 threads make."""
    began = time.monotonic()

    def work(seed: int) -> int:
        draw, done = random.Random(f"{seed} {began}"), 0
        while time.monotonic() < began + seconds:
            commit(draw.choice(texts))
            done += 1
        return done

    with ThreadPoolExecutor(32) as pool:
        return sum(pool.map(work, range(32))) / (time.monotonic() - began)
