"""How `--help` is laid out: commands are listed in sections, and each one shows an example."""

from collections.abc import Mapping, Sequence
from enum import StrEnum
from typing import Any

import click

Sections = Mapping[str, Sequence[click.Command]]
"""Commands in the order in which to list them, under the titles of their sections."""


def summary_of(command: click.Command) -> str:
    """Return the whole first sentence of a command's help."""
    return command.get_short_help_str(limit=1000)


class CommandWithExample(click.Command):
    """A command whose help ends with an example of its use."""

    def __init__(self, *arguments: Any, example: str, **options: Any) -> None:
        """Take click's arguments, and the `example` without the word "autocomplete"."""
        super().__init__(*arguments, **options)
        self.example = f"autocomplete {example}"

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Example"):
            # It is written without wrapping, so that it can be copied as one line.
            formatter.write(f"  {self.example}\n")


class GroupInSections(click.Group):
    """A group whose help lists its commands by task, and not in alphabetical order."""

    def __init__(self, *arguments: Any, sections: Sections, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.sections = sections
        for commands in sections.values():
            for command in commands:
                self.add_command(command)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, self.commands))
        for title, commands in self.sections.items():
            with formatter.section(title):
                formatter.write_dl(
                    [(str(each.name).ljust(width), summary_of(each)) for each in commands]
                )

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        formatter.write_paragraph()
        formatter.write_text(
            f'Run "{ctx.command_path} COMMAND --help" for the options of a command and an example.'
        )


class Section(StrEnum):
    """The headings under which `autocomplete --help` lists the commands."""

    START = "Start here"
    SET_UP = "Set up"
    SEE = "See what is searched for"
    DECIDE = "Decide what is suggested"
    EDIT = "Edit sentences"
    MATCHING = "Improve the matching"
    FEEDS = "Keep catalogues and sources up to date"
    PERSON = "Handle one person's data"
