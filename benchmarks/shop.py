"""What tags add to a look-up, and how long the nightly import of a catalogue takes."""

import random
from functools import partial
from pathlib import Path
from statistics import fmean

from autocomplete import Autocomplete
from benchmarks import data, in_process, report
from benchmarks.peers import import_seconds

_TAGS = 1000


def tags(path: Path, folder: Path) -> None:
    """Print the time of look-ups under tags.

    One sentence in ten has one of 1,000 rare tags, and one in three has a common one.
    """
    rows, draw = data.read_rows(path), random.Random(0)
    tagged = folder / "tagged.tsv"
    with tagged.open("w", encoding="utf-8") as out:
        out.write("text\tcount\ttags\n")
        for text, count in rows:
            rare = f"rare {draw.randrange(_TAGS)}"
            names = [rare] if draw.random() < 0.1 else []
            if draw.random() < 1 / 3:
                names.append("common")
            out.write(f"{text}\t{count}\t{','.join(names)}\n")
    url = f"sqlite:///{folder}/history.db"
    import_seconds(url, tagged)
    with Autocomplete(url) as history:
        questions = {"plain": None, "a rare tag": ["rare 7"], "a common tag": ["common"]}
        questions["three tags"] = ["rare 7", "rare 8", "common"]
        lookups: dict[str, in_process.Lookup] = {
            name: partial(history.suggest, tags=under) for name, under in questions.items()
        }
        lookups["prefer a rare tag"] = partial(history.suggest, prefer=["rare 7"])
        short = [typed[:2] for typed in data.workload(rows)[:4000]]
        any_length, two = (
            in_process.interleaved_timings(lookups, w) for w in (data.workload(rows)[:4000], short)
        )
    report.table(
        ["Mean µs", "Any prefix", "Up to two characters"],
        ([name, fmean(any_length[name]), fmean(two[name])] for name in lookups),
    )


def nightly(path: Path, folder: Path) -> None:
    """Time the import of the data as a source, and again with one count in a hundred changed."""
    rows, url = data.read_rows(path), f"sqlite:///{folder}/history.db"
    changed = ((text, count + (n % 100 == 0)) for n, (text, count) in enumerate(rows))
    files = [data.write_rows(folder / "1.tsv", rows), data.write_rows(folder / "2.tsv", changed)]
    seconds = [import_seconds(url, file, "--source", "catalogue") for file in files]
    report.table(["First import, s", "Replacement, s"], [seconds])
