"""When a collection's housekeeping is due. The fewer rounds, the less many idle ones cost."""

from dataclasses import dataclass

CLOCK_SKEW = 60
"""Between hosts. A time that is further ahead than this is wrong."""
DEFAULT_RETENTION = 600

_MAX_INTERVAL = 60
_SECONDS_PER_RESTING_COLLECTION = 1  # So that all of them together get one round a second.


@dataclass(frozen=True)
class HousekeepingSchedule:
    feed_retention: float = DEFAULT_RETENTION

    @property
    def interval(self) -> int:
        """Between two rounds of a busy collection."""
        return int(min(_MAX_INTERVAL, self.feed_retention / 2))

    def resting(self, collections: int) -> int:
        """Between two rounds of one that has only records to expire."""
        return max(self.interval, (collections - 1) * _SECONDS_PER_RESTING_COLLECTION)

    def furthest(self, collections: int) -> int:
        """A round that is further ahead was planned by a clock that has since jumped back."""
        return max(int(self.feed_retention), self.resting(collections)) + CLOCK_SKEW

    def after_change(self, now: int, planned: int | None, *, capped: bool) -> int:
        due = now + (self.interval if capped else int(self.feed_retention))
        return due if planned is None else min(planned, due)
