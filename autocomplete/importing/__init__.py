"""Importing a file: once, as far as a log has grown, or as a source that it replaces."""

from collections import Counter
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from autocomplete.admin.writer import AdminWriter
from autocomplete.errors import InvalidInputError
from autocomplete.formats.access_logs import UNFINISHED
from autocomplete.formats.columns import ReadOptions
from autocomplete.formats.input_file import PathOrFile, open_input
from autocomplete.formats.reader import RowReader
from autocomplete.importing import sources
from autocomplete.importing.growing_logs import Log
from autocomplete.importing.resumable import CHUNK_PATIENCE, Import, Job, OnProgress
from autocomplete.results import ImportReport
from autocomplete.store import collection_rows
from autocomplete.store.imported_rows import ImportedRow

__all__ = ["Mode", "import_file", "sources", "target"]

_SCAN_PATIENCE = 600


class Mode(NamedTuple):
    tags: tuple[str, ...] = ()
    source: str | None = None
    force: bool = False
    again: bool = False
    dry_run: bool = False
    visitor_secret: str = ""


def target(writer: AdminWriter, collection: str) -> sources.Target:
    read = partial(writer.database.read, _SCAN_PATIENCE)
    with read() as tx:
        collection_rows.one(tx, collection)
    change = partial(writer.change, collection, seconds=CHUNK_PATIENCE, show=False)
    return sources.Target(collection, read, change)


def import_file(
    writer: AdminWriter,
    path: PathOrFile,
    collection: str,
    options: ReadOptions,
    on_progress: OnProgress,
    mode: Mode,
) -> ImportReport:
    if mode.source is not None and (options.learned or mode.again):
        raise InvalidInputError(
            "A source is seeded, and is replaced each time. Leave out --source, or else --again, "
            "--learned, --query-parameter and --visitor-column."
        )
    with writer.database.read() as tx:
        collection_row = collection_rows.one(tx, collection)
    with open_input(path, options.encoding) as file, ExitStack() as stack:
        file.on_progress = partial(on_progress, "checking")
        job = Job(
            writer,
            collection_row,
            file,
            options,
            stack,
            mode.tags,
            mode.dry_run,
            mode.visitor_secret,
        )
        reader = RowReader(file, collection_row.text_rules, options)
        if mode.source is not None:
            return _replace_source(job, reader, mode.source, mode.force, on_progress)
        if options.learned and not mode.again and reader.open().is_by_line:
            return _import_log(job, f"{reader.fingerprint} {sorted(mode.tags)}", on_progress)
        return Import(job).run(on_progress, again=mode.again)


def _replace_source(
    job: Job, reader: RowReader, source: str, force: bool, on_progress: OnProgress
) -> ImportReport:
    key, name = job.collection_row.text_rules.key, job.collection_row.collection
    rows = (ImportedRow.of(row, key(row.text), job.tags, learned=False) for row in reader)
    progress = partial(on_progress, "writing")
    outcome = sources.replace(
        target(job.writer, name),
        source,
        rows,
        force=force,
        dry_run=job.dry_run,
        on_progress=progress,
    )
    job.writer.show(name)
    merged = outcome.changed + outcome.unchanged + outcome.merged
    skipped = reader.skipped + Counter({"a count of zero": outcome.skipped})
    return ImportReport(
        reader.notes,
        outcome.added,
        merged,
        dict(skipped),
        already_imported=False,
        replaced=replace(outcome, skipped=skipped.total()),
        sample=reader.sample,
    )


def _import_log(job: Job, reading: str, on_progress: OnProgress) -> ImportReport:
    log, resumed = Log(job.writer, job.collection_row.collection, job.file, reading), None
    if (latest := log.latest) and not (log.new_lines and job.is_finished(latest.identity)):
        lines = range(latest.after + 1, latest.last + 1)
        resumed = Import(job, lines, latest.identity).run(on_progress, again=False)
        if not log.new_lines:
            return resumed
    new = Import(job, log.new_lines)
    if new.rows and not job.dry_run:
        log.begin(new.identity, without_last_line=UNFINISHED in new.skipped)
    report = new.run(on_progress, again=False)
    if latest:
        report.notes.append(f"The first {latest.last:,} lines were imported before.")
    if resumed is None:
        return report
    skipped = dict(Counter(report.skipped) + Counter(resumed.skipped))
    added, merged = report.added + resumed.added, report.merged + resumed.merged
    return replace(report, added=added, merged=merged, skipped=skipped)
