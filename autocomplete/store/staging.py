"""Checked rows of a file wait in a temporary database, so that memory does not grow with it."""

import hashlib
import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any

from autocomplete.errors import AutocompleteError
from autocomplete.store import tags
from autocomplete.store.imports import Extras, Imported
from autocomplete.store.transaction import CHUNK, to_json

_IN_ORDER = "SELECT * FROM staged ORDER BY key, rowid"


class Staging:
    """The rows by key, then in the file's order. A chunk is one change's worth."""

    def __init__(self, rows: Iterable[Imported]) -> None:
        self.rows = 0
        self.tags: set[str] = set()
        self._db = sqlite3.connect("")  # A file that is gone when it is closed.
        source, digest = iter(rows), hashlib.sha256()
        try:
            with _needing_room():
                self._db.execute("CREATE TABLE staged (key, text, seeded, learned, at, extras)")
                while chunk := list(islice(source, CHUNK)):
                    self._db.executemany(
                        "INSERT INTO staged VALUES (?, ?, ?, ?, ?, ?)", map(_to_cells, chunk)
                    )
                    digest.update(to_json(chunk).encode())
                    self.rows += len(chunk)
                    self.tags.update(*(row.tag_counts() for row in chunk if row.extras))
                    tags.check_room(len(self.tags))
        except BaseException:
            self.close()
            raise
        self.digest = digest.hexdigest()
        """Equal for two readings that give the same rows."""

    def close(self) -> None:
        self._db.close()

    def chunks(self) -> Iterator[list[Imported]]:
        with _needing_room():
            cursor = self._db.execute(_IN_ORDER)
            while chunk := cursor.fetchmany(CHUNK):
                yield list(map(_from_cells, chunk))

    def chunks_backwards(self, end: int) -> Iterator[list[Imported]]:
        """The chunks that hold the first `end` rows, the last one first."""
        with _needing_room():
            self._db.execute(f"CREATE TABLE sorted AS {_IN_ORDER}")
            query = "SELECT * FROM sorted WHERE rowid > ? AND rowid <= ?"
            for start in reversed(range(0, end, CHUNK)):
                cells = self._db.execute(query, (start, min(start + CHUNK, end)))
                yield list(map(_from_cells, cells))


def _to_cells(row: Imported) -> tuple[Any, ...]:
    return (*row[:-1], to_json(row.extras)) if row.extras else row


def _from_cells(cells: tuple[Any, ...]) -> Imported:
    row = Imported._make(cells)
    return row._replace(extras=Extras(*json.loads(cells[-1]))) if row.extras else row


@contextmanager
def _needing_room() -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        raise AutocompleteError(
            f"Cannot sort the rows in a temporary file: {error}. Point TMPDIR at a disk with room."
        ) from None
