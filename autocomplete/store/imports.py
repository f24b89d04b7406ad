"""Writing a file's rows in chunks, with a record of how far that has come."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from autocomplete.errors import ConflictError
from autocomplete.store import schema
from autocomplete.store.change import Change
from autocomplete.store.records import Record, SentenceRow
from autocomplete.store.transaction import Transaction, select_rows


class Details(NamedTuple):
    """What our JSON Lines export holds beside the text and the counts."""

    visitors: int
    pinned: bool
    spellings: dict[str, int] | None
    used_at: int | None


class Imported(NamedTuple):
    key: str
    text: str
    seeded: int
    learned: int
    details: Details | None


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
    records = change.load(row.key for row in rows)
    added = 0
    for row in rows:
        record = records[row.key]
        new = not record.alive
        added += new
        record.add(row.text, row.seeded, row.learned)
        if row.learned:
            record.used_at = change.now
        if details := row.details:
            record.pinned |= details.pinned
            # Not their sum: they may be the very visitors who are counted here.
            record.visitors = max(record.visitors, details.visitors)
            if new:
                record.spellings = details.spellings
                record.used_at = details.used_at or change.now
    return added


def take_back(change: Change, rows: Sequence[Imported]) -> None:
    records = change.load(row.key for row in rows)
    for row in rows:
        record = records[row.key]
        record.add(row.text, -row.seeded, -row.learned)
        if row.details and row.details.pinned:
            record.pinned = False
