"""Grouping the commits of a worker that is busy with suggestions.

A transaction costs as much as twenty suggestions, and hardly more for several commits than for one.
So a busy worker waits a moment before each transaction, and more commits then share it.
docs/benchmarks.md shows what that gains.
"""

from time import monotonic

PAUSE_SECONDS = 0.025
BUSY_RATE = 2000
"""A worker is busy from this many suggestions a second."""


class Pacer:
    """Measures the rate of suggestions, and tells the committer how long to wait."""

    def __init__(self) -> None:
        self.suggestions = 0
        """The suggestions answered since the rate was last measured. The gateway increments it."""
        self._counting_since = monotonic()
        self._is_busy = False

    def delay(self) -> float:
        """Return `PAUSE_SECONDS` in a busy worker, and 0 in a quiet one."""
        if (elapsed := monotonic() - self._counting_since) >= PAUSE_SECONDS:
            self._is_busy = self.suggestions / elapsed >= BUSY_RATE
            self.suggestions, self._counting_since = 0, monotonic()
        return PAUSE_SECONDS if self._is_busy else 0
