"""The command that prints the reports."""

from datetime import datetime

import click

from autocomplete.cli.common import (
    collection_option,
    command,
    json_option,
    note,
    open_history,
    print_json,
    print_table,
)
from autocomplete.cli.help_pages import Section


@command(example="insight --days 30")
@click.option("--days", default=7, show_default=True, help="Report on this many days.")
@click.option(
    "--until",
    type=click.DateTime(["%Y-%m-%d"]),
    help="End the report with this day.  [default: today]",
)
@click.option(
    "--limit", default=10, show_default=True, help="Print up to this many rows in each list."
)
@collection_option
@json_option
def insight(days: int, until: datetime | None, limit: int, collection: str, as_json: bool) -> None:
    """Report on the top, rising and unsuccessful searches of a period."""
    last = until.date() if until else None
    report = open_history().insight(collection, days=days, until=last, limit=limit)
    if as_json:
        print_json(report)
        return
    click.echo(f"{report.first_day} to {report.last_day}: {report.searches:,} searches.")
    if report.picked_share is None:
        note("Only commits with typed or picked are counted, unless you set insight=true.")
    else:
        saved = f"{report.keystrokes_saved:,} keystrokes"
        click.echo(f"{report.picked_share:.0%} came from a suggestion, which saved {saved}.")
    for title, rows in {
        "top searches": report.top,
        "rising": report.rising,
        "typed without a suggestion": report.unanswered,
    }.items():
        if rows:
            click.echo()
            print_table(["count", "before", title], [[r.count, r.before, r.text] for r in rows])
    if rows := report.without_results:
        click.echo()
        print_table(["count", "searches without results"], [[r.count, r.text] for r in rows])


COMMANDS = {Section.SEE: [insight]}
