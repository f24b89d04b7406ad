"""Import and export."""

import os
from collections.abc import Callable
from typing import TextIO

from autocomplete.api.opened import Opened
from autocomplete.files.columns import Format, ReadOptions
from autocomplete.results import (
    ExportFormat,
    ImportReport,
)
from autocomplete.store import feed, heads
from autocomplete.store.records import Record, SentenceRow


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
        learned: bool = False,
        again: bool = False,
        dry_run: bool = False,
        progress: Callable[[str, int, int], None] = lambda stage, done, total: None,
    ) -> ImportReport:
        """Add a file's counts, as `autocomplete import` does. A refused file changes nothing."""
        from autocomplete import importing  # The readers are loaded when they are used.

        options = ReadOptions(
            format=format,
            encoding=encoding,
            text_column=None if text_column is None else str(text_column),
            count_column=None if count_column is None else str(count_column),
            sheet=sheet,
            skip_bad_rows=skip_bad_rows,
        )
        modes = {"learned": learned, "again": again, "dry_run": dry_run}
        return importing.import_file(self._writer, path, collection, options, progress, **modes)

    def export(
        self, out: TextIO, collection: str = "default", *, format: ExportFormat = "jsonl"
    ) -> None:
        """Write one snapshot of the sentences, hidden ones too. Open `out` with `newline=""`."""
        from autocomplete.files import export

        with self._runtime.database.read(patience=3600) as tx:
            pages = feed.scan(tx, heads.one(tx, collection).collection, SentenceRow)
            export.write((Record.from_row(row) for rows in pages for row in rows), out, format)
