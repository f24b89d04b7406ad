"""Prints as JSON all that the API of release 1.1 can read from the database at the given URL.

It runs on that release and on today's code, so that a test can compare the two.
"""

import io
import json
import sys
from datetime import date

from pydantic_core import to_json

from autocomplete import Autocomplete

TYPED = ["", "o", "desk", "shlef", "couch", "fra", "s", "B"]


def comparable(suggestions, ranking):
    """Leave out what a release may improve: the tails, and the order under `relevance`."""
    stored = [each for each in suggestions if each.match != "tail"]
    return stored if ranking == "count" else sorted(stored, key=lambda each: each.text)


def describe(history, collection, today):
    """Return the collection's settings, sentences, lists, reports and suggestions."""
    name = collection.name
    history.export(out := io.StringIO(), name)
    return {
        "collection": collection,
        "export": [json.loads(line) for line in out.getvalue().splitlines()],
        "page": history.sentences(name, limit=1000),
        "stats": history.stats(name),
        "insight": history.insight(name, until=today),
        "blocks": history.blocks(name),
        "allowed": history.allowed(name),
        "synonyms": history.synonyms(name),
        "tags": history.tags(name),
        "sources": history.sources(name),
        "recent": history.recent("ann", collection=name),
        "people": [history.visitor_data(who, name) for who in ("ann", "bob", "cy", "192.0.2.1")],
        "suggestions": [
            comparable(history.suggest(typed, 10, name, **scope), collection.settings["ranking"])
            for typed in TYPED
            for scope in ({}, {"tags": "office"}, {"prefer": "home"})
        ],
    }


if __name__ == "__main__":
    url, day = sys.argv[1], date.fromisoformat(sys.argv[2])
    with Autocomplete(url, visitor_secret="secret") as opened:
        described = {each.name: describe(opened, each, day) for each in opened.collections()}
    print(to_json(described).decode())
