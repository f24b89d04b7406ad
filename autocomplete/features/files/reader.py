"""Turning the rows of any supported file into clean sentences with counts."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, islice
from typing import Any

from autocomplete.core.text import EXACT, Matching, is_blank
from autocomplete.errors import InvalidInputError
from autocomplete.features.files import documents, total_rows, values
from autocomplete.features.files.access_logs import UNFINISHED
from autocomplete.features.files.bad_rows import BadRows
from autocomplete.features.files.columns import (
    Cells,
    Layout,
    Table,
    filled,
    normalize,
    take_sample,
    width,
)
from autocomplete.features.files.dates import DateColumn
from autocomplete.features.files.detection import open_table
from autocomplete.features.files.extras import ExtraColumns
from autocomplete.features.files.input_file import InputFile
from autocomplete.features.files.known_layouts import OURS, TEXT_NAMES
from autocomplete.features.files.log_formats import NO_REQUEST
from autocomplete.features.files.options import ReadOptions
from autocomplete.features.files.raw_logs import (
    RAW_LINE,
    are_raw_lines,
    is_raw_line,
    may_be_raw_line,
)
from autocomplete.features.files.rows import Row
from autocomplete.results import Committed

_PREVIEW_ROWS = 5
_SUMMARY = "a total or remainder"
_PREAMBLE = "a title or preamble"
_REPEATED_HEADER = "a repeated header"
# A row that is skipped for one of these reasons does not show that the file is being read rightly.
_NOT_DATA = {"empty", "no text", _SUMMARY, _REPEATED_HEADER, RAW_LINE, NO_REQUEST, UNFINISHED}


def _cell(cells: Cells, index: int | None) -> Any:
    return cells[index] if index is not None and index < len(cells) else None


def _text_to_check(table: Table, cells: Cells) -> str:
    """Return what must be tested for being a raw line of a log; nothing if our TSV guarded it."""
    text = str(_cell(cells, table.layout.text) or "")
    if table.delimiter == "\t" and values.is_guarded(text, table.delimiter):
        return ""
    # In a list with times, the time was cut from the front of the line, and is one of the signs.
    is_cut = table.layout.date is not None and not (table.layout.header or table.delimiter)
    return f"{_cell(cells, table.layout.date)} {text}" if is_cut and text.strip() else text


def _is_summary(cells: Cells, text_at: int, summaries: re.Pattern[str]) -> bool:
    text = _cell(cells, text_at)
    return isinstance(text, str) and summaries.fullmatch(text.strip()) is not None


class RowReader:
    """Gives the rows of one file. Iterating raises InvalidInputError if the file is refused.

    Iterate once. `notes`, `sample`, `skipped` and `fingerprint` are complete afterwards.
    """

    def __init__(
        self, file: InputFile, matching: Matching, options: ReadOptions, lines: range | None = None
    ) -> None:
        """Prepare to read the file. With `lines`, only the rows that start on those are given."""
        self._lines = lines
        self.notes: list[str] = []
        """What to tell the user about how the file was read."""
        self.sample: list[Committed] = []
        """The first few rows, as a preview."""
        self.skipped: Counter[str] = Counter()
        """The number of rows that were left out, by reason."""
        self.fingerprint = ""
        """Names the sheet and the columns that are read.

        It is part of the stored identity of an import, so its form must not change.
        """
        self._file = file
        self._matching = matching
        self._options = options

    def open(self) -> Table:
        """Decide how the file is read, set `fingerprint`, and return the table, still unread."""
        with self._naming_the_file():
            table, options = open_table(self._file, self._options), self._options
            self._extras = ExtraColumns(
                table.layout, options, self._matching, DateColumn(self._dates)
            )
        self.fingerprint = (
            f"{(options.sheet or '').casefold()} {table.layout.text} {table.layout.count}"
        )
        if options.query_parameter:
            self.fingerprint += f" {options.query_parameter} {options.search_path}"
        return table

    def __iter__(self) -> Iterator[Row]:
        """Give the file's sentences, without the totals that a report adds to them."""
        table = self.open()
        self.notes.append(f"Read as {table.description}: {table.layout.describe()}.")
        with self._naming_the_file():
            if self._keeps_out_raw_lines(table):
                self._refuse_raw_log(table)
            rows = self._sentences(table)
            # Neither a raw log nor our own export has totals.
            if table.layout.count is not None and table.layout.known is not OURS:
                rows = total_rows.without_totals(rows, table.layout.known, self._leave_out)
            first = list(islice(rows, _PREVIEW_ROWS))
            if not first and self.skipped["no text"] and not self.skipped[_SUMMARY]:
                raise InvalidInputError("no row has a text in that column. Pass --text-column")
            if first:
                self._check_named_columns(table.layout)
            self.sample = [Committed(row.text, row.times) for row in first]
            yield from first
            yield from rows
        self.notes += self._extras.notes()
        self.skipped = +self.skipped  # The plus drops the reasons with a count of zero.

    def _check_named_columns(self, layout: Layout) -> None:
        """Raise InvalidInputError if the options name a column in a list or mapping without one."""
        if self._options.visitor_column and layout.visitor is None:
            raise InvalidInputError("it has no column of visitors. Leave --visitor-column out")
        if self._options.date_column not in (None, "", "none") and layout.date is None:
            raise InvalidInputError("it has no column of dates. Leave --date-column out")

    @contextmanager
    def _naming_the_file(self) -> Iterator[None]:
        """Put the file's name in front of any InvalidInputError that the block raises."""
        try:
            yield
        except InvalidInputError as error:
            message, name = str(error).rstrip("."), self._file.name
            named = message if message.startswith(f"{name}, line") else f"{name}: {message}"
            raise InvalidInputError(named + ".") from None

    def _leave_out(self, summary: Row) -> None:
        """Count a total or a remainder as skipped, and tell the user of it."""
        self.skipped[_SUMMARY] += 1
        self.notes.append(f"Left out {values.shown(summary.text)} as {_SUMMARY}.")

    def _dates(self) -> Iterator[Any]:
        """Read the file again, and give every cell of its date column."""
        table = open_table(self._file, self._options)
        for _, cells in table.rows:
            if not isinstance(cells, str | InvalidInputError):
                yield _cell(cells, table.layout.date)

    def _keeps_out_raw_lines(self, table: Table) -> bool:
        """Return True unless the texts are our own sentences, or will not become suggestions."""
        return table.layout.known is not OURS and not self._options.is_word_list

    def _refuse_raw_log(self, table: Table) -> None:
        """Raise InvalidInputError if most of the table's first texts are lines of a log."""
        if self._options.query_parameter:
            return  # These texts are what visitors typed, which must not stop a nightly job.
        layout = table.layout
        first = take_sample(table.rows, lambda row: len(str(row[1])))
        table.rows = chain(first, table.rows)
        texts = [
            text
            for number, cells in first
            if number >= layout.first_line and not isinstance(cells, str | InvalidInputError)
            if cells != layout.header and (text := _text_to_check(table, cells)).strip()
        ]
        # A column that is called "query" may well hold searches such as "192.168.0.1 login".
        is_named = layout.header and normalize(layout.header[layout.text]) in TEXT_NAMES
        if are_raw_lines(texts, is_raw_line if is_named else may_be_raw_line):
            raise InvalidInputError(
                "these look like lines of a log, whose addresses must not become suggestions. "
                "For an access log, name the parameter that holds the search, as in "
                "--query-parameter q. Otherwise make a file that holds only the searches"
            )

    def _sentences(self, table: Table) -> Iterator[Row]:
        """Give the rows that hold a sentence, and count the others by their reason."""
        layout, clean = table.layout, self._matching.clean
        text_at, count_at, size = layout.text, layout.count, layout.width
        is_simple = self._extras.is_empty and count_at is not None
        summaries = layout.known.summaries if layout.header and layout.known is not OURS else None
        tally = BadRows(self._file.name, table, self._options)

        def read(cells: Cells) -> Row | str:
            if summaries and _is_summary(cells, text_at, summaries):
                return _SUMMARY
            # A short cut for the usual row of a large file, which is plain text and plain digits.
            if is_simple and len(cells) == size and type(cells) is list:
                text, count = cells[text_at], cells[count_at or 0]
                plain = type(text) is str and text[:1].isalnum() and type(count) is str
                plain = plain and count.isdecimal() and len(count) < 16
                if plain and (count := int(count)) and not is_raw_line(text):
                    return Row(clean(text), count)
            return self._read_row(table, cells)

        for number, cells in table.rows:
            if self._lines is not None and number not in self._lines:
                continue
            if tally.is_refused and tally.has_seen_enough():
                break
            try:
                if isinstance(cells, InvalidInputError):
                    raise cells
                if number < layout.first_line:
                    is_preamble = cells != layout.header and bool(filled(cells))
                    self.skipped[_PREAMBLE] += 1 if is_preamble else 0
                    continue
                found = cells if isinstance(cells, str) else read(cells)
            except InvalidInputError as error:
                tally.add(number, error)
                continue
            if isinstance(found, str):
                self.skipped[found] += 1
                if found not in _NOT_DATA:
                    tally.good += 1
            else:
                tally.good += 1
                if not tally.is_refused:
                    yield found
        tally.check()
        self.skipped["a bad row"] += tally.bad
        self.notes += tally.problems

    def _read_row(self, table: Table, cells: Cells) -> Row | str:
        """Return the row's sentence, or the reason to skip the row."""
        layout = table.layout
        fields = cells.item if isinstance(cells, documents.ObjectCells) else None
        text = values.read_text(_cell(cells, layout.text))
        guarded = table.delimiter is not None and values.is_guarded(text, table.delimiter)
        if guarded:
            text = text[1:]
        # An exact collection can hold "  ", which its export gives a count.
        counted_as_is = self._matching is EXACT and layout.count is not None
        if not text or (is_blank(text) and not counted_as_is):
            return "no text" if filled(cells) else "empty"
        if fields is None and cells == layout.header:
            return _REPEATED_HEADER
        if self._keeps_out_raw_lines(table) and is_raw_line(_text_to_check(table, cells)):
            return RAW_LINE
        if len(cells) > layout.width and width(cells) > layout.width:
            raise InvalidInputError(
                f"the row has {width(cells)} cells, not {layout.width}; "
                "put a text that holds the separator in quotes"
            )
        count = 1
        if layout.count is not None:
            if layout.known.count_is_optional and values.is_no_value(_cell(cells, layout.count)):
                return "no count"
            count = values.read_count(_cell(cells, layout.count), table.delimiter)
        row = Row(self._matching.clean(text), count, guarded=guarded)
        if fields and (exported := self._extras.exported(row, fields)):
            row = row._replace(exported=exported)
        if not count and not (row.exported and row.exported.pinned):
            return "a count of zero"
        if fields is None and self._extras.is_empty:
            return row
        named = fields or dict(zip(self._extras.names, cells, strict=False))
        return self._extras.add_to(row, named, table.delimiter)
