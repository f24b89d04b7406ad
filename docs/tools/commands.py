"""The reference of the commands, from their help."""

import inspect
import re
from collections.abc import Iterator

import click

from autocomplete.cli import cli
from autocomplete.cli.help_pages import CommandWithExample, GroupInSections
from docs.tools.markdown import code, names, table


def page() -> Iterator[str]:
    yield "# Commands"
    yield (
        "`autocomplete COMMAND --help` prints what this page says. Results go to standard output, "
        "and progress and errors go to standard error. Only `serve`, `suggest`, `type`, `explain` "
        "and `commit --typed` load a collection into memory, so the other commands are quick "
        "however large it is."
    )
    yield (
        "Every command takes `--config FILE` and `--database-url URL`, which say where its "
        "[settings](settings.md) and its database are. In an app with the Flask extension, "
        "`flask autocomplete COMMAND` runs any command but `serve` on the app's own database."
    )
    assert isinstance(cli, GroupInSections)
    for title, commands in cli.sections.items():
        yield f"## {title}"
        for command in commands:
            for name, each in with_subcommands(command):
                yield from _described(name, each)


def with_subcommands(command: click.Command) -> Iterator[tuple[str, CommandWithExample]]:
    """Yield the command with its name, or for a group each of its commands."""
    if isinstance(command, click.Group):
        for subcommand in command.commands.values():
            for name, each in with_subcommands(subcommand):
                yield f"{command.name} {name}", each
    else:
        assert isinstance(command, CommandWithExample)
        yield str(command.name), command


def _described(name: str, command: CommandWithExample) -> Iterator[str]:
    context = click.Context(command)
    arguments = [each for each in command.params if isinstance(each, click.Argument)]
    yield f"### {name}"
    yield f"`{' '.join(['autocomplete', name, *(_argument(each) for each in arguments)])}`"
    yield inspect.cleandoc(command.help or "")
    yield table(
        ["Option", "Meaning"],
        (
            _option(each, context)
            for each in command.params
            if isinstance(each, click.Option) and each.expose_value
        ),
    )
    yield code("console", command.example)


def _argument(argument: click.Argument) -> str:
    name = str(argument.name).upper() + ("..." if argument.nargs < 0 else "")
    return argument.metavar or (name if argument.required else f"[{name}]")


def _option(option: click.Option, context: click.Context) -> list[str]:
    """Return an option's flags and its meaning, with its choices and its default."""
    if not option.help:
        raise ValueError(
            f"The option {option.opts[0]} of {context.command.name} needs a help text."
        )
    flags = names([*option.opts, *option.secondary_opts])
    meaning = re.sub(r"\[default: (.*)\]", r"Default: \1.", option.help)
    if isinstance(option.type, click.Choice):
        meaning += f" Choices: {names(option.type.choices)}."
    if option.show_default:
        meaning += f" Default: `{option.default}`."
    return [flags, meaning.replace("*", "\\*")]
