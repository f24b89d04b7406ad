"""The two light forms of a sentence: the row that the feed carries, and the index's entry."""

from typing import NamedTuple

from autocomplete.core.pins import Pin
from autocomplete.core.text import MAX_COUNT

TOP = 10
"""The most suggestions in one answer."""

DEFAULT_LIMIT = 3
"""How many suggestions an answer has unless the caller asks for another number."""

_PIN = MAX_COUNT + 1
"""What a pin adds to a sentence's points. It is more than any sentence can have without one."""


class FeedRow(NamedTuple):
    """The state of one sentence after a change, as a replica reads it from the database.

    It holds absolute counts and not differences, so applying it twice is harmless.
    """

    key: str
    text: str | None
    """The spelling that is shown, or None if that equals the key."""
    seeded: int
    learned: int
    visitors: int
    pinned: bool
    change_number: int
    """The number of the change that last wrote the row."""
    first_used_at: int = 0
    last_used_at: int = 0
    approved: bool | None = None
    results: int | None = None
    details: str | None = None
    """The JSON that `details.parse_details` reads, if the sentence has any."""
    from_visitors: int = 0
    from_logs: int = 0
    hidden: bool | None = None
    pin_start: int | None = None
    pin_end: int | None = None

    @property
    def pin(self) -> Pin | None:
        return Pin.of_columns(self.pin_start, self.pin_end) if self.pinned else None


class Entry(NamedTuple):
    """A sentence that may be suggested. As tuples, entries sort from the best to the worst."""

    rank: int
    """The value from `rank_of`. Lower is better."""
    folded: str
    key: str
    text: str
    times: int
    """The count that is shown. A tuple already has a method called `count`."""
    aligned: bool = False
    """The result of `text.is_aligned`. If true, a look-up need not search for the highlight."""
    tags: str = ""
    """The tags under which it is shown, commonest first, with commas between them."""
    data: str = ""
    keywords: str = ""
    """An item's keywords, with line breaks between them."""


def count_of(seeded: int, learned: int) -> int:
    """Return the count that is shown, which is the sum of both parts up to MAX_COUNT."""
    total = seeded + learned
    return total if total < MAX_COUNT else MAX_COUNT


def rank_of(points: int, pinned: bool) -> int:
    """Return the rank for the points. Lower is better, and every pinned sentence comes first."""
    return -points - _PIN if pinned else -points


def points_in(rank: int) -> int:
    """Return the points from which a rank was made, whether or not it includes a pin."""
    return -rank % _PIN


def is_pinned(rank: int) -> bool:
    return rank <= -_PIN
