"""Writing rows within a migration's own transaction."""

import logging
import os
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager, nullcontext
from functools import partial
from typing import Any, TypeVar

from autocomplete.core import collection_rows
from autocomplete.core.change import Change, changing
from autocomplete.db.transaction import Transaction
from autocomplete.features.catalogue.item_reader import ItemReader
from autocomplete.features.catalogue.items import clean_items
from autocomplete.features.catalogue.writing import Given
from autocomplete.features.contributions import (
    hidden_counts,
    imports,
    receipts,
    replacing_sources,
    seeds,
)
from autocomplete.features.contributions.access import CollectionAccess
from autocomplete.features.contributions.imported_rows import ImportedRow
from autocomplete.features.contributions.staging import Staging
from autocomplete.features.files.feeds.records import open_records
from autocomplete.features.files.input_file import open_input
from autocomplete.features.files.options import ReadOptions
from autocomplete.features.files.reader import RowReader
from autocomplete.features.files.rows import Row, Rows, clean_rows
from autocomplete.features.guard.personal import holds_personal_data

T = TypeVar("T")


@contextmanager
def items_of(
    tx: Transaction,
    collection: str,
    items: Any,
    tags: tuple[str, ...] = (),
    given: dict[str, Any] | None = None,
) -> Iterator[Given]:
    """Check the items, or read them from the file at that path with the given options."""
    matching, options = (
        collection_rows.one(tx, collection).text_rules,
        ReadOptions(**given or {}),
    )
    options.check_for("items")
    if isinstance(items, str | os.PathLike):
        with open_input(items, options.encoding) as file:
            records = partial(open_records, file, options)
            reader = ItemReader(file.name, records, matching, options, tags)
            yield Given(reader, reader.skip_repeat, reader.skipped_ids)
    else:
        yield Given((number, item.with_tags(tags)) for number, item in clean_items(items, matching))


def rows_of(
    tx: Transaction,
    collection: str,
    rows: Rows | str | os.PathLike[str],
    tags: tuple[str, ...],
    given: dict[str, Any],
) -> Iterator[ImportedRow]:
    """Check the rows, or read them from the file at that path with the given options."""
    matching, options = collection_rows.one(tx, collection).text_rules, ReadOptions(**given)
    options.check_for("searches")
    with ExitStack() as stack:
        if isinstance(rows, str | os.PathLike):
            file = stack.enter_context(open_input(rows, options.encoding))
            clean: Iterable[Row] = RowReader(file, matching, options)
        else:
            clean = (row for row in clean_rows(rows, matching) if row.times)
        for row in clean:
            yield ImportedRow.of(row, matching.key(row.text), tags, learned=options.learned)


def warn_of_personal_data(
    tx: Transaction, collection: str, rows: Iterable[ImportedRow]
) -> Iterator[ImportedRow]:
    """Pass the rows on, and warn of seeded ones that `ignore_personal_data` would keep out."""
    settings = collection_rows.one(tx, collection).parsed_settings
    personal = 0
    for row in rows:
        if settings.ignore_personal_data and row.seeded and holds_personal_data(row.text):
            personal += 1
        yield row
    if personal:
        warnings.warn(
            f'{personal:,} of the seeds for "{collection}" hold personal data, and are stored '
            "despite ignore_personal_data. Remove them, or pass learned=True.",
            stacklevel=2,
        )


def add(tx: Transaction, collection: str, rows: Iterable[ImportedRow], visitor_secret: str) -> None:
    """Apply the rows as one seed, which leaves a receipt in each of its sentences."""
    with closing(Staging(rows)) as staging:
        with changing(tx, collection) as change:
            origin = seeds.register_seed(change, staging.digest)
            change.record("seed", rows=staging.rows)
        for chunk in staging.whole_sentences():
            with changing(tx, collection) as change:
                imports.apply_rows(change, chunk, visitor_secret, origin)
        _log_hidden(tx, collection, staging)


def replace_source(
    tx: Transaction, collection: str, source: str, rows: Iterable[ImportedRow], *, force: bool
) -> None:
    """Make the source hold exactly these rows, and keep those that it held for a rollback."""
    with closing(Staging(rows)) as staging:
        with changing(tx, collection) as change:
            seeds.keep_shares(change, replacing_sources.check_source(source))
        replacing_sources.replace_staged(target(tx, collection), source, staging, force=force)
        _log_hidden(tx, collection, staging)


def restore_source(tx: Transaction, collection: str, source: str) -> None:
    """Give the source the rows that it had before its latest seed, or remove it if it had none."""
    with changing(tx, collection) as change:
        kept = seeds.take_kept_shares(change, replacing_sources.check_source(source))
        is_seeded_here = kept is not None or seeds.may_hold_unrecorded(change)
    if kept:
        replacing_sources.restore(target(tx, collection), source, kept)
    elif is_seeded_here:
        replacing_sources.remove(target(tx, collection), source)
    else:
        _log_nothing_to_take_back(collection)


def _log_nothing_to_take_back(collection: str) -> None:
    _logger().warning(
        'Nothing was taken back from "%s", since this seed was not applied to it. Either the '
        "collection was made anew, or unseed has other arguments than seed had.",
        collection,
    )


def _logger() -> logging.Logger:
    # It is looked up late, because Alembic's usual set-up disables the loggers that exist.
    return logging.getLogger("autocomplete.migrations")


def _log_hidden(tx: Transaction, collection: str, staging: Staging) -> None:
    """Say how many of the seeded sentences are not suggested, since a migration has no report."""
    hidden = hidden_counts.of_rows(target(tx, collection), staging, is_written=True)
    for line in hidden_counts.in_words(hidden):
        _logger().warning('Seeds of "%s": %s', collection, line)


def take_back(
    tx: Transaction, collection: str, rows: Iterable[ImportedRow], visitor_secret: str
) -> None:
    """Revert the latest seed that had exactly these rows."""
    access = target(tx, collection)
    with closing(Staging(rows)) as staging:
        with changing(tx, collection) as change:
            origin = seeds.unregister_seed(change, staging.digest)
            may_be_unrecorded = seeds.may_hold_unrecorded(change)
            change.record("unseed", rows=staging.rows)
        if origin:
            while access.change(partial(receipts.revert_some, origin=origin)):
                pass
        elif may_be_unrecorded:
            for chunk in staging.whole_sentences():
                access.change(partial(seeds.revert_unrecorded, rows=chunk, secret=visitor_secret))
        else:
            _log_nothing_to_take_back(collection)


def target(tx: Transaction, collection: str) -> CollectionAccess:
    """Return access to the collection within `tx`, or raise UnknownCollectionError."""

    def change(edit: Callable[[Change], T]) -> T:
        with changing(tx, collection) as opened:
            return edit(opened)

    collection_rows.one(tx, collection)
    return CollectionAccess(collection, lambda: nullcontext(tx), change)
