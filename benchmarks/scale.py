"""What it takes to build and to restart a large history."""

import json
import random
import resource
import shutil
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from statistics import median

from autocomplete.core.settings import MATCH_KINDS
from autocomplete.features.evaluate.typing_styles import mistype
from benchmarks import data, probe, report
from benchmarks.contender import Contender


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
    INSERT OR IGNORE INTO autocomplete_sentences (collection, key, text, seeded,
        learned, visitors, pinned, spellings, created_at, used_at, revision)
    SELECT collection, s.key || word.value, text || word.value, seeded / (word.key + 2) + 1,
        learned, visitors, pinned, NULL, created_at, used_at, revision
    FROM autocomplete_sentences AS s, json_each(?) AS word
"""
