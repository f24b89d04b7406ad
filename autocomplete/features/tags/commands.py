"""The commands that list and drop tags."""

import click

from autocomplete.cli.common import (
    collection_option,
    command,
    json_option,
    open_history,
    print_json,
)
from autocomplete.cli.help_pages import Section


@command("tags", example="tags")
@collection_option
@json_option
def tags_(collection: str, as_json: bool) -> None:
    """List a collection's tags."""
    found = open_history().tags(collection)
    if as_json:
        print_json({"tags": found})
    else:
        for tag in found:
            click.echo(tag)


@command("drop-tag", example="drop-tag sale")
@click.argument("tag")
@collection_option
def drop_tag(tag: str, collection: str) -> None:
    """Remove a tag and the counts under it, but not the sentences."""
    click.echo("Dropped." if open_history().drop_tag(tag, collection) else "There is no such tag.")


COMMANDS = {Section.SEE: [tags_], Section.EDIT: [drop_tag]}
