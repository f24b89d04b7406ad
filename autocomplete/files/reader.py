"""From any supported file to clean sentences with counts."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from typing import Any, get_args

from autocomplete.errors import InvalidInputError
from autocomplete.files import access_logs, delimited, documents, export, totals, values, workbook
from autocomplete.files.columns import Cells, Format, Layout, ReadOptions, Table, filled, width
from autocomplete.files.extras import Extras
from autocomplete.files.source import Source
from autocomplete.model.rows import Row
from autocomplete.model.text import EXACT, Matching, is_blank
from autocomplete.model.tuples import maker
from autocomplete.results import Committed

_BAD_ROWS_NAMED = 10
_SAMPLE = 5
_SUMMARY = "a total or remainder"
_row, _NOTHING_MORE = maker(Row), tuple(Row._field_defaults.values())


def _open_table(source: Source, options: ReadOptions) -> Table:
    if options.format not in (None, *get_args(Format)):
        raise InvalidInputError(f"--format must be one of: {', '.join(get_args(Format))}")
    named = options.format or source.suffix.lstrip(".")
    if named == "xlsx" or (not options.format and source.starts_with(b"PK\3\4")):
        return workbook.read_workbook(source, options)
    if source.starts_with(b"\xd0\xcf\x11\xe0"):
        raise InvalidInputError("this is an old or encrypted Excel file. Save it as xlsx or CSV")
    if options.query_parameter:
        return access_logs.read(source, options)
    if not options.text_column and options.format != "lines" and access_logs.is_one(source):
        raise InvalidInputError(
            "this is an access log. Name the parameter that holds the search, as in "
            "--query-parameter q"
        )
    if options.format == "jsonl":
        return documents.read_json_lines(source, options)
    columns_given = options.text_column or options.count_column
    if options.format in (None, "tsv") and not columns_given and delimited.is_counted_list(source):
        return delimited.read_counted_list(source, options)
    if named in ("json", "jsonl", "ndjson") or (
        not options.format and documents.looks_like_json(source)
    ):
        by_line = not options.format and documents.is_json_lines(source)
        read = documents.read_json_lines if by_line else documents.read_json
        return replace(read(source, options), is_by_line=by_line or named in ("jsonl", "ndjson"))
    return delimited.read_text_file(source, named, options)


def _is_summary(cells: Cells, text_at: int, summaries: re.Pattern[str]) -> bool:
    text = cells[text_at] if text_at < len(cells) else None
    return isinstance(text, str) and summaries.fullmatch(text.strip()) is not None


class Reader:
    """Iterate once. `notes`, `sample`, `skipped` and `columns` are complete afterwards."""

    def __init__(
        self, source: Source, matching: Matching, options: ReadOptions, lines: range | None = None
    ) -> None:
        """With `lines`, it gives only the rows that start on those."""
        self._lines = lines
        self.notes: list[str] = []
        self.sample: list[Committed] = []
        self.skipped: Counter[str] = Counter()
        self.columns = ""
        """The same for two readings of one file that give the same rows."""
        self._source = source
        self._matching = matching
        self._options = options

    def open(self) -> Table:
        """Decide how the file is read."""
        with self._naming_the_file():
            table, options = _open_table(self._source, self._options), self._options
            self._extras = Extras(table.layout, options, self._matching)
        self.columns = (
            f"{(options.sheet or '').casefold()} {table.layout.text} {table.layout.count}"
        )
        if options.query_parameter:
            self.columns += f" {options.query_parameter} {options.search_path}"
        return table

    def __iter__(self) -> Iterator[Row]:
        table = self.open()
        self.notes.append(f"Read as {table.description}: {table.layout.describe()}.")
        with self._naming_the_file():
            rows = self._sentences(table)
            # Neither a raw log nor our own export has totals.
            if table.layout.count is not None and not self._is_ours():
                rows = totals.without(rows, table.layout.export, self._leave_out)
            first = list(islice(rows, _SAMPLE))
            if not first and self.skipped["no text"] and not self.skipped[_SUMMARY]:
                raise InvalidInputError("no row has a text in that column. Pass --text-column")
            if first:
                self._check_named_columns(table.layout)
            self.sample = [Committed(row.text, row.times) for row in first]
            yield from first
            yield from rows
        self.notes += self._extras.notes()
        self.skipped = +self.skipped

    def _check_named_columns(self, layout: Layout) -> None:
        """A list or a mapping has no columns to choose from."""
        if self._options.visitor_column and layout.visitor is None:
            raise InvalidInputError("it has no column of visitors. Leave --visitor-column out")
        if self._options.date_column not in (None, "", "none") and layout.date is None:
            raise InvalidInputError("it has no column of dates. Leave --date-column out")

    @contextmanager
    def _naming_the_file(self) -> Iterator[None]:
        try:
            yield
        except InvalidInputError as error:
            message, name = str(error).rstrip("."), self._source.name
            named = message if message.startswith(f"{name}, line") else f"{name}: {message}"
            raise InvalidInputError(named + ".") from None

    def _leave_out(self, summary: Row) -> None:
        self.skipped[_SUMMARY] += 1
        self.notes.append(f"Left out {values.shown(summary.text)} as {_SUMMARY}.")

    def _is_ours(self) -> bool:
        return any(map(self._source.starts_with, export.SIGNATURES))

    def _sentences(self, table: Table) -> Iterator[Row]:
        layout, clean = table.layout, self._matching.clean
        text_at, count_at, size = layout.text, layout.count, layout.width
        is_simple = self._extras.is_idle and count_at is not None
        summaries = None if self._is_ours() else layout.export.summaries
        for number, cells in table.rows:
            if self._lines is not None and number not in self._lines:
                continue
            try:
                if isinstance(cells, str):
                    self.skipped[cells] += 1
                    continue
                if isinstance(cells, InvalidInputError):
                    raise cells
                if number < layout.first_line:
                    header = cells == layout.header
                    self.skipped["a title or preamble"] += not header and bool(filled(cells))
                    continue
                if summaries and layout.header and _is_summary(cells, text_at, summaries):
                    self.skipped[_SUMMARY] += 1
                    continue
                # The usual row of a large file: plain digits and plain text.
                if is_simple and len(cells) == size and type(cells) is list:
                    text, count = cells[text_at], cells[count_at or 0]
                    plain = type(text) is str and text[:1].isalnum() and type(count) is str
                    if plain and count.isdecimal() and len(count) < 16 and (count := int(count)):
                        yield _row((clean(text), count, *_NOTHING_MORE))
                        continue
                found = self._read_row(table, cells)
                if isinstance(found, str):
                    self.skipped[found] += 1
                else:
                    yield found
            except InvalidInputError as error:
                self._bad_row(number, str(error))

    def _read_row(self, table: Table, cells: Cells) -> Row | str:
        """The sentence, or the reason to skip the row."""
        layout = table.layout

        def cell(index: int | None) -> Any:
            return cells[index] if index is not None and index < len(cells) else None

        fields = cells.item if isinstance(cells, documents.Fields) else None
        text = values.read_text(cell(layout.text))
        guarded = table.delimiter is not None and values.is_guarded(text, table.delimiter)
        if guarded:
            text = text[1:]
        # An exact collection can hold "  ", which its export gives a count.
        counted_as_is = self._matching is EXACT and layout.count is not None
        if not text or (is_blank(text) and not counted_as_is):
            return "no text" if filled(cells) else "empty"
        if fields is None and cells == layout.header:
            return "a repeated header"
        if len(cells) > layout.width and width(cells) > layout.width:
            raise InvalidInputError(
                f"the row has {width(cells)} cells, not {layout.width}; "
                "put a text that holds the separator in quotes"
            )
        count = 1
        if layout.count is not None:
            if layout.export.count_is_optional and values.is_no_value(cell(layout.count)):
                return "no count"
            count = values.read_count(cell(layout.count), table.delimiter)
        row = Row(self._matching.clean(text), count, guarded=guarded)
        if fields and (exported := self._extras.exported(row, fields)):
            row = row._replace(exported=exported)
        if not count and not (row.exported and row.exported.pinned):
            return "a count of zero"
        if fields is None and self._extras.is_idle:
            return row
        named = fields or dict(zip(self._extras.names, cells, strict=False))
        return self._extras.added_to(row, named, table.delimiter)

    def _bad_row(self, number: int, problem: str) -> None:
        problem = re.split(r"\. [A-Z]", problem)[0].rstrip(".")
        where = f"{self._source.name}, line {number}: {problem[0].lower()}{problem[1:]}."
        if not self._options.skip_bad_rows:
            otherwise = " or pass --skip-bad-rows" if self._options.offers_skipping else ""
            raise InvalidInputError(f"{where} Fix the row{otherwise}.") from None
        self.skipped["a bad row"] += 1
        if self.skipped["a bad row"] <= _BAD_ROWS_NAMED:
            self.notes.append(where)
