"""The options and the output that commands share."""

import json
from collections.abc import Callable, Iterable
from dataclasses import MISSING, replace
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar, get_args

import click

from autocomplete.actors import acting
from autocomplete.arguments import Declared, declared
from autocomplete.cli.help_pages import CommandWithExample
from autocomplete.errors import InvalidInputError
from autocomplete.results import CollectionKind

if TYPE_CHECKING:
    from sqlalchemy import Engine

    from autocomplete.history import Autocomplete
    from autocomplete.settings import Settings

F = TypeVar("F", bound=Callable[..., Any])


def _stack(*decorators: Callable[[Any], Any]) -> Callable[[F], F]:
    """Combine decorators into one, which acts as if they were written in this order."""

    def apply(function: F) -> F:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return apply


def _remember(context: click.Context, option: click.Parameter, value: str | None) -> None:
    if value is not None:
        context.meta[str(option.name)] = value


def _remembered(*names: str, **details: Any) -> Callable[[Any], Any]:
    """Declare an option whose value is kept in the context, and not passed to the command."""
    return click.option(*names, expose_value=False, callback=_remember, **details)


# These options are accepted before and after the subcommand.
remember_options = _stack(
    _remembered("--config", metavar="FILE", help="Read the settings from this TOML file."),
    _remembered(
        "--database-url",
        metavar="URL",
        help="Use this database.  [default: sqlite:///autocomplete.db]",
    ),
)
collection_option = click.option(
    "--collection",
    default="default",
    metavar="NAME",
    show_default=True,
    help="Work on this collection.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def options_of(
    declaration: type, only: str | None = None, *, without: str = "", **instead: Any
) -> Callable[[F], F]:
    """Declare an option for each optional argument of the declaration.

    `only` and `without` name some of them, with spaces between the names. `instead` changes what
    their `Argument` says, such as the help.
    """
    chosen = [
        each._replace(argument=replace(each.argument, **instead))
        for each in declared(declaration)
        if only is None or each.name in only.split()
        if each.default is not MISSING and each.name not in without.split()
    ]
    return _stack(*map(_option, chosen))


def _option(field: Declared) -> Callable[[Any], Any]:
    """Return the option for one declared argument."""
    name, kind, default, argument = field
    flags = filter(None, [f"--{name.replace('_', '-')}", argument.other_flag, name])
    usual = argument.default_in_words
    details: dict[str, Any] = {"help": argument.help + (f"  [default: {usual}]" if usual else "")}
    kind = (get_args(kind) or [kind])[0]  # The others are None, or types that only Python has.
    if kind is bool:
        details["is_flag"] = True
    elif argument.is_repeatable:
        details |= {"multiple": True, "callback": _joined}
    else:
        choices = get_args(kind)
        details |= {"type": click.Choice(choices) if choices else kind}
        details |= {} if default is None else {"default": default, "show_default": True}
    return click.option(*flags, metavar=argument.metavar, **details)


def _joined(context: click.Context, option: click.Parameter, given: tuple[str, ...]) -> str | None:
    return ",".join(given) if given else None


def tags_option(purpose: str, *names: str) -> Callable[[F], F]:
    """Declare an option that takes a comma-separated list of tags, and may be repeated."""
    return click.option(
        *(names or ("--tags", "--tag", "tags")),
        metavar="TAGS",
        multiple=True,
        callback=_joined,
        help=purpose,
    )


scope_options = _stack(
    tags_option("Suggest only what was counted under one of these tags."),
    tags_option("Put first what was counted under one of these tags.", "--prefer"),
)

kind_option = click.option(
    "--kind",
    type=click.Choice(get_args(CollectionKind)),
    default="searches",
    show_default=True,
    help="Say what the collection holds. A collection of items is a catalogue.",
)

encoding_option = click.option(
    "--encoding", metavar="NAME", help="Read the file in this encoding.  [default: UTF-8]"
)


def command(
    name: str | None = None, *, example: str, cls: type[CommandWithExample] = CommandWithExample
) -> Callable[[Callable[..., Any]], click.Command]:
    """Declare a click command that also accepts `--config` and `--database-url`.

    Its help ends with the `example`, which starts with the command's name. The tests run it.
    """
    return lambda function: click.command(name, cls, example=example)(remember_options(function))


class Host(NamedTuple):
    """A Flask app's database and settings.

    Under `flask autocomplete`, the commands use them.
    """

    database: "str | Engine"
    settings: "Settings"
    history: "Autocomplete | None" = None
    """A history that is open already. The pytest fixture puts its own here."""


def _host() -> Host | None:
    """Return the host app's configuration, or None outside Flask or if `--config` was given."""
    meta = click.get_current_context().meta
    return meta["host"]() if "host" in meta and "config" not in meta else None


def settings_loader(**flags: Any) -> "Callable[[], Settings]":
    """Return a function that reads the running command's settings, also in another process.

    Flags that are not None override all else.
    """
    from autocomplete.setting_sources import load_settings
    from autocomplete.settings import Settings, validate

    meta = click.get_current_context().meta
    flags["database_url"] = meta.get("database_url")
    if host := _host():
        given = {name: value for name, value in flags.items() if value is not None}
        return partial(validate, Settings, host.settings.part(Settings) | given)
    return partial(load_settings, meta.get("config"), **flags)


def current_settings(**flags: Any) -> "Settings":
    """Return the running command's settings. Flags that are not None override all else."""
    return settings_loader(**flags)()


def current_database() -> "str | Engine":
    """Return the host app's database, or else the URL from the flags and the settings."""
    host, is_named = _host(), "database_url" in click.get_current_context().meta
    return host.database if host and not is_named else current_settings().database_url


def open_history(*cached: str) -> "Autocomplete":
    """Open the service until the command ends. Only the named collections get a replica."""
    from autocomplete.history import Autocomplete
    from autocomplete.settings import HistorySettings, new_default_file

    context = click.get_current_context()
    context.with_resource(acting("command"))
    if (host := _host()) and host.history:
        return host.history
    options = current_settings().part(HistorySettings) | {"collections": list(cached)}
    database = current_database()
    new_file = new_default_file(database)
    history = context.with_resource(Autocomplete(database, **options))
    if error := history.runtime.error_at_start:
        raise error
    if new_file:
        note(
            f"Created the new database {new_file}. If you meant another one, pass --database-url "
            'or --config, or for a Flask app run "flask autocomplete".'
        )
    return history


def open_for_suggestions(*names: str) -> "Autocomplete":
    """Open the service with replicas of these collections, and of their `phrases_from`."""
    sources = [
        each.settings["phrases_from"] for each in open_history().collections() if each.name in names
    ]
    return open_history(*names, *filter(None, sources))


def parse_pairs(pairs: Iterable[str]) -> dict[str, str | None]:
    """Parse `KEY=VALUE` arguments. `KEY=` and `KEY=default` give None, which means the default."""
    from autocomplete.setting_sources import refuse_process_settings

    settings: dict[str, str | None] = {}
    for pair in pairs:
        key, equals, value = pair.partition("=")
        if not equals or key in ("self", "collection"):
            raise InvalidInputError(f"{json.dumps(pair)} is not a setting. Write KEY=VALUE.")
        settings[key] = None if value in ("", "default") else value
    refuse_process_settings(settings)
    return settings


def one_line(text: str) -> str:
    """Escape tabs, line breaks and unusual spaces, which an exact collection's text may hold."""
    return "".join(ascii(c)[1:-1] if c.isspace() and c != " " else c for c in text)


def note(message: str) -> None:
    """Print a remark to standard error, so that it stays out of piped output."""
    click.echo(message, err=True)


def confirm(question: str) -> None:
    """Ask a question on standard error, and end the command unless the answer is yes."""
    try:
        click.confirm(question, abort=True, err=True)
    except click.Abort:
        raise click.ClickException(
            "Nothing was changed. Pass --yes to skip the question."
        ) from None


def plural(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def print_json(value: object) -> None:
    from pydantic_core import to_jsonable_python

    click.echo(json.dumps(to_jsonable_python(value), ensure_ascii=False))


def print_table(header: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    """Print aligned columns. They wrap to fit a terminal, and get ample width in a pipe."""
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=None, pad_edge=False)
    for name in header:
        table.add_column(Text(name), overflow="fold")
    for row in rows:
        table.add_row(*(Text(one_line(str(cell))) for cell in row))  # Text, so never markup.
    console = Console()
    (console if console.is_terminal else Console(width=1000)).print(table)


def as_one_line_of_json(value: object) -> str:
    return one_line(json.dumps(value, ensure_ascii=False))
