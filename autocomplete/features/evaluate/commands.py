"""The command `evaluate`."""

from dataclasses import replace
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

import click

from autocomplete.cli.common import (
    command,
    json_option,
    note,
    options_of,
    parse_pairs,
    plural,
    print_json,
    print_table,
)
from autocomplete.cli.help_pages import Section
from autocomplete.features.files.options import ReadOptions, SearchOptions

if TYPE_CHECKING:
    from autocomplete.features.evaluate.scoring import Score

_FIGURES = ("MRR@10", "success@3", "keystrokes saved")
_COMPARED = ("matches=prefix", "matches=prefix,word,typo,tail")
_COMPARED_WITH_A_CATALOGUE = ("phrases_from=none", "phrases_from=catalogue")


@command(example="evaluate log.csv --compare matches=prefix --compare matches=prefix,word,typo")
@click.argument("path", metavar="LOG")
@click.option(
    "--compare",
    multiple=True,
    metavar='"KEY=VALUE ..."',
    help="Score this set of collection settings. Give the option once for each set. By default, "
    "prefix matches are compared with all kinds of match.",
)
@click.option(
    "--split-at",
    type=click.DateTime(),
    metavar="DATE",
    help="Learn from the rows before this date.  [default: the first 80% of the rows]",
)
@click.option(
    "--matching",
    type=click.Choice(["folded", "exact"]),
    default="folded",
    show_default=True,
    help="Folded matching ignores case and accents, and exact matching does not.",
)
@click.option(
    "--typing",
    metavar="WAYS",
    default="clean",
    show_default=True,
    help="Simulate these ways of typing: clean, typo, later-word, reordered, later-typo, joined "
    "or all.",
)
@click.option(
    "--misspellings",
    metavar="FILE",
    help="Also type the misspellings in this file, whose lines have the form wrong->right.",
)
@click.option(
    "--catalogue",
    metavar="FILE",
    help="Use the titles or the feed in this file for phrases_from=catalogue.",
)
@click.option("--no-history", is_flag=True, help="Learn nothing, as on a site's first day.")
@options_of(SearchOptions)
@json_option
def evaluate(
    path: str,
    compare: tuple[str, ...],
    split_at: datetime | None,
    matching: str,
    typing: str,
    misspellings: str | None,
    catalogue: str | None,
    no_history: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Compare settings by replaying your own log of searches.

    It learns from the earlier part of LOG, and scores the suggestions for the later part. Your
    database is not touched.
    """
    from autocomplete.core.settings import CollectionSettings
    from autocomplete.features.evaluate import scoring, typing_styles

    usual = _COMPARED_WITH_A_CATALOGUE if catalogue else _COMPARED
    labels = compare if len(compare) > 1 else (usual[0], *(compare or usual[1:]))
    sets = {label: parse_pairs(label.split()) for label in labels}
    for settings in sets.values():
        if CollectionSettings().changed(settings).phrases_from not in (
            None,
            catalogue and "catalogue",
        ):
            raise click.UsageError("Give --catalogue FILE, and write phrases_from=catalogue.")
    ways = typing_styles.chosen(typing, misspellings, options["encoding"])
    moment = split_at and split_at.replace(tzinfo=UTC)
    log = scoring.read_log(path, ReadOptions(**options), moment, matching)
    if catalogue:
        log = replace(log, titles=scoring.read_titles(catalogue, options["encoding"]))
    if no_history:
        log = replace(log, earlier=[], ages=[])
    note("\n".join(log.notes))
    note(f"Learning from {plural(len(log.earlier), 'row')}, scoring {len(log.later):,}.")
    scores = {label: scoring.evaluate(log, settings, ways) for label, settings in sets.items()}
    if as_json:
        results = [
            {"settings": label, "typing": way, "by_prefix_length": each[way]}
            for way in ways
            for label, each in scores.items()
        ]
        print_json({"learned": len(log.earlier), "scored": len(log.later), "results": results})
        return
    by_length = list(ways) == ["clean"]
    print_table(
        ["prefix" if by_length else "typing", "searches", "settings", *_FIGURES],
        (
            [length if by_length else way, score.searches, label, *_figures(score)]
            for way in ways
            for length in scores[labels[0]][way]
            if by_length or length == "all"
            for label, each in scores.items()
            for score in [each[way][length]]
        ),
    )


def _figures(score: "Score") -> list[str]:
    return [f"{score.mrr:.3f}", f"{score.success_at_3:.1%}", f"{score.keystrokes_saved:.1%}"]


COMMANDS = {Section.MATCHING: [evaluate]}
