"""Fills the database at the given URL, using every feature of release 1.1.

It runs on that release, in a folder where it leaves the files that it imported.
"""

import sys
from datetime import UTC, datetime
from pathlib import Path

from autocomplete import Autocomplete

LOG_LINE = '192.0.2.{} - - [{:%d/%b/%Y:%H:%M:%S} +0000] "GET /s?q={} HTTP/1.1" 200 5 "-" "-"\n'


def fill_shop(history):
    """Use tags, data, results, a half-life, insight, users, sources, pins and the lists."""
    history.create_collection(
        "shop",
        matches="prefix,word,typo,tail",
        ranking="relevance",
        merge_similar=True,
        languages="en,de",
        block_variants=True,
        half_life_days=3650,
        insight=True,
        user_history=5,
        min_visitors=2,
        max_per_visitor=3,
        visitor_days=36_500,
    )
    feed = [
        {"text": "oak desk", "count": 100, "tags": "office", "data": {"url": "/desk"}},
        {"text": "oak shelf", "count": 40, "tags": "office,home", "results": 7},
        {"text": "sofa", "count": 30},
    ]
    history.replace_source("feed", feed, "shop")
    history.replace_source("outlet", {"oak desk": 10, "stool": 6}, "shop")
    history.commit("oak desk", "shop", count=2, user="ann", tags="office", typed="oa", picked=1)
    history.commit("Oak Desk", "shop", visitor="bob", tags="office", idempotency_key="key")
    history.commit("lamp", "shop", visitor="bob", tags="home", results=4, typed="lx")
    history.commit("lamp", "shop", visitor="cy", tags="home", typed="lx")
    history.commit("lamp", "shop", user="ann", tags="home", results=0, typed="lx")
    history.commit("ann's own", "shop", user="ann")
    history.commit("ottoman", "shop", visitor="cy", tags="home")
    history.approve("ottoman", "shop")
    history.set_data("ottoman", {"label": "Neu", "sizes": [1, {"é": None}]}, "shop")
    for text, count in {"old sale": 20, "summer sale": 12, "fraks": 9, "frak oil": 8}.items():
        history.set_count(text, count, "shop")
    history.set_count("gone", 3, "shop")
    history.set_results({"gone": 0}, "shop")
    past, future = datetime(2020, 1, 1, tzinfo=UTC), datetime(2120, 1, 1, tzinfo=UTC)
    history.pin("on sale", "shop", start=past, end=future)
    history.pin("summer sale", "shop", start=future)
    history.block("frak", "shop")
    history.block("old sale", "shop", exact=True)
    history.allow("frak oil", "shop")
    history.set_synonyms([["sofa", "couch"]], "shop")


def fill_tenant(history):
    """Make a private collection from a template, by its first commit."""
    history.create_collection(
        "template", "exact", private=True, user_history=2, visitor_days=36_500
    )
    history.block("secret", "template")
    history.commit("Budget 2027", "acme", user="ann")


def fill_imports(history):
    """Import a table with visitors, a log that then grows, and part of a long file."""
    history.create_collection("logs", max_per_visitor=5)
    Path("events.csv").write_text("query,who,tags\nrug,ann,home\nrug,bob,home\n")
    history.import_file("events.csv", "logs", visitor_column="who")
    for number, text in enumerate(["vase", "vase", "mirror"]):
        with open("access.log", "a") as log:
            log.write(LOG_LINE.format(number, datetime.now(UTC), text))
        history.import_file("access.log", "logs", query_parameter="q")

    def interrupt(stage, done, total):
        if stage == "writing":
            sys.exit()

    history.create_collection("long")
    Path("long.txt").write_text("".join(f"row {n}\n" for n in range(1500)))
    history.import_file("long.txt", "long", learned=True, progress=interrupt)


if __name__ == "__main__":
    with Autocomplete(
        sys.argv[1], visitor_secret="secret", new_collections_from="template"
    ) as opened:
        fill_shop(opened)
        fill_tenant(opened)
        fill_imports(opened)
