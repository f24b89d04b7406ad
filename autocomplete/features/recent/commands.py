"""The commands for a user's recent searches."""

import click

from autocomplete.cli.common import (
    collection_option,
    command,
    json_option,
    one_line,
    open_history,
    print_json,
)
from autocomplete.cli.help_pages import Section


@command(example="recent user-17")
@click.argument("user")
@click.argument("prefix", default="")
@click.option("--limit", default=5, show_default=True, help="Print up to this many searches.")
@collection_option
@json_option
def recent(user: str, prefix: str, limit: int, collection: str, as_json: bool) -> None:
    """Print a user's latest searches.

    With PREFIX, it prints only those that start with that text.
    """
    found = open_history().recent(user, prefix, limit, collection)
    if as_json:
        print_json({"recent": found})
    else:
        for text in found:
            click.echo(one_line(text))


@command("remove-recent", example="remove-recent user-17 'oak desk'")
@click.argument("user")
@click.argument("text")
@collection_option
def remove_recent(user: str, text: str, collection: str) -> None:
    """Remove one of a user's latest searches."""
    removed = open_history().remove_recent(user, text, collection)
    click.echo("Removed." if removed else "That search is not among the user's latest.")


COMMANDS = {Section.PERSON: [recent, remove_recent]}
