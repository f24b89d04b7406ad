"""Moving many sentences at once: the export, and sources that a program supplies.

These functions import the code for files when they are called, so that a process which only
suggests and commits never loads it.
"""

from typing import TextIO

from autocomplete.model.details import Pin
from autocomplete.model.rows import Rows, clean_rows
from autocomplete.model.stored_sentence import StoredSentence
from autocomplete.model.visibility import unmet_threshold
from autocomplete.results import ExportFormat, Replaced
from autocomplete.runtime import Runtime
from autocomplete.store import collection_rows, feed, rule_sets, scans, sentence_rows
from autocomplete.store.imported_rows import ImportedRow
from autocomplete.store.sentence_rows import SentenceRow

_EXPORT_TIMEOUT = 3600
"""How long an export waits for a slow reader before it gives up its snapshot, in seconds."""


def export(runtime: Runtime, collection: str, out: TextIO, format: ExportFormat) -> None:
    """Write all of the collection's sentences from one snapshot, a page at a time."""
    from autocomplete.formats import copies, export_writer
    from autocomplete.formats.catalogues import item_writer

    with runtime.database.read(_EXPORT_TIMEOUT) as tx:
        collection_row = collection_rows.one(tx, collection)
        if format == "copy":
            out.write(copies.first_line(collection, rule_sets.read(tx, collection_row)))
            format = "jsonl"
        pages = feed.scan(tx, collection, SentenceRow)
        sentences = (sentence_rows.from_row(row) for rows in pages for row in rows)
        if collection_row.is_catalogue:
            item_writer.write(sentences, out, format)
            return
        settings = collection_row.parsed_settings

        def is_waiting(sentence: StoredSentence) -> bool:
            is_pinned_for_good = sentence.pin == Pin()
            return not is_pinned_for_good and unmet_threshold(settings, sentence) is not None

        suspects = (row for rows in scans.may_be_waiting(tx, collection, settings) for row in rows)
        any_waiting = any(
            each.count and is_waiting(each) for each in map(sentence_rows.from_row, suspects)
        )
        export_writer.write(sentences, out, format, is_waiting if any_waiting else None)


def replace_source(
    runtime: Runtime, collection: str, name: str, rows: Rows, *, force: bool
) -> Replaced:
    """Check the rows, make the source equal to them, and wait until this process shows that."""
    from autocomplete import importing

    with runtime.database.read() as tx:
        matching = collection_rows.one(tx, collection).text_rules
    imported = (
        ImportedRow.of(row, matching.key(row.text), (), learned=False)
        for row in clean_rows(rows, matching)
    )
    target = importing.target(runtime.writer, collection)
    outcome = importing.sources.replace(target, name, imported, force=force)
    runtime.writer.show(collection)
    return outcome


def remove_source(runtime: Runtime, collection: str, name: str) -> int:
    """Remove the source, wait until this process shows that, and return its former size."""
    from autocomplete import importing

    removed = importing.sources.remove(importing.target(runtime.writer, collection), name)
    runtime.writer.show(collection)
    return removed
