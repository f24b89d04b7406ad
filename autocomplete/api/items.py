"""Changing a catalogue's items, which a program or a query supplies.

These functions import the code for files when they are called, so that a process which only
suggests and commits never loads it.
"""

from collections.abc import Callable, Iterable
from decimal import Decimal
from uuid import UUID

from sqlalchemy import Engine

from autocomplete.db import host_query
from autocomplete.formats.columns import ReadOptions
from autocomplete.model.details import clean_tags
from autocomplete.model.items import ItemId, Items, clean_ids, clean_items
from autocomplete.model.text import Matching
from autocomplete.results import ImportReport, Replaced
from autocomplete.runtime import Runtime
from autocomplete.store import collection_rows


def _matching(runtime: Runtime, collection: str) -> Matching:
    """Return the catalogue's text rules, or raise InvalidInputError if it is no catalogue."""
    with runtime.database.read() as tx:
        collection_row = collection_rows.one(tx, collection)
    collection_row.require_kind("items")
    return collection_row.text_rules


def put(runtime: Runtime, collection: str, items: Items) -> int:
    """Write the items, wait until this process shows that, and return how many differed."""
    from autocomplete.importing import catalogues, target

    given = catalogues.Given(clean_items(items, _matching(runtime, collection)))
    outcome = catalogues.put(target(runtime.writer, collection), given)
    runtime.writer.show(collection)
    return outcome.added + outcome.changed


def replace(runtime: Runtime, collection: str, items: Items, *, force: bool) -> Replaced:
    """Make the catalogue equal to the items, and wait until this process shows that."""
    from autocomplete.importing import catalogues, target

    given = catalogues.Given(clean_items(items, _matching(runtime, collection)))
    outcome = catalogues.replace(target(runtime.writer, collection), given, force=force)
    runtime.writer.show(collection)
    return outcome


def remove(runtime: Runtime, collection: str, ids: ItemId | Iterable[ItemId]) -> int:
    """Remove the items, wait until this process shows that, and return how many were stored."""
    from autocomplete.importing import catalogues, target

    _matching(runtime, collection)
    removed = catalogues.remove(target(runtime.writer, collection), clean_ids(ids))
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
    from autocomplete import importing
    from autocomplete.formats.catalogues.item_reader import ItemReader
    from autocomplete.formats.catalogues.records import Record, Records, header_of

    matching = _matching(runtime, collection)
    with host_query.rows_of(database, query) as (names, rows):
        header = header_of(names)
        cells = ([str(c) if isinstance(c, Decimal | UUID) else c for c in row] for row in rows)
        numbered = (
            Record(n, dict(zip(header, row, strict=True))) for n, row in enumerate(cells, 1)
        )
        records = Records("a query", header, lambda: numbered)
        reader = ItemReader("The query", lambda: records, matching, options, clean_tags(tags))
        mode = importing.Mode(force=force, dry_run=dry_run, replaces_items=replace)
        return importing.import_items(runtime.writer, collection, reader, progress, mode)
