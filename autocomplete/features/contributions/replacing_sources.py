"""Making a named source equal to some rows."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from functools import partial
from itertools import groupby
from operator import attrgetter

from autocomplete.core import collection_rows
from autocomplete.core.edit_log import LoggedEdit
from autocomplete.core.text import check_label
from autocomplete.core.writer import Writer
from autocomplete.errors import InvalidInputError
from autocomplete.features.contributions import replacing, shares, sources
from autocomplete.features.contributions.access import CollectionAccess, target
from autocomplete.features.contributions.imported_rows import ImportedRow
from autocomplete.features.contributions.replacing import OnProgress, Replacement
from autocomplete.features.contributions.sources import KeyedShare
from autocomplete.features.contributions.staging import Staging
from autocomplete.features.files.rows import Rows, clean_rows
from autocomplete.features.tags import registry
from autocomplete.results import Replaced


def check_source(source: str) -> str:
    """Return the name of a source, or raise InvalidInputError if it is invalid."""
    if len(check_label(source, "name of a source")) > 64:
        raise InvalidInputError("The name of a source has at most 64 characters. Shorten it.")
    return source


def replace(
    target: CollectionAccess,
    source: str,
    rows: Iterable[ImportedRow],
    *,
    force: bool = False,
    action: str = "replace_source",
) -> Replaced:
    """Check and sort the rows, and then do what `replace_staged` does."""
    with closing(Staging(rows)) as staging:
        return replace_staged(target, source, staging, force=force, action=action)


def replace_staged(
    target: CollectionAccess,
    source: str,
    staging: Staging,
    *,
    force: bool,
    dry_run: bool = False,
    on_progress: OnProgress = lambda done, total: None,
    action: str = "replace_source",
) -> Replaced:
    """Make the source hold exactly these rows, as `replacing.replace` describes.

    `action` is what the audit trail calls it.
    """
    with target.read() as tx:
        registry.check_room(len(staging.tags.union(registry.every(tx, target.name))))
    counts: Counter[str] = Counter()
    target = target.recording(LoggedEdit(action, {"source": source, "sentences": counts}))
    replacement = _replacement(target, source, _shares(staging, counts), counts)
    return replacing.replace(
        target, replacement, force=force, dry_run=dry_run, on_progress=on_progress
    )


def restore(target: CollectionAccess, source: str, kept: list[KeyedShare]) -> None:
    """Make the source hold these shares again, which are sorted by key."""
    counts: Counter[str] = Counter()
    target = target.recording(LoggedEdit("replace_source", {"source": source, "sentences": counts}))
    replacement = _replacement(target, source, iter(kept), counts)
    replacing.replace(target, replacement, force=True, dry_run=False, on_progress=lambda *_: None)


def _replacement(
    target: CollectionAccess, source: str, wanted: Iterator[KeyedShare], counts: Counter[str]
) -> Replacement[str]:
    def write(access: CollectionAccess, difference: list[tuple[str, str | None]]) -> None:
        access.change(partial(sources.replace_some, source=source, wanted=difference))

    check_source(source)
    with target.read() as tx:
        collection_rows.one(tx, target.name).require_kind("searches")
    stored = partial(sources.shares_of, name=target.name, source=source)
    return Replacement(f'sentences of "{source}"', stored, wanted, write, counts)


def remove(target: CollectionAccess, source: str) -> int:
    """Take back all that the source added, and return how many sentences it had."""
    removed = replace(target, source, (), force=True, action="remove_source").removed
    target.change(partial(sources.remove_if_empty, source=source))
    return removed


def _shares(staging: Staging, counts: Counter[str]) -> Iterator[KeyedShare]:
    """Yield the share of each sentence, and count the rows that are skipped or merged."""
    for key, group in groupby(staging, attrgetter("key")):
        given = list(group)
        # A source is seeded, so it would show a sentence that waits in the export that it is from.
        rows = [row for row in given if (row.seeded or row.learned) and not row.is_waiting()]
        counts["skipped"] += len(given) - len(rows)
        if rows:
            counts["merged"] += len(rows) - 1
            yield KeyedShare(key, shares.share_of(key, rows))


def replace_source(
    writer: Writer, collection: str, name: str, rows: Rows, *, force: bool
) -> Replaced:
    """Check the rows, make the source equal to them, and wait until this process shows that."""
    with writer.database.read() as tx:
        matching = collection_rows.one(tx, collection).text_rules
    imported = (
        ImportedRow.of(row, matching.key(row.text), (), learned=False)
        for row in clean_rows(rows, matching)
    )
    access = target(writer, collection)
    outcome = replace(access, name, imported, force=force)
    writer.show(collection)
    return outcome


def remove_source(writer: Writer, collection: str, name: str) -> int:
    """Remove the source, wait until this process shows that, and return its former size."""
    removed = remove(target(writer, collection), name)
    writer.show(collection)
    return removed
