"""How good and how costly the kinds of match are, beside completype."""

import gc
import random
import shutil
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from datetime import datetime
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

from autocomplete import Autocomplete, evaluation, typing_styles
from autocomplete.formats.columns import ReadOptions
from autocomplete.model.settings import MATCH_KINDS
from autocomplete.model.text import FOLDED, MAX_LENGTH
from benchmarks import data, in_process, report
from benchmarks.peers import import_seconds

Cases = list[tuple[str, str]]


def mrr(suggest: Callable[[str], list[str]], typed: Cases) -> float:
    """Return the mean reciprocal rank of each wanted text among the suggestions for its prefix."""
    ranks = (evaluation.rank_of(text, suggest(prefix), FOLDED.key) for prefix, text in typed)
    return fmean(1 / rank if rank else 0 for rank in ranks)


def quality(path: Path, split_at: datetime | None) -> None:
    """Print the MRR@10 on a search log, for each way of typing and each configuration."""
    import codespell_lib  # Imported here, so that the other benchmarks run without it.

    log = evaluation.read_log(path, ReadOptions(), split_at)
    counts: Counter[str] = Counter()
    for text, count in log.earlier:
        counts[text.lower()] += count
    peer = in_process.completype_index(list(counts.items()))
    dictionary = Path(codespell_lib.__file__).parent / "data/dictionary.txt"
    ways = typing_styles.chosen("all", dictionary)
    typed = {name: evaluation.draw_prefixes(log, typist) for name, typist in ways.items()}
    kinds: dict[str, Any] = {"matches": list(MATCH_KINDS)}
    ours: dict[str, dict[str, Any]] = {
        "prefix only": {},
        "all kinds": kinds,
        "relevance": kinds | {"ranking": "relevance"},
    }

    def scores(suggest: Callable[[str], list[str]]) -> list[str]:
        return [f"{mrr(suggest, each):.3f}" for each in typed.values()]

    def lines() -> Iterator[list[str]]:
        yield ["completype", *scores(lambda text: [e.text for e in peer.complete(text, 10)])]
        for name, settings in ours.items():
            with evaluation.learn(log, settings) as history:
                yield [name, *scores(partial(_texts, history))]

    report.table(["MRR@10", *(f"{name} ({len(each):,})" for name, each in typed.items())], lines())


def _texts(history: Autocomplete, typed: str) -> list[str]:
    return [each.text for each in history.suggest(typed, 10, "log")]


def cost(path: Path, folder: Path) -> None:
    """Print the look-up times with all kinds of match, on clean, mistyped and very long inputs."""
    rows, draw = data.read_rows(path), random.Random(0)
    clean = data.workload(rows)[:4000]
    mistyped = [
        typing_styles.mistype(typed, draw) for typed in clean if 5 <= len(typed) < MAX_LENGTH
    ]
    units = ["a", "a ", "the ", "de la ", "ß", "ﷺ", "김", "é ", "san ", ", india"]
    units += [text + " " for text, _ in draw.sample(rows, 200)]
    longest = [(unit * MAX_LENGTH)[:MAX_LENGTH] for unit in units]
    url, workloads = f"sqlite:///{folder}/history.db", (clean, mistyped, longest)
    import_seconds(url, path)
    peer = in_process.completype_index(rows)
    lookups: dict[str, in_process.Lookup] = {"completype": lambda typed: peer.complete(typed, 3)}
    with ExitStack() as stack:
        for ranking in ("count", "relevance"):
            shutil.copy(folder / "history.db", copy := folder / f"{ranking}.db")
            history = stack.enter_context(Autocomplete(f"sqlite:///{copy}"))
            history.configure(matches=list(MATCH_KINDS), ranking=ranking)
            lookups[f"ranking={ranking}"] = history.suggest
        gc.freeze()
        clean_us, typo_us, long_us = (
            in_process.interleaved_timings(lookups, each) for each in workloads
        )
    report.table(
        ["", "Mean µs", "p99 µs", "Mean µs, typo", "p99 µs, typo", "Worst ms"],
        (
            [
                *(name, fmean(clean_us[name]), report.percentile(clean_us[name], 0.99)),
                *(fmean(typo_us[name]), report.percentile(typo_us[name], 0.99)),
                max(clean_us[name] + typo_us[name] + long_us[name]) / 1000,
            ]
            for name in lookups
        ),
    )
