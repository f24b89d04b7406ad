"""The time of day. Whatever stamps or expires a row is handed a clock, so tests can set it."""

import time
from collections.abc import Callable

Clock = Callable[[], float]
"""A function that returns seconds since 1970. Waits and timeouts use the monotonic clock."""

DAY = 86_400
"""The length of a day in seconds."""


def system_clock() -> float:
    return time.time()
