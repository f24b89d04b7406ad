"""Fills the database at the given URL with what release 1.2 can store and release 1.1 cannot.

It runs on release 1.2, after `fill_1_1.py` has run there too.
"""

import sys

from autocomplete import Autocomplete

ITEMS = [
    {"id": "D-1", "text": "Oak desk", "count": 9, "keywords": ["Acme"], "tags": ["office"]},
    {"id": "D-2", "text": "Oak desk", "count": 5, "data": {"url": "/d-2"}},
    {"id": "S-1", "text": "Sofa bed", "hidden": True},
    {"id": "B-1", "text": "Bench"},
]


def fill_catalogue(history):
    """Put items with keywords, picks and a pin into a catalogue, and draw phrases from it."""
    history.create_collection("products", kind="items", max_per_visitor=2, visitor_days=36_500)
    history.put_items(ITEMS, "products")
    for visitor in ("ann", "ann", "ann", "bob"):
        history.record_pick("D-2", "products", visitor=visitor)
    history.pin("B-1", "products")
    history.configure(phrases_from="products", audit_days=36_500)


def fill_default(history):
    """Learn from visitors whom nothing records, and leave a trail of an admin's edits."""
    history.commit("once", visitor="ann", tags="home")
    history.commit("overcoat", count=2)
    with history.acting_as("moderator"):
        history.edit("overcoat", add_tags="sale", data={"url": "/coats"})
        history.set_count("old offer", 4)
        history.delete("old offer")
        history.block("spam")
    history.create_collection("closed", accepts_commits="nobody")
    history.create_collection("retired")
    history.drop_collection("retired", permanently=True)


if __name__ == "__main__":
    with Autocomplete(sys.argv[1], visitor_secret="secret") as opened:
        fill_catalogue(opened)
        fill_default(opened)
