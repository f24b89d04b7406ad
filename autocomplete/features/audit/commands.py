"""The command that prints the audit trail."""

import click

from autocomplete.cli.common import (
    as_one_line_of_json,
    command,
    json_option,
    open_history,
    print_json,
    print_table,
)
from autocomplete.cli.help_pages import Section


@command(example="audit --limit 20")
@click.option(
    "--collection",
    default="*",
    metavar="NAME",
    help="Work only on this collection.  [default: all]",
)
@click.option("--limit", default=100, show_default=True, help="Print up to this many entries.")
@click.option("--offset", default=0, help="Skip this many of the newest entries.")
@json_option
def audit(collection: str, limit: int, offset: int, as_json: bool) -> None:
    """Print who changed what, newest first."""
    entries = open_history().audit(collection, limit=limit, offset=offset)
    if as_json:
        print_json({"entries": entries})
    else:
        rows = (
            (
                f"{e.at:%Y-%m-%d %H:%M:%S}",
                e.collection,
                e.actor,
                e.via,
                e.action,
                as_one_line_of_json(e.detail),
            )
            for e in entries
        )
        print_table(["time (UTC)", "collection", "actor", "via", "action", "detail"], rows)


COMMANDS = {Section.SEE: [audit]}
