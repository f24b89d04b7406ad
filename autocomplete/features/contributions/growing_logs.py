"""Recognising a log that has grown, or was rotated, by the lines that it starts with.

Each import of a log covers a *stretch* of lines, which `resumable` imports and resumes like a file
of its own. A log's stretches are stored as a chain. Each has a digest of the log up to its end, so
a later import can tell how much of its file is already known.
"""

import hashlib
import json
from collections.abc import Collection
from functools import partial
from typing import NamedTuple

from autocomplete.core.change import Change
from autocomplete.core.writer import Writer
from autocomplete.errors import ConflictError
from autocomplete.features.contributions import imports
from autocomplete.features.contributions.imports import ImportProgress
from autocomplete.features.files.input_file import InputFile

_LOG = "log "
_STRETCHES_KEPT = 50


class Stretch(NamedTuple):
    """The lines of a log that one import covers: those after line `after`, up to line `last`.

    It is stored as a JSON list, so the order of its fields must not change.
    """

    after: int
    last: int
    characters: int
    digest: str
    """The digest of the file's first `characters`. Its last line may have grown since."""
    identity: str
    """The identity under which `resumable` keeps the progress of this stretch."""


class _Lines(NamedTuple):
    """A file's numbers of lines and characters, and digests of its start by their length."""

    total: int
    characters: int
    digests: dict[int, str]


def _scan(file: InputFile, wanted: Collection[int]) -> _Lines:
    """Measure the file, and digest all of it and each start of it whose length is `wanted`.

    All kinds of line ending count as the same, so converting them does not make it another log.
    """
    digest, total, characters = hashlib.sha256(), 0, 0
    waiting, digests = sorted(wanted, reverse=True), {}
    for _, line in file.lines():
        if line.endswith(("\n", "\r")):
            line = line.rstrip("\r\n") + "\n"
        while waiting and waiting[-1] <= characters + len(line):
            part = digest.copy()
            part.update(line[: waiting[-1] - characters].encode(errors="surrogatepass"))
            digests[waiting.pop()] = part.hexdigest()
        digest.update(line.encode(errors="surrogatepass"))
        total, characters = total + 1, characters + len(line)
    return _Lines(total, characters, digests | {characters: digest.hexdigest()})


def _chain_in(record: ImportProgress) -> list[Stretch]:
    return [Stretch(*each) for each in json.loads(record.reading or "[]")]


def remove_stretch(change: Change, digest: str) -> None:
    """If a log's last stretch has its progress under this digest, make its lines new again."""
    for record in imports.starting_with(change.tx, change.collection, _LOG):
        *rest, last = _chain_in(record)
        if imports.digest_of(last.identity) != digest:
            continue
        if rest:
            shorter = ImportProgress(record.digest, rest[-1].last, json.dumps(rest))
            imports.store_progress(change, shorter)
        else:
            imports.remove_progress(change, record.digest)


class GrowingLog:
    """Compares a log with its earlier imports, to tell which of its lines are new."""

    def __init__(self, writer: Writer, collection: str, file: InputFile, reading: str) -> None:
        """Find the longest recorded stretch that the file still starts with.

        `reading` is equal for two imports that take the same from each line. Raises ConflictError
        if the file is an older copy of a log of which more has been imported.
        """
        self._writer, self._collection = writer, collection
        first_line = next(file.lines(), (0, ""))[1].strip()
        self._family = f"{_LOG}{hashlib.sha256(f'{reading} {first_line!a}'.encode()).hexdigest()} "
        with writer.database.read() as tx:
            records = imports.starting_with(tx, collection, self._family)
        chains = {r: _chain_in(r) for r in records}
        self._lines = lines = _scan(file, {s.characters for c in chains.values() for s in c})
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
                f"{file.name} looks like an older copy of a log of which more has been imported. "
                "Leave it out, or pass --again to add all of it."
            )

    @property
    def latest(self) -> Stretch | None:
        """Return the last stretch that was begun. Its import may have been interrupted."""
        return self._chain[-1] if self._chain else None

    @property
    def new_lines(self) -> range:
        return range((self.latest.last if self.latest else 0) + 1, self._lines.total + 1)

    def begin(self, identity: str, *, without_last_line: bool) -> None:
        """Record the new lines as a stretch, before any of them is written.

        `without_last_line` leaves a line that the server is still writing to the next import.
        """
        lines = self._lines
        last = lines.total - 1 if without_last_line else lines.total
        new = Stretch(
            self.new_lines.start - 1,
            last,
            lines.characters,
            lines.digests[lines.characters],
            identity,
        )
        chain = json.dumps([*self._chain, new][-_STRETCHES_KEPT:])
        key = self._record.digest if self._record else self._family + new.digest
        record = partial(
            imports.replace_progress, old=self._record, new=ImportProgress(key, last, chain)
        )
        self._writer.change(self._collection, record, show=False)
