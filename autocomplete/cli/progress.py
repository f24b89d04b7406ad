"""What the commands that import a file print while they run, and at their end."""

import gc
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

import click

from autocomplete.cli.common import note, plural
from autocomplete.results import ImportReport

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


def print_report(path: str, report: ImportReport, dry_run: bool) -> None:
    """Print one line on the outcome of an import, and then its notes."""
    from autocomplete.features.contributions import hidden_counts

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
        note(f"Warning: {report.warning}")
