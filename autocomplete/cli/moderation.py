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
    facts |= {name: getattr(explanation, name) for name in ("prefix", "rank", "match", "place")}
    if score := explanation.score:
        weights = "".join(f" × {weight:.3g} ({name})" for name, weight in score.weights.items())
        facts["score"] = f"{score.total:.4g} = {score.count}{weights}"
    for name, value in facts.items():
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


COMMANDS = [sentences, delete, set_count, pin, unpin, forget, explain, prune, stats]
