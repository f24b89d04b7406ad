"""Deciding which format a file has, and opening it with that format's reader."""

from dataclasses import replace
from typing import get_args

from autocomplete.errors import InvalidInputError
from autocomplete.features.files import (
    access_logs,
    delimited,
    documents,
    known_layouts,
    own_export,
    workbook,
)
from autocomplete.features.files.columns import Table
from autocomplete.features.files.feeds import shops
from autocomplete.features.files.input_file import InputFile
from autocomplete.features.files.options import Format, ReadOptions


def open_table(file: InputFile, options: ReadOptions) -> Table:
    """Open the file in the format that the options name, or else that its content or name shows.

    The checks run from the strongest evidence to the weakest, and `delimited` takes whatever is
    left. Raises InvalidInputError if the file cannot be read as a table.
    """
    if options.format not in (None, *get_args(Format)):
        raise InvalidInputError(f"--format must be one of: {', '.join(get_args(Format))}")
    if not (options.format or options.query_parameter) and own_export.is_json_lines(file):
        return documents.read_json_lines(file, options)
    if not options.query_parameter and (table := shops.table_of_titles(file, options)):
        return table
    named = options.format or file.suffix.lstrip(".")
    if named == "xlsx" or (not options.format and file.starts_with(b"PK\3\4")):
        return workbook.read_workbook(file, options)
    if file.starts_with(b"\xd0\xcf\x11\xe0"):
        raise InvalidInputError("this is an old or encrypted Excel file. Save it as xlsx or CSV")
    if options.query_parameter:
        return access_logs.read(file, options)
    _refuse_access_log(file, options)
    if options.format == "jsonl":
        return documents.read_json_lines(file, options)
    columns_given = options.text_column or options.count_column
    if options.format in (None, "tsv") and not columns_given and delimited.is_counted_list(file):
        return delimited.read_counted_list(file, options)
    if named in ("json", "jsonl", "ndjson") or (
        not options.format and documents.looks_like_json(file)
    ):
        by_line = not options.format and documents.is_json_lines(file)
        read = documents.read_json_lines if by_line else documents.read_json
        return replace(read(file, options), is_by_line=by_line or named in ("jsonl", "ndjson"))
    table = delimited.read_text_file(file, named, options)
    if table.layout.header and own_export.has_signature(file):
        table.layout = replace(table.layout, known=known_layouts.OURS)
    return table


def _refuse_access_log(file: InputFile, options: ReadOptions) -> None:
    """Raise InvalidInputError for an access log, unless the options say how else to read it."""
    takes_whole_lines = options.is_word_list and options.format == "lines"
    # Its rows are visitors' searches, so they may be listed or scored, but count only as theirs.
    is_safe = options.visitor_column or options.is_word_list or options.needs_dates
    if (options.text_column and is_safe) or takes_whole_lines:
        return
    if access_logs.is_access_log(file) and not own_export.is_json_lines(file):
        advice = "Name the parameter that holds the search, as in --query-parameter q"
        if options.is_word_list:
            advice = "Check that it is the right file"
        elif options.text_column:
            advice = "Name its addresses with --visitor-column, so that the guard applies to it"
        raise InvalidInputError(f"this is an access log. {advice}")
