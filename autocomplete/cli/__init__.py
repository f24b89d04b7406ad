"""The `autocomplete` command. Each subcommand is a few lines around a library call.

A command imports what is slow when it runs, so that `--help` and mistakes are answered at once.
"""

import io
import os
import sys

import click

from autocomplete.cli import collections, db, files, lists, moderation, reports, serving, typing_
from autocomplete.cli.common import remember_options
from autocomplete.errors import AutocompleteError


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="searchbox-autocomplete")
@remember_options
def cli() -> None:
    """Search-box suggestions that learn from every search."""


for module in (serving, typing_, files, moderation, lists, reports, collections, db):
    for command in module.COMMANDS:
        cli.add_command(command)


def main(arguments: list[str] | None = None) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", newline="")
    try:
        cli(arguments, prog_name="autocomplete")
    except AutocompleteError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        where = f" ({os.fsdecode(error.filename)})" if error.filename else ""
        sys.exit(f"Error: {error.strerror or error}{where}.")
