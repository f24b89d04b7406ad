"""Importing a file: check all of it first, then write it in chunks that can be resumed."""

import hashlib
import os
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial

from autocomplete.files.columns import ReadOptions
from autocomplete.files.reader import Reader
from autocomplete.files.source import open_source
from autocomplete.live.runtime import Runtime
from autocomplete.results import ImportReport
from autocomplete.rules.personal import holds_personal_data
from autocomplete.store import catalog, imports
from autocomplete.store.imports import Staged, Staging

Progress = Callable[[str, int, int], None]
"""Called with the stage ("checking" or "writing"), the work done and the work in all."""

CHUNK_PATIENCE = 60


def import_file(
    runtime: Runtime,
    path: str | os.PathLike[str],
    collection: str,
    options: ReadOptions,
    progress: Progress,
    *,
    learned: bool,
    again: bool,
    dry_run: bool,
) -> ImportReport:
    with runtime.database.read() as tx:
        head = catalog.head(tx, collection)
    with open_source(path, options.encoding) as source:
        source.on_progress = partial(progress, "checking")
        reader = Reader(source, head.matching, options)
        with closing(Staging(_staged(reader, head, learned))) as staging:
            # The same bytes, read the same way.
            reading = f"{source.digest()} {reader.columns} {learned} {staging.rows}"
            digest = hashlib.sha256(reading.encode()).hexdigest()
            with runtime.database.read() as tx:
                done = imports.rows_done(tx, collection, digest)
            notes, skipped, total = reader.notes, dict(reader.skipped), staging.rows
            if done and done == total:
                if not again:
                    return ImportReport(notes, 0, 0, skipped, already_imported=True)
                done = 0
                if not dry_run:
                    runtime.revise(collection, partial(imports.restart, digest=digest))
            elif done:
                notes.append(f"Resuming an interrupted import after {done:,} of {total:,} rows.")
            added = written = start = 0
            last_key = None
            for chunk in staging.chunks():
                new: int | None = None
                if start >= done and dry_run:
                    keys = {row[0] for row in chunk} - {last_key or ""}
                    with runtime.database.read() as tx:
                        new = len(keys - imports.stored_keys(tx, collection, keys))
                elif start >= done:
                    write = partial(imports.write_chunk, digest=digest, chunk=chunk, start=start)
                    new = runtime.revise(collection, write, CHUNK_PATIENCE)
                if new is not None:
                    added, written = added + new, written + len(chunk)
                start, last_key = start + len(chunk), chunk[-1][0]
                progress("writing", start, total)
    return ImportReport(notes, added, written - added, skipped, already_imported=False)


def _staged(reader: Reader, head: catalog.Head, all_learned: bool) -> Iterator[Staged]:
    key, private = head.matching.key, head.settings.ignore_personal_data
    for text, count, details, _ in reader:
        learned = count if all_learned else details.learned if details else 0
        if private and learned == count and holds_personal_data(text):
            reader.skipped["personal data"] += 1
        else:
            extra = details.model_dump_json(exclude_defaults=True) if details else None
            yield key(text), text, count - learned, learned, extra
