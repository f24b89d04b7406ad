"""Choosing how a file is imported: once, as far as a log has grown, as a source, or as items."""

import json
from collections import Counter
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from autocomplete.admin.writer import AdminWriter
from autocomplete.errors import InvalidInputError
from autocomplete.formats import copies
from autocomplete.formats.access_logs import UNFINISHED
from autocomplete.formats.catalogues.item_reader import ItemReader
from autocomplete.formats.catalogues.records import open_records
from autocomplete.formats.columns import ReadOptions
from autocomplete.formats.input_file import InputFile, PathOrFile, open_input
from autocomplete.formats.reader import RowReader
from autocomplete.importing import catalogues, hidden_counts, sources
from autocomplete.importing.access import CHUNK_TIMEOUT, target
from autocomplete.importing.growing_logs import GrowingLog
from autocomplete.importing.resumable import ImportJob, OnProgress, ResumableImport
from autocomplete.importing.staging import Staging
from autocomplete.model.rule_sets import RuleSet
from autocomplete.results import ImportReport, WhyHidden
from autocomplete.store import collection_rows, rule_sets
from autocomplete.store.collection_rows import CollectionRow
from autocomplete.store.imported_rows import ImportedRow


class Mode(NamedTuple):
    """The options of an import that say how rows are written. `ReadOptions` say how to read."""

    tags: tuple[str, ...] = ()
    """Tags that are added to every row's own."""
    source: str | None = None
    """The name of the source whose rows the file replaces, if any."""
    force: bool = False
    """Whether the file may empty that source or the catalogue, or remove over half of it."""
    again: bool = False
    """Whether to add a file even if it has been imported before."""
    dry_run: bool = False
    visitor_secret: str = ""
    replaces_items: bool = False
    """Whether the items that the file lacks are removed from the catalogue."""
    undo: bool = False
    """Whether to take back an earlier import of the file."""


def import_file(
    writer: AdminWriter,
    path: PathOrFile,
    collection: str,
    options: ReadOptions,
    on_progress: OnProgress,
    mode: Mode,
) -> ImportReport:
    """Import one file into a collection, and return a report of what that did.

    Raises InvalidInputError if the file or the options are refused, UnknownCollectionError if there
    is no such collection, and ConflictError if the file clashes with an earlier import.
    """
    if mode.source is not None and (options.learned or mode.again):
        raise InvalidInputError(
            "A source is seeded, and is replaced each time. Leave out --source, or else --again, "
            "--learned, --query-parameter and --visitor-column."
        )
    with writer.database.read() as tx:
        collection_row = collection_rows.one(tx, collection)
    if mode.replaces_items:
        collection_row.require_kind("items")
    if mode.source is not None:
        collection_row.require_kind("searches")
    options.check_for(collection_row.parsed_settings.kind)
    if mode.undo and (mode.source is not None or collection_row.is_catalogue):
        raise InvalidInputError(
            "Only added searches can be taken back. To undo a source or items, import the earlier "
            "file, or remove them."
        )
    with open_input(path, options.encoding) as file:
        write = _import_copy if copies.is_copy(file) else _import_rows
        return write(writer, collection_row, file, options, on_progress, mode)


def _import_copy(
    writer: AdminWriter,
    collection_row: CollectionRow,
    file: InputFile,
    options: ReadOptions,
    on_progress: OnProgress,
    mode: Mode,
) -> ImportReport:
    """Import a complete copy. Its rules come first, so that no hidden sentence is ever shown."""
    with copies.opened(file) as (rules, rest):
        collection_row.require_kind(rules.settings.kind)

        def import_rest(dry_run: bool) -> ImportReport:
            if not rest.size:
                return ImportReport([], 0, 0, {}, already_imported=False)
            chosen = mode._replace(dry_run=dry_run)
            return _import_rows(writer, collection_row, rest, options, on_progress, chosen)

        report = import_rest(dry_run=True)
        if not (mode.dry_run or mode.undo or report.already_imported):
            merge = partial(rule_sets.merge, copied=rules)
            writer.change(collection_row.collection, merge, CHUNK_TIMEOUT)
        report = report if mode.dry_run else import_rest(dry_run=False)
    return replace(report, notes=[_about_the_rules(rules, mode.undo), *report.notes])


def _about_the_rules(rules: RuleSet, is_undo: bool) -> str:
    """Return the note that says which rules a complete copy brings."""
    if is_undo:
        return "The rules that this complete copy has brought stay."
    values = rule_sets.copied_settings(rules)
    settings = ", ".join(f"{name}={json.dumps(value)}" for name, value in values.items())
    return (
        f"This complete copy also brings blocks ({len(rules.blocks):,}), allowed words "
        f"({len(rules.allowed):,}), synonyms ({len(rules.synonyms):,}) and settings "
        f"({settings or 'none'})."
    )


def _import_rows(
    writer: AdminWriter,
    collection_row: CollectionRow,
    file: InputFile,
    options: ReadOptions,
    on_progress: OnProgress,
    mode: Mode,
) -> ImportReport:
    """Import a file of searches or items, in the way that suits it and the mode."""
    file.on_progress = partial(on_progress, "checking")
    if collection_row.is_catalogue:
        records = partial(open_records, file, options)
        items = ItemReader(file.name, records, collection_row.text_rules, options, mode.tags)
        return import_items(writer, collection_row.collection, items, on_progress, mode)
    with ExitStack() as stack:
        how = mode.tags, mode.dry_run, mode.visitor_secret
        job = ImportJob(writer, collection_row, file, options, stack, *how)
        reader = RowReader(file, collection_row.text_rules, options)
        if mode.undo:
            return ResumableImport(job).undo()
        if mode.source is not None:
            return _replace_source(job, reader, mode.source, mode.force, on_progress)
        if options.learned and not mode.again and reader.open().is_by_line:
            return _import_log(job, f"{reader.fingerprint} {sorted(mode.tags)}", on_progress)
        return ResumableImport(job).run(on_progress, again=mode.again)


def import_items(
    writer: AdminWriter, collection: str, reader: ItemReader, on_progress: OnProgress, mode: Mode
) -> ImportReport:
    """Put the reader's items into a catalogue, or replace its items, and report the difference."""
    write = catalogues.put
    if mode.replaces_items:
        write = partial(catalogues.replace, force=mode.force)
    access, hidden = target(writer, collection), Counter[WhyHidden]()
    items = hidden_counts.among_items(reader, hidden_counts.rules_of(access), hidden)
    outcome = write(
        access,
        catalogues.Given(items, f"{reader.name}, line"),
        dry_run=mode.dry_run,
        on_progress=partial(on_progress, "writing"),
    )
    writer.show(collection)
    return ImportReport(
        reader.notes,
        outcome.added,
        outcome.changed + outcome.unchanged,
        dict(reader.skipped),
        already_imported=False,
        replaced=replace(outcome, skipped=reader.skipped.total()),
        sample=reader.sample,
        hidden=dict(hidden),
    )


def _replace_source(
    job: ImportJob, reader: RowReader, source: str, force: bool, on_progress: OnProgress
) -> ImportReport:
    """Make the source equal to the file's rows, and report the difference."""
    key, name = job.collection_row.text_rules.key, job.collection_row.collection
    rows = (ImportedRow.of(row, key(row.text), job.tags, learned=False) for row in reader)
    progress = partial(on_progress, "writing")
    access, staging = target(job.writer, name), job.stack.enter_context(closing(Staging(rows)))
    outcome = sources.replace_staged(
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
