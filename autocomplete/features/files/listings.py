"""Reading back what the commands `blocks` and `allowed` print.

These texts are taken literally: none is a header, a total or a row of several cells.
"""

import json
import re

from pydantic import TypeAdapter

from autocomplete.errors import InvalidInputError
from autocomplete.features.files.input_file import InputFile
from autocomplete.results import Block

EXACT_MARK = "\texact"
"""What `blocks` prints after the text of an exact block."""

_JSON_START = re.compile(r'\s*\{\s*"(?:blocks|allowed)"\s*:')
_JSON_LISTING = TypeAdapter(dict[str, list[Block | str]])
# `blocks` prints a tab or another unusual space like this, and a backslash as it is.
_ESCAPED_SPACE = re.compile(r"\\(?:[tnr]|x(?:0[bc]|1[c-f]|85|a0)|u(?:1680|20[025][0-9a-f]|3000))")


def read(file: InputFile) -> list[Block] | None:
    """Return the entries of such a listing, or None if the file is something else."""
    try:
        if _JSON_START.match(file.start()):
            return _from_json("".join(file.text()))
        lines = [(number, line.rstrip("\r\n")) for number, line in file.lines()]
    except (ValueError, RecursionError):  # Whichever reader takes the file reports that.
        return None
    is_marked = any(line.endswith(EXACT_MARK) for _, line in lines)
    if not is_marked or any("\t" in line.removesuffix(EXACT_MARK).rstrip() for _, line in lines):
        return None
    return [_from_line(file, number, line) for number, line in lines if line.strip()]


def _from_json(text: str) -> list[Block]:
    """Parse the output of `--json`. Raise ValueError if the document has another shape."""
    [entries] = _JSON_LISTING.validate_python(json.loads(text)).values()
    return [Block(each, exact=False) if isinstance(each, str) else each for each in entries]


def _from_line(file: InputFile, number: int, line: str) -> Block:
    """Parse a line of the plain output of `blocks`, unless its text may have been escaped."""
    if not line.endswith(EXACT_MARK):
        return Block(line.strip(), exact=False)
    if escape := _ESCAPED_SPACE.search(line):
        raise InvalidInputError(
            f"{file.name}, line {number}: it is unclear whether {escape[0]} stands for white "
            'space. Use the output of "autocomplete blocks --json" instead.'
        )
    return Block(line.removesuffix(EXACT_MARK), exact=True)
