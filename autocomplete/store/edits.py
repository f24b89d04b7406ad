"""What an admin does to sentences. Each function is the work of one change."""

from collections.abc import Sequence

from autocomplete.store import schema
from autocomplete.store.change import Change
from autocomplete.store.records import Record
from autocomplete.store.transaction import CHUNK
from autocomplete.store.visits import OF_SENTENCES


def erase(change: Change, records: Sequence[Record]) -> bool:
    """Drop the records' counts, and with them what their visitors added.

    Returns False if it has only removed a chunk of the visitors' records, and must be repeated in
    another change. Until the last one the sentences stay, as if those records had expired.
    """
    keys = [record.key for record in records if record.revision]
    tx, name = change.tx, change.collection
    if keys and tx.remove_some(schema.visits, name, OF_SENTENCES, keys=keys) == CHUNK:
        return False
    for record in records:
        record.clear()
    return True


def delete(change: Change, text: str) -> bool | None:
    """Returns whether it was stored, or None if it must be repeated."""
    record = change.load_one(text)
    existed = record.alive
    if not erase(change, [record]):
        return None
    record.pinned = False
    return existed


def set_count(change: Change, text: str, count: int) -> int | None:
    """Returns the count, or None if it must be repeated."""
    record = change.load_one(text)
    if not erase(change, [record]):
        return None
    record.text, record.seeded = change.matching.clean(text), count
    return count


def set_pinned(change: Change, text: str, pinned: bool) -> bool:
    record = change.load_one(text)
    if not record.alive:
        record.text = change.matching.clean(text)
    changed, record.pinned = record.pinned != pinned, pinned
    return changed


def add_seeds(change: Change, rows: Sequence[tuple[str, int]], sign: int = 1) -> None:
    """Add seeded counts of clean texts, or with a sign of -1 take them back."""
    key = change.matching.key
    records = change.load(key(text) for text, _ in rows)
    for text, count in rows:
        records[key(text)].add(text, seeded=sign * count)


def set_seeds(change: Change, rows: Sequence[tuple[str, int]]) -> None:
    """Make these the seeded counts of clean, distinct texts; what was learned stays."""
    key = change.matching.key
    records = change.load(key(text) for text, _ in rows)
    for text, count in rows:
        record = records[key(text)]
        record.add(text, seeded=count - record.seeded)
