"""The commands that list, count and explain sentences."""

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
    print_json,
    print_table,
    scope_options,
)
from autocomplete.cli.help_pages import Section
from autocomplete.results import Only, Order


@command(example="sentences oak --only waiting")
@click.argument("search", default="")
@click.option(
    "--order",
    type=click.Choice(get_args(Order)),
    default="count",
    show_default=True,
    help="List the highest counts or the newest sentences first.",
)
@click.option("--hidden", is_flag=True, help="List only the sentences that are not suggested.")
@click.option(
    "--only", type=click.Choice(get_args(Only)), help="List only the sentences of this group."
)
@click.option("--limit", default=50, show_default=True, help="Print up to this many sentences.")
@click.option("--offset", default=0, help="Skip this many sentences first.")
@collection_option
@json_option
def sentences(as_json: bool, **query: Any) -> None:
    """List the stored sentences, including hidden ones.

    With SEARCH, it lists only those that contain that text.
    """
    page = open_history().sentences(**query)
    if as_json:
        print_json(page)
        return
    rows = [
        [each.count, each.visitors, each.hidden_by or "", "pin" if each.pinned else "", each.text]
        for each in page.sentences
    ]
    header = ["count", "visitors", "hidden by", "", "text"]
    if ids := [each.id for each in page.sentences if each.id]:
        header, rows = [*header, "id"], [[*row, id_] for row, id_ in zip(rows, ids, strict=True)]
    print_table(header, rows)
    if page.next_offset is not None:
        note(f"For more, pass --offset {page.next_offset}.")


@command(example="explain 'oak desk' --prefix oak")
@click.argument("text")
@click.option("--prefix", help="Give its rank for this prefix.  [default: the whole text]")
@scope_options
@collection_option
@json_option
def explain(text: str, collection: str, as_json: bool, **asked: str | None) -> None:
    """Say why a sentence is or is not suggested."""
    explanation = open_history().explain(text, collection, **asked)
    if as_json:
        print_json(explanation)
        return
    click.echo(one_line(explanation.reason))
    facts = asdict(explanation.sentence) if explanation.sentence else {}
    facts |= {name: getattr(explanation, name) for name in ("prefix", "rank", "match", "place")}
    if score := explanation.score:
        weights = "".join(f" × {weight:.3g} ({name})" for name, weight in score.weights.items())
        facts["score"] = f"{score.total:.4g} = {score.count}{weights}"
    for name, value in facts.items():
        if value not in (None, {}, []):
            click.echo(f"{name}: {one_line(str(value))}")


@command(example="stats")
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


COMMANDS = {Section.START: [explain], Section.SEE: [sentences, stats]}
