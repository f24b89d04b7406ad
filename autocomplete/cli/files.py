"""The commands that read or write files: `import`, `export`, `evaluate` and those for sources."""

import gc
import os
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any, get_args

import click

from autocomplete.cli.common import (
    collection_option,
    command,
    item_options,
    json_option,
    note,
    open_history,
    parse_pairs,
    plural,
    print_json,
    print_table,
    read_options,
    row_options,
)
from autocomplete.formats.columns import ReadOptions
from autocomplete.results import ExportFormat, ImportReport

if TYPE_CHECKING:
    from autocomplete.evaluation import Score

_FIGURES = ("MRR@10", "success@3", "keystrokes saved")
_COMPARED = ("matches=prefix", "matches=prefix,word,typo,tail")
_COMPARED_WITH_A_CATALOGUE = ("phrases_from=none", "phrases_from=catalogue")
_OBJECTS_BETWEEN_COLLECTIONS = 200_000


@contextmanager
def progress_bar() -> Iterator[Callable[[str, int, int], None]]:
    """Give a progress callback that draws a bar on standard error, if that is a terminal."""
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("Reading", total=None)
        yield lambda stage, done, total: bar.update(
            task, description=stage.capitalize(), completed=done, total=total
        )


@contextmanager
def infrequent_garbage_collection() -> Iterator[None]:
    """Run the garbage collector less often within the block.

    Rows hold no reference cycles, and looking for some would take an eighth of an import's time.
    """
    usual = gc.get_threshold()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


def describe_skipped(skipped: Mapping[str, int]) -> str:
    """Return a phrase such as "3 skipped (empty: 2, a bad row: 1)"."""
    reasons = ", ".join(f"{reason}: {rows:,}" for reason, rows in skipped.items())
    return f"{sum(skipped.values()):,} skipped" + (f" ({reasons})" if reasons else "")


@command("import", example="import searches.csv --dry-run")
@click.argument("paths", metavar="FILE...", nargs=-1, required=True)
@collection_option
@read_options
@row_options
@item_options
@click.option(
    "--force", is_flag=True, help="Go on even if the source would lose over half of its sentences."
)
@click.option("--again", is_flag=True, help="Add a file that has been imported before.")
@click.option("--undo", is_flag=True, help="Take back the counts of an earlier import of FILE.")
@click.option("--dry-run", is_flag=True, help="Report what would happen, and write nothing.")
def import_(paths: tuple[str, ...], collection: str, dry_run: bool, **options: Any) -> None:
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
        print_report(path, run(path, dry_run), dry_run)


def print_report(path: str, report: ImportReport, dry_run: bool) -> None:
    """Print one line on the outcome of an import, and then its notes."""
    from autocomplete.importing import hidden_counts

    if report.already_imported:
        click.echo(f"{path}: already imported, so nothing was added. Pass --again to add it again.")
        return
    outcome = (
        f"{report.added:,} added, {report.merged:,} merged, {describe_skipped(report.skipped)}"
    )
    if done := report.replaced:
        kinds = ("added", "changed", "removed", "unchanged", "merged")
        counts = ", ".join(f"{getattr(done, kind):,} {kind}" for kind in kinds)
        outcome = f"{counts}, {describe_skipped(report.skipped)}"
    if report.taken_back:
        outcome = f"took back the counts of {plural(report.taken_back, 'row')}"
    remark = " Dry run: nothing was written." if dry_run else ""
    click.echo(f"{path}: {outcome}.{remark}")
    for line in [*hidden_counts.in_words(report.hidden), *report.notes]:
        click.echo(f"  {line}")
    if report.warning:
        note(f"Warning: {report.warning} The same command with --undo takes the import back.")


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


@command(example="evaluate log.csv --compare matches=prefix --compare matches=prefix,word,typo")
@click.argument("path", metavar="LOG")
@click.option(
    "--compare",
    multiple=True,
    metavar='"KEY=VALUE ..."',
    help="Score this set of collection settings. Give the option once for each set. By default, "
    "prefix matches are compared with all kinds of match.",
)
@click.option(
    "--split-at",
    type=click.DateTime(),
    metavar="DATE",
    help="Learn from the rows before this date.  [default: the first 80% of the rows]",
)
@click.option(
    "--matching",
    type=click.Choice(["folded", "exact"]),
    default="folded",
    show_default=True,
    help="Folded matching ignores case and accents, and exact matching does not.",
)
@click.option(
    "--typing",
    metavar="WAYS",
    default="clean",
    show_default=True,
    help="Simulate these ways of typing: clean, typo, later-word, reordered, later-typo, joined "
    "or all.",
)
@click.option(
    "--misspellings",
    metavar="FILE",
    help="Also type the misspellings in this file, whose lines have the form wrong->right.",
)
@click.option(
    "--catalogue",
    metavar="FILE",
    help="Use the titles or the feed in this file for phrases_from=catalogue.",
)
@click.option("--no-history", is_flag=True, help="Learn nothing, as on a site's first day.")
@read_options
@json_option
def evaluate(
    path: str,
    compare: tuple[str, ...],
    split_at: datetime | None,
    matching: str,
    typing: str,
    misspellings: str | None,
    catalogue: str | None,
    no_history: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Compare settings by replaying your own log of searches.

    It learns from the earlier part of LOG, and scores the suggestions for the later part. Your
    database is not touched.
    """
    from autocomplete import evaluation, typing_styles
    from autocomplete.model.settings import CollectionSettings

    usual = _COMPARED_WITH_A_CATALOGUE if catalogue else _COMPARED
    labels = compare if len(compare) > 1 else (usual[0], *(compare or usual[1:]))
    sets = {label: parse_pairs(label.split()) for label in labels}
    for settings in sets.values():
        if CollectionSettings().changed(settings).phrases_from not in (
            None,
            catalogue and "catalogue",
        ):
            raise click.UsageError("Give --catalogue FILE, and write phrases_from=catalogue.")
    ways = typing_styles.chosen(typing, misspellings, options["encoding"])
    moment = split_at and split_at.replace(tzinfo=UTC)
    log = evaluation.read_log(path, ReadOptions.of(**options), moment, matching)
    if catalogue:
        log = replace(log, titles=evaluation.read_titles(catalogue, options["encoding"]))
    if no_history:
        log = replace(log, earlier=[], ages=[])
    note("\n".join(log.notes))
    note(f"Learning from {plural(len(log.earlier), 'row')}, scoring {len(log.later):,}.")
    scores = {label: evaluation.evaluate(log, settings, ways) for label, settings in sets.items()}
    if as_json:
        results = [
            {"settings": label, "typing": way, "by_prefix_length": each[way]}
            for way in ways
            for label, each in scores.items()
        ]
        print_json({"learned": len(log.earlier), "scored": len(log.later), "results": results})
        return
    by_length = list(ways) == ["clean"]
    print_table(
        ["prefix" if by_length else "typing", "searches", "settings", *_FIGURES],
        (
            [length if by_length else way, score.searches, label, *_figures(score)]
            for way in ways
            for length in scores[labels[0]][way]
            if by_length or length == "all"
            for label, each in scores.items()
            for score in [each[way][length]]
        ),
    )


def _figures(score: "Score") -> list[str]:
    return [f"{score.mrr:.3f}", f"{score.success_at_3:.1%}", f"{score.keystrokes_saved:.1%}"]


@command(example="sources")
@collection_option
@json_option
def sources(collection: str, as_json: bool) -> None:
    """List the sources, which are named imports that you replace as a whole."""
    found = open_history().sources(collection)
    if as_json:
        print_json({"sources": found})
    else:
        rows = [[each.name, each.sentences, each.replaced_at] for each in found]
        print_table(["source", "sentences", "replaced"], rows)


@command("remove-source", example="remove-source featured")
@click.argument("name")
@collection_option
def remove_source(name: str, collection: str) -> None:
    """Take back all that a source has added."""
    removed = open_history().remove_source(name, collection)
    click.echo(f"Took back its counts of {plural(removed, 'sentence')}.")
