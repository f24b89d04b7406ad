"""The commands that edit sentences."""

import json
from datetime import UTC, datetime
from functools import partial
from typing import Any

import click

from autocomplete.cli.asking import after_asking, warnings_of_emptying
from autocomplete.cli.common import (
    collection_option,
    command,
    open_history,
    options_of,
    plural,
    tags_option,
)
from autocomplete.cli.help_pages import Section
from autocomplete.errors import InvalidInputError
from autocomplete.features.files.options import TextOptions


@command(example="delete 'oak desk'")
@click.argument("text")
@collection_option
def delete(text: str, collection: str) -> None:
    """Remove a sentence.

    It can be learned again. To keep it from being suggested, block it instead.
    """
    click.echo("Deleted." if open_history().delete(text, collection) else "It was not stored.")


@command("set-count", example="set-count 'oak desk' 500")
@click.argument("text")
@click.argument("count", type=int)
@tags_option("Replace its tags with these.")
@collection_option
def set_count(text: str, count: int, tags: str | None, collection: str) -> None:
    """Replace the count of a sentence, or add the sentence.

    The new count is a seeded one, so thresholds do not apply to it.
    """
    open_history().set_count(text, count, collection, tags=tags)
    click.echo(f"The count is now {count}.")


def _json(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        raise InvalidInputError("""That is not JSON. Write it like '{"url": "/a"}'.""") from None


@command(example="edit 'oak desk' --add-tags sale --pin")
@click.argument("text")
@click.option("--count", type=int, help="Replace its counts with this one.")
@tags_option("Give it these tags too.", "--add-tags")
@tags_option("Take these tags away from it.", "--remove-tags")
@click.option(
    "--data", metavar="JSON", help="Change these keys of its data. The value null removes a key."
)
@click.option("--pin/--no-pin", default=None, help="Pin or unpin it.")
@collection_option
def edit(text: str, data: str | None, collection: str, **changes: Any) -> None:
    """Change the count, tags, data and pin of a sentence at once.

    What you leave out stays as it is. Changing the tags changes no other count.
    """
    parsed = None if data is None else _json(data)
    exists = open_history().edit(text, collection, data=parsed, **changes)
    click.echo("Saved." if exists else "It has no count and no pin left, and so is gone.")


@command("set-data", example="set-data 'oak desk' '{\"url\": \"/desks/oak\"}'")
@click.argument("text")
@click.argument("data", metavar="JSON")
@collection_option
def set_data(text: str, data: str, collection: str) -> None:
    """Attach a JSON object to a sentence.

    The object comes back with every suggestion of the sentence. Pass null to remove it.
    """
    parsed = _json(data)
    if not open_history().set_data(text, parsed, collection):
        raise InvalidInputError("It is not stored. Commit, import or set-count it first.")
    click.echo("Attached." if parsed else "Removed its data.")


@command("set-results", example="set-results 'oak desk' 0")
@click.argument("text", required=False)
@click.argument("results", type=int, required=False)
@click.option(
    "--from",
    "path",
    metavar="FILE",
    help="Read the texts from this file, which needs a column called nbHits or results.",
)
@options_of(TextOptions)
@collection_option
def set_results(
    text: str | None, results: int | None, path: str | None, collection: str, **reading: str | None
) -> None:
    """Say how many results a search returns now.

    A search with no results is not suggested.
    """
    given = {} if text is None or results is None else {text: results}
    if bool(given) == (path is not None):
        raise click.UsageError("Give either a TEXT and its RESULTS, or --from FILE.")
    if path is not None:
        from autocomplete.features.files.word_lists import read_results

        given = read_results(path, **reading)
    stored = open_history().set_results(given, collection)
    click.echo(f"Updated {plural(stored, 'sentence')}; {len(given) - stored:,} not stored.")


@command(example="approve 'oak desk'")
@click.argument("text")
@collection_option
def approve(text: str, collection: str) -> None:
    """Suggest a sentence even though it is below a threshold."""
    changed = open_history().approve(text, collection)
    click.echo("Approved." if changed else "It is approved already, or not stored.")


@command(example="unapprove 'oak desk'")
@click.argument("text")
@collection_option
def unapprove(text: str, collection: str) -> None:
    """Let the thresholds apply to a sentence again."""
    changed = open_history().unapprove(text, collection)
    click.echo("The thresholds apply again." if changed else "It was not approved.")


def _time(text: str) -> datetime:
    """Parse an ISO 8601 time. One without a zone is in UTC."""
    moment = datetime.fromisoformat(text)
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


@command(example="pin 'winter sale' --start 2030-12-01 --end 2031-01-01")
@click.argument("text")
@click.option(
    "--start",
    type=_time,
    metavar="TIME",
    help="Start the pin at this time, such as 2030-01-31T09:00+01:00. A time without a zone is in "
    "UTC.",
)
@click.option("--end", type=_time, metavar="TIME", help="End the pin at this time.")
@collection_option
def pin(text: str, collection: str, **season: datetime | None) -> None:
    """Put a sentence first for every prefix that it matches."""
    changed = open_history().pin(text, collection, **season)
    click.echo("Pinned." if changed else "It was pinned already.")


@command(example="unpin 'winter sale'")
@click.argument("text")
@collection_option
def unpin(text: str, collection: str) -> None:
    """Rank a pinned sentence by its count again."""
    click.echo("Unpinned." if open_history().unpin(text, collection) else "It was not pinned.")


@command(example="prune")
@collection_option
def prune(collection: str) -> None:
    """Apply the settings retention_days and max_sentences now."""
    click.echo(f"Removed {plural(open_history().prune(collection), 'sentence')}.")


@command(example="clear --collection products --yes")
@collection_option
@click.option("--yes", is_flag=True, help="Do not ask for confirmation.")
def clear(collection: str, yes: bool) -> None:
    """Empty a collection, but keep its rules.

    It removes all sentences or items, with the records of visitors, sources and imports.
    """
    history = open_history()
    preview = partial(history.runtime.removals.of_clearing, collection)
    with after_asking(history, collection, preview, warnings_of_emptying, may_ask=not yes):
        click.echo(f"Cleared {plural(history.clear(collection), 'sentence')}.")


COMMANDS = {
    Section.DECIDE: [pin, unpin, approve, unapprove],
    Section.EDIT: [edit, set_count, set_data, set_results, delete, prune, clear],
}
