"""A sentence as the feed carries it, and as it is ranked."""

from typing import NamedTuple

from autocomplete.model.text import MAX_COUNT

TOP = 10
"""The most suggestions in one answer."""

_PIN = MAX_COUNT + 1


class FeedRow(NamedTuple):
    """It holds absolute counts, so applying it twice is harmless."""

    key: str
    text: str | None
    """None when it equals the key."""
    seeded: int
    learned: int
    visitors: int
    pinned: bool
    revision: int
    created_at: int = 0
    used_at: int = 0
    approved: bool | None = None
    results: int | None = None
    details: str | None = None
    """See details.py."""


class Entry(NamedTuple):
    """A sentence that may be suggested. Entries sort best first: that is the ranking."""

    rank: int
    folded: str
    key: str
    text: str
    times: int
    aligned: bool = False
    """See `text.is_aligned`. It spares a look-up the work of finding its highlight."""
    tags: str = ""
    """Those that it is shown under, with commas."""
    data: str = ""


def count_of(seeded: int, learned: int) -> int:
    total = seeded + learned
    return total if total < MAX_COUNT else MAX_COUNT


def rank_of(points: int, pinned: bool) -> int:
    """Lower is better: pins first, then by the points that the collection's ranking gives."""
    return -points - _PIN if pinned else -points


def points_in(rank: int) -> int:
    return -rank % _PIN


def is_pinned(rank: int) -> bool:
    return rank <= -_PIN
