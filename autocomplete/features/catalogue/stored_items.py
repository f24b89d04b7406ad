"""Putting items into a catalogue, removing them, and reading them back for a comparison."""

from collections import Counter
from collections.abc import Iterator, Sequence
from copy import deepcopy
from typing import NamedTuple

from autocomplete.core import feed, tables
from autocomplete.core.change import Change
from autocomplete.core.commits.events import CommitRequest
from autocomplete.core.counts import Contribution
from autocomplete.core.details import parse_details
from autocomplete.core.ledger import WriteHook, apply_all, revert_all
from autocomplete.core.settings import unknown_item
from autocomplete.db.transaction import Transaction
from autocomplete.features.catalogue.items import Item
from autocomplete.features.contributions.imported_rows import restore_history
from autocomplete.features.editing import edits
from autocomplete.features.files.rows import Exported
from autocomplete.features.tags import registry


class _ItemRow(NamedTuple):
    """The columns of a sentence's row that hold what the catalogue says about an item."""

    key: str
    text: str | None
    seeded: int
    hidden: bool | None
    details: str | None

    def item(self) -> Item:
        details = parse_details(self.details)
        extras = details.keywords, tuple(sorted(details.tags)), details.data, bool(self.hidden)
        return Item(self.key, self.text or self.key, self.seeded, *extras)


def every(tx: Transaction, name: str) -> Iterator[Item]:
    """Yield all of the catalogue's items, in the order of their ids."""
    for rows in feed.scan(tx, name, _ItemRow):
        yield from map(_ItemRow.item, rows)


def differing(tx: Transaction, name: str, items: Sequence[Item]) -> tuple[list[Item], Counter[str]]:
    """Return the items that are not stored just so, and how many are added, changed or neither.

    An export's picks and pin are no difference, since only an item that is new takes them.
    """
    rows = tx.lookup(tables.sentences, _ItemRow, name, [(item.id,) for item in items])
    stored = {row.key: row.item() for row in rows if row.seeded}
    wanted = [item for item in items if stored.get(item.id) != item._replace(exported=None)]
    added = sum(item.id not in stored for item in wanted)
    counts = Counter(added=added, changed=len(wanted) - added, unchanged=len(items) - len(wanted))
    return wanted, counts


def put(change: Change, items: Sequence[Item]) -> Counter[str]:
    """Add the items, or replace all that the catalogue said of them. Picks and pins stay.

    Return how many were added, changed and unchanged.
    """
    change.collection_row.require_kind("items")
    wanted, counts = differing(change.tx, change.collection, items)
    registry.require(change, {tag for item in wanted for tag in item.tags})
    sentences = change.load(item.id for item in wanted)
    stored = [sentences[item.id] for item in wanted if sentences[item.id].exists]
    old = [Contribution(each.seeded, tags=deepcopy(each.tags), key=each.key) for each in stored]
    picks = [
        _exported_picks(change, item.id, item.exported)
        for item in wanted
        if item.exported and not sentences[item.id].exists
    ]
    # The new counts come first, so that no item is gone in between.
    apply_all(change, *(Contribution.for_item(i.id, seeded=i.times, tags=i.tags) for i in wanted))
    revert_all(change, *old)
    for item in wanted:
        sentence = sentences[item.id]
        sentence.text, sentence.keywords, sentence.data = item.text, item.keywords, item.data
        sentence.hidden = item.hidden
    apply_all(change, *picks)
    return counts


def _exported_picks(change: Change, id_: str, exported: str) -> Contribution:
    """Return the picks and the pin that our own export has recorded for an item."""
    history = Exported.model_validate_json(exported)
    picks = Contribution.for_item(id_, learned=history.learned)
    restore_history(picks, history.model_copy(update={"tag_counts": {}}), change.decay)
    return picks


def remove(change: Change, ids: Sequence[str]) -> int | None:
    """Remove the items with their picks and pins, and return how many of them were stored.

    Return None if only a chunk of their visitors' records went, so that the call must be repeated.
    """
    change.collection_row.require_kind("items")
    loaded = change.load(ids)
    stored = [loaded[id_] for id_ in ids if loaded[id_].exists]
    return len(stored) if edits.erase(change, stored) else None


class CheckingPicks(WriteHook):
    """Refuses the pick of an item that is not stored, since a pick must not make one."""

    triggers = frozenset({"is_pick"})

    def check(self, request: CommitRequest, contributions: list[Contribution]) -> None:
        if not all(self.change.sentences[each.key].exists for each in contributions):
            raise unknown_item()
