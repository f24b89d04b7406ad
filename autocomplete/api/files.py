"""Import and export."""

import os
from collections.abc import Callable, Iterable
from typing import IO, TextIO

from autocomplete.api.opened import Opened
from autocomplete.formats.columns import Format, ReadOptions
from autocomplete.model.details import clean_tags
from autocomplete.model.rows import Rows, clean_rows
from autocomplete.results import (
    ExportFormat,
    ImportReport,
    Replaced,
    Source,
)
from autocomplete.store import collection_rows, feed, sentence_rows
from autocomplete.store import sources as stored_sources
from autocomplete.store.imported_rows import ImportedRow
from autocomplete.store.sentence_rows import SentenceRow

_Columns = str | int | list[str] | None


class Files(Opened):
    def import_file(
        self,
        path: str | os.PathLike[str] | IO[bytes],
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
        visitor_column: str | int | None = None,
        query_parameter: str | None = None,
        search_path: str | None = None,
        tags: str | Iterable[str] | None = None,
        source: str | None = None,
        force: bool = False,
        learned: bool = False,
        again: bool = False,
        dry_run: bool = False,
        progress: Callable[[str, int, int], None] = lambda stage, done, total: None,
    ) -> ImportReport:
        """Add a file's counts, as `autocomplete import` does. A refused file changes nothing.

        `path` may also be an open binary file.
        """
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
            visitor_column=visitor_column,
            query_parameter=query_parameter,
            search_path=search_path,
            learned=learned,
        )
        secret = self._runtime.visitor_secret
        mode = importing.Mode(clean_tags(tags), source, force, again, dry_run, secret)
        return importing.import_file(self._writer, path, collection, options, progress, mode)

    def replace_source(
        self, name: str, rows: Rows, collection: str = "default", *, force: bool = False
    ) -> Replaced:
        """Make the source's counts, tags and data equal to the rows, which are as for `seed`.

        If it is interrupted, calling it again finishes it. Without `force`, it refuses no rows at
        all, and rows that would remove over half of the source.
        """
        from autocomplete import importing

        with self._runtime.database.read() as tx:
            matching = collection_rows.one(tx, collection).text_rules
        clean = clean_rows(rows, matching)
        imported = (ImportedRow.of(row, matching.key(row.text), (), learned=False) for row in clean)
        target = importing.target(self._writer, collection)
        outcome = importing.sources.replace(target, name, imported, force=force)
        self._writer.show(collection)
        return outcome

    def remove_source(self, name: str, collection: str = "default") -> int:
        """Take back all that it added. Returns the number of its sentences."""
        from autocomplete import importing

        removed = importing.sources.remove(importing.target(self._writer, collection), name)
        self._writer.show(collection)
        return removed

    def sources(self, collection: str = "default") -> list[Source]:
        with self._runtime.database.read() as tx:
            return stored_sources.every(tx, collection_rows.one(tx, collection).collection)

    def export(
        self, out: TextIO, collection: str = "default", *, format: ExportFormat = "jsonl"
    ) -> None:
        """Write one snapshot of the sentences, hidden ones too. Open `out` with `newline=""`."""
        from autocomplete.formats import export_writer

        with self._runtime.database.read(patience=3600) as tx:
            pages = feed.scan(tx, collection_rows.one(tx, collection).collection, SentenceRow)
            export_writer.write(
                (sentence_rows.from_row(row) for rows in pages for row in rows), out, format
            )
