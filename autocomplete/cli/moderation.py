"""Reviewing and changing what a collection shows."""

from dataclasses import asdict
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
    print_table,
)
from autocomplete.errors import InvalidInputError
from autocomplete.model.text import EXACT, is_blank
from autocomplete.results import Order


@command()
@click.argument("search", default="")
@click.option("--order", type=click.Choice(get_args(Order)), default="count", show_default=True)
@click.option("--hidden", is_flag=True, help="Only those that a threshold or a block hides.")
@click.option("--limit", default=50, show_default=True)
@click.option("--offset", default=0, show_default=True)
@collection_option
@json_option
def sentences(as_json: bool, **query: Any) -> None:
    """List the sentences that hold SEARCH, hidden ones too."""
    page = open_history().sentences(**query)
    if as_json:
        print_json(page)
        return
    rows = [
        [each.count, each.visitors, each.hidden_by or "", "pin" * each.pinned, each.text]
        for each in page.sentences
    ]
    print_table(["count", "visitors", "hidden by", "", "text"], rows)
    if page.next_offset is not None:
        note(f"For more, pass --offset {page.next_offset}.")


@command()
@click.argument("text")
@collection_option
def delete(text: str, collection: str) -> None:
    """Remove the sentence TEXT."""
    click.echo("Deleted." if open_history().delete(text, collection) else "It was not stored.")


@command("set-count")
@click.argument("text")
@click.argument("count", type=int)
@collection_option
def set_count(text: str, count: int, collection: str) -> None:
    """Replace the count of TEXT with a seeded COUNT."""
    open_history().set_count(text, count, collection)
    click.echo(f"The count is now {count}.")


@command()
@click.argument("text")
@collection_option
def pin(text: str, collection: str) -> None:
    """Put TEXT first for every prefix that it matches."""
    click.echo("Pinned." if open_history().pin(text, collection) else "It was pinned already.")


@command()
@click.argument("text")
@collection_option
def unpin(text: str, collection: str) -> None:
    """Rank TEXT by its count again."""
    click.echo("Unpinned." if open_history().unpin(text, collection) else "It was not pinned.")


def _block_texts(texts: tuple[str, ...], path: str | None, encoding: str | None) -> list[str]:
    from autocomplete.files.source import open_source

    if not texts and path is None:
        raise click.UsageError("Give a TEXT, or --from FILE.")
    listed = list(texts)
    if path is not None:
        with open_source(path, encoding) as source:
            for number, line in source.lines():
                try:
                    if not is_blank(line):
                        listed.append(EXACT.clean(line.rstrip("\r\n")))
                except InvalidInputError as error:
                    raise InvalidInputError(f"{source.name}, line {number}: {error}") from None
    return listed


def _blocking(name: str, summary: str, done: str) -> click.Command:
    @command(name)
    @click.argument("texts", metavar="[TEXT]...", nargs=-1)
    @click.option("--from", "path", metavar="FILE", help="Read one text a line.")
    @click.option("--encoding", metavar="NAME", help="Of that file.  [default: UTF-8]")
    @click.option("--exact", is_flag=True, help="Only the sentence that equals the text.")
    @collection_option
    def run(
        texts: tuple[str, ...], path: str | None, encoding: str | None, exact: bool, collection: str
    ) -> None:
        listed = _block_texts(texts, path, encoding)
        changed = getattr(open_history(), name)(listed, collection, exact=exact)
        click.echo(f"{done} {plural(changed, 'block')}.")

    run.help = summary
    return run


block = _blocking("block", "Hide every sentence that holds the word or phrase TEXT.", "Added")
unblock = _blocking("unblock", "Remove a block.", "Removed")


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


@command()
@click.argument("visitor")
@collection_option
def forget(visitor: str, collection: str) -> None:
    """Take back what VISITOR (an address or an id) added, and erase the record."""
    changed = open_history().forget(visitor, collection)
    click.echo(f"Took back the visitor's commits to {plural(changed, 'sentence')}.")
    if not changed:
        note(
            "No record matches: the visitor added nothing while visitors were recorded, the record "
            "has expired (visitor_days), or release 1.0 made it with another visitor_secret."
        )


@command()
@click.argument("text")
@click.option("--prefix", help="Give its rank for this prefix.  [default: the whole text]")
@collection_option
@json_option
def explain(text: str, prefix: str | None, collection: str, as_json: bool) -> None:
    """Say why TEXT is suggested where it is, or is not."""
    explanation = open_history().explain(text, collection, prefix=prefix)
    if as_json:
        print_json(explanation)
        return
    click.echo(one_line(explanation.reason))
    facts = asdict(explanation.sentence) if explanation.sentence else {}
    for name, value in (facts | {"prefix": explanation.prefix, "rank": explanation.rank}).items():
        if value is not None:
            click.echo(f"{name}: {one_line(str(value))}")


@command()
@collection_option
def prune(collection: str) -> None:
    """Apply retention_days and max_sentences now."""
    click.echo(f"Removed {plural(open_history().prune(collection), 'sentence')}.")


@command()
@collection_option
@json_option
def stats(collection: str, as_json: bool) -> None:
    """Print a collection's totals, and its commits per day."""
    totals = asdict(open_history().stats(collection))
    if as_json:
        print_json(totals)
        return
    per_day = {f"commits on {day}": n for day, n in totals.pop("commits_per_day").items()}
    for name, value in (totals | per_day).items():
        click.echo(f"{name}: {value}")


COMMANDS = [sentences, delete, set_count, pin, unpin, block, unblock, blocks]
COMMANDS += [forget, explain, prune, stats]
