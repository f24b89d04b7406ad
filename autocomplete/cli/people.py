"""The commands about one person's data, and the one that makes tokens."""

import click

from autocomplete.cli.common import (
    collection_option,
    command,
    current_settings,
    json_option,
    note,
    one_line,
    open_history,
    plural,
    print_json,
)
from autocomplete.errors import InvalidInputError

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


@command("make-token", example="make-token acme --user user-17")
@click.argument("collections", nargs=-1)
@click.option("--user", metavar="ID", help="Make the token for this signed-in user.")
@click.option(
    "--scope",
    default="suggest commit",
    show_default=True,
    help="Allow these, with spaces between them: suggest, commit, admin and metrics.",
)
@click.option(
    "--expires-in",
    metavar="SECONDS",
    default=3600,
    show_default=True,
    help="Let the token expire after this long.",
)
def make_token(collections: tuple[str, ...], user: str | None, scope: str, expires_in: int) -> None:
    """Print a token that gives access to some collections.

    It is signed with the setting token_secret.
    """
    from autocomplete import tokens

    if not (secret := current_settings().token_secret):
        raise InvalidInputError("There is no token_secret. Set AUTOCOMPLETE_TOKEN_SECRET.")
    click.echo(
        tokens.make_token(
            secret.get_secret_value(), collections, user=user, scope=scope, expires_in=expires_in
        )
    )
