"""The commands for blocks and allowed words."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click

from autocomplete.cli.common import (
    collection_option,
    command,
    json_option,
    note,
    one_line,
    open_history,
    options_of,
    plural,
    print_json,
)
from autocomplete.cli.help_pages import Section
from autocomplete.features.files.options import TextOptions
from autocomplete.results import Block

_exact_option = click.option(
    "--exact", is_flag=True, help="Apply only to the sentence that equals the text."
)


def _taking_texts(function: Callable[..., None]) -> Callable[..., None]:
    """Give a command texts that come from its arguments and from a file.

    The function is given them as blocks, since a file may mark some of them as exact.
    """

    @wraps(function)
    def run(texts: tuple[str, ...], path: str | None, **rest: Any) -> None:
        from autocomplete.features.files.word_lists import read_blocks

        if not texts and path is None:
            raise click.UsageError("Give a TEXT, or --from FILE.")
        reading = {name: rest.pop(name) for name in ("encoding", "format", "text_column", "sheet")}
        from_file = [] if path is None else read_blocks(path, **reading)
        function([*(Block(text, exact=False) for text in texts), *from_file], **rest)

    for option in (
        collection_option,
        options_of(TextOptions),
        click.option(
            "--from",
            "path",
            metavar="FILE",
            help="Read this file, which may be any that import reads.",
        ),
    ):
        run = option(run)
    argument = click.argument("texts", metavar="[TEXT]...", nargs=-1)
    return argument(run)


@command(example="block 'rude word' --dry-run")
@_taking_texts
@_exact_option
@click.option("--dry-run", is_flag=True, help="Only say what it would hide.")
def block(texts: list[Block], collection: str, exact: bool, dry_run: bool) -> None:
    """Hide every sentence that contains a word or phrase."""
    added = open_history().block(texts, collection, exact=exact, dry_run=dry_run)
    blocks, hidden = plural(added, "block"), plural(added.hides, "sentence")
    examples = "".join(f"\n  {one_line(text)}" for text in added.examples)
    effect = f"{hidden}, such as:{examples}" if examples else f"{hidden}."
    if dry_run:
        click.echo(f"Dry run: this would add {blocks} and hide {effect}")
    else:
        click.echo(f"Added {blocks}.")
        note(f"That hides {effect}")


@command(example="unblock 'rude word'")
@_taking_texts
@_exact_option
def unblock(texts: list[Block], collection: str, exact: bool) -> None:
    """Remove a block."""
    removed = open_history().unblock(texts, collection, exact=exact)
    click.echo(f"Removed {plural(removed, 'block')}.")


@command(example="blocks")
@collection_option
@json_option
def blocks(collection: str, as_json: bool) -> None:
    """List the blocks.

    `block --from` can read this list back.
    """
    from autocomplete.features.files.listings import EXACT_MARK

    found = open_history().blocks(collection)
    if as_json:
        print_json({"blocks": found})
    else:
        for each in found:
            click.echo(one_line(each.text) + (EXACT_MARK if each.exact else ""))


@command(example="allow 'glue gun'")
@_taking_texts
def allow(texts: list[Block], collection: str) -> None:
    """Exempt a word or phrase from blocks."""
    added = open_history().allow([each.text for each in texts], collection)
    click.echo(f"Added {plural(added, 'exemption')}.")


@command(example="disallow 'glue gun'")
@_taking_texts
def disallow(texts: list[Block], collection: str) -> None:
    """Let blocks apply to a word or phrase again."""
    removed = open_history().disallow([each.text for each in texts], collection)
    click.echo(f"Removed {plural(removed, 'exemption')}.")


@command(example="allowed")
@collection_option
@json_option
def allowed(collection: str, as_json: bool) -> None:
    """List the words and phrases that are exempt from blocks."""
    found = open_history().allowed(collection)
    if as_json:
        print_json({"allowed": found})
    else:
        for text in found:
            click.echo(text)


COMMANDS = {Section.DECIDE: [block, unblock, blocks, allow, disallow, allowed]}
