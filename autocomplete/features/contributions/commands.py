"""The commands for sources."""

from functools import partial

import click

from autocomplete.cli.asking import after_asking, in_words, is_attended, yes_option
from autocomplete.cli.common import (
    collection_option,
    command,
    json_option,
    open_history,
    plural,
    print_json,
    print_table,
)
from autocomplete.cli.help_pages import Section


@command(example="sources")
@collection_option
@json_option
def sources(collection: str, as_json: bool) -> None:
    """List the sources, which are named imports that you replace as a whole."""
    found = open_history().sources(collection)
    if as_json:
        print_json({"sources": found})
    else:
        rows = [[each.name, each.sentences, each.replaced_at] for each in found]
        print_table(["source", "sentences", "replaced"], rows)


@command("remove-source", example="remove-source featured")
@click.argument("name")
@collection_option
@yes_option
def remove_source(name: str, collection: str, yes: bool) -> None:
    """Take back all that a source has added."""
    history = open_history()
    preview = partial(history.runtime.removals.of_source, collection, name)
    with after_asking(history, collection, preview, in_words, may_ask=is_attended() and not yes):
        removed = history.remove_source(name, collection)
    click.echo(f"Took back its counts of {plural(removed, 'sentence')}.")


COMMANDS = {Section.FEEDS: [sources, remove_source]}
