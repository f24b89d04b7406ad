"""Sorting an import's checked rows in a temporary file, so that memory hardly grows with them."""

import hashlib
import heapq
import os
import pickle
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import chain, groupby, islice
from operator import itemgetter
from typing import Any

from autocomplete.db.transaction import CHUNK, to_json
from autocomplete.errors import AutocompleteError
from autocomplete.features.contributions.imported_rows import ImportedRow
from autocomplete.features.tags import registry

PLAIN_CHUNK = 5 * CHUNK
"""The chunk size for rows that hold only a seeded count, which are that much quicker to write."""

_RUN_CHARACTERS = 4_000_000  # Rows of this size, as JSON, are sorted in memory at one time.
_BLOCK = 250  # Merging holds this many rows of each run.
_key = itemgetter(0)

Row = tuple[Any, ...]


class SortedRows:
    """Holds tuples on disk, and gives them back sorted by their first field, and then in order.

    It is an external merge sort. The constructor consumes all the rows, so any bad one raises
    before the caller writes. It can be iterated many times, and must be closed.
    """

    def __init__(self, chunks: Iterable[tuple[Sequence[Row], int]]) -> None:
        """Take the rows in chunks, each with roughly the number of characters that it holds."""
        self._runs: list[list[int]] = []  # Each is sorted, and lists the offsets of its blocks.
        with _needing_room():
            self._file = tempfile.TemporaryFile()  # noqa: SIM115
        try:
            run: list[Row] = []
            characters = 0
            for chunk, size in chunks:
                run += chunk
                if (characters := characters + size) > _RUN_CHARACTERS:
                    self._add_run(run)
                    run, characters = [], 0
            self._add_run(run)
        except BaseException:
            self.close()
            raise

    def _add_run(self, rows: list[Row]) -> None:
        rows.sort(key=_key)
        starts = range(0, len(rows), _BLOCK)
        self._runs.append([self._put(rows[start : start + _BLOCK]) for start in starts])

    def _put(self, rows: Sequence[Row]) -> int:
        """Append a block of rows to the file, and return the offset by which `_get` finds it."""
        with _needing_room():
            offset = self._file.seek(0, os.SEEK_END)
            pickle.dump(list(map(tuple, rows)), self._file)
            self._file.flush()
        return offset

    def _get(self, offset: int) -> list[Row]:
        self._file.seek(offset)
        rows: list[Row] = pickle.load(self._file)
        return rows

    def close(self) -> None:
        with suppress(OSError):  # What could not be written is not needed.
            self._file.close()

    def __iter__(self) -> Iterator[Row]:
        runs = (chain.from_iterable(map(self._get, offsets)) for offsets in self._runs)
        return iter(heapq.merge(*runs, key=_key))


class Staging:
    """An import's rows, sorted by key on disk, with their number and their tags. Close it."""

    def __init__(self, rows: Iterable[ImportedRow]) -> None:
        self.rows = 0
        self.tags: set[str] = set()
        self._digest = hashlib.sha256()
        self._sorted = SortedRows(self._noted(iter(rows)))
        self.digest = self._digest.hexdigest()
        """A digest that is equal for two readings that give the same rows."""

    def _noted(self, rows: Iterator[ImportedRow]) -> Iterator[tuple[list[ImportedRow], int]]:
        """Yield the rows in chunks with their sizes, and add them to the digest and the totals."""
        while chunk := list(islice(rows, CHUNK)):
            written = to_json(chunk)
            self._digest.update(written.encode())
            self.rows += len(chunk)
            self.tags.update(*(row.tag_counts() for row in chunk if row.extras))
            registry.check_room(len(self.tags))
            yield chunk, len(written)

    def close(self) -> None:
        self._sorted.close()

    def __iter__(self) -> Iterator[ImportedRow]:
        return map(ImportedRow._make, self._sorted)

    def chunks(self) -> Iterator[list[ImportedRow]]:
        """Yield the sorted rows in chunks, each of a size that suits one change."""
        rows = iter(self)
        while chunk := list(islice(rows, PLAIN_CHUNK)):
            size = PLAIN_CHUNK if all(map(ImportedRow.is_plain, chunk)) else CHUNK
            yield from (chunk[start : start + size] for start in range(0, len(chunk), size))

    def whole_sentences(self) -> Iterator[list[ImportedRow]]:
        """Yield the rows in chunks that never part the rows of one sentence."""
        chunk: list[ImportedRow] = []
        for _, rows in groupby(self, _key):
            chunk += rows
            if len(chunk) >= CHUNK:
                yield chunk
                chunk = []
        if chunk:
            yield chunk


@contextmanager
def _needing_room() -> Iterator[None]:
    """Turn a failure to write the temporary file into an error that says what to do."""
    try:
        yield
    except OSError as error:
        raise AutocompleteError(
            f"Cannot sort the rows in a temporary file: {error.strerror}. "
            "Point TMPDIR at a disk with room."
        ) from None
