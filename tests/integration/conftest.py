"""Fixtures that several modules of integration tests share."""

import pytest


@pytest.fixture(params=["overlay", "segment"])
def shop(request, memory):
    """Fills a history that has all kinds of match on, once in its overlay and once in a segment."""

    def stock(rows, **settings):
        rows = dict.fromkeys(rows, 5) if isinstance(rows, list) else rows
        if request.param == "segment":  # A new kind of match makes a new segment.
            memory.commit_many(rows)
        memory.configure(**{"matches": "prefix,word,typo,tail", **settings})
        if request.param == "overlay":
            memory.commit_many(rows)
        return memory

    return stock
