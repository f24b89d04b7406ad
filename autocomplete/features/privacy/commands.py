"""The commands that show and erase one person's data."""

import click

from autocomplete.cli.common import (
    command,
    json_option,
    note,
    one_line,
    open_history,
    plural,
    print_json,
)
from autocomplete.cli.help_pages import Section

_REMOVED_BY = {
    "block": "unblock",
    "exact block": "unblock --exact",
    "allowed": "disallow",
    "synonym": "set-synonyms",
    "pin": "unpin",
    "count": "delete",
}
_collection_or_all_option = click.option(
    "--collection",
    default="default",
    metavar="NAME",
    show_default=True,
    help='Work on this collection, or with "*" on all of them.',
)


@command("visitor-data", example="visitor-data user-17 --collection '*'")
@click.argument("visitor")
@_collection_or_all_option
@json_option
def visitor_data(visitor: str, collection: str, as_json: bool) -> None:
    """Print all that is stored about one person, as JSON.

    VISITOR is a user's id, a visitor's id or an IP address.
    """
    print_json({"collections": open_history().visitor_data(visitor, collection)})


@command(example="forget user-17 --collection '*'")
@click.argument("visitor")
@_collection_or_all_option
def forget(visitor: str, collection: str) -> None:
    """Take back what one person has added, and erase their record.

    VISITOR is a user's id, a visitor's id or an IP address.
    """
    changed = open_history().forget(visitor, collection)
    click.echo(f"Took back the visitor's commits to {plural(changed, 'sentence')}.")
    for left in changed.left:
        click.echo(
            f'Left the {left.kind} "{one_line(left.text)}" in {left.collection}. To remove it, use '
            f"{_REMOVED_BY[left.kind]}."
        )
    if not (changed or changed.left):
        note(
            "No record matches: the visitor added nothing while visitors were recorded, the record "
            "has expired (visitor_days), or it was made with another visitor_secret."
        )


COMMANDS = {Section.PERSON: [visitor_data, forget]}
