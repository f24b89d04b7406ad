"""The `serve`, `suggest` and `commit` commands."""

import secrets
import tempfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from functools import partial
from ipaddress import ip_address
from typing import TYPE_CHECKING, Any

import click

from autocomplete.cli.common import (
    collection_option,
    command,
    current_settings,
    json_option,
    one_line,
    open_for_suggestions,
    open_history,
    options_of,
    print_json,
    scope_options,
    settings_loader,
    tags_option,
)
from autocomplete.core.commits.arguments import Commit
from autocomplete.results import Suggestion

if TYPE_CHECKING:
    from autocomplete.settings import Settings

_DEMO_SETTINGS: dict[str, Any] = {
    "matches": "prefix,word,typo,tail",
    "ranking": "relevance",
    "merge_similar": True,
    "languages": "en",
}
_DEMO_SYNONYMS = [["sofa", "couch"], ["rug", "carpet"], ["wardrobe", "closet"]]
_DEMO_DEPARTMENTS = [
    {"text": "running shoes", "count": 9, "tags": "sport"},
    {"text": "running shoes", "count": 4, "tags": "outdoor"},
    {"text": "rain jacket", "count": 7, "tags": "outdoor"},
]


@command(example="serve --port 8000 --workers 2")
@click.option("--host", help="Listen on this address.  [default: 127.0.0.1]")
@click.option("--port", type=int, help="Listen on this port.  [default: 8000]")
@click.option("--workers", type=int, help="Run this many worker processes.  [default: 1]")
@click.option("--demo", is_flag=True, help="Use a temporary database with a made-up shop.")
def serve(host: str | None, port: int | None, workers: int | None, demo: bool) -> None:
    """Run the HTTP service.

    It runs until you press Ctrl-C or send it SIGTERM. SIGHUP makes it read its settings and its
    secrets again, without dropping a request.
    """
    from autocomplete.server import main

    flags = {"host": host, "port": port, "workers": workers}
    overrides = _prepare_demo(flags) if demo else {}
    main.serve(partial(_overridden, settings_loader(**flags), overrides))


def _overridden(load: "Callable[[], Settings]", overrides: dict[str, Any]) -> "Settings":
    return load().model_copy(update=overrides)


def _prepare_demo(flags: dict[str, Any]) -> dict[str, Any]:
    """Fill a database that lasts until the command ends, and return the settings that serve it.

    A database that is named on the command line contradicts `--demo`, and is refused. One from
    the environment or the config file is left alone, and the log says so.
    """
    from importlib.resources import as_file, files

    from autocomplete.history import Autocomplete
    from autocomplete.log import log
    from autocomplete.server import logs

    context = click.get_current_context()
    if "database_url" in context.meta:
        raise click.UsageError(
            "--demo serves a temporary database, so it cannot be used with --database-url. "
            "Leave out --demo to serve your database, or --database-url to see the demo."
        )
    settings = current_settings(**flags)
    logs.configure(settings)
    if "database_url" in settings.model_fields_set:
        log.warning(
            "--demo serves a temporary database. The database_url from the environment or the "
            "config file is not used; leave out --demo to serve that database."
        )
    folder = context.with_resource(tempfile.TemporaryDirectory(prefix="autocomplete-demo-"))
    url = f"sqlite:///{folder}/demo.db"
    with (
        Autocomplete(url, collections=[]) as history,
        as_file(files("autocomplete.cli") / "demo.tsv") as searches,
        as_file(files("autocomplete.cli") / "demo-products.tsv") as products,
    ):
        history.create_collection("products", kind="items", **_DEMO_SETTINGS)
        history.import_file(products, "products")
        history.configure(**_DEMO_SETTINGS, phrases_from="products")
        history.set_synonyms(_DEMO_SYNONYMS)
        history.import_file(searches)
        history.commit_many(_DEMO_DEPARTMENTS)
    return {"database_url": url, "collections": None} | _open_console(settings)


def _open_console(settings: "Settings") -> dict[str, Any]:
    """Return a setting for a random admin token, and print a link that signs in with it.

    It does neither if the demo can be reached from other machines, or has a token already.
    """
    from pydantic import SecretStr

    is_loopback = settings.host == "localhost"
    with suppress(ValueError):
        is_loopback = ip_address(settings.host).is_loopback
    if settings.admin_token or not is_loopback:
        return {}
    token = secrets.token_urlsafe(16)
    host = f"[{settings.host}]" if ":" in settings.host else settings.host
    click.echo(f"The console opens at http://{host}:{settings.port}/admin/#token={token}")
    return {"admin_token": SecretStr(token)}


@command(example="suggest 'oak d' --limit 5")
@click.argument("prefix")
@click.option(
    "--limit", default=3, show_default=True, help="Print up to this many suggestions, from 1 to 10."
)
@click.option(
    "--matches", metavar="KINDS", help="Use only these kinds of match, as in prefix,word."
)
@scope_options
@tags_option("Suggest only what has all of these tags.", "--all-tags")
@click.option(
    "--top-tags", default=0, help="Also print this many of each suggestion's most common tags."
)
@click.option(
    "--sections",
    metavar="NAME:LIMIT,...",
    help="Print the suggestions of several collections, under headings.",
)
@collection_option
@json_option
def suggest(
    prefix: str, collection: str, limit: int, sections: str | None, as_json: bool, **options: Any
) -> None:
    """Print the suggestions for a prefix, best first."""
    from autocomplete.sections import parse_sections

    limits = parse_sections(sections, limit) if sections else {collection: limit}
    found = open_for_suggestions(*limits).suggest_sections(prefix, limits, **options)
    described = {
        name: [_described(each, options["top_tags"]) for each in found[name]] for name in found
    }
    if as_json and sections:
        listed = [{"collection": name, "suggestions": own} for name, own in described.items()]
        print_json({"query": prefix, "sections": listed})
    elif as_json:
        print_json({"query": prefix, "suggestions": described[collection]})
    else:
        for name, own in found.items():
            if sections:
                click.echo(f"{name}:")
            for each in own:
                tags = f"\t{', '.join(each.tags)}" if each.tags else ""
                click.echo(f"{'  ' if sections else ''}{one_line(each.text)}{tags}")


def _described(suggestion: Suggestion, top_tags: int) -> dict[str, Any]:
    """Return the suggestion's fields as `GET /suggest` gives them."""
    fields = asdict(suggestion) | ({} if top_tags else {"tags": None})
    return {name: value for name, value in fields.items() if value is not None}


@command(example="commit 'oak desk' --visitor 203.0.113.9")
@click.argument("text")
@options_of(Commit)
@collection_option
@json_option
def commit(text: str, collection: str, as_json: bool, **options: Any) -> None:
    """Record that somebody searched for a text, and print its count."""
    # Only a replica knows whether anything was suggested for what was typed.
    history = open_for_suggestions(collection) if options["typed"] else open_history()
    committed = history.commit(text, collection, **options)
    if as_json:
        print_json(committed)
    else:
        click.echo(f"{one_line(committed.text)}\t{committed.count}")
