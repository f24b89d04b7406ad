"""Scoring settings on a search log: learn from its earlier part, and test on its later part."""

import os
import random
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import partial
from statistics import fmean
from typing import Any

from autocomplete.core.commits.events import MAX_BATCH, CommitRequest, SearchEvent
from autocomplete.core.text import FOLDED, MATCHINGS, MAX_LENGTH, Matching
from autocomplete.errors import InvalidInputError
from autocomplete.features.catalogue.item_reader import ItemReader
from autocomplete.features.evaluate.typing_styles import TYPING_STYLES, TypingStyle
from autocomplete.features.files.feeds.records import open_records
from autocomplete.features.files.input_file import open_input
from autocomplete.features.files.options import ReadOptions
from autocomplete.features.files.reader import RowReader
from autocomplete.history import Autocomplete

Rows = list[tuple[str, int]]

_LENGTHS = {"2-3": range(2, 4), "4-6": range(4, 7), "7-10": range(7, 11), "11+": range(11, 257)}
_LEARNED_SHARE = 0.8


@dataclass(frozen=True)
class Log:
    """A log of searches, split into the rows to learn from and the rows to score."""

    earlier: Rows
    later: Rows
    matching: Matching
    notes: list[str]
    ages: list[float]
    """For each earlier row, the seconds from it to the split."""
    titles: Rows = field(default_factory=list)
    """The texts and counts of the site's items, which become the collection "catalogue"."""


@dataclass(frozen=True)
class Score:
    """How well the suggestions did on some of the later searches."""

    searches: int
    mrr: float
    """Mean reciprocal rank among ten suggestions."""
    success_at_3: float
    keystrokes_saved: float
    """The share of the searches' characters left untyped by picking from the top three."""


class _Dated(ReadOptions):
    """The options for a log that is split by its dates."""

    needs_dates = True


def read_log(
    path: str | os.PathLike[str],
    options: ReadOptions,
    split_at: datetime | None = None,
    matching: str = "folded",
) -> Log:
    """Read a log, sort it by date if it has dates, and split it.

    Without `split_at`, the first 80% of the rows are the earlier part. Raises InvalidInputError if
    either part would be empty.
    """
    with open_input(path, options.encoding) as file:
        reader = RowReader(
            file, MATCHINGS[matching], replace(_Dated(**vars(options)), data_columns="none")
        )
        rows = [(row.at, row.text, row.times) for row in reader]
    if dates := sorted(date for date, _, _ in rows if date):
        rows.sort(key=lambda row: row[0] or dates[0])
    elif split_at:
        raise InvalidInputError(f"{file.name} has no date column. Leave --split-at out.")
    cut = (
        sum(d < split_at.timestamp() for d in dates)
        if split_at
        else int(_LEARNED_SHARE * len(rows))
    )
    if not 0 < cut < len(rows):
        raise InvalidInputError(
            f"{file.name} has {cut} rows to learn from and {len(rows) - cut} to score. "
            "Give a longer log, or another --split-at."
        )
    counts = [(text, count) for _, text, count in rows]
    notes = [*reader.notes, f"Replayed in {'date' if dates else 'file'} order."]
    ages = [(rows[cut][0] or 0) - (at or 0) for at, _, _ in rows[:cut]]
    return Log(counts[:cut], counts[cut:], MATCHINGS[matching], notes, ages)


def read_titles(path: str | os.PathLike[str], encoding: str | None = None) -> Rows:
    """Read a catalogue's titles and counts from a file of items, or from a list without ids."""
    options = ReadOptions(encoding=encoding)
    with open_input(path, encoding) as file:
        try:
            reader = ItemReader(file.name, partial(open_records, file, options), FOLDED, options)
            return [(item.text, item.times) for _, item in reader]
        except InvalidInputError:
            return [(row.text, row.times) for row in RowReader(file, FOLDED, options)]


def learn(log: Log, settings: Mapping[str, Any]) -> Autocomplete:
    """Return a history in memory whose collection "log" has learned the earlier part.

    A log names no visitors, so each row is taken to come from a new one. The dates are moved so
    that the split is now. The guard is off unless the settings name it, because a row that sums up
    many people's searches would wait as if one had made them.
    """
    history = Autocomplete("sqlite://", commit_timeout=600)
    history.create_collection("catalogue", log.matching.name, kind="items")
    items = ({"id": n, "text": text, "count": count} for n, (text, count) in enumerate(log.titles))
    history.put_items(items, "catalogue")
    history.create_collection("log", log.matching.name, **{"guard": False, **settings})
    now, rows = time.time(), enumerate(zip(log.earlier, log.ages, strict=True))
    events = [
        SearchEvent(text, count, str(number), at=now - age) for number, ((text, count), age) in rows
    ]
    for start in range(0, len(events), MAX_BATCH):
        request = CommitRequest("log", events[start : start + MAX_BATCH])
        history.runtime.commit_queue.submit(request).result()
    history.runtime.writer.show("log")
    history.prune("log")
    return history


def draw_prefixes(log: Log, style: TypingStyle = TYPING_STYLES["clean"]) -> list[tuple[str, str]]:
    """Return a typed prefix for each later row, together with the row's text.

    Clean prefixes are drawn for all rows. The other ways of typing test whether a known search is
    still found, so they use only the rows that the earlier part has too.
    """
    draw, key = random.Random(0), log.matching.key
    texts = [text for text, _ in log.later]
    if style is not TYPING_STYLES["clean"]:
        known = {key(text) for text, _ in log.earlier}
        texts = [text for text in texts if key(text) in known]
    return [(typed[:MAX_LENGTH], text) for text in texts if (typed := style(text, draw))]


def rank_of(text: str, suggestions: Sequence[str], key: Callable[[str], str]) -> int:
    """Return the place of the text among the suggestions, from 1, or 0 if it is not there."""
    keys = list(map(key, suggestions))
    return keys.index(key(text)) + 1 if key(text) in keys else 0


def evaluate(
    log: Log, settings: Mapping[str, Any], styles: Mapping[str, TypingStyle]
) -> dict[str, dict[str, Score]]:
    """Return the scores for each way of typing: for "all" prefixes, and by their length."""
    with learn(log, settings) as history:
        return {name: _scores(history, log, style) for name, style in styles.items()}


def _scores(history: Autocomplete, log: Log, style: TypingStyle) -> dict[str, Score]:
    """Ask for suggestions for each drawn prefix, and score them by the length of the prefix."""
    outcomes = []
    for prefix, text in draw_prefixes(log, style):
        found = [suggestion.text for suggestion in history.suggest(prefix, 10, "log")]
        outcomes.append((len(prefix), len(text), rank_of(text, found, log.matching.key)))
    scores = {}
    for label, lengths in {"all": range(257), **_LENGTHS}.items():
        if some := [outcome for outcome in outcomes if outcome[0] in lengths]:
            hits = [max(whole - typed, 0) for typed, whole, rank in some if 1 <= rank <= 3]
            scores[label] = Score(
                len(some),
                fmean(1 / rank if rank else 0 for _, _, rank in some),
                len(hits) / len(some),
                sum(hits) / sum(whole for _, whole, _ in some),
            )
    return scores
