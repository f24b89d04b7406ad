"""The data file, the workload drawn from it, and the right answers."""

import gzip
import random
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from heapq import nsmallest
from pathlib import Path

from autocomplete.core.text import FOLDED

Rows = list[tuple[str, int]]


def read_rows(path: Path) -> Rows:
    """Read a file of `text<TAB>count` lines, gzipped or not."""
    opener = gzip.open if path.suffix == ".gz" else open
    with opener(path, "rt", encoding="utf-8", newline="\n") as lines:
        pairs = (line.rpartition("\t") for line in lines)
        return [(text, int(count)) for text, _, count in pairs]


def write_rows(path: Path, rows: Iterable[tuple[str, int]]) -> Path:
    with path.open("w", encoding="utf-8") as out:
        out.writelines(f"{text}\t{count}\n" for text, count in rows)
    return path


def workload(
    rows: Sequence[tuple[str, int]], sentences: int = 1500, *, by_count: bool = False
) -> list[str]:
    """Return every prefix of randomly drawn sentences, shuffled. It is the same on every run."""
    draw, weights = random.Random(1), [count for _, count in rows] if by_count else None
    texts = [text for text, _ in draw.choices(rows, weights, k=sentences)]
    prefixes = [text[:end] for text in texts for end in range(1, len(text) + 1)]
    draw.shuffle(prefixes)
    return prefixes


def popular(rows: Rows) -> list[str]:
    """Return texts to commit, each drawn in proportion to its count."""
    texts, counts = zip(*rows, strict=True)
    return random.Random(1).choices(texts, counts, k=200_000)


def check_answers(rows: Rows, suggest: Callable[[str], Rows], prefixes: Sequence[str]) -> int:
    """Compare the answers with a brute-force ranking, and return how many were checked.

    Raises AssertionError at the first difference.
    """
    counts: Counter[str] = Counter()
    for text, count in rows:
        counts[FOLDED.clean(text).casefold()] += count
    table = sorted((FOLDED.fold(key), key, count) for key, count in counts.items() if count)
    for typed in prefixes:
        start = FOLDED.fold_prefix(typed)
        span = table[bisect_left(table, (start,)) : bisect_left(table, (start + "\U0010ffff",))]
        expected = [row[1:] for row in nsmallest(3, span, key=lambda row: -row[2])]
        found = [(text.casefold(), count) for text, count in suggest(typed)]
        if found != expected:
            raise AssertionError(f"{typed!r}: got {found}, expected {expected}")
    return len(prefixes)
