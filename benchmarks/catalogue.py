"""What a large catalogue costs, beside a collection of searches with the same texts."""

import csv
import random
import time
from functools import partial
from pathlib import Path
from statistics import fmean

from autocomplete import Autocomplete
from benchmarks import data, in_process, report
from benchmarks.peers import import_seconds

_BRANDS, _DEPARTMENTS, _KEYSTROKES = 500, 40, 6000


def run(path: Path, folder: Path, size: int) -> None:
    """Print the times of the imports, of starting, and of look-ups."""
    rows = random.Random(0).sample(data.read_rows(path), size)
    urls = {name: f"sqlite:///{folder}/{name}.db" for name in ("sentences", "items")}
    with Autocomplete(urls["sentences"], collections=[]) as history:
        history.create_collection("measured", matches="prefix,word")
    with Autocomplete(urls["items"], collections=[]) as history:
        history.create_collection("measured", kind="items")
        history.configure(phrases_from="measured")
    into = "--collection", "measured"
    import_seconds(urls["sentences"], data.write_rows(folder / "rows.tsv", rows), *into)
    changed = [(text, count + (n % 100 == 0)) for n, (text, count) in enumerate(rows)]
    files = (_write_items(folder / "items.csv", each) for each in (changed, rows))
    first, again = (import_seconds(urls["items"], f, *into, name="replace-items") for f in files)
    report.table(["First import, s", "Replacing 1%, s", "Ratio"], [[first, again, again / first]])
    starts = ([name, *(_start_seconds(url) for _ in range(2))] for name, url in urls.items())
    report.table(["Collection of", "First build, s", "Restart, s"], starts)
    _lookups(urls, rows)


def _write_items(path: Path, rows: data.Rows) -> Path:
    """Write an item for each row, with a made-up SKU, brand, department, link and price."""
    with path.open("w", encoding="utf-8", newline="") as out:
        writer = csv.writer(out)
        writer.writerow(["id", "title", "count", "sku", "brand", "category", "url", "price"])
        for n, (text, count) in enumerate(rows):
            made_up = f"SK-{n}", f"brand{n % _BRANDS}", f"dept{n % _DEPARTMENTS}", f"/p/{n}", "9.99"
            writer.writerow([n, text, count, *made_up])
    return path


def _start_seconds(url: str) -> float:
    began = time.perf_counter()
    with Autocomplete(url) as history:
        history.suggest("a", 3, "measured")
        return time.perf_counter() - began


def _lookups(urls: dict[str, str], rows: data.Rows) -> None:
    """Print the mean time of a look-up in each, and of one that only phrases can answer."""
    with Autocomplete(urls["sentences"]) as sentences, Autocomplete(urls["items"]) as items:
        lookups: dict[str, in_process.Lookup] = {
            "Sentences": partial(sentences.suggest, collection="measured"),
            "Items": partial(items.suggest, collection="measured"),
            "Phrases": items.suggest,
        }
        lines = []
        for label, by_count in (("Drawn evenly", False), ("By popularity", True)):
            typed = data.workload(rows, by_count=by_count)[:_KEYSTROKES]
            timings = in_process.interleaved_timings(lookups, typed)
            plain, of_items, phrases = (fmean(timings[name]) for name in lookups)
            lines.append([label, plain, of_items, of_items / plain, phrases])
    report.table(["Mean µs", "Sentences", "Items", "Ratio", "Phrases"], lines)
