"""Knowing a log that has grown, or was rotated, by the lines that it starts with.

Each import of it is a *stretch* of lines, which `once` imports and resumes like a file of its own.
"""

import hashlib
import json
from collections.abc import Collection
from functools import partial
from typing import NamedTuple

from autocomplete.admin.writer import AdminWriter
from autocomplete.errors import ConflictError
from autocomplete.formats.input_file import InputFile
from autocomplete.store import imports
from autocomplete.store.imports import ImportProgress

_STRETCHES_KEPT = 50


class Stretch(NamedTuple):
    after: int
    last: int
    """Numbers of lines."""
    characters: int
    digest: str
    """Of so many characters from the file's start. Its last line may have grown since."""
    identity: str


class _Lines(NamedTuple):
    total: int
    characters: int
    digests: dict[int, str]


def _read(source: InputFile, wanted: Collection[int]) -> _Lines:
    """With the digests of all of it, and of its first so many characters. Line ends count alike."""
    digest, total, characters = hashlib.sha256(), 0, 0
    waiting, digests = sorted(wanted, reverse=True), {}
    for _, line in source.lines():
        line = line.rstrip("\r\n") + "\n" * line.endswith(("\n", "\r"))
        while waiting and waiting[-1] <= characters + len(line):
            part = digest.copy()
            part.update(line[: waiting[-1] - characters].encode(errors="surrogatepass"))
            digests[waiting.pop()] = part.hexdigest()
        digest.update(line.encode(errors="surrogatepass"))
        total, characters = total + 1, characters + len(line)
    return _Lines(total, characters, digests | {characters: digest.hexdigest()})


class Log:
    def __init__(
        self, writer: AdminWriter, collection: str, source: InputFile, reading: str
    ) -> None:
        """`reading` is the same for two imports that take the same from each line."""
        self._writer, self._collection = writer, collection
        first_line = next(source.lines(), (0, ""))[1].strip()
        self._family = f"log {hashlib.sha256(f'{reading} {first_line!a}'.encode()).hexdigest()} "
        with writer.database.read() as tx:
            records = imports.starting_with(tx, collection, self._family)
        chains = {r: [Stretch(*each) for each in json.loads(r.reading or "[]")] for r in records}
        self._lines = lines = _read(source, {s.characters for c in chains.values() for s in c})
        known = [
            (stretch.last, stretch is chain[-1], record, chain[: at + 1])
            for record, chain in chains.items()
            for at, stretch in enumerate(chain)
            if lines.digests.get(stretch.characters) == stretch.digest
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
            self.new_lines.start - 1,
            last,
            lines.characters,
            lines.digests[lines.characters],
            identity,
        )
        chain = json.dumps([*self._chain, new][-_STRETCHES_KEPT:])
        key = self._record.digest if self._record else self._family + new.digest
        record = partial(imports.swap, old=self._record, new=ImportProgress(key, last, chain))
        self._writer.change(self._collection, record, show=False)
