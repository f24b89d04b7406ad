"""Deciding which format a file has, and opening it with that format's reader."""

from dataclasses import replace
from typing import get_args

from autocomplete.errors import InvalidInputError
from autocomplete.files import access_logs, delimited, documents, exports, own_export, workbook
from autocomplete.files.columns import Format, ReadOptions, Table
from autocomplete.files.source import Source


def open_table(source: Source, options: ReadOptions) -> Table:
    """Open the file in the format that the options name, or else that its content or name shows."""
    if options.format not in (None, *get_args(Format)):
        raise InvalidInputError(f"--format must be one of: {', '.join(get_args(Format))}")
    if not (options.format or options.query_parameter) and own_export.is_json_lines(source):
        return documents.read_json_lines(source, options)
    named = options.format or source.suffix.lstrip(".")
    if named == "xlsx" or (not options.format and source.starts_with(b"PK\3\4")):
        return workbook.read_workbook(source, options)
    if source.starts_with(b"\xd0\xcf\x11\xe0"):
        raise InvalidInputError("this is an old or encrypted Excel file. Save it as xlsx or CSV")
    if options.query_parameter:
        return access_logs.read(source, options)
    _refuse_access_log(source, options)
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
    table = delimited.read_text_file(source, named, options)
    if table.layout.header and own_export.has_signature(source):
        table.layout = replace(table.layout, export=exports.OURS)
    return table


def _refuse_access_log(source: Source, options: ReadOptions) -> None:
    """Raise InvalidInputError for an access log, unless the options say how else to read it."""
    takes_whole_lines = options.is_word_list and options.format == "lines"
    if options.text_column or takes_whole_lines or own_export.is_json_lines(source):
        return
    if access_logs.is_access_log(source):
        advice = (
            "Check that it is the right file"
            if options.is_word_list
            else "Name the parameter that holds the search, as in --query-parameter q"
        )
        raise InvalidInputError(f"this is an access log. {advice}")
