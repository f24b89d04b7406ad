"""The commands for the synonyms."""

import os

import click

from autocomplete.cli.common import (
    collection_option,
    command,
    encoding_option,
    json_option,
    open_history,
    plural,
    print_json,
)
from autocomplete.cli.help_pages import Section


@command("set-synonyms", example="set-synonyms 'sofa, couch' 'shoe => boot, clog'")
@click.argument("lines", metavar="[GROUP]...", nargs=-1)
@click.option(
    "--from",
    "path",
    metavar="FILE",
    help="Read this file, which is in Solr's format, or is JSON from Algolia or from synonyms "
    "--json.",
)
@encoding_option
@click.option("--clear", is_flag=True, help="Remove all synonyms.")
@collection_option
def set_synonyms(
    lines: tuple[str, ...], path: str | None, encoding: str | None, clear: bool, collection: str
) -> None:
    """Replace all synonyms.

    The members of a GROUP such as "sofa, couch" find each other. In "shoe => boot, clog", the left
    side finds the right side, but not the other way round.
    """
    from autocomplete.features.matching import solr

    if clear == bool(lines or path is not None):
        raise click.UsageError("Give either a GROUP or --from FILE, or else --clear.")
    if len(lines) == 1 and path is None and os.path.isfile(lines[0]):
        path, lines = lines[0], ()
    groups = [*map(solr.parse, lines), *(() if path is None else solr.read(path, encoding))]
    stored = open_history().set_synonyms(groups, collection)
    click.echo(f"There {'is' if stored == 1 else 'are'} now {plural(stored, 'group')} of synonyms.")


@command(example="synonyms")
@collection_option
@json_option
def synonyms(collection: str, as_json: bool) -> None:
    """Print the synonyms, in Solr's format."""
    from autocomplete.features.matching import solr

    groups = open_history().synonyms(collection)
    if as_json:
        print_json({"groups": groups})
    else:
        for group in groups:
            click.echo(solr.to_line(group))


COMMANDS = {Section.MATCHING: [set_synonyms, synonyms]}
