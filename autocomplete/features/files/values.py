"""Reading a cell as a count or a text, and guarding a text that would be misread."""

import json
import re
import unicodedata
from datetime import date
from decimal import Decimal
from typing import Literal

from autocomplete.core.text import MAX_COUNT
from autocomplete.errors import InvalidInputError
from autocomplete.features.files.known_layouts import LABELS
from autocomplete.features.files.raw_logs import may_be_raw_line

Kind = Literal["empty", "number", "date", "text"]

_NUMBER = re.compile(r"[-+−]?(?:\d+|\d{1,3}(?:[ ,.'’]\d{2,3})+)(?:[.,]\d+)?(?:[eE][-+]?\d+)? ?%?")
_DATE = re.compile(
    r"(?:\d{4}[-/.]\d\d?[-/.]\d\d?|\d{4}-\d\d|\d\d?[-/.]\d\d?[-/.](?:\d{4}|\d\d)"
    r"|\d\d? [A-Za-z]{3,9} \d{4})(?:[T ]\d\d?:\d\d.{0,20})?"
)
_GROUPED = re.compile(r"([1-9]\d{0,2}(?:([ ,.'’])\d{3})(?:\2\d{3})*)(?:(?!\2)[.,]0+)?")
_PLAIN = re.compile(r"\d+(?:[.,]\d*)?(?:[eE]\+?\d\d?)?")
_FORMULA = re.compile(r"""['"\s]*[=+\-@＝＋－＠]|'*[\t\r\n]""")


def shown(value: object) -> str:
    """Return a value as a message quotes it: cut short, and with control characters escaped."""
    text = json.dumps(str(value)[:60], ensure_ascii=False)
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def kind_of(cell: object) -> Kind:
    """Return whether a cell is empty, or looks like a number, a date or a text."""
    if isinstance(cell, date):
        return "date"
    if isinstance(cell, int | float) and not isinstance(cell, bool):
        return "number"
    text = unicodedata.normalize("NFKC", str("" if cell is None else cell)[:80]).strip()
    if not text:
        return "empty"
    if _DATE.fullmatch(text):
        return "date"
    return "number" if _NUMBER.fullmatch(text) else "text"


def is_no_value(cell: object) -> bool:
    """Return True if the cell is empty, or holds a stand-in such as "n/a" or a dash."""
    return cell is None or str(cell).strip().lower() in ("", "n/a", "na", "-", "--", "—", "–")


def read_count(cell: object, delimiter: str | None) -> int:
    """Return the count in a cell, or raise InvalidInputError that says why it is none.

    A count is a whole number, so the marks in `1,200` and `1.250` are taken to separate thousands.
    Where the file's delimiter suggests that the mark may be a decimal one, the count is refused.
    """
    if kind_of(cell) == "empty":
        raise InvalidInputError("the count is missing")
    text = unicodedata.normalize("NFKC", str(cell)[:80]).strip().removeprefix("+")
    if isinstance(cell, str) and (grouped := _GROUPED.fullmatch(text)):
        mark = grouped[2]
        if grouped[0] == grouped[1] and text.count(mark) == 1:
            # Semicolons go with decimal commas, commas with decimal points; tabs go with both.
            decimal = mark == ("," if delimiter == ";" else ".")
            if decimal and (text.endswith("000") or delimiter not in (";", "\t")):
                raise InvalidInputError(
                    f"the count {shown(cell)} may hold thousands or decimals; "
                    "write it without a separator"
                )
        text = grouped[1].replace(mark, "")
    if not _PLAIN.fullmatch(text):
        problem = "negative" if text[0] in "-−" and kind_of(text) == "number" else "not a number"
        raise InvalidInputError(f"the count {shown(cell)} is {problem}")
    number = Decimal(text.replace(",", "."))
    if number > MAX_COUNT:
        raise InvalidInputError(f"the count {shown(cell)} is over the limit of {MAX_COUNT}")
    if number % 1:
        raise InvalidInputError(f"the count {shown(cell)} is not a whole number")
    return int(number)


def read_text(cell: object) -> str:
    """Return a cell as a text, or raise InvalidInputError if it cannot be one.

    Numbers are accepted, because spreadsheets and JSON store a search for 1984 as a number.
    """
    if isinstance(cell, list) and len(cell) == 1:  # Search Console's API wraps it.
        cell = cell[0]
    if cell is None or isinstance(cell, str):
        return cell or ""
    if isinstance(cell, int | float):
        return str(cell).lower().removesuffix(".0")
    raise InvalidInputError(f"the text {shown(cell)} is a {type(cell).__name__}, not a string")


def guard_formula(text: str) -> str:
    """Put an apostrophe in front of a text that a spreadsheet would run as a formula."""
    return "'" + text if _FORMULA.match(text) else text


def guard_tsv(text: str) -> str:
    """Put an apostrophe in front of any text that would be misread, as TSV has no quoting."""
    return "'" + text if _needs_guard(text) or is_guarded(text, "\t") else text


def _needs_guard(text: str) -> bool:
    """Return True if the text would be taken for a formula, a quote, a label or a log's line."""
    if _FORMULA.match(text) or text.lstrip(" ").startswith(('"', "\ufeff")):
        return True
    return " ".join(text.lower().split()) in LABELS or may_be_raw_line(text)


def is_guarded(text: str, delimiter: str) -> bool:
    """Return True if the text's first character is an apostrophe that only guards the rest."""
    if text[:1] != "'":
        return False
    if _FORMULA.match(text, 1):
        return True
    bare = text.lstrip("'")
    return delimiter == "\t" and (_needs_guard(bare) or kind_of(bare) != "text") and bool(bare)
