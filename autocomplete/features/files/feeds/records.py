"""Reading a file of products as records, which are rows whose cells are known by name."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache, partial
from itertools import dropwhile, islice
from typing import Any, NamedTuple

from autocomplete.errors import InvalidInputError
from autocomplete.features.files import columns, delimited, documents, workbook
from autocomplete.features.files.columns import SAMPLE, NumberedRow
from autocomplete.features.files.feeds import xml_feeds
from autocomplete.features.files.input_file import MAX_LINE, InputFile
from autocomplete.features.files.json_stream import JsonStream
from autocomplete.features.files.options import ReadOptions
from autocomplete.features.files.values import is_guarded, read_text

TEXT_NAMES = ("text", "title", "name", "productname", "producttitle", "structuredtitle")
"""The names of a column that holds an item's text. A row with one of them is a header."""

_LINES_BEFORE_A_HEADER = 20
_normalized = lru_cache(1024)(columns.normalize)


class BadLineError(InvalidInputError):
    """A fault at one line of a file. The reader of the file adds the file's name."""

    def __init__(self, line: int, problem: object) -> None:
        text = problem.problem if isinstance(problem, BadLineError) else str(problem)
        self.line = line
        self.problem: str = text
        super().__init__(f"line {line}: {text[0].lower()}{text[1:]}")


class Record(NamedTuple):
    """One row, with its cells by the normalised names of their columns."""

    line: int
    cells: dict[str, Any]

    def text(self, *names: str) -> str:
        """Return the first of these cells that is filled, or an empty text."""
        try:
            texts = (read_text(self.cells.get(name)).strip() for name in names)
            return next(filter(None, texts), "")
        except InvalidInputError as error:
            raise BadLineError(self.line, error) from None

    def values(self, name: str) -> list[str]:
        """Return the values of a field that XML repeats, and a table separates by commas."""
        cell = self.cells.get(name)
        return cell if isinstance(cell, list) else self.text(name).split(",")


class Records(NamedTuple):
    """The records of a file. `read` may be called more than once."""

    description: str
    """How the file was read. It completes the note "Read as ..."."""
    header: dict[str, str]
    """The columns' names as they are written, by their normalised form."""
    read: Callable[[], Iterator[Record]]
    delimiter: str | None = None


def header_of(names: Iterable[object]) -> dict[str, str]:
    """Return the columns by their normalised names. A blank or repeated one gets its number.

    So does a metafield of Shopify's, which a shop may have called anything, such as "Status".
    """
    header: dict[str, str] = {}
    for number, name in enumerate(names, 1):
        key = "" if ".metafields." in str(name) else columns.normalize(name)
        header[str(number) if not key or key in header else key] = str(name or number)
    return header


def open_records(file: InputFile, options: ReadOptions) -> Records:
    """Open a feed in XML, a JSON file, a workbook or a table, or raise InvalidInputError."""
    named = options.format or file.suffix.lstrip(".")
    if named == "xlsx" or file.starts_with(b"PK\3\4"):
        sheets = workbook.sheets(file, options.sheet).items()
        return _first_with_header(
            [(f'the sheet "{name}"', None, rows) for name, rows in sheets], options
        )
    if xml_feeds.is_xml(file):
        return _of_objects("XML", partial(xml_feeds.entries, file))
    if named in ("json", "jsonl", "ndjson") or documents.looks_like_json(file):
        return _of_objects("JSON", partial(_json_objects, file))
    tables = [
        (f"separated by {name}", each, partial(_delimited_rows, file, each))
        for each, name in delimited.DELIMITERS.items()
    ]
    return _first_with_header(tables, options)


def _of_objects(description: str, objects: Callable[[], Iterator[tuple[int, Any]]]) -> Records:
    """Return the records for objects that each name their own keys."""

    def read() -> Iterator[Record]:
        for line, given in objects():
            if not isinstance(given, dict):
                is_broken = isinstance(given, InvalidInputError)
                raise BadLineError(line, given if is_broken else "this is not a JSON object")
            yield Record(line, {_normalized(key): value for key, value in given.items()})

    first = (given for _, given in islice(objects(), SAMPLE) if isinstance(given, dict))
    return Records(description, {_normalized(key): key for each in first for key in each}, read)


def _json_objects(file: InputFile) -> Iterator[tuple[int, Any]]:
    """Yield each line of JSON Lines, or each member of the first list in a JSON document."""
    if _starts_with_an_item(file):
        yield from ((n, documents.read_line(n, line)) for n, line in file.lines() if line.strip())
        return
    listed = None
    for line, path, in_list, value in JsonStream(file).walk():
        listed = path if listed is None and in_list and isinstance(value, dict) else listed
        if in_list and path == listed:
            yield line, value
    if listed is None and not re.fullmatch(r"\s*\[\s*\]\s*", file.start()):
        raise InvalidInputError("it holds no list of objects. Save the items as a JSON list")


def _starts_with_an_item(file: InputFile) -> bool:
    """Return True if the file is JSON Lines, even of a single line or of none."""
    with suppress(InvalidInputError):  # A document may be one line of any length.
        first = documents.read_line(1, next((x for _, x in file.lines() if x.strip()), ""))
        if isinstance(first, dict) and not {"id", *TEXT_NAMES}.isdisjoint(map(_normalized, first)):
            return True
    return file.suffix in (".jsonl", ".ndjson") or documents.is_json_lines(file)


def _delimited_rows(file: InputFile, delimiter: str) -> Iterator[NumberedRow]:
    """Yield the rows of a table. A product's description may span any number of lines."""
    sample = columns.take_sample(file.lines(), lambda line: len(line[1]))
    is_quoted = delimiter != "\t" or delimited.tsv_uses_quoting(sample, file)
    reader = csv.reader(
        (line for _, line in file.lines()),
        delimiter=delimiter,
        quoting=csv.QUOTE_MINIMAL if is_quoted else csv.QUOTE_NONE,
        skipinitialspace=True,
        strict=True,
    )
    while True:
        # The limit belongs to the whole process, so it is raised for only one row at a time.
        line, usual_limit = reader.line_num + 1, csv.field_size_limit(MAX_LINE)
        try:
            cells = next(reader, None)
        except csv.Error:
            raise BadLineError(line, "a quote is misplaced or never closed. Fix the row") from None
        finally:
            csv.field_size_limit(usual_limit)
        if cells is None:
            return
        yield line, [cell[1:] if is_guarded(cell, ",") else cell for cell in cells]


_Table = tuple[str, str | None, Callable[[], Iterator[NumberedRow]]]
"""One way to read a file as a table: its description, its delimiter and its rows."""


def _first_with_header(tables: Sequence[_Table], options: ReadOptions) -> Records:
    """Return the records of the first table that has a header with a known or a named column.

    If the options give the column of texts by its number, a table needs no header.
    """
    asked = options.text_column or ""
    named = (each for each in (asked, options.id_column) if each and not each.isdecimal())
    wanted = {*TEXT_NAMES, *map(columns.normalize, named)}
    for table in tables:
        for line, cells in _first_rows(table):
            if columns.filled(cells) > 1 and not wanted.isdisjoint(map(columns.normalize, cells)):
                return _of_table(table, header_of(cells[: columns.width(cells)]), line)
    for table in tables if asked.isdecimal() else ():
        if (size := max((columns.width(row) for _, row in _first_rows(table)), default=0)) > 1:
            return _of_table(table, header_of([None] * size), 0)
    raise InvalidInputError(
        'no row names the columns of the items, such as "id" and "title". Add such a header, or '
        "pass --id-column and --text-column"
    )


def _first_rows(table: _Table) -> Iterator[NumberedRow]:
    """Yield the rows among which a header may be. The wrong delimiter may break them off."""
    with suppress(BadLineError):
        yield from islice(table[2](), _LINES_BEFORE_A_HEADER)


def _of_table(table: _Table, header: dict[str, str], header_line: int) -> Records:
    """Return the records for the rows below a header."""
    description, delimiter, rows = table

    def read() -> Iterator[Record]:
        for line, cells in dropwhile(lambda row: row[0] <= header_line, rows()):
            if len(cells) > len(header) and columns.width(cells) > len(header):
                raise BadLineError(
                    line,
                    f"the row has {columns.width(cells)} cells, not {len(header)}. "
                    "Put a text that holds the separator in quotes",
                )
            if any(cell is not None and str(cell).strip() for cell in cells):
                yield Record(line, dict(zip(header, cells, strict=False)))

    return Records(description, header, read, delimiter)
