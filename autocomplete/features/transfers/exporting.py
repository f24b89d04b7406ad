"""Exporting a collection. The code for files is imported only when that happens."""

from collections.abc import Iterator
from typing import TextIO

from autocomplete.core import collection_rows, feed, scans, sentence_rows
from autocomplete.core.pins import Pin
from autocomplete.core.rules import unmet_threshold
from autocomplete.core.sentence_rows import SentenceRow
from autocomplete.core.sentences import StoredSentence
from autocomplete.core.writer import Writer
from autocomplete.db.transaction import Transaction
from autocomplete.features.insight import counting
from autocomplete.features.insight.daily_stats import DailyStats
from autocomplete.features.rules_file import applying
from autocomplete.results import ExportFormat

_EXPORT_TIMEOUT = 3600
"""How long an export waits for a slow reader before it gives up its snapshot, in seconds."""


def export(writer: Writer, collection: str, out: TextIO, format: ExportFormat) -> None:
    """Write all of the collection's sentences from one snapshot, a page at a time."""
    from autocomplete.features.catalogue import item_writer
    from autocomplete.features.files import export_writer
    from autocomplete.features.transfers import copies

    with writer.database.read(_EXPORT_TIMEOUT) as tx:
        collection_row = collection_rows.one(tx, collection)
        if format == "copy":
            out.write(copies.first_line(collection, applying.read(tx, collection_row)))
            format = "jsonl"
        sentences = _with_statistics(tx, collection)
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


def _with_statistics(tx: Transaction, name: str) -> Iterator[tuple[StoredSentence, DailyStats]]:
    for rows in feed.scan(tx, name, SentenceRow):
        stats = counting.of_sentences(tx, name, [row.key for row in rows if row.learned])
        yield from ((sentence_rows.from_row(row), stats[row.key]) for row in rows)
