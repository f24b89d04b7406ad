"""The commands for keeping rules in a file."""

from contextlib import nullcontext
from functools import partial
from pathlib import Path

import click

from autocomplete.cli.asking import is_attended
from autocomplete.cli.common import (
    as_one_line_of_json,
    command,
    confirm,
    json_option,
    note,
    one_line,
    open_history,
    plural,
    print_json,
    remember_options,
)
from autocomplete.cli.help_pages import GroupInSections, Section
from autocomplete.results import RuleChange

_file_argument = click.argument(
    "file", type=click.Path(exists=True, dir_okay=False, path_type=Path)
)
_only_option = click.option(
    "--collection", metavar="NAME", help="Work only on this collection.  [default: all]"
)


def _line(change: RuleChange) -> str:
    """Return a change as one line, which starts with +, - or ~ as in a diff."""
    before, after = change.before, change.after
    is_replaced = change.rule == "setting" or (before and after)
    sign = "~" if is_replaced else "+" if after else "-"
    name = change.name if change.rule == "setting" else as_one_line_of_json(change.name)
    start = f"{sign} {change.collection}: {change.rule} {name}"
    if is_replaced:
        return f"{start}: {as_one_line_of_json(before)} -> {as_one_line_of_json(after)}"
    return start if (before or after) is True else f"{start} {as_one_line_of_json(before or after)}"


def _print(changes: list[RuleChange], as_json: bool) -> None:
    """Print the changes, and their warnings to standard error."""
    if as_json:
        print_json({"changes": changes})
    for change in changes:
        if not as_json:
            click.echo(_line(change))
        if change.warning:
            note(f"Warning: {change.collection}, {one_line(change.name)}: {change.warning}")


@command(example="rules dump")
@_only_option
def dump(collection: str | None) -> None:
    """Print the settings, blocks, allowed words, synonyms and pins as TOML."""
    click.echo(open_history().dump_rules(collection), nl=False)


@command(example="rules diff rules.toml")
@_file_argument
@_only_option
@json_option
def diff(file: Path, collection: str | None, as_json: bool) -> None:
    """Print what applying a rules file would change.

    It exits with status 1 if anything would change.
    """
    changes = open_history().apply_rules(file, dry_run=True, collection=collection)
    _print(changes, as_json)
    if changes:
        click.get_current_context().exit(1)
    note("The rules are as the file says.")


@command(example="rules apply rules.toml")
@_file_argument
@_only_option
@click.option(
    "--yes",
    is_flag=True,
    help="Do not ask. Outside a terminal, it asks only before deleting sentences.",
)
@json_option
def apply(file: Path, collection: str | None, yes: bool, as_json: bool) -> None:
    """Make the rules in the database equal to those in a file.

    Counts stay, and so do the collections that the file does not name.
    """
    from autocomplete.features.plans.following import Planner

    history = open_history()
    dry_run = partial(history.apply_rules, file, dry_run=True, collection=collection)
    planner = Planner(history.runtime.database, [collection] if collection else None, dry_run)
    changes, plan = planner.plan()
    _print(changes, as_json)
    is_risky = any(each.warning for each in changes if each.rule == "setting")
    must_ask = not yes and (any(each.deletes for each in changes) or (is_risky and is_attended()))
    if must_ask:
        confirm("Apply the rules all the same?")
    with planner.following(plan) if must_ask else nullcontext():
        applied = history.apply_rules(file, collection=collection)
    note(f"Applied {plural(len(applied), 'change')}.")


@click.group(cls=GroupInSections, sections={"Commands": [dump, diff, apply]})
@remember_options
def rules() -> None:
    """Keep settings, blocks, synonyms and pins in a file."""


COMMANDS = {Section.SET_UP: [rules]}
