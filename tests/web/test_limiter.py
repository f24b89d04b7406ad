import tracemalloc

import pytest

from autocomplete.web.limiter import RateLimiter
from autocomplete.web.replies import HttpError


def test_memory_is_capped_and_a_busy_visitor_stays_limited():
    limiter = RateLimiter("2/hour", max_visitors=1000)
    limiter.count("bot")
    limiter.count("bot")
    tracemalloc.start()
    held = []
    for number in range(20_001):
        limiter.count(f"visitor {number}")
        if number % 500 == 0:
            with pytest.raises(HttpError, match="2 per 1 hour"):
                limiter.count("bot")
            held.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert held[-1] < 1.5 * held[8]
