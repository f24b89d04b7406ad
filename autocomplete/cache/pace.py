"""When the follower polls, and when a look-up has to wait for it."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

SHORTEST_PAUSE = 0.05
LOOKUPS_PER_POLL = 10
THAW_WAIT_SECONDS = 1
"""How long after a thaw look-ups wait for a poll. After that they are answered from memory."""


class PollingPace:
    """Polls once within `max_stale_seconds`, and sooner after every few look-ups.

    A platform may freeze the process between requests, and then no poll runs. A heartbeat tells
    that from a database that is slow: the process has *thawed* if a beat is overdue. The times are
    the wall clock's, since the monotonic one may stand still while a virtual machine is paused.
    """

    def __init__(self, max_stale_seconds: float) -> None:
        self.pause = max(0.8 * max_stale_seconds, SHORTEST_PAUSE)  # The rest is for the poll.
        self.beat_seconds = max(max_stale_seconds / 4, SHORTEST_PAUSE)
        self.wake: Callable[[], None] = lambda: None
        """It ends the follower's present pause."""
        self.quiet_until = 0.0
        """Until this time, a look-up need not call `note_lookup`."""
        self._beat_at = time.time()
        self._thawed_at: float | None = None  # It is None once a poll has followed the thaw.
        self._lookups = 0
        self.reset()

    def reset(self) -> None:
        """Make a new lock. The child of a fork calls this."""
        self._changed = threading.Condition()

    def beat(self) -> None:
        """Note that the process is running, and ask for a poll if it has just thawed."""
        with self._changed:
            now = time.time()
            if now - self._beat_at > 2 * self.beat_seconds:
                self._thawed_at, self.quiet_until = now, 0
                self.wake()
            self._beat_at = now

    @contextmanager
    def polling(self) -> Iterator[bool]:
        """Enclose one poll. It gives True if this is the first one after a thaw."""
        self.beat()
        thawed_at, began = self._thawed_at, time.time()
        try:
            yield thawed_at is not None
        finally:
            self.beat()
            with self._changed:
                if self._thawed_at == thawed_at:
                    self._thawed_at, self._lookups = None, 0
                    self.quiet_until = began + SHORTEST_PAUSE
                    self._changed.notify_all()

    def is_thawing(self) -> bool:
        """Return True if a look-up should now call `wait_for_poll`."""
        self.beat()
        return self._seconds_to_wait() > 0

    def _seconds_to_wait(self) -> float:
        thawed_at = self._thawed_at
        if thawed_at is None or (seconds := time.time() - thawed_at) < 0:
            return 0
        return THAW_WAIT_SECONDS - seconds

    def wait_for_poll(self) -> None:
        """Wait briefly for a poll that began after the thaw, whether or not it succeeds."""
        with self._changed:
            while (seconds := self._seconds_to_wait()) > 0:
                self._changed.wait(seconds)

    def note_lookup(self) -> None:
        """Count a look-up, and have the follower poll if there have been enough."""
        self._lookups += 1
        if self._lookups >= LOOKUPS_PER_POLL:
            self._lookups, self.quiet_until = 0, time.time() + SHORTEST_PAUSE
            self.wake()
