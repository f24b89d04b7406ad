"""Choosing how a file is imported: once, as far as a log has grown, as a source, or as items."""

from collections import Counter
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from functools import partial

from autocomplete.core import collection_rows
from autocomplete.core.collection_rows import CollectionRow
from autocomplete.core.validation import clean_tags
from autocomplete.core.writer import Writer
from autocomplete.db.database import SCAN_TIMEOUT
from autocomplete.errors import InvalidInputError
from autocomplete.features.catalogue.changing import import_items
from autocomplete.features.catalogue.item_reader import ItemReader
from autocomplete.features.contributions import hidden_counts, replacing_sources, undoable
from autocomplete.features.contributions.access import CHUNK_TIMEOUT, target
from autocomplete.features.contributions.growing_logs import GrowingLog
from autocomplete.features.contributions.imported_rows import ImportedRow
from autocomplete.features.contributions.options import FileImport, OnProgress
from autocomplete.features.contributions.resumable import ImportJob, ResumableImport
from autocomplete.features.contributions.staging import Staging
from autocomplete.features.contributions.undoable import Named
from autocomplete.features.files.access_logs import UNFINISHED
from autocomplete.features.files.feeds.records import open_records
from autocomplete.features.files.input_file import InputFile, name_of, open_input
from autocomplete.features.files.reader import RowReader
from autocomplete.features.rules_file import merging, side_effects
from autocomplete.features.transfers import copies
from autocomplete.results import ImportReport


def import_file(writer: Writer, options: FileImport) -> ImportReport:
    """Import one file into a collection, and return a report of what that did.

    Raises InvalidInputError if the file or the options are refused, UnknownCollectionError if there
    is no such collection, and ConflictError if the file clashes with an earlier import.
    """
    if options.source is not None and (options.learned or options.again):
        raise InvalidInputError(
            "A source is seeded, and is replaced each time. Leave out --source, or else --again, "
            "--learned, --query-parameter and --visitor-column."
        )
    with writer.database.read() as tx:
        collection_row = collection_rows.one(tx, options.collection)
    if options.replace:
        collection_row.require_kind("items")
    if options.source is not None:
        collection_row.require_kind("searches")
    options.check_for(collection_row.parsed_settings.kind)
    if options.undo and (options.source is not None or collection_row.is_catalogue):
        raise InvalidInputError(
            "Only added searches can be taken back. To undo a source or items, import the earlier "
            "file, or remove them."
        )
    if options.undo:
        return _undo(writer, options)
    if not options.dry_run:
        undoable.finish_undoing(target(writer, options.collection))
    with open_input(options.path, options.encoding) as file:
        named = Named.of(file.name, file.digest(), options, clean_tags(options.tags))
        write = _import_copy if copies.is_copy(file) else _import_rows
        return write(writer, collection_row, file, options, named)


def _undo(writer: Writer, options: FileImport) -> ImportReport:
    """Take back an import. If its file is still there, that helps to tell which one is meant."""
    content = ""
    with suppress(InvalidInputError), open_input(options.path, None) as file:
        content = file.digest()
    named = Named.of(name_of(options.path), content, options, clean_tags(options.tags))
    report = undoable.undo_named(target(writer, options.collection), named, dry_run=options.dry_run)
    writer.show(options.collection)
    return report


def _import_copy(
    writer: Writer,
    collection_row: CollectionRow,
    file: InputFile,
    options: FileImport,
    named: Named,
) -> ImportReport:
    """Import a complete copy. Its rules come first, so that no hidden sentence is ever shown."""
    with copies.opened(file) as (rules, rest):
        collection_row.require_kind(rules.settings.kind)

        def import_rest(dry_run: bool) -> ImportReport:
            if not rest.size:
                return ImportReport([], 0, 0, {}, already_imported=False)
            chosen = replace(options, dry_run=dry_run)
            return _import_rows(writer, collection_row, rest, chosen, named)

        report = import_rest(dry_run=True)
        with writer.database.read(SCAN_TIMEOUT) as tx:
            old, new, notes = merging.plan(tx, collection_row, rules)
            effects = side_effects.of_settings(tx, options.collection, old.settings, new.settings)
        if not options.dry_run:
            if new != old:
                merge = partial(merging.apply, copied=rules)
                writer.change(collection_row.collection, merge, CHUNK_TIMEOUT)
            report = import_rest(dry_run=False)
    if report.already_imported and new != old:
        notes.append("Its sentences were imported before, and are not added again.")
        report = replace(report, already_imported=False)
    return replace(report, notes=[*notes, *report.notes], side_effects=list(effects.values()))


def _import_rows(
    writer: Writer,
    collection_row: CollectionRow,
    file: InputFile,
    options: FileImport,
    named: Named,
) -> ImportReport:
    """Import a file of searches or items, in the way that suits it and the options."""
    on_progress, tags = options.progress, clean_tags(options.tags)
    file.on_progress = partial(on_progress, "checking")
    if collection_row.is_catalogue:
        records = partial(open_records, file, options)
        items = ItemReader(file.name, records, collection_row.text_rules, options, tags)
        return import_items(writer, collection_row.collection, items, options)
    with ExitStack() as stack:
        job = ImportJob(writer, collection_row, file, options, stack, tags, options.dry_run, named)
        reader = RowReader(file, collection_row.text_rules, options)
        if options.source is not None:
            return _replace_source(job, reader, options.source, options.force, on_progress)
        if options.learned and not options.again and reader.open().is_by_line:
            return _import_log(job, f"{reader.fingerprint} {sorted(tags)}", on_progress)
        return ResumableImport(job).run(on_progress, again=options.again)


def _replace_source(
    job: ImportJob, reader: RowReader, source: str, force: bool, on_progress: OnProgress
) -> ImportReport:
    """Make the source equal to the file's rows, and report the difference."""
    key, name = job.collection_row.text_rules.key, job.collection_row.collection
    rows = (ImportedRow.of(row, key(row.text), job.tags, learned=False) for row in reader)
    progress = partial(on_progress, "writing")
    access, staging = target(job.writer, name), job.stack.enter_context(closing(Staging(rows)))
    outcome = replacing_sources.replace_staged(
        access, source, staging, force=force, dry_run=job.dry_run, on_progress=progress
    )
    job.writer.show(name)
    merged = outcome.changed + outcome.unchanged + outcome.merged
    skipped = reader.skipped + Counter(
        {"a count of zero, or waiting for visitors": outcome.skipped}
    )
    return ImportReport(
        reader.notes,
        outcome.added,
        merged,
        dict(skipped),
        already_imported=False,
        replaced=replace(outcome, skipped=skipped.total()),
        sample=reader.sample,
        warning=job.warning_of_another_import(reader),
        hidden=hidden_counts.of_rows(access, staging, is_written=not job.dry_run),
    )


def _import_log(job: ImportJob, reading: str, on_progress: OnProgress) -> ImportReport:
    """Import the lines that a log has gained, after finishing an interrupted import of it."""
    log = GrowingLog(job.writer, job.collection_row.collection, job.file, reading)
    latest = log.latest
    resumed = None
    # Without new lines, this also runs for a finished stretch, to report it as already imported.
    if latest and not (log.new_lines and job.is_finished(latest.identity)):
        lines = range(latest.after + 1, latest.last + 1)
        resumed = ResumableImport(job, lines, latest.identity).run(on_progress, again=False)
        if not log.new_lines:
            return resumed
    new = ResumableImport(job, log.new_lines)
    if new.rows and not job.dry_run:
        log.begin(new.identity, without_last_line=UNFINISHED in new.skipped)
    report = new.run(on_progress, again=False)
    if latest:
        report.notes.append(f"The first {latest.last:,} lines were imported before.")
    if resumed is None:
        return report
    skipped = dict(Counter(report.skipped) + Counter(resumed.skipped))
    added, merged = report.added + resumed.added, report.merged + resumed.merged
    # Both stretches may hold the same sentence, so their numbers of hidden ones are not added up.
    hidden = dict(Counter(report.hidden) | Counter(resumed.hidden))
    return replace(report, added=added, merged=merged, skipped=skipped, hidden=hidden)
