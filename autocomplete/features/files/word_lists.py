"""Reading files that list texts without counts: blocks, allowed words and numbers of results."""

import json
import re
from typing import Any

from autocomplete.core.text import EXACT
from autocomplete.errors import InvalidInputError
from autocomplete.features.files import listings
from autocomplete.features.files.columns import normalize
from autocomplete.features.files.input_file import InputFile, open_input
from autocomplete.features.files.known_layouts import LABELS
from autocomplete.features.files.options import ReadOptions
from autocomplete.features.files.reader import RowReader
from autocomplete.features.files.rows import Row
from autocomplete.features.files.values import shown
from autocomplete.results import Block

_FENCE = re.compile(r"```\w*")  # A Markdown code fence, around a list that was pasted.
_SEVERAL_THINGS = re.compile(r"\w\W*[,;|\t]\W*\w")
_ONLY_TEXTS: dict[str, Any] = {"tag_columns": "none", "data_columns": "none"}


class _WordList(ReadOptions):
    """The options for a file whose texts are not counted."""

    is_word_list = True


_TRUE, _FALSE = ("true", "yes", "1", "exact"), ("false", "no", "0", "")


def read_blocks(path: str, **given: Any) -> list[Block]:
    """Return the texts of a file, each with whether the file marks it as an exact block.

    The keyword arguments are the options `encoding`, `format`, `text_column` and `sheet`.
    """
    with open_input(path, given.get("encoding")) as file:
        listing = listings.read(file)
        return _read_table(file, given) if listing is None else listing


def read_results(path: str, **given: Any) -> dict[str, int]:
    """Return the number of results of each text in a file. The options are as for `read_blocks`."""
    options = _WordList(**_ONLY_TEXTS, **given)
    with open_input(path, options.encoding) as file:
        reader = RowReader(file, EXACT, options)
        found = {row.text: row.results for row in reader if row.results is not None}
    if not found:
        raise InvalidInputError(f'{file.name} has no results. Name their column "results".')
    return found


def _read_table(file: InputFile, given: dict[str, Any]) -> list[Block]:
    """Read any file that an import reads. A column named "exact" marks the exact blocks."""
    chosen = {**_ONLY_TEXTS, "results_column": "none", **given}
    layout = RowReader(file, EXACT, _WordList(**chosen)).open().layout
    if "exact" in map(normalize, layout.header or ()):
        chosen["data_columns"] = "exact"
    options = _WordList(**chosen)
    rows = [row for row in RowReader(file, EXACT, options) if not _FENCE.fullmatch(row.text)]
    # Without counts, only its place and its capital tell a table's total from a word.
    if (
        layout.width > 1
        and rows
        and rows[-1].text.lower() in LABELS
        and not rows[-1].text.islower()
    ):
        del rows[-1]
    lists = [row for row in rows if _SEVERAL_THINGS.search(row.text)]
    if not options.format and not options.text_column and 2 * len(lists) > len(rows):
        raise InvalidInputError(
            f"{file.name} has several things on a line. Put each word on its own line, or pass "
            "--text-column; or --format lines if each line is one phrase."
        )
    return [Block(row.text, _is_exact(file, row)) for row in rows]


def _is_exact(file: InputFile, row: Row) -> bool:
    """Read the row's cell in the column "exact", which is all of its data."""
    cell = next(iter(json.loads(row.data).values())) if row.data else ""
    answer = str(cell).strip().lower()
    if answer not in _TRUE + _FALSE:
        raise InvalidInputError(
            f'{file.name}: "exact" is {shown(cell)} for {shown(row.text)}. Write true or false.'
        )
    return answer in _TRUE
