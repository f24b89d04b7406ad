"""The commands `import` and `export`."""

import os
import sys
from functools import partial
from typing import Any, get_args

import click

from autocomplete.cli.asking import after_asking, is_attended, warnings_of_import, yes_option
from autocomplete.cli.common import collection_option, command, open_history, options_of
from autocomplete.cli.help_pages import Section
from autocomplete.cli.progress import infrequent_garbage_collection, print_report, progress_bar
from autocomplete.features.contributions.options import ImportOptions
from autocomplete.results import ExportFormat, ImportReport


@command("import", example="import searches.csv --dry-run")
@click.argument("paths", metavar="FILE...", nargs=-1, required=True)
@collection_option
@options_of(ImportOptions, without="replace")
@yes_option
def import_(
    paths: tuple[str, ...], collection: str, dry_run: bool, yes: bool, **options: Any
) -> None:
    """Add the searches in a file, such as an export from your analytics.

    It reads CSV, TSV, JSON, JSON Lines, xlsx, one search on each line, the output of `uniq -c`, and
    access logs, gzipped or not. The FILE "-" is standard input. If the collection is a catalogue,
    it does what put-items does.
    """
    if options["source"] is not None and len(paths) > 1:
        raise click.UsageError("Each file would replace the last. Give --source one file.")
    history = open_history()

    def run(path: str, dry_run: bool) -> ImportReport:
        with progress_bar() as bar, infrequent_garbage_collection():
            return history.import_file(path, collection, dry_run=dry_run, progress=bar, **options)

    # Check the later files first, so that a bad one stops the command before any is written. A
    # pipe is not checked, because it can be read only once.
    if not dry_run:
        for path in paths[1:]:
            if path != "-" and (os.path.isfile(path) or not os.path.exists(path)):
                run(path, dry_run=True)
    for path in paths:
        may_ask = is_attended() and not (yes or dry_run) and _may_remove_or_loosen(path, options)
        preview = partial(run, path, dry_run=True)
        with after_asking(history, collection, preview, warnings_of_import, may_ask=may_ask):
            print_report(path, run(path, dry_run), dry_run)


def _may_remove_or_loosen(path: str, options: dict[str, Any]) -> bool:
    """Return True for a source or a copy, unless it is a pipe, which can be read only once."""
    from autocomplete.features.files.input_file import open_input
    from autocomplete.features.transfers import copies

    if not os.path.isfile(path):
        return False
    with open_input(path, options["encoding"]) as file:
        return options["source"] is not None or copies.is_copy(file)


@command(example="export --format csv")
@click.option(
    "--format",
    type=click.Choice(get_args(ExportFormat)),
    default="jsonl",
    show_default=True,
    help="Write this format.",
)
@collection_option
def export(format: ExportFormat, collection: str) -> None:
    """Write a collection's sentences to standard output.

    Hidden sentences are included. Only the format "copy" also holds the settings, blocks, allowed
    words and synonyms. CSV and TSV hold only texts, counts and whether a sentence is waiting, so
    importing them shows what a block or a report of no results has hidden.
    """
    open_history().export(sys.stdout, collection, format=format)
    sys.stdout.flush()


COMMANDS = {Section.START: [import_], Section.SEE: [export]}
