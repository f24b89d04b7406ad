"""Grouping the commits of a worker that is busy with suggestions.

A transaction costs as much as twenty suggestions, and hardly more for several commits than for one.
So in a busy worker, commits wait a moment for each other and then share a transaction.
"""

import asyncio
from time import monotonic

PAUSE_SECONDS = 0.025
BUSY_RATE = 2000
"""A worker is busy from this many suggestions a second."""


class Pacer:
    """Measures the rate of suggestions on one event loop, and delays commits while it is high."""

    def __init__(self) -> None:
        self.suggestions = 0
        """The suggestions answered since the rate was last measured. The caller increments it."""
        self._counting_since = monotonic()
        self._was_busy = False
        self._released = asyncio.Event()
        self._released.set()

    async def wait_for_other_commits(self) -> None:
        """Return at once in a quiet worker, and after at most `PAUSE_SECONDS` in a busy one."""
        if (elapsed := monotonic() - self._counting_since) >= PAUSE_SECONDS:
            self._was_busy = self.suggestions / elapsed >= BUSY_RATE
            self.suggestions, self._counting_since = 0, monotonic()
        if self._was_busy and self._released.is_set():
            self._released.clear()
            asyncio.get_running_loop().call_later(PAUSE_SECONDS, self._released.set)
        await self._released.wait()
