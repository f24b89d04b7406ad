"""Changing a catalogue's items, which a program or a query supplies.

These functions import the code for files when they are called, so that a process which only
suggests and commits never loads it.
"""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace
from decimal import Decimal
from functools import partial
from uuid import UUID

from sqlalchemy import Engine

from autocomplete.core import collection_rows
from autocomplete.core.text import Matching
from autocomplete.core.validation import clean_tags
from autocomplete.core.writer import AdminWriter
from autocomplete.db import host_query
from autocomplete.features.catalogue import writing
from autocomplete.features.catalogue.formats.item_reader import ItemReader
from autocomplete.features.catalogue.items import ItemId, Items, clean_ids, clean_items
from autocomplete.features.contributions import hidden_counts
from autocomplete.features.contributions.access import Mode, target
from autocomplete.features.contributions.resumable import OnProgress
from autocomplete.features.files.columns import ReadOptions
from autocomplete.results import ImportReport, Replaced, WhyHidden
from autocomplete.runtime import Runtime


def _matching(runtime: Runtime, collection: str) -> Matching:
    """Return the catalogue's text rules, or raise InvalidInputError if it is no catalogue."""
    with runtime.database.read() as tx:
        collection_row = collection_rows.one(tx, collection)
    collection_row.require_kind("items")
    return collection_row.text_rules


def put(runtime: Runtime, collection: str, items: Items) -> int:
    """Write the items, wait until this process shows that, and return how many differed."""
    given = writing.Given(clean_items(items, _matching(runtime, collection)))
    outcome = writing.put(target(runtime.writer, collection), given)
    runtime.writer.show(collection)
    return outcome.added + outcome.changed


def replace_all(runtime: Runtime, collection: str, items: Items, *, force: bool) -> Replaced:
    """Make the catalogue equal to the items, and wait until this process shows that."""
    given = writing.Given(clean_items(items, _matching(runtime, collection)))
    outcome = writing.replace(target(runtime.writer, collection), given, force=force)
    runtime.writer.show(collection)
    return outcome


def remove(runtime: Runtime, collection: str, ids: ItemId | Iterable[ItemId]) -> int:
    """Remove the items, wait until this process shows that, and return how many were stored."""
    _matching(runtime, collection)
    removed = writing.remove(target(runtime.writer, collection), clean_ids(ids))
    runtime.writer.show(collection)
    return removed


def import_query(
    runtime: Runtime,
    collection: str,
    database: str | Engine,
    query: str,
    options: ReadOptions,
    *,
    tags: str | None,
    replace: bool,
    force: bool,
    dry_run: bool,
    progress: Callable[[str, int, int], None],
) -> ImportReport:
    """Take the items from the rows of a query, whose columns are named as those of a file.

    All of its rows are read before anything is written, so it may read the history's own database.
    """
    from autocomplete.features.catalogue.formats.item_reader import ItemReader
    from autocomplete.features.catalogue.formats.records import Record, Records, header_of

    matching = _matching(runtime, collection)
    with host_query.rows_of(database, query) as (names, rows):
        header = header_of(names)
        cells = ([str(c) if isinstance(c, Decimal | UUID) else c for c in row] for row in rows)
        numbered = (
            Record(n, dict(zip(header, row, strict=True))) for n, row in enumerate(cells, 1)
        )
        records = Records("a query", header, lambda: numbered)
        reader = ItemReader("The query", lambda: records, matching, options, clean_tags(tags))
        mode = Mode(force=force, dry_run=dry_run, replaces_items=replace)
        return import_items(runtime.writer, collection, reader, progress, mode)


def import_items(
    writer: AdminWriter, collection: str, reader: ItemReader, on_progress: OnProgress, mode: Mode
) -> ImportReport:
    """Put the reader's items into a catalogue, or replace its items, and report the difference."""
    write = writing.put
    if mode.replaces_items:
        write = partial(writing.replace, force=mode.force)
    access, hidden = target(writer, collection), Counter[WhyHidden]()
    items = hidden_counts.among_items(reader, hidden_counts.rules_of(access), hidden)
    outcome = write(
        access,
        writing.Given(items, f"{reader.name}, line"),
        dry_run=mode.dry_run,
        on_progress=partial(on_progress, "writing"),
    )
    writer.show(collection)
    return ImportReport(
        reader.notes,
        outcome.added,
        outcome.changed + outcome.unchanged,
        dict(reader.skipped),
        already_imported=False,
        replaced=replace(outcome, skipped=reader.skipped.total()),
        sample=reader.sample,
        hidden=dict(hidden),
    )
