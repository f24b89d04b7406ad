"""How often a process polls the database: briskly while it is in use, and seldom while idle."""

import time
from collections.abc import Callable

POLL_SECONDS = 0.05

_SHARE_OF_IDLE_TIME = 0.25


class PollingPace:
    """Lengthens the pause between polls while there is no look-up and no change."""

    def __init__(self, shortest: float, longest: float) -> None:
        self.is_slow = False
        """True while the pause is longer than the shortest. A look-up then calls `hurry`."""
        self.wake: Callable[[], None] = lambda: None
        """It ends the present pause."""
        self._shortest, self._longest = shortest, longest
        self._active_at = time.monotonic()

    def pause(self) -> float:
        """Return the seconds until the next poll."""
        idle = time.monotonic() - self._active_at
        seconds = max(self._shortest, min(idle * _SHARE_OF_IDLE_TIME, self._longest))
        self.is_slow = seconds > self._shortest
        return seconds

    def note_change(self) -> None:
        """Go back to the shortest pause, since one change is often followed by more."""
        self._active_at = time.monotonic()

    def hurry(self) -> None:
        """Poll at once, and go back to the shortest pause."""
        self._active_at, self.is_slow = time.monotonic(), False
        self.wake()
