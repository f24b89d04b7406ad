"""Blocks, allowed words and synonyms."""

import os
from collections.abc import Callable
from functools import wraps
from typing import Any, get_args

import click

from autocomplete.cli.common import (
    collection_option,
    command,
    json_option,
    note,
    one_line,
    open_history,
    plural,
    print_json,
)
from autocomplete.files.columns import Format

_encoding_option = click.option(
    "--encoding", metavar="NAME", help="Of that file.  [default: UTF-8]"
)
_exact_option = click.option(
    "--exact", is_flag=True, help="Only the sentence that equals the text."
)


def _taking_texts(function: Callable[..., None]) -> click.Command:
    """A command whose texts come from its arguments and from a file."""

    @wraps(function)
    def run(texts: tuple[str, ...], path: str | None, **rest: Any) -> None:
        from autocomplete.files.word_lists import read_words

        if not texts and path is None:
            raise click.UsageError("Give a TEXT, or --from FILE.")
        reading = {name: rest.pop(name) for name in ("encoding", "format", "text_column", "sheet")}
        function([*texts, *(() if path is None else read_words(path, **reading))], **rest)

    for option in (
        collection_option,
        click.option("--sheet", metavar="NAME", help="Likewise."),
        click.option("--text-column", metavar="NAME", help="Likewise."),
        click.option("--format", type=click.Choice(get_args(Format)), help="As for import."),
        _encoding_option,
        click.option("--from", "path", metavar="FILE", help="Any file that import reads."),
    ):
        run = option(run)
    argument = click.argument("texts", metavar="[TEXT]...", nargs=-1)
    return command()(argument(run))


@_taking_texts
@_exact_option
@click.option("--dry-run", is_flag=True, help="Only say what it would hide.")
def block(texts: list[str], collection: str, exact: bool, dry_run: bool) -> None:
    """Hide every sentence that holds the word or phrase TEXT."""
    added = open_history().block(texts, collection, exact=exact, dry_run=dry_run)
    blocks, hidden = plural(added, "block"), plural(added.hides, "sentence")
    examples = "".join(f"\n  {one_line(text)}" for text in added.examples)
    effect = f"{hidden}, such as:{examples}" if examples else f"{hidden}."
    if dry_run:
        click.echo(f"Dry run: this would add {blocks} and hide {effect}")
    else:
        click.echo(f"Added {blocks}.")
        note(f"That hides {effect}")


@_taking_texts
@_exact_option
def unblock(texts: list[str], collection: str, exact: bool) -> None:
    """Remove a block."""
    removed = open_history().unblock(texts, collection, exact=exact)
    click.echo(f"Removed {plural(removed, 'block')}.")


@command()
@collection_option
@json_option
def blocks(collection: str, as_json: bool) -> None:
    """List the blocks."""
    found = open_history().blocks(collection)
    if as_json:
        print_json({"blocks": found})
    else:
        for each in found:
            click.echo(one_line(each.text) + "\texact" * each.exact)


@_taking_texts
def allow(texts: list[str], collection: str) -> None:
    """Exempt the word or phrase TEXT from blocks."""
    click.echo(f"Added {plural(open_history().allow(texts, collection), 'exemption')}.")


@_taking_texts
def disallow(texts: list[str], collection: str) -> None:
    """Let blocks apply to TEXT again."""
    click.echo(f"Removed {plural(open_history().disallow(texts, collection), 'exemption')}.")


@command()
@collection_option
@json_option
def allowed(collection: str, as_json: bool) -> None:
    """List what is exempt from blocks."""
    found = open_history().allowed(collection)
    if as_json:
        print_json({"allowed": found})
    else:
        for text in found:
            click.echo(text)


@command("set-synonyms")
@click.argument("lines", metavar="[GROUP]...", nargs=-1)
@click.option("--from", "path", metavar="FILE", help="Read a group a line, in Solr's format.")
@_encoding_option
@click.option("--clear", is_flag=True, help="Remove all synonyms.")
@collection_option
def set_synonyms(
    lines: tuple[str, ...], path: str | None, encoding: str | None, clear: bool, collection: str
) -> None:
    """Replace all synonyms. A GROUP is "sofa, couch", or one way "shoe => boot, clog"."""
    from autocomplete.files import solr

    if clear == bool(lines or path is not None):
        raise click.UsageError("Give either a GROUP or --from FILE, or else --clear.")
    if len(lines) == 1 and path is None and os.path.isfile(lines[0]):
        path, lines = lines[0], ()
    groups = [*map(solr.parse, lines), *(() if path is None else solr.read(path, encoding))]
    stored = open_history().set_synonyms(groups, collection)
    click.echo(f"There {'is' if stored == 1 else 'are'} now {plural(stored, 'group')} of synonyms.")


@command()
@collection_option
@json_option
def synonyms(collection: str, as_json: bool) -> None:
    """Print the synonyms, in Solr's format."""
    from autocomplete.files import solr

    groups = open_history().synonyms(collection)
    if as_json:
        print_json({"groups": groups})
    else:
        for group in groups:
            click.echo(solr.to_line(group))


COMMANDS = [block, unblock, blocks, allow, disallow, allowed, set_synonyms, synonyms]
