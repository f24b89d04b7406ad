"""What the guard costs a commit, beside release 1.2."""

import json
import random
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path
from statistics import median

from benchmarks import data, probe, report
from benchmarks.contender import Contender

_SENTENCES = 100_000
_VISITORS = 5000


def run(path: Path, folder: Path, rounds: int, seconds: int) -> None:
    """Print the CPU time of the owner's commits, and of visitors' commits.

    For visitors, release 1.2 has `min_visitors=3`, and today's code has the default settings.
    """
    draw, rows = random.Random(0), data.read_rows(path)
    rows = draw.sample(rows, min(len(rows), _SENTENCES))
    sample, texts = data.write_rows(folder / "sample.tsv", rows), folder / "texts.json"
    texts.write_text(json.dumps([text for text, _ in draw.choices(rows, k=200_000)]))
    old, now = contenders = [Contender.of(name, folder) for name in ("1.2", "now")]
    for each in contenders:
        each.load("all", sample)
        each.probe(probe.start, "all", workloads={})

    def cost(contender: Contender, name: str, visitors: int, batch: int) -> float:
        contender.copy("all", name)
        settings = {"min_visitors": 3} if visitors and contender is old else {}
        options = {"batch": batch, "seconds": seconds, "visitors": visitors, "settings": settings}
        return 1e6 * contender.probe(probe.commit_cost, name, texts=str(texts), **options)["alone"]

    def lines() -> Iterator[list[object]]:
        for visitors, batch in product((0, _VISITORS), (1, 200)):
            pairs = []
            for number in range(rounds):
                # The two run side by side, so that both get the same machine.
                with ThreadPoolExecutor(2) as pool:
                    name = f"run-{visitors}-{batch}-{number}"
                    futures = [
                        pool.submit(cost, each, name, visitors, batch) for each in (old, now)
                    ]
                pairs.append([future.result() for future in futures])
            who = "A visitor's" if visitors else "The owner's"
            how = "one at a time" if batch == 1 else f"in batches of {batch}"
            ratio = median(today / earlier for earlier, today in pairs)
            yield [f"{who}, {how}", *map(median, zip(*pairs, strict=True)), ratio]

    report.table(["CPU µs a commit", "1.2", "Now", "Now / 1.2"], lines())
