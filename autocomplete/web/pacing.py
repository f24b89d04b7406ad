"""While suggestions keep a worker busy, its commits wait a moment for each other.

A transaction costs as much as twenty suggestions, and hardly more for several commits than for one.
"""

import asyncio
from time import monotonic

PAUSE_SECONDS = 0.025
BUSY_RATE = 2000
"""Suggestions a second."""


class Pacer:
    """For one event loop."""

    def __init__(self) -> None:
        self.suggestions = 0
        """Whoever answers one counts it here."""
        self._counting_since = monotonic()
        self._was_busy = False
        self._released = asyncio.Event()
        self._released.set()

    async def wait_for_company(self) -> None:
        if (elapsed := monotonic() - self._counting_since) >= PAUSE_SECONDS:
            self._was_busy = self.suggestions / elapsed >= BUSY_RATE
            self.suggestions, self._counting_since = 0, monotonic()
        if self._was_busy and self._released.is_set():
            self._released.clear()
            asyncio.get_running_loop().call_later(PAUSE_SECONDS, self._released.set)
        await self._released.wait()
