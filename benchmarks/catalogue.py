"""What a large catalogue costs, beside release 1.2."""

import csv
import random
from collections.abc import Iterator
from pathlib import Path

from benchmarks import data, probe, report
from benchmarks.contender import Contender
from benchmarks.matching import compare_lookups

_BRANDS, _DEPARTMENTS, _KEYSTROKES = 500, 40, 4000
_INTO = "--collection", "products"


def run(path: Path, folder: Path, size: int) -> None:
    """Print the times of the imports, of starting, and of look-ups."""
    draw = random.Random(0)
    rows = draw.sample(data.read_rows(path), size)
    contenders = [Contender.of("1.2", folder), Contender.of("now", folder)]

    def run_command(*arguments: object) -> list[float]:
        command = "-m", "autocomplete", "--database-url"
        return [each.seconds(*command, each.url("shop"), *arguments) for each in contenders]

    def keystrokes(texts: list[str]) -> list[str]:
        return [text[:end] for text in texts for end in range(1, len(text) + 1)]

    def lines() -> Iterator[tuple[str, list[float]]]:
        run_command("collections", "create", "products", "--kind", "items")
        run_command("collections", "set", "default", "phrases_from=products")
        changed = [(text, count + (n % 100 == 0)) for n, (text, count) in enumerate(rows)]
        for label, items in (("First import, s", changed), ("Replacing 1%, s", rows)):
            file = _write_items(folder / "items.csv", items)
            yield label, run_command("replace-items", file, *_INTO)
        for label in ("First build, s", "Restart, s"):
            options = {"workloads": {}, "collection": "products"}
            yield (
                label,
                [each.probe(probe.start, "shop", **options)["start"] for each in contenders],
            )
        chosen = draw.sample(range(size), 200)
        workloads = {
            "Popular": data.workload(rows, by_count=True)[:_KEYSTROKES],
            "Rare": data.workload(rows)[:_KEYSTROKES],
            "A SKU": keystrokes([f"SK-{n}" for n in chosen]),
            "A brand and a word": keystrokes(
                [f"brand{n % _BRANDS} {rows[n][0][:8]}" for n in chosen]
            ),
        }
        yield from compare_lookups(contenders, "shop", workloads, folder, collection="products")
        yield from compare_lookups(contenders, "shop", {"Phrases": workloads["Popular"]}, folder)

    table = ([what, old, now, now / old] for what, (old, now) in lines())
    report.table([f"{size:,} items", "1.2", "Now", "Ratio"], table)


def _write_items(path: Path, rows: data.Rows) -> Path:
    """Write an item for each row, with a made-up SKU, brand, department, link and price."""
    with path.open("w", encoding="utf-8", newline="") as out:
        writer = csv.writer(out)
        writer.writerow(["id", "title", "count", "sku", "brand", "category", "url", "price"])
        for n, (text, count) in enumerate(rows):
            made_up = f"SK-{n}", f"brand{n % _BRANDS}", f"dept{n % _DEPARTMENTS}", f"/p/{n}", "9.99"
            writer.writerow([n, text, count, *made_up])
    return path
