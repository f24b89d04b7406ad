"""Changing a catalogue's items, which a program or a query supplies.

These functions import the code for files when they are called, so that a process which only
suggests and commits never loads it.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from decimal import Decimal
from functools import partial
from uuid import UUID

from autocomplete.core import collection_rows
from autocomplete.core.rules import Rules
from autocomplete.core.text import Matching
from autocomplete.core.validation import clean_tags
from autocomplete.core.writer import Writer
from autocomplete.db import host_query
from autocomplete.errors import InvalidInputError
from autocomplete.features.catalogue import writing
from autocomplete.features.catalogue.item_reader import ItemReader
from autocomplete.features.catalogue.items import (
    ItemId,
    Items,
    NumberedItem,
    clean_ids,
    clean_items,
)
from autocomplete.features.contributions import hidden_counts
from autocomplete.features.contributions.access import target
from autocomplete.features.contributions.options import ImportOptions
from autocomplete.results import ImportReport, Replaced, WhyHidden


def _matching(writer: Writer, collection: str) -> Matching:
    """Return the catalogue's text rules, or raise InvalidInputError if it is no catalogue."""
    with writer.database.read() as tx:
        collection_row = collection_rows.one(tx, collection)
    collection_row.require_kind("items")
    return collection_row.text_rules


def put(writer: Writer, collection: str, items: Items) -> int:
    """Write the items, wait until this process shows that, and return how many differed."""
    given = writing.Given(clean_items(items, _matching(writer, collection)))
    outcome = writing.put(target(writer, collection), given)
    writer.show(collection)
    return outcome.added + outcome.changed


def replace_all(writer: Writer, collection: str, items: Items, *, force: bool) -> Replaced:
    """Make the catalogue equal to the items, and wait until this process shows that."""
    given = writing.Given(clean_items(items, _matching(writer, collection)))
    outcome = writing.replace(target(writer, collection), given, force=force)
    writer.show(collection)
    return outcome


def remove(writer: Writer, collection: str, ids: ItemId | Iterable[ItemId]) -> int:
    """Remove the items, wait until this process shows that, and return how many were stored."""
    _matching(writer, collection)
    removed = writing.remove(target(writer, collection), clean_ids(ids))
    writer.show(collection)
    return removed


def import_query(
    writer: Writer, collection: str, url: str | None, query: str, options: ImportOptions
) -> ImportReport:
    """Take the items from the rows of a query, whose columns are named as those of a file.

    Without a URL, it runs on the history's own database.
    """
    from autocomplete.features.catalogue.item_reader import ItemReader
    from autocomplete.features.files.feeds.records import Record, Records, header_of

    matching = _matching(writer, collection)
    with host_query.rows_of(url or writer.database, query) as (names, rows):
        header = header_of(names)
        cells = ([str(c) if isinstance(c, Decimal | UUID) else c for c in row] for row in rows)
        numbered = (
            Record(n, dict(zip(header, row, strict=True))) for n, row in enumerate(cells, 1)
        )
        records = Records("a query", header, lambda: numbered)
        reader = ItemReader(
            "The query", lambda: records, matching, options, clean_tags(options.tags)
        )
        return import_items(writer, collection, reader, options)


def import_items(
    writer: Writer, collection: str, reader: ItemReader, options: ImportOptions
) -> ImportReport:
    """Put the reader's items into a catalogue, or replace its items, and report the difference."""
    write = writing.put
    if options.replace:
        write = partial(writing.replace, force=options.force)
    access, hidden = target(writer, collection), Counter[WhyHidden]()
    items = among_items(reader, hidden_counts.rules_of(access), hidden)
    if options.replace and not options.force:
        items = _unless_all_are_left_out(items, reader)
    outcome = write(
        access,
        writing.Given(items, reader.skip_repeat, reader.skipped_ids),
        dry_run=options.dry_run,
        on_progress=partial(options.progress, "writing"),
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


def _unless_all_are_left_out(
    items: Iterator[NumberedItem], reader: ItemReader
) -> Iterator[NumberedItem]:
    """Pass the items on. If every row is left out, say why, since `force` is then bad advice."""
    if first := next(items, None):
        yield first
        yield from items
    elif reasons := [f"{number:,} as {reason}" for reason, number in reader.skipped.items()]:
        raise InvalidInputError(
            f"{reader.name}: every row is left out ({'; '.join(reasons)}), so nothing was changed. "
            "Check that this is the right export."
        )


def among_items(
    items: Iterable[NumberedItem], rules: Rules, hidden: Counter[WhyHidden]
) -> Iterator[NumberedItem]:
    """Pass the items on, and add those that will be hidden to `hidden`."""
    for number, item in items:
        if rules.text_hidden_by(item.text):
            hidden["block"] += 1
        elif item.hidden:
            hidden["no_results"] += 1
        yield number, item
