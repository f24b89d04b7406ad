"""What an admin does to sentences. Each function is the work of one change."""

from collections.abc import Mapping, Sequence

from autocomplete.model.details import Tally, Word
from autocomplete.model.visibility import unmet_threshold
from autocomplete.store import schema, sources, tags, visits
from autocomplete.store.change import Change
from autocomplete.store.records import Record
from autocomplete.store.transaction import CHUNK


def _remove_visits(change: Change, keys: list[str]) -> bool:
    """False if it has only removed a chunk of them."""
    for start in range(0, len(keys), CHUNK):
        some, where = keys[start : start + CHUNK], visits.OF_SUBJECTS
        if change.tx.remove_some(schema.visits, change.collection, where, keys=some) == CHUNK:
            return False
    return True


def erase(change: Change, records: Sequence[Record]) -> bool:
    """Drop the records' counts, and with them what their visitors added.

    Returns False if it has only removed a chunk of the visitors' records, and must be repeated in
    another change. Until the last one the sentences stay, as if those records had expired.
    """
    keys = [key for each in records if each.revision for key in visits.subjects(change.head, each)]
    if not _remove_visits(change, keys):
        return False
    sources.release(change, (record.key for record in records if record.seeded))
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


def set_count(
    change: Change, text: str, count: int, under: Sequence[str] | None = None
) -> int | None:
    """Returns the count, or None if it must be repeated.

    Unless others are given, it stays under the tags that show it, with at most that count.
    """
    record = change.load_one(text)
    tags.require(change, under or ())
    counts = dict.fromkeys(under or (), count)
    if under is None and record.details:
        for tag, tally in record.details.tags.items():
            if not unmet_threshold(change.settings, tally):
                counts[tag] = min(tally.seeded + tally.learned, count)
    if not erase(change, [record]):
        return None
    record.text, record.seeded = change.matching.clean(text), count
    for tag, own in counts.items():
        record.detailed().tags[tag] = Tally(seeded=own)
    return count


def set_pinned(
    change: Change, text: str, pinned: bool, start: float | None = None, end: float | None = None
) -> bool:
    record = change.load_one(text)
    if not record.alive:
        record.text = change.matching.clean(text)
    details = record.detailed()
    changed = (record.pinned, details.pin_start, details.pin_end) != (pinned, start, end)
    record.pinned, details.pin_start, details.pin_end = pinned, start, end
    return changed


def set_approved(change: Change, texts: Sequence[str], approved: bool) -> int:
    """Also under the tags that they have now. Returns how many stored sentences that changed."""
    changed = 0
    for record in _stored(change, texts).values():
        counts: list[Record | Tally] = [record, *record.detailed().tags.values()]
        changed += any(each.approved != approved for each in counts)
        for each in counts:
            each.approved = approved
    return changed


def set_data(change: Change, data: Mapping[str, str]) -> int:
    """By text. Returns how many of the sentences are stored."""
    records = _stored(change, list(data))
    for text, record in records.items():
        record.detailed().data = data[text]
    return len(records)


def set_results(change: Change, results: Mapping[str, int | None]) -> int:
    """Likewise."""
    records = _stored(change, list(results))
    for text, record in records.items():
        record.word = Word(results[text], change.moment)
    return len(records)


def _stored(change: Change, texts: Sequence[str]) -> dict[str, Record]:
    keys = {text: change.matching.key(change.matching.clean(text)) for text in texts}
    records = change.load(keys.values())
    return {text: records[key] for text, key in keys.items() if records[key].alive}


def untag(change: Change, keys: list[str], tag: str) -> bool | None:
    """Drop these sentences' counts under the tag. None if it must be repeated."""
    if not _remove_visits(change, [visits.tag_key(key, tag) for key in keys]):
        return None
    records = change.load(keys)
    for key in keys:
        records[key].detailed().tags.pop(tag, None)
    return True


def set_seeds(change: Change, rows: Sequence[tuple[str, int]]) -> None:
    """Make these the seeded counts of clean, distinct texts; what was learned stays."""
    key = change.matching.key
    records = change.load(key(text) for text, _ in rows)
    for text, count in rows:
        record = records[key(text)]
        record.add(text, seeded=count - record.seeded)
