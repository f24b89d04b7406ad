"""The table that the reader of each format gives, and which of its columns hold what."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from autocomplete.errors import InvalidInputError
from autocomplete.features.files import known_layouts
from autocomplete.features.files.known_layouts import KnownLayout
from autocomplete.features.files.values import Kind, kind_of, shown

Cells = Sequence[Any]
NumberedRow = tuple[int, Cells]
"""The number of the line on which a row starts, and the row's cells."""
Lines = Iterable[tuple[int, str]]
"""The lines of a text file, each with its number."""

SAMPLE = 200
"""How many rows are looked at to decide how a file is read."""
MAX_COLUMNS = 16_384  # As many as a spreadsheet has.

_SAMPLE_CHARACTERS = 2**20


T = TypeVar("T")


@dataclass(frozen=True)
class Layout:
    """Which columns of a table hold what, by their positions from 0."""

    text: int = 0
    count: int | None = None
    date: int | None = None
    header: Cells | None = None
    first_line: int = 0
    """The line on which the data starts. Rows before it are a title, a preamble or the header."""
    width: int = 1
    visitor: int | None = None
    known: KnownLayout = known_layouts.GENERIC
    """The export of another program, or of ours, that the table was recognised as."""

    def describe(self) -> str:
        """Return a phrase that tells the user where the texts and the counts come from."""

        def name(index: int) -> str:
            return shown(self.header[index]) if self.header else f"column {index + 1}"

        count = "each row counts once" if self.count is None else f"count from {name(self.count)}"
        return f"text from {name(self.text)}, {count}"


@dataclass
class Table:
    """The raw rows of a file with their layout. The reader of every format returns one."""

    description: str
    """How the file was read. It completes the note "Read as ..."."""
    layout: Layout
    rows: Iterator[tuple[int, Cells | InvalidInputError | str]]
    """Each row's line number, with its cells, with an error, or with the reason to skip it."""
    delimiter: str | None = None
    is_by_line: bool = True
    """Whether appending lines to the file leaves its earlier rows as they are, as in a log."""


def take_sample(rows: Iterable[T], size: Callable[[T], int]) -> list[T]:
    """Return the first rows, or fewer if they are long, so that a sample takes bounded memory."""
    sample, characters = [], 0
    for row in rows:
        sample.append(row)
        characters += size(row)
        if len(sample) == SAMPLE or (characters > _SAMPLE_CHARACTERS and len(sample) > 2):
            break
    return sample


def check_width(columns: int, line: int) -> None:
    """Raise InvalidInputError if a line has more columns than the limit."""
    if columns > MAX_COLUMNS:
        raise InvalidInputError(
            f"line {line} has {columns:,} columns; the limit is {MAX_COLUMNS:,}. "
            "Save only the columns of the searches and their counts"
        )


def normalize(name: object) -> str:
    """Return a column's name in the form in which names are compared.

    It is case-folded, and loses spaces, punctuation and anything in brackets. So "Search term
    (all)" becomes "searchterm".
    """
    text = unicodedata.normalize("NFKC", str("" if name is None else name)[:80]).casefold()
    return re.sub(r"\(.*?\)|\[.*?\]|[\W_]", "", text)


def width(cells: Cells) -> int:
    """Return the number of cells in a row, not counting empty ones at its end."""
    return max((i + 1 for i, cell in enumerate(cells) if kind_of(cell) != "empty"), default=0)


def filled(cells: Cells) -> int:
    """Return the number of cells in a row that are not empty."""
    return sum(kind_of(cell) != "empty" for cell in cells)


def column_kinds(rows: Sequence[Cells], size: int) -> list[Kind]:
    """Return the commonest kind of value among the filled cells of each column.

    A tie goes to numbers or dates rather than to text.
    """
    kinds: list[Kind] = []
    for index in range(size):
        seen = Counter(kind_of(cells[index]) for cells in rows if index < len(cells))
        del seen["empty"]
        kinds.append(max(seen, key=lambda kind: (seen[kind], kind != "text"), default="empty"))
    return kinds
