"""Sorting an import's checked rows in a temporary file, so that memory hardly grows with them."""

import hashlib
import heapq
import os
import pickle
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import chain, groupby, islice
from operator import attrgetter

from autocomplete.db.transaction import CHUNK, to_json
from autocomplete.errors import AutocompleteError
from autocomplete.store import tags
from autocomplete.store.imported_rows import ImportedRow

PLAIN_CHUNK = 5 * CHUNK
"""The chunk size for rows that hold only a seeded count, which are that much quicker to write."""

_RUN_CHARACTERS = 4_000_000  # Rows of this size, as JSON, are sorted in memory at one time.
_BLOCK = 250  # Merging holds this many rows of each run.
_key = attrgetter("key")


class Staging:
    """Holds rows on disk, and gives them back sorted by key and then in their original order.

    It is an external merge sort. The constructor consumes all the rows, so any bad one raises
    before the caller writes. It can be iterated many times, and must be closed.
    """

    def __init__(self, rows: Iterable[ImportedRow]) -> None:
        self.rows = 0
        self.tags: set[str] = set()
        self._runs: list[list[int]] = []  # Each is sorted, and lists the offsets of its blocks.
        with _needing_room():
            self._file = tempfile.TemporaryFile()  # noqa: SIM115
        try:
            self.digest = self._take(iter(rows))
            """A digest that is equal for two readings that give the same rows."""
        except BaseException:
            self.close()
            raise

    def _take(self, rows: Iterator[ImportedRow]) -> str:
        """Write the rows to the file in sorted runs, and return a digest of them."""
        digest, characters = hashlib.sha256(), 0
        run: list[ImportedRow] = []
        while chunk := list(islice(rows, CHUNK)):
            written = to_json(chunk)
            digest.update(written.encode())
            self.rows += len(chunk)
            self.tags.update(*(row.tag_counts() for row in chunk if row.extras))
            tags.check_room(len(self.tags))
            run += chunk
            characters += len(written)
            if characters > _RUN_CHARACTERS:
                self._add_run(run)
                run, characters = [], 0
        self._add_run(run)
        return digest.hexdigest()

    def _add_run(self, rows: list[ImportedRow]) -> None:
        rows.sort(key=_key)
        starts = range(0, len(rows), _BLOCK)
        self._runs.append([self._put(rows[start : start + _BLOCK]) for start in starts])

    def _put(self, rows: Sequence[ImportedRow]) -> int:
        """Append a block of rows to the file, and return its offset."""
        with _needing_room():
            offset = self._file.seek(0, os.SEEK_END)
            pickle.dump(list(map(tuple, rows)), self._file)
            self._file.flush()
        return offset

    def _get(self, offset: int) -> list[ImportedRow]:
        self._file.seek(offset)
        return list(map(ImportedRow._make, pickle.load(self._file)))

    def close(self) -> None:
        with suppress(OSError):  # What could not be written is not needed.
            self._file.close()

    def __iter__(self) -> Iterator[ImportedRow]:
        runs = (chain.from_iterable(map(self._get, offsets)) for offsets in self._runs)
        return iter(heapq.merge(*runs, key=_key))

    def chunks(self) -> Iterator[list[ImportedRow]]:
        """Yield the sorted rows in chunks, each of a size that suits one change."""
        rows = iter(self)
        while chunk := list(islice(rows, PLAIN_CHUNK)):
            size = PLAIN_CHUNK if all(map(ImportedRow.is_plain, chunk)) else CHUNK
            yield from (chunk[start : start + size] for start in range(0, len(chunk), size))

    def whole_sentences(self, end: int | None = None) -> Iterator[list[ImportedRow]]:
        """Yield the first `end` rows in chunks that never part the rows of one sentence."""
        chunk: list[ImportedRow] = []
        for _, rows in groupby(islice(self, end), _key):
            chunk += rows
            if len(chunk) >= CHUNK:
                yield chunk
                chunk = []
        if chunk:
            yield chunk

    def whole_sentences_backwards(self, end: int) -> Iterator[list[ImportedRow]]:
        """Return the chunks of `whole_sentences`, the last one first."""
        offsets = list(map(self._put, self.whole_sentences(end)))
        return map(self._get, reversed(offsets))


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
