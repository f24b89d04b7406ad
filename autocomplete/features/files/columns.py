"""What the readers of all formats share: their options, and the table that each gives."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

from autocomplete.errors import InvalidInputError
from autocomplete.features.files import known_layouts
from autocomplete.features.files.known_layouts import KnownLayout
from autocomplete.features.files.values import Kind, kind_of, shown
from autocomplete.results import CollectionKind

Format = Literal["csv", "tsv", "json", "jsonl", "xlsx", "lines", "uniq", "frequencies"]
Cells = Sequence[Any]
NumberedRow = tuple[int, Cells]
"""The number of the line on which a row starts, and the row's cells."""
Lines = Iterable[tuple[int, str]]
"""The lines of a text file, each with its number."""

SAMPLE = 200
"""How many rows are looked at to decide how a file is read."""
MAX_COLUMNS = 16_384  # As many as a spreadsheet has.

_SAMPLE_CHARACTERS = 2**20

_ONLY_FOR_SEARCHES = "query_parameter visitor_column learned date_column results_column".split()
_ONLY_FOR_ITEMS = "id_column keyword_columns hide_sold_out base_url".split()

T = TypeVar("T")


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """How to read a file. Most fields are options of `import`, under the same names."""

    format: Format | None = None
    encoding: str | None = None
    text_column: str | None = None
    count_column: str | None = None
    sheet: str | None = None
    skip_bad_rows: bool = False
    date_column: str | None = None
    tag_columns: str | None = None
    data_columns: str | None = None
    """This and `tag_columns` are comma-separated lists of names or numbers."""
    results_column: str | None = None
    visitor_column: str | None = None
    query_parameter: str | None = None
    search_path: str | None = None
    """This and `query_parameter` say which requests of an access log are searches."""
    id_column: str | None = None
    keyword_columns: str | None = None
    hide_sold_out: bool = False
    base_url: str | None = None
    """This and the three before it apply only to the items of a catalogue."""
    is_word_list: bool = False
    """Whether the texts are neither counted nor made suggestions, as for `block --from`.

    Such a command has only `--encoding`, `--format`, `--text-column` and `--sheet`, so an error
    may advise no other option.
    """
    learned: bool = False
    """Whether the file is a log of visitors' searches, so that its counts are learned."""
    needs_dates: bool = False
    """Whether a row with an unclear date is a bad row."""

    @classmethod
    def of(cls, **given: Any) -> "ReadOptions":
        """Build the options from the keyword arguments of a public call.

        A column may be given by its number, and several columns as a list. Naming a visitor column
        or a query parameter implies `learned`. Raises InvalidInputError for a `search_path` that
        comes with neither.
        """
        for name, value in given.items():
            if name.endswith(("_column", "_columns")) and value is not None:
                many = isinstance(value, list | tuple)
                given[name] = (",".join(map(str, value)) or "none") if many else str(value)
        if given.get("query_parameter") or given.get("visitor_column"):
            given["learned"] = True
        elif given.get("search_path") is not None:
            raise InvalidInputError("--path is for an access log. Give --query-parameter too.")
        return cls(**given)

    def check_for(self, kind: CollectionKind) -> None:
        """Raise InvalidInputError if an option applies only to the other kind of collection."""
        for name in _ONLY_FOR_SEARCHES if kind == "items" else _ONLY_FOR_ITEMS:
            if getattr(self, name):
                holds = "a catalogue" if kind == "items" else "a collection of searches"
                raise InvalidInputError(
                    f"--{name.replace('_', '-')} does not apply to {holds}. "
                    "Leave it out, or name another collection."
                )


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
