"""Writing a collection's sentences as JSON Lines, CSV or TSV, in a form that an import reads."""

import csv
import json
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice, starmap
from typing import Any, TextIO

from autocomplete.core.pins import Pin
from autocomplete.core.sentences import StoredSentence
from autocomplete.db.transaction import to_json
from autocomplete.errors import InvalidInputError
from autocomplete.features.files.columns import SAMPLE
from autocomplete.features.files.rows import Exported
from autocomplete.features.files.values import guard_formula, guard_tsv, kind_of, shown
from autocomplete.features.insight.daily_stats import DailyStats

HEADER = ["text", "count", "waiting"]
"""The columns of a table. It has the last one only if some sentence is waiting."""
SIGNATURES = (b'{"text":"', b'\xef\xbb\xbf"text","count"', b"text\tcount\twaiting\n")
"""The bytes with which our JSON Lines and our CSV begin, and our TSV if it has a header."""

# JSON allows these in a string, but many readers take them for the end of a line.
_LINE_BREAKS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}

WithStatistics = tuple[StoredSentence, DailyStats]


def write(
    sentences: Iterable[WithStatistics],
    out: TextIO,
    format: str,
    is_waiting: Callable[[StoredSentence], bool] | None,
) -> None:
    """Write the sentences to `out` in the format "jsonl", "csv" or "tsv".

    JSON Lines holds each sentence's history too. CSV and TSV hold only texts and counts, and leave
    out sentences without a count. Since an import would seed those, they mark the ones that are
    waiting. `is_waiting` is None if there are none. Raises InvalidInputError for another format, or
    for a text that TSV cannot hold.
    """

    def numbers(sentence: StoredSentence) -> list[object]:
        marks = ["yes" if is_waiting(sentence) else "no"] if is_waiting else []
        return [sentence.count, *marks]

    counted = (sentence for sentence, _ in sentences if sentence.count)
    if format == "jsonl":
        out.writelines(starmap(_sentence_line, sentences))
    elif format == "csv":
        out.write("\ufeff")  # Without the mark, Excel reads a legacy code page.
        writer = csv.writer(out, quoting=csv.QUOTE_ALL)
        writer.writerow(HEADER if is_waiting else HEADER[:-1])
        writer.writerows([guard_formula(each.text), *numbers(each)] for each in counted)
    elif format == "tsv":
        lines = (_tsv_line(each.text, numbers(each)) for each in counted)
        out.writelines(chain(["\t".join(HEADER) + "\n"], lines) if is_waiting else _guarded(lines))
    else:
        raise unknown_format()


def unknown_format() -> InvalidInputError:
    return InvalidInputError('The format must be "jsonl", "csv", "tsv" or "copy".')


def _sentence_line(sentence: StoredSentence, daily_stats: DailyStats) -> str:
    """Return the sentence as a line of JSON, without the fields that have their defaults."""
    fields: dict[str, Any] = {"text": sentence.text, "count": sentence.count}
    if sentence.data:
        fields["data"] = json.loads(sentence.data)
    if sentence.results is not None:
        fields["results"] = sentence.results
    return json_line(fields | history_of(sentence, daily_stats))


def json_line(fields: dict[str, Any]) -> str:
    line = to_json(fields)
    return (line if line.isascii() else line.translate(_LINE_BREAKS)) + "\n"


def history_of(sentence: StoredSentence, daily_stats: DailyStats) -> dict[str, Any]:
    """Return the fields by which an import restores how the sentence was used, and its pin."""
    pin = sentence.pin or Pin()
    # Times only matter to learned counts, which decay and expire.
    first, last = (sentence.first_used_at, sentence.last_used_at) if sentence.learned else (0, 0)
    exported = Exported.model_construct(
        learned=min(sentence.learned, sentence.count),
        visitors=sentence.visitors,
        from_visitors=sentence.from_visitors or (0 if sentence.visitors else None),
        from_logs=sentence.from_logs,
        pinned=sentence.pinned,
        spellings=sentence.spellings,
        used_at=int(last) or None,
        created_at=int(first) if first < last else None,
        approved=sentence.approved,
        pin_start=pin.start,
        pin_end=pin.end,
        tag_counts=sentence.tags,
        heat=sentence.heat,
        insight=daily_stats if daily_stats.days or daily_stats.misses else None,
    )
    return exported.model_dump(mode="json", exclude_defaults=True)


def _guarded(lines: Iterator[str]) -> Iterator[str]:
    """Return lines that have no header, with the first one guarded if no early text has words."""
    first = list(islice(lines, SAMPLE // 2))
    if first and all(kind_of(line.partition("\t")[0]) != "text" for line in first):
        first[0] = f"'{first[0]}"  # Otherwise it is unclear which column holds the texts.
    return chain(first, lines)


def _tsv_line(text: str, numbers: list[object]) -> str:
    """Return a text and its numbers as a line. Raise InvalidInputError if TSV cannot hold it."""
    if any(character in text for character in "\t\r\n"):
        raise InvalidInputError(
            f"TSV cannot hold the tab or line break in {shown(text)}. Use jsonl or csv."
        )
    return "\t".join([guard_tsv(text), *map(str, numbers)]) + "\n"
