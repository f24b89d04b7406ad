"""Sorting the next chunk on a second core, while the database takes this one."""

from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor

from autocomplete.store.imported_rows import Imported


class Ahead:
    def __init__(self, chunks: Iterator[list[Imported]]) -> None:
        self._chunks = chunks
        self._thread = ThreadPoolExecutor(1, "autocomplete-import")
        self._coming: Future[list[Imported]] | None = None

    def fetch(self) -> Future[list[Imported]]:
        """Call it just before a long statement. Any sooner, the threads would only take turns."""
        self._coming = self._coming or self._thread.submit(lambda: next(self._chunks, []))
        return self._coming

    def __iter__(self) -> Iterator[list[Imported]]:
        while chunk := self.fetch().result():
            self._coming = None
            yield chunk

    def close(self) -> None:
        self._thread.shutdown()
