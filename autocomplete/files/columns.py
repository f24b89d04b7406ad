"""Finding a table's header, and its text, count and date columns."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

from autocomplete.errors import InvalidInputError
from autocomplete.files import exports
from autocomplete.files.exports import COUNT_NAMES, DATE_NAMES, NOT_A_COUNT, TEXT_NAMES, Export
from autocomplete.files.values import Kind, kind_of, shown

Format = Literal["csv", "tsv", "json", "jsonl", "xlsx", "lines", "uniq", "frequencies"]
Cells = Sequence[Any]
Line = tuple[int, Cells]
Lines = Iterable[tuple[int, str]]

SAMPLE = 200
"""How many rows are looked at to decide how a file is read."""
MAX_COLUMNS = 16_384  # As many as a spreadsheet has.

_SAMPLE_CHARACTERS = 2**20

T = TypeVar("T")

_NO_VALUE = re.compile(r"\W*(?:n/?a|nan|null|none|inf|infinity|#.*|.*\d.*|)\W*", re.IGNORECASE)


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    format: Format | None = None
    encoding: str | None = None
    text_column: str | None = None
    count_column: str | None = None
    sheet: str | None = None
    skip_bad_rows: bool = False
    offers_skipping: bool = True
    """The command has `--skip-bad-rows`, so an error may advise it."""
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


def _is_wordy(cells: Cells) -> bool:
    return all(kind_of(cell) in ("text", "empty") for cell in cells)


def usual_filling(sample: Sequence[Line]) -> int:
    """How many cells a row of data has. The later rows decide, since titles come first."""
    sizes = [size for _, cells in sample if (size := filled(cells))]
    late = Counter(sizes[len(sizes) // 2 :])
    return max(late, key=lambda size: (late[size], size), default=0)


def find_header(sample: Sequence[Line], options: ReadOptions) -> int | None:
    """The position in the sample of a row that names its columns in ways we know."""
    usual, fallback = usual_filling(sample), None
    for position, (_, cells) in enumerate(sample[:50]):
        texts = names_text(cells, options)
        counts = _names_any(cells, COUNT_NAMES, options.count_column)
        if texts and counts and filled(cells) > 1:
            return position
        # In a single column, a header is the first row, or follows a title and an empty row.
        placed = usual > 1 or not position or (position < 6 and not filled(sample[position - 1][1]))
        if (texts or counts) and _is_wordy(cells) and placed and filled(cells) >= usual:
            fallback = position if fallback is None or usual == 1 else fallback
    return fallback


def names_text(cells: Cells, options: ReadOptions) -> bool:
    """Whether, as a header, they name a column of searches."""
    return _names_any(cells, TEXT_NAMES, options.text_column)


def _names_any(cells: Cells, known: list[str], asked: str | None) -> bool:
    own = [normalize(asked)] if asked and not asked.isdecimal() else []
    return not {*known, *own}.isdisjoint(map(normalize, cells))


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
    if not usual or not body:
        return Layout()
    if len(body) > 2 and filled(body[0][1]) == 1 < usual and find_layout(body[1:], options).header:
        del body[0]  # It was a title after all.
    (number, first), rows = body[0], [cells for _, cells in body]
    # Words above a column of numbers are a header that we do not know.
    below = column_kinds(rows[1:], len(first))
    typed = [cell for cell, kind in zip(first, below, strict=True) if kind in ("number", "date")]
    named = typed and not any(_NO_VALUE.fullmatch(str(cell or "")) for cell in typed)
    if usual > 1 and named and filled(first) > 1 and _is_wordy(first):
        return choose_columns(first, rows[1:], options, number + 1)
    return choose_columns(None, rows, options, number)


def choose_columns(
    header: Cells | None, rows: Sequence[Cells], options: ReadOptions, first_line: int = 0
) -> Layout:
    """Each is the one that was asked for, else one with a known name, else the only that fits."""
    columns = _Columns(header, rows)
    is_counted = options.count_column != "none" and not options.uncounted
    export, count = exports.by_names(columns.names), None
    text = columns.pick(options.text_column, "--text-column", TEXT_NAMES)
    if is_counted:
        count = columns.pick(options.count_column, "--count-column", COUNT_NAMES, text)
    visitor = columns.pick(options.visitor_column, "--visitor-column", ())
    if header and is_counted and count is None:
        shaped = exports.by_shape(
            "\t".join(map(str, next(filter(filled, rows), [])[: columns.size]))
        )
        if shaped.shape and text in (None, shaped.shape.text_at):
            export, text, count = shaped, shaped.shape.text_at, shaped.shape.count_at
    if text is None:
        text = columns.guess_text(taken={count, visitor})
    is_dated = options.date_column != "none"
    date = columns.pick(
        options.date_column if is_dated else None, "--date-column", DATE_NAMES, text
    )
    if date is None:
        date = next(iter(columns.holding(["date"], taken={text})), None)
    if is_counted and count is None:
        count = columns.guess_count(text, {text, date, visitor}, options)
    date = date if is_dated else None
    return Layout(text, count, date, header, first_line, columns.size, visitor, export)


class _Columns:
    def __init__(self, header: Cells | None, rows: Sequence[Cells]) -> None:
        self.size = size = width(header) if header else _usual_width(rows)
        self.names = [normalize(cell) for cell in header[:size]] if header else [""] * size
        self._header, self._rows, self._kinds = header, rows, column_kinds(rows, size)
        self._choices = ", ".join(shown(header[i]) if header else str(i + 1) for i in range(size))

    def pick(
        self, asked: str | None, flag: str, known: Sequence[str], taken: int | None = None
    ) -> int | None:
        if asked is None:
            free = [None if index == taken else name for index, name in enumerate(self.names)]
            return next((free.index(name) for name in known if name in free), None)
        if self._header and asked in self._header[: self.size]:
            return self._header.index(asked)
        if normalize(asked) and normalize(asked) in self.names:
            return self.names.index(normalize(asked))
        if asked.isdecimal() and 1 <= int(asked) <= self.size:
            return int(asked) - 1
        raise InvalidInputError(
            f"there is no column {shown(asked)}. Give {flag} one of: {self._choices}"
        )

    def holding(self, kinds: list[Kind], taken: set[int | None]) -> list[int]:
        return [i for i, kind in enumerate(self._kinds) if kind in kinds and i not in taken]

    def guess_text(self, taken: set[int | None]) -> int:
        free = self.holding(["text", "number", "empty"], taken)
        wordy = [i for i in free if any(kind_of(r[i]) == "text" for r in self._rows if i < len(r))]
        # Numbers are searches, such as postcodes, only where nothing else could be.
        lone = free if len(free) == 1 and self.names[free[0]] not in COUNT_NAMES else []
        if len(sure := self.holding(["text"], taken) or wordy or lone) != 1:
            raise InvalidInputError(
                "it is unclear which column holds the searches. "
                f"Give --text-column one of: {self._choices}"
            )
        return sure[0]

    def guess_count(self, text: int, taken: set[int | None], options: ReadOptions) -> int | None:
        extras = filter(None, [options.tag_columns, options.data_columns, options.results_column])
        asked = set(map(normalize, ",".join(extras).split(","))) - {""}
        numbers = [
            i
            for i in self.holding(["number"], taken)
            if asked.isdisjoint([self.names[i], str(i + 1)])
            and not (self._header and NOT_A_COUNT.fullmatch(self.names[i]))
        ]
        unexplained = self.holding(["text", "number", "date"], taken)
        if numbers and (len(unexplained) > 1 or _looks_serial(self._rows, numbers[0], text)):
            raise InvalidInputError(
                "it is unclear which column holds the counts. "
                f'Give --count-column one of: {self._choices}; or "none" to count each row once'
            )
        return numbers[0] if numbers else None


def _usual_width(rows: Sequence[Cells]) -> int:
    [(usual, _)] = Counter(filter(None, map(width, rows))).most_common(1)
    return max(usual, width(rows[0]))


def _looks_serial(rows: Sequence[Cells], index: int, text: int) -> bool:
    """Timestamps, or row numbers in front of the text."""
    cells = [str(cells[index]).strip() for cells in rows if index < len(cells)]
    counting = len(cells) >= 5 and cells == [str(number + 1) for number in range(len(cells))]
    timestamps = all(re.fullmatch(r"1[3-9]\d{8}(\d{3})?", cell) for cell in cells)
    return timestamps or (counting and index < text)
