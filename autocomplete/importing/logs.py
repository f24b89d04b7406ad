"""Knowing a log that has grown, or was rotated, by the lines that it starts with.

Each import of it is a *stretch* of lines, which `once` imports and resumes like a file of its own.
"""

import hashlib
import json
from collections.abc import Collection
from functools import partial
from typing import NamedTuple

from autocomplete.errors import ConflictError
from autocomplete.files.source import Source
from autocomplete.live.writer import Writer
from autocomplete.store import imports
from autocomplete.store.imports import Progress

_STRETCHES_KEPT = 50


class Stretch(NamedTuple):
    after: int
    last: int
    """Numbers of lines."""
    whole_lines: int
    digest: str
    """Of so many lines from the start. The last may still have been growing, so is not in it."""
    identity: str


class _Lines(NamedTuple):
    total: int
    whole: int
    digests: dict[int, str]


def _read(source: Source, wanted: Collection[int]) -> _Lines:
    digest, count, whole = hashlib.sha256(), 0, 0
    digests = {0: digest.hexdigest()}
    for count, line in source.lines():
        if line.endswith(("\n", "\r")):
            digest.update(line.rstrip("\r\n").encode(errors="surrogatepass") + b"\n")
            whole = count
            if count in wanted:
                digests[count] = digest.hexdigest()
    return _Lines(count, whole, digests | {whole: digest.hexdigest()})


class Log:
    def __init__(self, writer: Writer, collection: str, source: Source, reading: str) -> None:
        """`reading` is the same for two imports that take the same from each line."""
        self._writer, self._collection = writer, collection
        first_line = next(source.lines(), (0, ""))[1].strip()
        self._family = f"log {hashlib.sha256(f'{reading} {first_line!a}'.encode()).hexdigest()} "
        with writer.database.read() as tx:
            records = imports.starting_with(tx, collection, self._family)
        chains = {r: [Stretch(*each) for each in json.loads(r.reading or "[]")] for r in records}
        self._lines = lines = _read(source, {s.whole_lines for c in chains.values() for s in c})
        known = [
            (stretch.last, stretch is chain[-1], record, chain[: at + 1])
            for record, chain in chains.items()
            for at, stretch in enumerate(chain)
            if lines.digests.get(stretch.whole_lines) == stretch.digest
            and stretch.last <= lines.total
        ]
        self._chain: list[Stretch]
        last, is_newest, record, self._chain = max(known, default=(0, True, None, []))
        self._record = record if is_newest else None
        if record and not is_newest and last < lines.total < chains[record][-1].last:
            raise ConflictError(
                f"{source.name} looks like an older copy of a log of which more has been imported. "
                "Leave it out, or pass --again to add all of it."
            )

    @property
    def latest(self) -> Stretch | None:
        """The last that was begun; it may have been interrupted."""
        return self._chain[-1] if self._chain else None

    @property
    def new_lines(self) -> range:
        return range((self.latest.last if self.latest else 0) + 1, self._lines.total + 1)

    def begin(self, identity: str, *, without_last_line: bool) -> None:
        """Record the new lines as a stretch, before any of them is written."""
        lines, last = self._lines, self._lines.total - without_last_line
        new = Stretch(
            self.new_lines.start - 1, last, lines.whole, lines.digests[lines.whole], identity
        )
        chain = json.dumps([*self._chain, new][-_STRETCHES_KEPT:])
        key = self._record.digest if self._record else self._family + new.digest
        record = partial(imports.swap, old=self._record, new=Progress(key, last, chain))
        self._writer.change(self._collection, record, show=False)
