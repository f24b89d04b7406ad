"""The `autocomplete` command. Each subcommand is a few lines around a library call.

A command imports what is slow when it runs, so that `--help` and mistakes are answered at once.

Each module lists its commands in `COMMANDS`. A command's docstring is its `--help` text.
"""

import io
import os
import sys
from collections.abc import Callable
from typing import Any

import click

from autocomplete.cli import (
    catalogues,
    collections,
    db,
    files,
    lists,
    moderation,
    people,
    reports,
    rules,
    serving,
    typing_,
)
from autocomplete.cli.common import Host, remember_options
from autocomplete.errors import AutocompleteError


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="searchbox-autocomplete")
@remember_options
def cli() -> None:
    """Search-box suggestions that learn from every search."""


_MODULES = (
    serving,
    typing_,
    files,
    catalogues,
    moderation,
    people,
    lists,
    rules,
    reports,
    collections,
    db,
)
for module in _MODULES:
    for command in module.COMMANDS:
        cli.add_command(command)


def for_a_host(host: Callable[[], Host]) -> click.Group:
    """Return the commands as a group for `flask`, using the host app's database and settings.

    `serve` is left out, because serving is the host's own job.
    """

    class HostsGroup(click.Group):
        """A group whose commands run inside the application context of the host's Flask app."""

        def invoke(self, ctx: click.Context) -> Any:
            from flask.cli import with_appcontext

            ctx.meta["host"] = host
            try:
                return with_appcontext(super().invoke)(ctx)
            except (AutocompleteError, OSError) as error:
                raise click.ClickException(_described(error)) from None

    commands = {name: each for name, each in cli.commands.items() if name != "serve"}
    return HostsGroup("autocomplete", commands, help=cli.help)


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
