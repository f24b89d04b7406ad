"""The commands that change the items of a catalogue, and the one that counts a pick."""

import os
from collections.abc import Callable
from functools import partial
from typing import Any

import click

from autocomplete.cli.asking import after_asking, is_attended, warnings_of_import, yes_option
from autocomplete.cli.common import (
    collection_option,
    command,
    json_option,
    one_line,
    open_history,
    options_of,
    plural,
    print_json,
)
from autocomplete.cli.help_pages import Section
from autocomplete.cli.progress import infrequent_garbage_collection, print_report, progress_bar
from autocomplete.core.commits.arguments import Commit
from autocomplete.features.contributions.options import ImportOptions
from autocomplete.features.files.options import ItemOptions, TextOptions
from autocomplete.results import ImportReport

_OPTIONS: list[Callable[[Any], Any]] = [
    click.argument("path", metavar="[FILE]", required=False),
    click.option("--query", metavar="SQL", help="Take the items from this SELECT, and not a file."),
    click.option(
        "--query-url",
        metavar="URL",
        help="Run the query on this database.  [default: the history's own]",
    ),
    collection_option,
    options_of(TextOptions),
    options_of(ItemOptions),
    options_of(
        ImportOptions,
        "count_column",
        help="Take the counts from this column.",
        default_in_words="count, popularity, sales",
    ),
    options_of(ImportOptions, "tag_columns", default_in_words="tags, category"),
    options_of(ImportOptions, "data_columns", default_in_words="url, image, price, label, data"),
    options_of(ImportOptions, "tags", help="Also give every item these tags."),
    options_of(ImportOptions, "skip_bad_rows dry_run"),
]


def _with_options(function: Callable[..., None]) -> Callable[..., None]:
    """Give a command the arguments and options that say where its items come from."""
    for option in reversed(_OPTIONS):
        function = option(function)
    return function


def _write(
    path: str | None,
    query: str | None,
    query_url: str | None,
    collection: str,
    may_ask: bool = False,
    **options: Any,
) -> None:
    """Put or replace the items of a file or a query, and print the report."""
    from autocomplete.features.catalogue.changing import import_query

    if (path is None) == (query is None) or (query_url and not query):
        raise click.UsageError("Give either a FILE, or --query SQL.")
    history = open_history()

    def run(**chosen: Any) -> ImportReport:
        with progress_bar() as bar, infrequent_garbage_collection():
            if path is not None:
                return history.import_file(path, collection, progress=bar, **chosen)
            given = ImportOptions(progress=bar, **chosen)
            return import_query(history.runtime.writer, collection, query_url, str(query), given)

    # A pipe can be read only once, and so has no preview.
    may_ask &= not options["dry_run"] and (path is None or os.path.isfile(path))
    preview = partial(run, **options | {"dry_run": True})
    with after_asking(history, collection, preview, warnings_of_import, may_ask=may_ask):
        print_report(path or "The query", run(**options), options["dry_run"])


@command("put-items", example="put-items products.csv --collection products")
@_with_options
def put_items(**options: Any) -> None:
    """Add the items in a file to a catalogue, or update them.

    It reads Google Merchant feeds, the product exports of Shopify, WooCommerce and Magento, and any
    table or JSON file with the columns id and text. The FILE "-" is standard input.
    """
    _write(**options)


@command("replace-items", example="replace-items products.csv --collection products")
@_with_options
@options_of(ImportOptions, "force")
@yes_option
def replace_items(yes: bool, **options: Any) -> None:
    """Make a catalogue hold exactly the items of a file or a query.

    It reads the same files as put-items, writes only the difference, and keeps the picks.
    """
    _write(replace=True, may_ask=is_attended() and not yes, **options)


@command("remove-items", example="remove-items D-1 --collection products")
@click.argument("ids", metavar="ID...", nargs=-1, required=True)
@collection_option
def remove_items(ids: tuple[str, ...], collection: str) -> None:
    """Remove items from a catalogue, with their picks and pins."""
    click.echo(f"Removed {plural(open_history().remove_items(ids, collection), 'item')}.")


@command("record-pick", example="record-pick D-1 --collection products")
@click.argument("id_", metavar="ID")
@options_of(Commit, "visitor user idempotency_key")
@collection_option
@json_option
def record_pick(id_: str, collection: str, as_json: bool, **options: str | None) -> None:
    """Record that somebody picked an item, and print its count."""
    picked = open_history().record_pick(id_, collection, **options)
    if as_json:
        print_json(picked)
    else:
        click.echo(f"{one_line(picked.text)}\t{picked.count}")


COMMANDS = {Section.FEEDS: [put_items, replace_items, remove_items, record_pick]}
