"""Keeping a catalogue's tags within their limit, towards which only those in use count."""

from collections.abc import Iterable

from autocomplete.core import collection_rows, feed
from autocomplete.core.change import Change
from autocomplete.core.details import parse_details
from autocomplete.core.entries import FeedRow
from autocomplete.core.sentence_rows import HAS_TAGS
from autocomplete.errors import InvalidInputError
from autocomplete.features.contributions.access import CollectionAccess
from autocomplete.features.tags import registry, tables

MAX_TAGS = 20_000
"""A catalogue may have more tags than a collection of searches, as they have no index each."""


def check_room(count: int) -> None:
    if count > MAX_TAGS:
        raise InvalidInputError(
            f"The items of a catalogue have at most {MAX_TAGS:,} tags in all. Use fewer, for "
            "example with --tag-columns."
        )


def make_room(target: CollectionAccess, wanted: set[str], *, dry_run: bool) -> None:
    """Raise InvalidInputError if these tags and those that are in use would be too many."""
    with target.read() as tx:
        if len(wanted.union(registry.every(tx, target.name))) <= MAX_TAGS:
            return
        check_room(len(wanted | _tags_in(feed.scan(tx, target.name, FeedRow, HAS_TAGS))))
    if not dry_run:
        forget_unused(target, keep=wanted)


def forget_unused(target: CollectionAccess, keep: set[str]) -> None:
    """Remove the tags that no item has, apart from those to keep."""
    with target.read() as tx:
        number = collection_rows.one(tx, target.name).change_number
        if unused := set(registry.every(tx, target.name)) - keep:
            unused -= _tags_in(feed.scan(tx, target.name, FeedRow, HAS_TAGS))

    def remove(change: Change) -> None:
        used_since = _tags_in(feed.rows_after(change.tx, target.name, number))
        change.tx.remove(tables.tags, target.name, [(tag,) for tag in unused - used_since])

    if unused:
        target.change(remove)


def _tags_in(pages: Iterable[list[FeedRow]]) -> set[str]:
    return {tag for rows in pages for row in rows for tag in parse_details(row.details).tags}
