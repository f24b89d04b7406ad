"""Imports: checked rows wait in a temporary database, then go in chunks that can be resumed."""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

from autocomplete.errors import AutocompleteError
from autocomplete.store import schema
from autocomplete.store.revision import Revision
from autocomplete.store.transaction import CHUNK, Transaction

Staged = tuple[str, str, int, int, str | None]
"""Key, text, seeded and learned count, and as JSON the other details that an export carries."""


class Staging:
    """Sorts and merges rows on disk, so that memory does not grow with the file."""

    def __init__(self, rows: Iterable[Staged]) -> None:
        self.rows = 0
        self._db = sqlite3.connect("")  # A file that is gone when it is closed.
        source = iter(rows)
        try:
            self._db.execute("CREATE TABLE staged (key, text, seeded, learned, details)")
            while chunk := list(islice(source, CHUNK)):
                self._db.executemany("INSERT INTO staged VALUES (?, ?, ?, ?, ?)", chunk)
                self.rows += len(chunk)
        except BaseException as error:
            self.close()
            if isinstance(error, sqlite3.Error):
                raise _no_room(error) from None
            raise

    def close(self) -> None:
        self._db.close()

    def chunks(self) -> Iterator[list[Staged]]:
        """The rows by key, then in the file's order. A chunk is one revision's worth."""
        try:
            cursor = self._db.execute("SELECT * FROM staged ORDER BY key, rowid")
            while chunk := cursor.fetchmany(CHUNK):
                yield chunk
        except sqlite3.Error as error:
            raise _no_room(error) from None


def _no_room(error: sqlite3.Error) -> AutocompleteError:
    return AutocompleteError(
        f"Cannot sort the rows in a temporary file: {error}. Point TMPDIR at a disk with room."
    )


def rows_done(tx: Transaction, collection: str, digest: str) -> int:
    return sum(done for [done] in tx.lookup(schema.imports, "done", collection, [(digest,)]))


def restart(revision: Revision, digest: str) -> None:
    revision.tx.remove(schema.imports, revision.collection, [(digest,)])


def stored_keys(tx: Transaction, collection: str, keys: Iterable[str]) -> set[str]:
    rows = tx.lookup(
        schema.sentences, "key, seeded, learned, pinned", collection, [(key,) for key in keys]
    )
    return {key for key, *parts in rows if any(parts)}


def write_chunk(revision: Revision, digest: str, chunk: Sequence[Staged], start: int) -> int | None:
    """Write the rows from `start` on. Returns how many made a new sentence.

    None if they are in already: another run of the same import got there first.
    """
    if rows_done(revision.tx, revision.collection, digest) != start:
        return None
    records = revision.load(row[0] for row in chunk)
    added = 0
    for key, text, seeded, learned, details in chunk:
        record = records[key]
        new = not record.alive
        added += new
        record.add(text, seeded, learned)
        if learned:
            record.used_at = revision.now
        if details:
            extra: dict[str, Any] = json.loads(details)
            record.pinned |= extra.get("pinned", False)
            record.visitors += extra.get("visitors", 0)
            if new:
                record.spellings = extra.get("spellings")
                record.used_at = extra.get("used_at", revision.now)
    revision.tx.upsert(schema.imports, revision.collection, [(digest, start + len(chunk))])
    return added
