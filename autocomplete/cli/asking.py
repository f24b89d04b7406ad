"""Asking before a command deletes data, lowers a threshold or publishes, as a side effect."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, TypeVar

import click

from autocomplete.cli.common import confirm, note, plural
from autocomplete.results import ImportReport, Preview

if TYPE_CHECKING:
    from autocomplete.history import Autocomplete

T = TypeVar("T")

yes_option = click.option(
    "--yes", is_flag=True, help="Do not ask for confirmation. It asks only in a terminal."
)


def is_attended() -> bool:
    return sys.stdin.isatty()


@contextmanager
def after_asking(
    history: "Autocomplete",
    collection: str,
    dry_run: Callable[[], T],
    warnings_of: Callable[[T], Sequence[str]],
    *,
    may_ask: bool,
) -> Iterator[None]:
    """Run the block. If the dry run gives warnings, ask first, and then keep to that plan."""
    from autocomplete.features.plans.following import Planner

    planner = Planner(history.runtime.database, [collection], dry_run)
    if may_ask:
        answer, plan = planner.plan()
        if warnings := warnings_of(answer):
            note("\n".join(warnings))
            confirm("Go on?")
            with planner.following(plan):
                yield
            return
    yield


def warnings_of_import(report: ImportReport) -> list[str]:
    removed = report.replaced.removed if report.replaced else 0
    removal = f"This removes {plural(removed, 'stored row')} that the new ones lack."
    return report.side_effects + [removal] * bool(removed)


def in_words(seen: Preview) -> list[str]:
    """Return the lines that say what a previewed change would do."""
    lines = [f"It would hide {plural(seen.hides, 'sentence')}, and delete {seen.deletes:,}."]
    if seen.reveals:
        lines.append(f"It would reveal {plural(seen.reveals, 'hidden sentence')}.")
    for setting, records in seen.erases.items():
        lines.append(f"The lower {setting} would erase {plural(records, 'record')}.")
    return lines + seen.side_effects


def warnings_of_emptying(seen: Preview) -> list[str]:
    return [f"This removes {plural(seen.deletes, 'sentence')} for good.", *seen.side_effects]
