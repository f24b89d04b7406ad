"""Writing a collection's sentences as JSON Lines, CSV or TSV, in a form that an import reads."""

import csv
import json
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any, TextIO

from autocomplete.db.transaction import to_json
from autocomplete.errors import InvalidInputError
from autocomplete.formats.columns import SAMPLE
from autocomplete.formats.values import guard_formula, guard_tsv, kind_of, shown
from autocomplete.model.details import Pin
from autocomplete.model.rows import Exported
from autocomplete.model.stored_sentence import StoredSentence

SIGNATURES = (b'{"text":"', b'\xef\xbb\xbf"text","count"')
"""The bytes with which our JSON Lines and our CSV begin."""

# JSON allows these in a string, but many readers take them for the end of a line.
_LINE_BREAKS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}


def write(sentences: Iterable[StoredSentence], out: TextIO, format: str) -> None:
    """Write the sentences to `out` in the format "jsonl", "csv" or "tsv".

    JSON Lines holds each sentence's history too. CSV and TSV hold only texts and counts, and leave
    out sentences without a count. Raises InvalidInputError for another format, or for a text that
    TSV cannot hold.
    """
    if format == "jsonl":
        out.writelines(map(_sentence_line, sentences))
    elif format == "csv":
        out.write("\ufeff")  # Without the mark, Excel reads a legacy code page.
        writer = csv.writer(out, quoting=csv.QUOTE_ALL)
        writer.writerow(["text", "count"])
        writer.writerows([guard_formula(each.text), each.count] for each in sentences if each.count)
    elif format == "tsv":
        out.writelines(_tsv_lines(sentence for sentence in sentences if sentence.count))
    else:
        raise unknown_format()


def unknown_format() -> InvalidInputError:
    return InvalidInputError('The format must be "jsonl", "csv", "tsv" or "copy".')


def _sentence_line(sentence: StoredSentence) -> str:
    """Return the sentence as a line of JSON, without the fields that have their defaults."""
    fields: dict[str, Any] = {"text": sentence.text, "count": sentence.count}
    if sentence.data:
        fields["data"] = json.loads(sentence.data)
    if sentence.results is not None:
        fields["results"] = sentence.results
    return json_line(fields | history_of(sentence))


def json_line(fields: dict[str, Any]) -> str:
    line = to_json(fields)
    return (line if line.isascii() else line.translate(_LINE_BREAKS)) + "\n"


def history_of(sentence: StoredSentence) -> dict[str, Any]:
    """Return the fields by which an import restores how the sentence was used, and its pin."""
    pin, daily_stats = sentence.pin or Pin(), sentence.daily_stats
    # Times only matter to learned counts, which decay and expire.
    first, last = (sentence.first_used_at, sentence.last_used_at) if sentence.learned else (0, 0)
    exported = Exported.model_construct(
        learned=min(sentence.learned, sentence.count),
        visitors=sentence.visitors,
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


def _tsv_lines(sentences: Iterator[StoredSentence]) -> Iterator[str]:
    """Return the lines of a TSV export, with the first one guarded if no early text has words."""
    lines = map(_tsv_line, sentences)
    first = list(islice(lines, SAMPLE // 2))
    if first and all(kind_of(line.partition("\t")[0]) != "text" for line in first):
        first[0] = f"'{first[0]}"  # Otherwise it is unclear which column holds the texts.
    return chain(first, lines)


def _tsv_line(sentence: StoredSentence) -> str:
    """Return a text and its count as a line. Raise InvalidInputError if TSV cannot hold it."""
    if any(character in sentence.text for character in "\t\r\n"):
        raise InvalidInputError(
            f"TSV cannot hold the tab or line break in {shown(sentence.text)}. Use jsonl or csv."
        )
    return f"{guard_tsv(sentence.text)}\t{sentence.count}\n"
