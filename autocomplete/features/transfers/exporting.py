"""Moving many sentences at once: the export, and sources that a program supplies.

These functions import the code for files when they are called, so that a process which only
suggests and commits never loads it.
"""

from typing import TextIO

from autocomplete.core import collection_rows, feed, scans, sentence_rows
from autocomplete.core.pins import Pin
from autocomplete.core.rules import unmet_threshold
from autocomplete.core.sentence_rows import SentenceRow
from autocomplete.core.sentences import StoredSentence
from autocomplete.features.rules_file import applying
from autocomplete.results import ExportFormat
from autocomplete.runtime import Runtime

_EXPORT_TIMEOUT = 3600
"""How long an export waits for a slow reader before it gives up its snapshot, in seconds."""


def export(runtime: Runtime, collection: str, out: TextIO, format: ExportFormat) -> None:
    """Write all of the collection's sentences from one snapshot, a page at a time."""
    from autocomplete.features.catalogue.formats import item_writer
    from autocomplete.features.files import export_writer
    from autocomplete.features.transfers import copies

    with runtime.database.read(_EXPORT_TIMEOUT) as tx:
        collection_row = collection_rows.one(tx, collection)
        if format == "copy":
            out.write(copies.first_line(collection, applying.read(tx, collection_row)))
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
