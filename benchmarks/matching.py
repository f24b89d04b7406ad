"""How good and how costly the kinds of match are, beside completype."""

import random
from collections import Counter
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from statistics import fmean

from autocomplete import Autocomplete, evaluation
from autocomplete.files.columns import ReadOptions
from autocomplete.model.settings import MATCH_KINDS
from autocomplete.model.text import FOLDED, MAX_LENGTH
from benchmarks import data, in_process, report
from benchmarks.peers import import_seconds

Cases = list[tuple[str, str]]


def mistype(typed: str, draw: random.Random) -> str:
    """One simulated edit, of any kind, anywhere."""
    while True:
        at, letter = draw.randrange(len(typed)), draw.choice("abcdefghijklmnopqrstuvwxyz")
        head, rest = typed[:at], typed[at:]
        edits = [letter + rest, rest[1:], letter + rest[1:], rest[1::-1] + rest[2:]]
        if (changed := head + draw.choice(edits)) != typed:
            return changed


def cases(log: evaluation.Log) -> dict[str, Cases]:
    draw = random.Random(0)
    earlier = {FOLDED.key(text) for text, _ in log.earlier}
    known = [text for text, _ in log.later if FOLDED.key(text) in earlier]
    ends = [(text.partition(" ")[2], text) for text in known]
    return {
        "clean prefix": evaluation.draw_prefixes(log),
        "one simulated typo": [
            (mistype(text[: draw.randint(5, len(text))], draw), text)
            for text in known
            if len(text) >= 5
        ],
        "from the second word": [
            (end[: draw.randint(2, len(end))], text) for end, text in ends if len(end) >= 2
        ],
    }


def mrr(suggest: Callable[[str], list[str]], typed: Cases) -> float:
    ranks = (evaluation.rank_of(text, suggest(prefix), FOLDED.key) for prefix, text in typed)
    return fmean(1 / rank if rank else 0 for rank in ranks)


def quality(path: Path, split_at: datetime | None) -> None:
    log = evaluation.read_log(path, ReadOptions(), split_at)
    counts: Counter[str] = Counter()
    for text, count in log.earlier:
        counts[text.lower()] += count
    peer = in_process.completype_index(list(counts.items()))
    with evaluation.learn(log, {"matches": list(MATCH_KINDS)}) as history:

        def ours(*kinds: str) -> Callable[[str], list[str]]:
            return lambda typed: [s.text for s in history.suggest(typed, 10, "log", matches=kinds)]

        def ordered(*kinds: str) -> Callable[[str], list[str]]:
            """One fixed order of the kinds, to compare with ours."""
            return lambda typed: list(
                {t.casefold(): t for k in ("prefix", *kinds) for t in ours(k)(typed)}.values()
            )[:10]

        contenders = {
            "prefix only": ours("prefix"),
            "all kinds": ours(*MATCH_KINDS),
            "completype": lambda typed: [each.text for each in peer.complete(typed, 10)],
        }
        for order in ("word typo tail", "word tail typo", "typo word tail", "tail word typo"):
            contenders[f"always {order}"] = ordered(*order.split())
        typed = cases(log)
        report.table(
            ["MRR@10", *(f"{name} ({len(each):,})" for name, each in typed.items())],
            (
                [name, *(f"{mrr(c, each):.3f}" for each in typed.values())]
                for name, c in contenders.items()
            ),
        )


def cost(path: Path, folder: Path) -> None:
    rows, draw = data.read_rows(path), random.Random(0)
    clean = data.workload(rows)[:4000]
    mistyped = [mistype(typed, draw) for typed in clean if 5 <= len(typed) < MAX_LENGTH]
    units = ["a", "a ", "the ", "de la ", "ß", "ﷺ", "김", "é ", "san ", ", india"]
    units += [text + " " for text, _ in draw.sample(rows, 200)]
    longest = [(unit * MAX_LENGTH)[:MAX_LENGTH] for unit in units]
    url, workloads = f"sqlite:///{folder}/history.db", (clean, mistyped, longest)
    import_seconds(url, path)
    results = {"prefix only": in_process.measure("autocomplete", url, *workloads)}
    with Autocomplete(url, collections=[]) as history:
        history.configure(matches=list(MATCH_KINDS))
    results["all kinds"] = in_process.measure("autocomplete", url, *workloads)
    results["completype"] = in_process.measure("completype", path, *workloads)
    header = ["", "Mean µs", "p99 µs", "Mean µs, typo", "p99 µs, typo", "Worst ms, 256 characters"]
    report.table(
        [*header, "Bytes a sentence", "Start-up s"],
        (
            [
                *(name, m.mean_us[0], m.p99_us[0], m.mean_us[1], m.p99_us[1], m.worst_us[2] / 1000),
                *(m.resident_bytes / len(rows), m.build_seconds),
            ]
            for name, m in results.items()
        ),
    )
