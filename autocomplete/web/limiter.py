"""The rate limit on commits, which counts in fixed windows and takes bounded memory."""

import math
import threading
import time
from dataclasses import dataclass

import limits
from cachetools import TTLCache

from autocomplete.web.replies import HttpError

MAX_VISITORS = 100_000
"""Beyond this many, the visitor who has been quiet longest gets a fresh allowance."""


@dataclass(slots=True)
class _Window:
    """One visitor's commits in the present window of one rate."""

    ends_at: float
    commits: int = 0


class RateLimiter:
    """Applies the setting `commit_rate_limit` within one worker. Any thread may call it."""

    def __init__(self, rates: str, max_visitors: int = MAX_VISITORS) -> None:
        self._lock = threading.Lock()
        self._windows: dict[limits.RateLimitItem, TTLCache[str, _Window]] = {
            rate: TTLCache(max_visitors, rate.get_expiry()) for rate in limits.parse_many(rates)
        }

    def count(self, visitor: str) -> None:
        """Count one of the visitor's commits, and refuse with 429 if it is one too many."""
        now = time.monotonic()
        with self._lock:
            for rate, windows in self._windows.items():
                try:
                    window = windows[visitor]
                except KeyError:
                    window = windows[visitor] = _Window(now + rate.get_expiry())
                window.commits += 1
                if window.commits > rate.amount:
                    wait = max(math.ceil(window.ends_at - now), 1)
                    raise HttpError(
                        429,
                        f"Too many commits: the commit_rate_limit is {rate}. Wait {wait} s. A back "
                        "end should send the commit_token, and name each visitor.",
                        ("Retry-After", str(wait)),
                    )
