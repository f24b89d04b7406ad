"""Import and export."""

import os
from collections.abc import Callable, Iterable
from typing import Any, TextIO

from autocomplete.api.opened import Opened
from autocomplete.files.columns import Format, ReadOptions
from autocomplete.model.details import clean_tags
from autocomplete.results import (
    ExportFormat,
    ImportReport,
)
from autocomplete.store import feed, heads
from autocomplete.store.records import Record, SentenceRow

_Columns = str | int | list[str] | None


class Files(Opened):
    def import_file(
        self,
        path: str | os.PathLike[str],
        collection: str = "default",
        *,
        format: Format | None = None,
        encoding: str | None = None,
        text_column: str | int | None = None,
        count_column: str | int | None = None,
        sheet: str | None = None,
        skip_bad_rows: bool = False,
        date_column: str | int | None = None,
        tag_columns: _Columns = None,
        data_columns: _Columns = None,
        results_column: str | int | None = None,
        tags: str | Iterable[str] | None = None,
        learned: bool = False,
        again: bool = False,
        dry_run: bool = False,
        progress: Callable[[str, int, int], None] = lambda stage, done, total: None,
    ) -> ImportReport:
        """Add a file's counts, as `autocomplete import` does. A refused file changes nothing."""
        from autocomplete import importing  # The readers are loaded when they are used.

        options = ReadOptions.of(
            format=format,
            encoding=encoding,
            text_column=text_column,
            count_column=count_column,
            sheet=sheet,
            skip_bad_rows=skip_bad_rows,
            date_column=date_column,
            tag_columns=tag_columns,
            data_columns=data_columns,
            results_column=results_column,
            learned=learned,
        )
        modes: dict[str, Any] = {"tags": clean_tags(tags), "again": again, "dry_run": dry_run}
        return importing.import_file(self._writer, path, collection, options, progress, **modes)

    def export(
        self, out: TextIO, collection: str = "default", *, format: ExportFormat = "jsonl"
    ) -> None:
        """Write one snapshot of the sentences, hidden ones too. Open `out` with `newline=""`."""
        from autocomplete.files import export

        with self._runtime.database.read(patience=3600) as tx:
            pages = feed.scan(tx, heads.one(tx, collection).collection, SentenceRow)
            export.write((Record.from_row(row) for rows in pages for row in rows), out, format)
