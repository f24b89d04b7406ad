"""Writing a catalogue's items as JSON Lines, CSV or TSV, in a form that an import reads."""

import csv
from collections.abc import Iterable
from typing import Any, TextIO

from autocomplete.core.sentences import StoredSentence
from autocomplete.db.transaction import to_json
from autocomplete.features.catalogue.items import FIELDS, Item
from autocomplete.features.files.export_writer import (
    WithStatistics,
    history_of,
    json_line,
    unknown_format,
)
from autocomplete.features.files.values import guard_formula


def write(items: Iterable[WithStatistics], out: TextIO, format: str) -> None:
    """Write the items to `out`. Only JSON Lines also holds their picks and pins.

    The count is the catalogue's own in every format, so that putting the file back changes nothing.
    """
    if format == "jsonl":
        for item, daily_stats in items:
            history = history_of(item, daily_stats)
            history.pop("tag_counts", None)
            out.write(json_line(_fields(item) | history))
    elif format in ("csv", "tsv"):
        out.write("\ufeff" if format == "csv" else "")  # Excel needs the mark to read UTF-8.
        writer = csv.writer(out, delimiter="," if format == "csv" else "\t", quoting=csv.QUOTE_ALL)
        writer.writerow(FIELDS)
        writer.writerows(map(_cell, map(_fields(item).get, FIELDS)) for item, _ in items)
    else:
        raise unknown_format()


def _fields(item: StoredSentence) -> dict[str, Any]:
    extras = item.keywords, tuple(sorted(item.tags)), item.data, item.hidden
    return Item(item.key, item.text, item.seeded, *extras).as_mapping()


def _cell(value: object) -> str:
    return guard_formula(value) if isinstance(value, str) else to_json(value) if value else ""
