"""Importing a file once: check all of it first, then write it in chunks that can be resumed."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial
from itertools import product
from typing import NamedTuple, TypeVar

from autocomplete.core import collection_rows
from autocomplete.core.change import Change
from autocomplete.core.decay import Decay
from autocomplete.core.edit_log import LoggedEdit
from autocomplete.core.writer import Writer
from autocomplete.errors import ConflictError
from autocomplete.features.contributions import hidden_counts, imports, undoable
from autocomplete.features.contributions.access import CHUNK_TIMEOUT, target
from autocomplete.features.contributions.imported_rows import ImportedRow
from autocomplete.features.contributions.imports import ImportProgress, Written
from autocomplete.features.contributions.options import OnProgress
from autocomplete.features.contributions.staging import Staging
from autocomplete.features.contributions.undoable import Named
from autocomplete.features.files.input_file import InputFile
from autocomplete.features.files.options import Format, ReadOptions
from autocomplete.features.files.reader import RowReader
from autocomplete.features.guard.personal import has_address_or_long_number, is_ignored
from autocomplete.features.tags import registry as stored_tags
from autocomplete.results import ImportReport

T = TypeVar("T")


class _Reading(NamedTuple):
    """How a file was read, and what that gave. It is stored as JSON, under these names."""

    encoding: str | None
    format: Format | None
    skip_bad_rows: bool
    rows: int
    digest: str


class ImportJob(NamedTuple):
    """What every step of one import needs. `stack` closes its temporary files at the end."""

    writer: Writer
    collection_row: collection_rows.CollectionRow
    file: InputFile
    options: ReadOptions
    stack: ExitStack
    tags: tuple[str, ...]
    dry_run: bool
    named: Named

    def stored(self, identity: str) -> ImportProgress | None:
        """Return the recorded progress of the import with this identity, if it was ever begun."""
        with self.writer.database.read() as tx:
            return imports.progress(tx, self.collection_row.collection, imports.digest_of(identity))

    def identity(self, reader: RowReader, *, learned: bool, tags: tuple[str, ...]) -> str:
        """Return the identity of an import of the whole file.

        Databases hold hashes of this text, so its form must not change.
        """
        identity = f"{self.file.digest()} {reader.fingerprint} {learned}"
        return f"{identity} {sorted(tags)}" if tags else identity

    def warning_of_another_import(self, reader: RowReader, own: str = "") -> str | None:
        """Return a warning if the file is in already under another identity than `own`."""
        ways = product((False, True), {(), self.tags})
        others = {self.identity(reader, learned=learned, tags=tags) for learned, tags in ways}
        if not any(map(self.stored, others - {own})):
            return None
        return (
            "The file has been imported before in another way, so this doubles its counts. "
            "--undo, with the options of that import, takes those back."
        )

    def is_finished(self, identity: str) -> bool:
        """Return True if all the rows of the import with this identity have been written."""
        stored = self.stored(identity)
        if stored is None or stored.reading is None:
            return False
        return stored.done == _Reading(**json.loads(stored.reading)).rows


class ResumableImport:
    """Adds a file's rows exactly once, however often the import is interrupted or repeated.

    Each chunk is written in one change with the import's progress, which is stored under the file's
    *identity*: its bytes, its text and count columns, its tags and whether it is learned. Another
    encoding or format does not make it another file, but corrects the earlier reading.
    """

    def __init__(
        self, job: ImportJob, lines: range | None = None, identity: str | None = None
    ) -> None:
        """Read, check and stage the rows, without writing any.

        For a log, `lines` selects a stretch, and `identity` is the one that it was begun under.
        """
        self._job = job
        self._writer, self._collection_row, self._options = (
            job.writer,
            job.collection_row,
            job.options,
        )
        self._reader = reader = RowReader(
            job.file, job.collection_row.text_rules, job.options, lines
        )
        self._staging = staging = self._stage(self._rows(reader))
        self.rows, self.skipped = staging.rows, reader.skipped
        own_identity = job.identity(reader, learned=job.options.learned, tags=job.tags)
        if lines and lines.start > 1:
            own_identity += f" from {lines.start}"
        self.identity = identity or own_identity
        with job.writer.database.read() as tx:
            known = stored_tags.every(tx, job.collection_row.collection) if staging.tags else []
        stored_tags.check_room(len(staging.tags.union(known)))
        options = job.options
        detail = {"file": job.file.name, "rows": staging.rows, "learned": options.learned}
        self._entry = LoggedEdit("import_file", detail)
        self._repeated: ImportProgress | None = None
        self._reading = _Reading(
            options.encoding, options.format, options.skip_bad_rows, staging.rows, staging.digest
        )

    def run(self, on_progress: OnProgress, *, again: bool) -> ImportReport:
        """Write the rows that are not in yet, and return the report. A dry run only counts.

        With `again`, a file that was imported completely is added once more.
        """
        notes, skipped, sample = self._reader.notes, Counter(self.skipped), self._reader.sample
        progress = self._starting_point(again)
        if progress is None:
            return ImportReport(notes, 0, 0, dict(skipped), already_imported=True, sample=sample)
        total = self._staging.rows
        if progress.done:
            notes.append(
                f"Resuming an interrupted import after {progress.done:,} of {total:,} rows."
            )
        added = written = end = sentences = 0
        last_key = ""
        for chunk in self._staging.chunks():
            end += len(chunk)
            if end > progress.done:
                chunk = chunk[progress.done - end :]  # An earlier release may have stopped in it.
                outcome = (
                    self._preview(chunk, last_key)
                    if self._job.dry_run
                    else self._add(chunk, progress, end)
                )
                progress = progress._replace(done=end)
                if outcome is not None:
                    added, written = added + outcome.added, written + len(chunk) - outcome.ignored
                    skipped["personal data"] += outcome.ignored
                    sentences += len({row.key for row in chunk} - {last_key}) - outcome.ignored
            last_key = chunk[-1].key
            on_progress("writing", end, total)
        self._writer.show(self._collection_row.collection)
        report = ImportReport(notes, added, written - added, dict(+skipped), False, sample=sample)
        access = target(self._writer, self._collection_row.collection)
        hidden = hidden_counts.of_rows(access, self._staging, is_written=not self._job.dry_run)
        warning = self._job.warning_of_another_import(self._reader, self.identity)
        warning = warning or self._warning_of_doubling(sentences, added)
        return replace(report, warning=warning, hidden=hidden)

    def _warning_of_doubling(self, sentences: int, added: int) -> str | None:
        """Return a warning if most of the sentences were there already, as is normal for a log."""
        if self._options.learned or added >= sentences / 2:
            return None
        return (
            f"{sentences - added:,} of the file's {sentences:,} sentences are there already. If "
            "their counts came from these same rows, this doubles them, and --undo takes them back."
        )

    def _rows(self, reader: RowReader) -> Iterator[ImportedRow]:
        """Give the reader's rows with their keys and the import's tags, ready to be staged."""
        key, tags, learned = (
            self._collection_row.text_rules.key,
            self._job.tags,
            self._options.learned,
        )
        return (ImportedRow.of(row, key(row.text), tags, learned=learned) for row in reader)

    def _stage(self, rows: Iterable[ImportedRow]) -> Staging:
        return self._job.stack.enter_context(closing(Staging(rows)))

    def _starting_point(self, again: bool) -> ImportProgress | None:
        """Return the progress to continue from, or None if the file is already imported.

        If an earlier import read the file in another way, this first takes that import's rows back.
        """
        fresh = ImportProgress(
            imports.digest_of(self.identity), 0, json.dumps(self._reading._asdict())
        )
        stored = self._job.stored(self.identity) or self._stored_by_release_1_0()
        if stored is None:
            return fresh
        earlier = _Reading(**json.loads(stored.reading)) if stored.reading else None
        same_rows = earlier is None or earlier.digest == self._reading.digest
        if same_rows and stored.done < self._staging.rows:
            return stored
        if again:
            self._repeated = stored
            self._change(partial(imports.remove_progress, digest=stored.digest))
            return fresh
        if same_rows or earlier is None or self._is_repeat_of(earlier, stored):
            return None
        self._undo_earlier_reading(stored)
        return fresh if self._job.dry_run else self._starting_point(again)

    def _is_repeat_of(self, earlier: _Reading, stored: ImportProgress) -> bool:
        """Return True if the earlier import finished, and had the same encoding and format.

        If its rows differ all the same, then another release read it, and it is left as it is.
        """
        same_options = (earlier.encoding, earlier.format) == (
            self._options.encoding,
            self._options.format,
        )
        return same_options and stored.done == earlier.rows

    def _stored_by_release_1_0(self) -> ImportProgress | None:
        """Return the progress that release 1.0 recorded for this file, if any.

        That release's identity also held the number of rows, not counting any personal data that it
        ignored. In that case the staged rows are filtered likewise, so that the positions agree.
        """
        with self._writer.database.read() as tx:
            if not imports.has_records_of_release_1_0(tx, self._collection_row.collection):
                return None
        if stored := self._job.stored(f"{self.identity} {self._staging.rows}"):
            return stored
        rows = sum(len(_without_personal_data(chunk)) for chunk in self._staging.chunks())
        if stored := self._job.stored(f"{self.identity} {rows}"):
            chunks = map(_without_personal_data, self._staging.chunks())
            self._staging = self._stage(row for chunk in chunks for row in chunk)
        return stored

    def _undo_earlier_reading(self, stored: ImportProgress) -> None:
        """Take back the import that has this progress, or raise ConflictError if none can."""
        access = target(self._writer, self._collection_row.collection)
        with access.read() as tx:
            record = undoable.latest(tx, access.name, stored.digest)
        if record is None:
            raise ConflictError(
                f"{self._job.file.name} was imported before with another encoding or format, and "
                "there is no record of what that added. Pass --again to add it on top of that."
            )
        if not self._job.dry_run:
            undoable.undo(access, record)
        self._reader.notes.append(
            f"This replaces the {stored.done:,} rows of an earlier import of this file, which "
            "read it with another encoding or format."
        )

    def _preview(self, rows: list[ImportedRow], last_key: str) -> Written:
        """Return what writing the rows would do. `last_key` ended the chunk before them."""
        settings = self._collection_row.parsed_settings
        with self._writer.database.read() as tx:
            decay = Decay(settings.half_life, tx.clock())
            wanted = [
                row.key
                for row in rows
                if row.is_plain() or not is_ignored(row.contribution(settings, decay), settings)
            ]
            keys = set(wanted) - {last_key}
            new = keys - imports.stored_keys(tx, self._collection_row.collection, keys)
        return Written(len(new), len(rows) - len(wanted))

    def _add(self, rows: list[ImportedRow], start: ImportProgress, done: int) -> Written | None:
        """Write the rows. Return None if another run has written them."""

        def add(change: Change) -> Written | None:
            if not imports.advance(change, start, done):
                return None
            origin = undoable.note_chunk(change, self._job.named, start, done, self._repeated)
            return imports.add(change, rows, self._writer.visitor_secret, origin)

        return self._change(add)

    def _change(self, edit: Callable[[Change], T]) -> T | None:
        """Run `edit` as one change and return its result. In a dry run, only return None.

        It fails if the collection was dropped and created anew during the import, which shows in
        its secret.
        """

        def checked(change: Change) -> T:
            if change.collection_row.secret != self._collection_row.secret:
                raise imports.conflict_error(change.collection)
            change.log.edits.append(self._entry)
            return edit(change)

        if self._job.dry_run:
            return None
        return self._writer.change(
            self._collection_row.collection, checked, CHUNK_TIMEOUT, show=False
        )


def _without_personal_data(rows: list[ImportedRow]) -> list[ImportedRow]:
    """Return the rows that release 1.0 counted when it was told to ignore personal data."""
    return [row for row in rows if row.seeded or not has_address_or_long_number(row.text)]
