"""Writing a file's rows in chunks, and the record of how far an import has come."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Sequence
from operator import attrgetter
from typing import NamedTuple

from sqlalchemy import bindparam

from autocomplete.core import sentence_rows
from autocomplete.core import tables as core_tables
from autocomplete.core.change import Change
from autocomplete.core.counts import Contribution
from autocomplete.core.ledger import Ledger
from autocomplete.core.sentence_rows import KeyRow, NewSeededRow
from autocomplete.db.transaction import Transaction, select_rows
from autocomplete.errors import ConflictError
from autocomplete.features.contributions import receipts, tables
from autocomplete.features.contributions.imported_rows import ImportedRow
from autocomplete.features.guard.sensitive import is_sensitive
from autocomplete.features.tags import registry
from autocomplete.features.visitors.hashing import visitor_hash


class ImportProgress(NamedTuple):
    """The record of an import: its first `done` rows are in the collection.

    `digest` identifies the file. `reading` says how it was read, since that decides what its rows
    are.
    """

    digest: str
    done: int
    reading: str | None


class Written(NamedTuple):
    """How many of the rows made a new sentence, and how many were ignored as personal data."""

    added: int
    ignored: int


_key = attrgetter("key")
_KEYS_BETWEEN = (
    select_rows(core_tables.sentences, KeyRow)
    .where(core_tables.sentences.c.key >= bindparam("first"))
    .where(core_tables.sentences.c.key <= bindparam("last"))
    .order_by(core_tables.sentences.c.key)
    .limit(bindparam("most"))
)
_OF_RELEASE_1_0 = (
    select_rows(tables.imports, ImportProgress).where(tables.imports.c.reading.is_(None)).limit(1)
)


def digest_of(identity: str) -> str:
    """Return the key under which the progress of the import with this identity is stored."""
    return hashlib.sha256(identity.encode()).hexdigest()


def progress(tx: Transaction, collection: str, digest: str) -> ImportProgress | None:
    """Return the record of the import with this digest, or None if it has written nothing."""
    found = tx.lookup(tables.imports, ImportProgress, collection, [(digest,)])
    return found[0] if found and found[0].done else None


def starting_with(tx: Transaction, collection: str, start: str) -> list[ImportProgress]:
    """Return the records of the imports whose digests are this prefix followed by more."""
    digest = tables.imports.c.digest
    query = select_rows(tables.imports, ImportProgress).where(digest > start, digest < f"{start}~")
    return tx.rows(query, ImportProgress, name=collection)


def replace_progress(change: Change, old: ImportProgress | None, new: ImportProgress) -> None:
    """Replace a record. Raises ConflictError if another run has replaced it meanwhile."""
    if progress(change.tx, change.collection, new.digest) not in (old, new):
        raise conflict_error(change.collection)
    store_progress(change, new)


def store_progress(change: Change, new: ImportProgress) -> None:
    change.tx.upsert(tables.imports, change.collection, [new])


def remove_progress(change: Change, digest: str) -> None:
    """Remove the record of the import with this digest, if there is one."""
    change.tx.remove(tables.imports, change.collection, [(digest,)])


def has_records_of_release_1_0(tx: Transaction, collection: str) -> bool:
    """Return True if release 1.0, which did not store a `reading`, has recorded an import."""
    return bool(tx.rows(_OF_RELEASE_1_0, ImportProgress, name=collection))


def stored_keys(tx: Transaction, collection: str, keys: Iterable[str]) -> set[str]:
    """Return those of the keys that have a sentence."""
    return {key for key, each in sentence_rows.read(tx, collection, keys).items() if each.exists}


def conflict_error(collection: str) -> ConflictError:
    """Return the error for an import whose record is no longer as this run left it."""
    return ConflictError(
        f'The import into "{collection}" is not complete: meanwhile the database was restored, the '
        "collection was made anew, or the file was imported in another way. Run it again."
    )


def advance(change: Change, start: ImportProgress, done: int) -> bool:
    """Move the record on from `start`. Return False if another run is past that point already.

    Raises ConflictError if the record is neither at `start` nor further along the same reading.
    """
    stored = progress(change.tx, change.collection, start.digest) or start._replace(done=0)
    if stored == start:
        store_progress(change, start._replace(done=done))
        return True
    if stored.reading == start.reading and start.done < done <= stored.done:
        return False
    raise conflict_error(change.collection)


def add(
    change: Change, rows: Sequence[ImportedRow], visitor_secret: str = "", origin: str = ""
) -> Written:
    """Add the rows of an import, with receipts if it has an origin.

    Most rows of a large file make a new sentence with only a seeded count. Those are inserted in
    bulk, which is several times quicker. A test shows that it gives the same rows as `apply_rows`.
    """
    change.collection_row.require_kind("searches")
    new, others = _split_off_new_seeded_rows(change, rows)
    change.insert_new(new)
    if new and origin:
        receipts.note_inserted(change, origin)
    written = apply_rows(change, others, visitor_secret, origin)
    return written._replace(added=written.added + len(new))


def apply_rows(
    change: Change, rows: Sequence[ImportedRow], visitor_secret: str = "", origin: str = ""
) -> Written:
    """Apply each row's contribution, in order. `origin` names their import or seed."""
    contributions = [
        contribution_of(change, row, visitor_secret if change.settings.tracks_visitors else None)
        for row in rows
    ]
    for contribution in contributions:
        contribution.origin = origin
    added = 0
    with Ledger(change, contributions, visitor_secret) as ledger:
        registry.require(change, {tag for each in ledger.contributions for tag in each.tags})
        for contribution in ledger.contributions:
            added += not change.sentences[contribution.key].exists
            ledger.apply(contribution)
    return Written(added, len(contributions) - len(ledger.contributions))


def contribution_of(change: Change, row: ImportedRow, visitor_secret: str | None) -> Contribution:
    """Return the row's contribution. Without a secret, it does not name the row's visitor."""
    contribution = row.contribution(change.settings, change.decay)
    if row.visitor and visitor_secret is not None:
        contribution.visitor = visitor_hash(change.collection_row, row.visitor, visitor_secret)
    return contribution


def _split_off_new_seeded_rows(
    change: Change, rows: Sequence[ImportedRow]
) -> tuple[list[NewSeededRow], Sequence[ImportedRow]]:
    """Return the plain rows that are the only one for a new sentence, and the other rows."""
    keys = Counter(map(_key, rows))
    if not keys:
        return [], rows
    span = {"first": min(keys), "last": max(keys), "most": len(keys)}
    stored = change.tx.rows(_KEYS_BETWEEN, KeyRow, name=change.collection, **span)
    if len(stored) == len(keys):  # The query reached its limit, so more keys may be stored.
        return [], rows
    keys.update(map(_key, stored))
    new, others = [], []
    for row in rows:
        if keys[key := row.key] == 1 and row.is_plain() and not is_sensitive(row.text):
            new.append(NewSeededRow(key, None if row.text == key else row.text, row.seeded))
        else:
            others.append(row)
    return new, others
