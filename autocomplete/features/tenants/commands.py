"""The command that makes a token."""

import click

from autocomplete.cli.common import command, current_settings
from autocomplete.cli.help_pages import Section
from autocomplete.errors import InvalidInputError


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
    from autocomplete.features.tenants import tokens

    if not (secret := current_settings().token_secret):
        raise InvalidInputError("There is no token_secret. Set AUTOCOMPLETE_TOKEN_SECRET.")
    click.echo(
        tokens.make_token(
            secret.get_secret_value(), collections, user=user, scope=scope, expires_in=expires_in
        )
    )


COMMANDS = {Section.SET_UP: [make_token]}
