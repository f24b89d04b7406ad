"""Finding a table's header, and its text, count and date columns."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

from autocomplete.errors import InvalidInputError
from autocomplete.files import exports
from autocomplete.files.exports import COUNT_NAMES, DATE_NAMES, TEXT_NAMES, Export
from autocomplete.files.values import Kind, kind_of, shown

Format = Literal["csv", "tsv", "json", "jsonl", "xlsx", "lines", "uniq", "frequencies"]
Cells = Sequence[Any]
Line = tuple[int, Cells]

SAMPLE = 200
"""How many rows are looked at to decide how a file is read."""
MAX_COLUMNS = 16_384  # As many as a spreadsheet has.

_SAMPLE_CHARACTERS = 2**20

T = TypeVar("T")

_NOT_A_COUNT = re.compile(
    r"(?:user|session|visitor|row|event|client|query)?id|rank|position|no|nr|index|row|year|ctr"
    r"|nbhits|status|page|price|.*(?:result|rate|latency|duration|percent).*|"
)
_NO_VALUE = re.compile(r"\W*(?:n/?a|nan|null|none|inf|infinity|#.*|.*\d.*|)\W*", re.IGNORECASE)


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    format: Format | None = None
    encoding: str | None = None
    text_column: str | None = None
    count_column: str | None = None
    sheet: str | None = None
    skip_bad_rows: bool = False
    date_column: str | None = None
    tag_columns: str | None = None
    data_columns: str | None = None
    """These two are lists with commas."""
    results_column: str | None = None
    visitor_column: str | None = None
    query_parameter: str | None = None
    search_path: str | None = None
    """These two say which requests of an access log are searches."""
    uncounted: bool = False
    """Only the texts matter."""
    learned: bool = False
    """It is a log of visitors' searches."""
    needs_dates: bool = False
    """An unclear date makes a bad row."""

    @classmethod
    def of(cls, **given: Any) -> "ReadOptions":
        """A column may be given by its number, and several as a list."""
        for name, value in given.items():
            if name.endswith(("_column", "_columns")) and value is not None:
                many = isinstance(value, list | tuple)
                given[name] = (",".join(map(str, value)) or "none") if many else str(value)
        if given.get("query_parameter") or given.get("visitor_column"):
            given["learned"] = True
        elif given.get("search_path") is not None:
            raise InvalidInputError("--path is for an access log. Give --query-parameter too.")
        return cls(**given)


@dataclass(frozen=True)
class Layout:
    text: int = 0
    count: int | None = None
    date: int | None = None
    header: Cells | None = None
    first_line: int = 0
    """Rows before it are a title, a preamble or the header."""
    width: int = 1
    visitor: int | None = None
    export: Export = exports.OTHER

    def describe(self) -> str:
        def name(index: int) -> str:
            return shown(self.header[index]) if self.header else f"column {index + 1}"

        count = "each row counts once" if self.count is None else f"count from {name(self.count)}"
        return f"text from {name(self.text)}, {count}"


@dataclass
class Table:
    """What a format's reader gives."""

    description: str
    layout: Layout
    rows: Iterator[tuple[int, Cells | InvalidInputError | str]]
    """With their lines' numbers. A text is the reason to skip the row."""
    delimiter: str | None = None
    is_by_line: bool = True
    """Whether lines that are added to the file leave the others' rows as they are."""


def take_sample(rows: Iterable[T], size: Callable[[T], int]) -> list[T]:
    """The first rows; fewer if they are long, so that looking at them takes bounded memory."""
    sample, characters = [], 0
    for row in rows:
        sample.append(row)
        characters += size(row)
        if len(sample) == SAMPLE or (characters > _SAMPLE_CHARACTERS and len(sample) > 2):
            break
    return sample


def check_width(columns: int, line: int) -> None:
    if columns > MAX_COLUMNS:
        raise InvalidInputError(
            f"line {line} has {columns:,} columns; the limit is {MAX_COLUMNS:,}. "
            "Save only the columns of the searches and their counts"
        )


def normalize(name: object) -> str:
    text = unicodedata.normalize("NFKC", str("" if name is None else name)[:80]).casefold()
    return re.sub(r"\(.*?\)|\[.*?\]|[\W_]", "", text)


def width(cells: Cells) -> int:
    return max((i + 1 for i, cell in enumerate(cells) if kind_of(cell) != "empty"), default=0)


def filled(cells: Cells) -> int:
    return sum(kind_of(cell) != "empty" for cell in cells)


def usual_filling(sample: Sequence[Line]) -> int:
    """How many cells a row of data has. The later rows decide, since titles come first."""
    sizes = [size for _, cells in sample if (size := filled(cells))]
    late = Counter(sizes[len(sizes) // 2 :])
    return max(late, key=lambda size: (late[size], size), default=0)


def find_header(sample: Sequence[Line], options: ReadOptions) -> int | None:
    """The position in the sample of a row that names its columns in ways we know."""
    texts = {*TEXT_NAMES, *_asked(options.text_column)}
    counts = {*COUNT_NAMES, *_asked(options.count_column)}
    usual, fallback = usual_filling(sample), None
    for position, (_, cells) in enumerate(sample[:50]):
        names = {normalize(cell) for cell in cells}
        if names & texts and names & counts and filled(cells) > 1:
            return position
        wordy = all(kind_of(cell) in ("text", "empty") for cell in cells)
        # In a single column, a header is the first row, or follows a title and an empty row.
        placed = usual > 1 or not position or (position < 6 and not filled(sample[position - 1][1]))
        known = names & texts or names & counts
        if (
            known
            and wordy
            and placed
            and filled(cells) >= usual
            and (fallback is None or usual == 1)
        ):
            fallback = position
    return fallback


def _asked(column: str | None) -> list[str]:
    return [normalize(column)] if column and not column.isdecimal() else []


def column_kinds(rows: Sequence[Cells], size: int) -> list[Kind]:
    """A column holds numbers or dates if at least half of its filled cells do."""
    kinds: list[Kind] = []
    for index in range(size):
        seen = Counter(kind_of(cells[index]) for cells in rows if index < len(cells))
        del seen["empty"]
        kinds.append(max(seen, key=lambda kind: (seen[kind], kind != "text"), default="empty"))
    return kinds


def find_layout(sample: Sequence[Line], options: ReadOptions) -> Layout:
    if (position := find_header(sample, options)) is not None:
        number, header = sample[position]
        return choose_columns(
            header, [cells for _, cells in sample[position + 1 :]], options, number + 1
        )
    usual = usual_filling(sample)
    body = list(sample)
    while body and filled(body[0][1]) < min(usual, 2):
        if len(body) > 1 and len(body[0][1]) > 1 and filled(body[0][1]) and filled(body[1][1]) > 1:
            break  # Right above the data and with its separator: a row that lacks its count.
        del body[0]
    if not body:
        return Layout()
    if len(body) > 2 and filled(body[0][1]) == 1 < usual and find_layout(body[1:], options).header:
        del body[0]  # It was a title after all.
    (number, first), rows = body[0], [cells for _, cells in body]
    # Words above a column of numbers are a header that we do not know.
    below = column_kinds(rows[1:], len(first))
    typed = [cell for cell, kind in zip(first, below, strict=True) if kind in ("number", "date")]
    named = typed and not any(_NO_VALUE.fullmatch(str(cell or "")) for cell in typed)
    if (
        usual > 1
        and named
        and filled(first) > 1
        and all(kind_of(cell) in ("text", "empty") for cell in first)
    ):
        return choose_columns(first, rows[1:], options, number + 1)
    return choose_columns(None, rows, options, number)


def choose_columns(
    header: Cells | None, rows: Sequence[Cells], options: ReadOptions, first_line: int = 0
) -> Layout:
    size = width(header) if header else Counter(filter(None, map(width, rows))).most_common(1)[0][0]
    size = size if header else max(size, width(rows[0]))
    names = [normalize(cell) for cell in header[:size]] if header else [""] * size
    kinds = column_kinds(rows, size)
    choices = ", ".join(shown(header[i]) if header else str(i + 1) for i in range(size))

    def pick(
        asked: str | None, flag: str, known: Sequence[str], taken: object = None
    ) -> int | None:
        if asked is None:
            free = [None if index == taken else name for index, name in enumerate(names)]
            return next((free.index(name) for name in known if name in free), None)
        if header and asked in header[:size]:
            return header.index(asked)
        if normalize(asked) and normalize(asked) in names:
            return names.index(normalize(asked))
        if asked.isdecimal() and 1 <= int(asked) <= size:
            return int(asked) - 1
        raise InvalidInputError(f"there is no column {shown(asked)}. Give {flag} one of: {choices}")

    once, export = options.count_column == "none" or options.uncounted, exports.recognise(names)
    text = pick(options.text_column, "--text-column", TEXT_NAMES)
    count = None if once else pick(options.count_column, "--count-column", COUNT_NAMES, text)
    visitor = pick(options.visitor_column, "--visitor-column", ())
    first_row = "\t".join(str(cell) for cell in next(filter(filled, rows), [])[:size])
    for shape in exports.SHAPES if header and count is None and not once else ():
        if shape.row.fullmatch(first_row) and text in (None, shape.text):
            text, count = shape.text, shape.counts
            export = export._replace(count_is_optional=shape.count_is_optional)
    if text is None:
        others = [i for i in range(size) if i not in (count, visitor) and kinds[i] != "date"]
        wordy = [i for i in others if any(kind_of(r[i]) == "text" for r in rows if i < len(r))]
        # Numbers are searches, such as postcodes, only where nothing else could be.
        lone = others if len(others) == 1 and names[others[0]] not in COUNT_NAMES else []
        sure = [i for i in others if kinds[i] == "text"] or wordy or lone
        if len(sure) != 1:
            raise InvalidInputError(
                "it is unclear which column holds the searches. "
                f"Give --text-column one of: {choices}"
            )
        text = sure[0]
    undated = options.date_column == "none"
    date = pick(None if undated else options.date_column, "--date-column", DATE_NAMES, text)
    if date is None:
        date = next((i for i in range(size) if kinds[i] == "date" and i != text), None)
    if count is None and not once:
        numbers = [
            i for i in range(size) if kinds[i] == "number" and i not in (text, date, visitor)
        ]
        numbers = [i for i in numbers if not (header and _NOT_A_COUNT.fullmatch(names[i]))]
        named = [options.tag_columns, options.data_columns, options.results_column]
        taken = set(map(normalize, ",".join(filter(None, named)).split(","))) - {""}
        numbers = [i for i in numbers if taken.isdisjoint([names[i], str(i + 1)])]
        unexplained = [
            i for i in range(size) if kinds[i] != "empty" and i not in (text, date, visitor)
        ]
        if numbers and (len(unexplained) > 1 or _looks_serial(rows, numbers[0], text)):
            raise InvalidInputError(
                "it is unclear which column holds the counts. "
                f'Give --count-column one of: {choices}; or "none" to count each row once'
            )
        count = numbers[0] if numbers else None
    return Layout(text, count, None if undated else date, header, first_line, size, visitor, export)


def _looks_serial(rows: Sequence[Cells], index: int, text: int) -> bool:
    """Timestamps, or row numbers in front of the text."""
    cells = [str(cells[index]).strip() for cells in rows if index < len(cells)]
    counting = len(cells) >= 5 and cells == [str(number + 1) for number in range(len(cells))]
    timestamps = all(re.fullmatch(r"1[3-9]\d{8}(\d{3})?", cell) for cell in cells)
    return timestamps or (counting and index < text)
