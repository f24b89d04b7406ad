"""Putting items into a catalogue, or replacing all of them. Every item is checked first."""

from collections import Counter
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from itertools import groupby, islice
from operator import itemgetter
from typing import NamedTuple

from autocomplete.core import collection_rows
from autocomplete.core.change import Change
from autocomplete.core.edit_log import LoggedEdit
from autocomplete.db.transaction import CHUNK, Transaction
from autocomplete.errors import InvalidInputError
from autocomplete.features.catalogue import departments, stored_items
from autocomplete.features.catalogue.items import Item, NumberedItem
from autocomplete.features.contributions import replacing
from autocomplete.features.contributions.access import CollectionAccess
from autocomplete.features.contributions.replacing import OnProgress, Replacement
from autocomplete.features.contributions.staging import Row, SortedRows
from autocomplete.features.files.values import shown
from autocomplete.results import Replaced

_IDS_RECORDED = 20
_USUAL_CHARACTERS = 100  # An estimate for the fields of an item other than its text and its data.


def _refuse_repeat(first: NumberedItem, repeat: NumberedItem) -> None:
    raise InvalidInputError(
        f"Item {repeat[0]}: the id {shown(first[1].id)} was used before, at item {first[0]}. Give "
        "each item its own id."
    )


class Given(NamedTuple):
    """Checked items, with what becomes of the bad ones."""

    items: Iterable[NumberedItem]
    on_repeat: Callable[[NumberedItem, NumberedItem], None] = _refuse_repeat
    """It gets the first item with some id, and a later one. That is left out unless it raises."""
    skipped_ids: Container[str] = ()
    """The ids in the bad rows that were left out. They are known once all items have been read."""


class _Staged(NamedTuple):
    items: Iterator[Item]
    total: int
    tags: set[str]


def put(
    target: CollectionAccess,
    given: Given,
    *,
    dry_run: bool = False,
    on_progress: OnProgress = lambda done, total: None,
) -> Replaced:
    """Add or update the items a chunk at a time, and return how many that added and changed."""
    counts: Counter[str] = Counter()
    entry = LoggedEdit("put_items", {})

    def write(change: Change, chunk: list[Item]) -> Counter[str]:
        done = stored_items.put(change, chunk)
        if written := list(change.sentences):
            entry.detail["items"] = counts + done
            entry.detail.setdefault("ids", written[:_IDS_RECORDED])
            change.log.edits.append(entry)
        return done

    with _staged(target, given) as (staged, total, tags):
        departments.make_room(target, tags, dry_run=dry_run)
        while chunk := list(islice(staged, CHUNK)):
            if dry_run:
                with target.read() as tx:
                    counts += stored_items.differing(tx, target.name, chunk)[1]
            else:
                counts += target.change(partial(write, chunk=chunk))
            on_progress(counts.total(), total)
    return replacing.outcome_of(counts)


def replace(
    target: CollectionAccess,
    given: Given,
    *,
    force: bool = False,
    dry_run: bool = False,
    on_progress: OnProgress = lambda done, total: None,
) -> Replaced:
    """Make the catalogue hold exactly these items, as `replacing.replace` describes."""
    counts: Counter[str] = Counter()
    target = target.recording(LoggedEdit("replace_items", {"items": counts}))

    def stored(tx: Transaction) -> Iterator[tuple[str, Item]]:
        return ((item.id, item) for item in stored_items.every(tx, target.name))

    def write(access: CollectionAccess, difference: list[tuple[str, Item | None]]) -> None:
        if wanted := [item for _, item in difference if item]:
            access.change(partial(stored_items.put, items=wanted))
        _remove(access, [id_ for id_, item in difference if item is None])

    with _staged(target, given) as (staged, _, tags):
        wanted = ((item.id, item) for item in staged)
        what = f'items of "{target.name}"'
        replacement = Replacement(what, stored, wanted, write, counts, given.skipped_ids)
        outcome = replacing.replace(
            target, replacement, force=force, dry_run=dry_run, on_progress=on_progress
        )
    if not dry_run:
        departments.forget_unused(target, keep=tags)
    return outcome


def remove(target: CollectionAccess, ids: Sequence[str]) -> int:
    """Remove the items a chunk at a time, and return how many of them were stored."""
    entry = LoggedEdit("remove_items", {"items": len(ids), "ids": ids[:_IDS_RECORDED]})
    return _remove(target.recording(entry), ids)


def _remove(target: CollectionAccess, ids: Sequence[str]) -> int:
    removed = 0
    for start in range(0, len(ids), CHUNK):
        step = partial(stored_items.remove, ids=ids[start : start + CHUNK])
        while (some := target.change(step)) is None:
            pass
        removed += some
    return removed


@contextmanager
def _staged(target: CollectionAccess, given: Given) -> Iterator[_Staged]:
    """Give the items sorted by id, once all are known to be acceptable.

    Raises InvalidInputError if they have too many tags.
    """
    with target.read() as tx:
        collection_rows.one(tx, target.name).require_kind("items")
    tags: set[str] = set()

    def chunks() -> Iterator[tuple[list[Row], int]]:
        numbered = iter(given.items)
        while chunk := list(islice(numbered, CHUNK)):
            tags.update(*(item.tags for _, item in chunk))
            departments.check_room(len(tags))
            size = sum(_USUAL_CHARACTERS + len(item.text) + len(item.data) for _, item in chunk)
            yield [(item.id, number, *item[1:]) for number, item in chunk], size

    def numbered(row: Row) -> NumberedItem:
        return row[1], Item(row[0], *row[2:])

    with closing(SortedRows(chunks())) as rows:
        total = 0
        for _, (first, *repeats) in groupby(rows, itemgetter(0)):
            total += 1
            for repeat in repeats:
                given.on_repeat(numbered(first), numbered(repeat))
        firsts = (next(alike) for _, alike in groupby(rows, itemgetter(0)))
        yield _Staged((numbered(row)[1] for row in firsts), total, tags)
