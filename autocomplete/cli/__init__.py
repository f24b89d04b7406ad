"""The `autocomplete` command. Each subcommand is a few lines around a library call.

A command imports what is slow when it runs, so that `--help` and mistakes are answered at once.

A command's docstring is its `--help` text. A feature lists its own commands in `COMMANDS`.
"""

import io
import os
import sys
from collections.abc import Callable
from typing import Any

import click

from autocomplete.cli import collections, db, serving
from autocomplete.cli.common import Host, remember_options
from autocomplete.cli.help_pages import GroupInSections, Section
from autocomplete.errors import AutocompleteError
from autocomplete.installed import feature_modules

_OF_THE_CORE: dict[Section, list[click.Command]] = {
    Section.START: [serving.serve, serving.suggest, serving.commit],
    Section.SET_UP: [collections.collections, db.db],
}
_LISTS = [_OF_THE_CORE, *(module.COMMANDS for module in feature_modules("commands"))]
_SECTIONS = {
    section.value: [command for listed in _LISTS for command in listed.get(section, [])]
    for section in Section
}
_FIRST_STEPS = ["serve", "import", "suggest", "commit", "explain"]
_SECTIONS[Section.START].sort(key=lambda command: _FIRST_STEPS.index(str(command.name)))


@click.group(
    cls=GroupInSections,
    sections=_SECTIONS,
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="searchbox-autocomplete")
@remember_options
def cli() -> None:
    """Search-box suggestions that learn from every search."""


def for_a_host(host: Callable[[], Host]) -> click.Group:
    """Return the commands as a group for `flask`, using the host app's database and settings.

    `serve` is left out, because serving is the host's own job.
    """

    class HostsGroup(GroupInSections):
        """A group whose commands run inside the application context of the host's Flask app."""

        def invoke(self, ctx: click.Context) -> Any:
            from flask.cli import with_appcontext

            ctx.meta["host"] = host
            try:
                return with_appcontext(super().invoke)(ctx)
            except (AutocompleteError, OSError) as error:
                raise click.ClickException(_described(error)) from None

    sections = {
        title: [each for each in commands if each is not serving.serve]
        for title, commands in _SECTIONS.items()
    }
    return HostsGroup("autocomplete", sections=sections, help=cli.help)


def _described(error: AutocompleteError | OSError) -> str:
    """Return the error as one line for the user, with the file's name if it has one."""
    if isinstance(error, AutocompleteError):
        return str(error)
    where = f" ({os.fsdecode(error.filename)})" if error.filename else ""
    return f"{error.strerror or error}{where}."


def main(arguments: list[str] | None = None) -> None:
    """Run the command line. An expected error ends it with a message instead of a traceback."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", newline="")
    try:
        cli(arguments, prog_name="autocomplete")
    except (AutocompleteError, OSError) as error:
        sys.exit(f"Error: {_described(error)}")
