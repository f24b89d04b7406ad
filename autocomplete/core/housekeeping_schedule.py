"""When a collection's housekeeping is due. Rounds are rare, so that idle ones cost little."""

from dataclasses import dataclass

CLOCK_SKEW = 60
"""How many seconds the clocks of two hosts may differ. A time further ahead is wrong."""
DEFAULT_RETENTION = 600

_MAX_INTERVAL = 60
_SECONDS_PER_IDLE_COLLECTION = 1  # So that all of them together get one round a second.


@dataclass(frozen=True)
class HousekeepingSchedule:
    """The intervals of housekeeping, in seconds, which follow from `feed_retention`."""

    feed_retention: float = DEFAULT_RETENTION

    @property
    def interval(self) -> int:
        """The time between two rounds for a busy collection."""
        return int(min(_MAX_INTERVAL, self.feed_retention / 2))

    def idle_interval(self, collections: int) -> int:
        """Return the time between two rounds for a collection that has only records to expire."""
        return max(self.interval, (collections - 1) * _SECONDS_PER_IDLE_COLLECTION)

    def longest_delay(self, collections: int) -> int:
        """Return how far ahead a round can be planned by a clock that has not jumped since."""
        return max(int(self.feed_retention), self.idle_interval(collections)) + CLOCK_SKEW

    def after_change(self, now: int, planned: int | None, *, capped: bool) -> int:
        """Return when housekeeping is due after a change, which is never later than planned.

        `capped` says that the change wrote sentences under `max_sentences`, so it may need pruning
        soon.
        """
        due = now + (self.interval if capped else int(self.feed_retention))
        return due if planned is None else min(planned, due)
