"""The commands that list, create, configure and drop collections."""

from functools import partial

import click

from autocomplete.cli.asking import (
    after_asking,
    in_words,
    is_attended,
    warnings_of_emptying,
    yes_option,
)
from autocomplete.cli.common import (
    command,
    json_option,
    kind_option,
    open_history,
    parse_pairs,
    print_json,
    remember_options,
)
from autocomplete.cli.help_pages import CommandWithExample, GroupInSections
from autocomplete.results import Collection, Preview


class _CommandWithSettingsHelp(CommandWithExample):
    """A command whose help also lists the declared collection settings."""

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        # Imported here, so that `autocomplete --help` does not wait for pydantic.
        from autocomplete.core.declarations import declarations_of, default_as_text
        from autocomplete.core.settings import CollectionSettings

        rows = [
            (name, f"{declared.plain_help}  [default: {default_as_text(CollectionSettings, name)}]")
            for name, declared in declarations_of(CollectionSettings).items()
        ]
        with formatter.section("Settings"):
            formatter.write_dl(rows)
        super().format_epilog(ctx, formatter)


def _describe(collection: Collection) -> str:
    """Return a line with the name and the settings that are not default, as `set` takes them."""
    from autocomplete.core.settings import DEFAULTS_BY_KIND

    defaults = DEFAULTS_BY_KIND.get(collection.kind, DEFAULTS_BY_KIND["searches"]).model_dump()
    kind = [] if collection.kind == "searches" else [f"kind={collection.kind}"]
    pairs = [
        f"{key}={','.join(map(str, value)) if isinstance(value, list) else str(value).lower()}"
        for key, value in collection.settings.items()
        if key not in defaults or value != defaults[key]
    ]
    return f"{collection.name}\t" + " ".join([f"matching={collection.matching}", *kind, *pairs])


@command("list", example="collections list")
@json_option
def list_(as_json: bool) -> None:
    """List the collections, with the settings that differ from the defaults."""
    found = open_history().collections()
    if as_json:
        print_json({"collections": found})
    else:
        click.echo("\n".join(map(_describe, found)))


@command(cls=_CommandWithSettingsHelp, example="collections create books min_visitors=3")
@click.argument("name")
@click.argument("pairs", metavar="[KEY=VALUE]...", nargs=-1)
@click.option(
    "--matching",
    type=click.Choice(["folded", "exact"]),
    default="folded",
    show_default=True,
    help="Folded matching ignores case and accents, and exact matching does not.",
)
@kind_option
@click.option("--like", metavar="NAME", help="Copy this collection's settings and rules.")
@yes_option
def create(
    name: str, pairs: tuple[str, ...], matching: str, kind: str, like: str | None, yes: bool
) -> None:
    """Create a collection.

    Its kind and its matching cannot be changed later.
    """
    settings = parse_pairs(pairs)
    matching, kind = settings.pop("matching", None) or matching, settings.pop("kind", None) or kind
    like = settings.pop("like", None) or like
    history = open_history()
    preview = partial(history.runtime.previews.of_creating, name, like, settings)
    with after_asking(history, name, preview, list, may_ask=is_attended() and not yes):
        history.create_collection(name, matching, kind=kind, like=like, **settings)
    click.echo(f"Created {name}.")


@command(
    "set",
    cls=_CommandWithSettingsHelp,
    example="collections set default min_visitors=3 max_per_visitor=3",
)
@click.argument("name")
@click.argument("pairs", metavar="KEY=VALUE...", nargs=-1, required=True)
@click.option("--dry-run", is_flag=True, help="Only say what it would hide, reveal and delete.")
@yes_option
def set_(name: str, pairs: tuple[str, ...], dry_run: bool, yes: bool) -> None:
    """Change a collection's settings.

    Running servers follow without a restart. Write KEY=default to reset a setting.
    """
    history, settings = open_history(), parse_pairs(pairs)
    preview = partial(history.preview_settings, name, **settings)
    if dry_run:
        click.echo("\n".join(in_words(preview())))
        return

    def warnings_of(seen: Preview) -> list[str]:
        return in_words(seen) if seen.side_effects else []

    with after_asking(history, name, preview, warnings_of, may_ask=is_attended() and not yes):
        click.echo(_describe(history.configure(name, **settings)))


@command(example="collections drop products")
@click.argument("name")
@yes_option
@click.option("--permanently", is_flag=True, help="Keep later commits from making it again.")
def drop(name: str, yes: bool, permanently: bool) -> None:
    """Remove a collection with all that is in it."""
    history, may_ask = open_history(), is_attended() and not yes
    preview = partial(history.runtime.removals.of_dropping, name)
    with after_asking(history, name, preview, warnings_of_emptying, may_ask=may_ask):
        history.drop_collection(name, permanently=permanently)
    click.echo(f"Dropped {name}.")


@click.group(cls=GroupInSections, sections={"Commands": [list_, create, set_, drop]})
@remember_options
def collections() -> None:
    """List, create, configure and drop collections."""
