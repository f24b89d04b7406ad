"""Writing a file's rows in chunks, with a record of how far that has come."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from autocomplete.clock import DAY
from autocomplete.errors import ConflictError
from autocomplete.model.details import Word
from autocomplete.model.rows import Exported, Row
from autocomplete.model.usage import Day, add_days
from autocomplete.store import schema, tags
from autocomplete.store.change import Change
from autocomplete.store.records import Record, SentenceRow
from autocomplete.store.transaction import Transaction, select_rows


class Extras(NamedTuple):
    """What few rows have."""

    tags: tuple[str, ...]
    data: str
    results: int | None
    exported: str | None
    """As JSON."""


class Imported(NamedTuple):
    key: str
    text: str
    seeded: int
    learned: int
    at: float | None = None
    extras: Extras | None = None

    @classmethod
    def of(cls, row: Row, key: str, tags: tuple[str, ...], *, learned: bool) -> "Imported":
        """`tags` are added to the row's own."""
        exported, extras = row.exported, None
        share = row.times if learned else exported.learned if exported else 0
        if tags or row.tags or row.data or row.results is not None or exported:
            stated = exported.model_dump_json(exclude_defaults=True) if exported else None
            extras = Extras(tuple(dict.fromkeys(row.tags + tags)), row.data, row.results, stated)
        return cls(key, row.text, row.times - share, share, row.at, extras)

    def all_tags(self) -> set[str]:
        if not self.extras:
            return set()
        return {*self.extras.tags, *_exported(self.extras).tag_counts}


_NO_EXTRAS = Extras((), "", None, None)
_NOT_EXPORTED = Exported()


def _exported(extras: Extras) -> Exported:
    return Exported.model_validate_json(extras.exported) if extras.exported else _NOT_EXPORTED


class Progress(NamedTuple):
    """The first `done` rows of the file, as that reading gives them, are in the collection."""

    digest: str
    done: int
    reading: str | None


_OF_RELEASE_1_0 = (
    select_rows(schema.imports, Progress).where(schema.imports.c.reading.is_(None)).limit(1)
)


def progress(tx: Transaction, collection: str, digest: str) -> Progress | None:
    found = tx.lookup(schema.imports, Progress, collection, [(digest,)])
    return found[0] if found and found[0].done else None


def has_records_of_release_1_0(tx: Transaction, collection: str) -> bool:
    return bool(tx.rows(_OF_RELEASE_1_0, Progress, name=collection))


def stored_keys(tx: Transaction, collection: str, keys: Iterable[str]) -> set[str]:
    rows = tx.lookup(schema.sentences, SentenceRow, collection, [(key,) for key in keys])
    return {row.key for row in rows if Record.from_row(row).alive}


def overtaken(collection: str) -> ConflictError:
    return ConflictError(
        f'The import into "{collection}" is not complete: meanwhile the database was restored, the '
        "collection was made anew, or the file was imported in another way. Run it again."
    )


def advance(change: Change, start: Progress, done: int) -> bool:
    """Move the record on from `start`. False if another run of this import is past it already."""
    stored = progress(change.tx, change.collection, start.digest) or start._replace(done=0)
    if stored == start:
        change.tx.upsert(schema.imports, change.collection, [start._replace(done=done)])
        return True
    if stored.reading == start.reading and start.done < done <= stored.done:
        return False
    raise overtaken(change.collection)


def add(change: Change, rows: Sequence[Imported]) -> int:
    """Returns how many of the rows made a new sentence."""
    tags.require(change, {tag for row in rows if row.extras for tag in row.all_tags()})
    records, fading = change.load(row.key for row in rows), change.fading
    added = 0
    for row in rows:
        record, extras = records[row.key], row.extras or _NO_EXTRAS
        new, exported = not record.alive, _exported(extras)
        added += new
        at = min(row.at or exported.used_at or fading.now, fading.now)
        record.count_in(row.text, row.seeded, row.learned, extras.tags, at, fading)
        if row.at:
            record.used_at = max(record.used_at, int(at))
            if row.learned and change.settings.insight:
                add_days(record.use_of_days().days, {int(at) // DAY: Day(row.learned)})
                record.use_of_days().trim(change.now // DAY)
        if extras.data:
            record.detailed().data = extras.data
        if extras.results is not None and at >= min(record.word.at, fading.now):
            record.word = Word(extras.results, at)
        if extras.exported:
            _restore(record, exported, new=new)
    return added


def _restore(record: Record, exported: Exported, *, new: bool) -> None:
    details = record.detailed()
    record.approved |= exported.approved
    if exported.pinned:
        record.pinned = True
        details.pin_start, details.pin_end = exported.pin_start, exported.pin_end
    # Not their sum: they may be the very visitors who are counted here.
    record.visitors = max(record.visitors, exported.visitors)
    for tag, counts in exported.tag_counts.items():
        if (tally := details.tags.setdefault(tag, counts)) is not counts:
            tally.seeded, tally.learned = (
                tally.seeded + counts.seeded,
                tally.learned + counts.learned,
            )
            tally.visitors = max(tally.visitors, counts.visitors)
    if new:
        record.spellings, record.usage = exported.spellings, exported.insight
        details.heat = exported.heat or details.heat


def take_back(change: Change, rows: Sequence[Imported]) -> None:
    """Data and results go if they are still the rows' own."""
    records, fading = change.load(row.key for row in rows), change.fading
    for row in rows:
        record, extras = records[row.key], row.extras or _NO_EXTRAS
        exported, at = _exported(extras), min(row.at or record.used_at, fading.now)
        record.count_in(row.text, -row.seeded, -row.learned, extras.tags, at, fading)
        for tag, counts in exported.tag_counts.items():
            tally = record.tally(tag)
            tally.seeded = max(tally.seeded - counts.seeded, 0)
            tally.learned = max(tally.learned - counts.learned, 0)
        record.pinned &= not exported.pinned
        if extras.data and record.detailed().data == extras.data:
            record.detailed().data = ""
        if extras.results is not None and record.results == extras.results:
            record.word = Word()
