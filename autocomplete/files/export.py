"""Writing a collection's sentences."""

import csv
import json
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any, TextIO

from autocomplete.errors import InvalidInputError
from autocomplete.files.columns import SAMPLE
from autocomplete.files.values import guard_formula, guard_tsv, kind_of, shown
from autocomplete.model.details import NO_DETAILS
from autocomplete.model.rows import Exported
from autocomplete.store.records import Record
from autocomplete.store.transaction import to_json

SIGNATURES = (b'{"text":"', b'\xef\xbb\xbf"text","count"')
"""How our JSON Lines and CSV begin."""

# JSON allows these in a string, but many readers take them for the end of a line.
_LINE_BREAKS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}


def write(records: Iterable[Record], out: TextIO, format: str) -> None:
    if format == "jsonl":
        out.writelines(map(_json_line, records))
    elif format == "csv":
        out.write("\ufeff")  # Without the mark, Excel reads a legacy code page.
        writer = csv.writer(out, quoting=csv.QUOTE_ALL)
        writer.writerow(["text", "count"])
        writer.writerows([guard_formula(each.text), each.count] for each in records if each.count)
    elif format == "tsv":
        out.writelines(_tsv_lines(record for record in records if record.count))
    else:
        raise InvalidInputError('The format must be "jsonl", "csv" or "tsv".')


def _json_line(record: Record) -> str:
    details = record.details or NO_DETAILS
    exported = Exported.model_construct(
        learned=min(record.learned, record.count),
        visitors=record.visitors,
        pinned=record.pinned,
        spellings=record.spellings,
        used_at=record.used_at if record.learned else None,
        approved=record.approved,
        pin_start=details.pin_start,
        pin_end=details.pin_end,
        tag_counts=details.tags,
        heat=details.heat,
        insight=record.usage,
    )
    fields: dict[str, Any] = {"text": record.text, "count": record.count}
    if details.data:
        fields["data"] = json.loads(details.data)
    if record.results is not None:
        fields["results"] = record.results
    line = to_json(fields | exported.model_dump(mode="json", exclude_defaults=True))
    return (line if line.isascii() else line.translate(_LINE_BREAKS)) + "\n"


def _tsv_lines(records: Iterator[Record]) -> Iterator[str]:
    lines = map(_tsv_line, records)
    first = list(islice(lines, SAMPLE // 2))
    if first and all(kind_of(line.partition("\t")[0]) != "text" for line in first):
        first[0] = f"'{first[0]}"  # Otherwise it is unclear which column holds the texts.
    return chain(first, lines)


def _tsv_line(record: Record) -> str:
    if any(character in record.text for character in "\t\r\n"):
        raise InvalidInputError(
            f"TSV cannot hold the tab or line break in {shown(record.text)}. Use jsonl or csv."
        )
    return f"{guard_tsv(record.text)}\t{record.count}\n"
