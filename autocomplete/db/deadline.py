"""How long a caller waits for the database, and what is known when the time is up."""

import time

from autocomplete.errors import DatabaseUnavailableError, write_outcome


class Deadline:
    def __init__(self, seconds: float, lock_seconds: float | None = None) -> None:
        """With `lock_seconds`, the write gives way rather than wait longer than that for a lock."""
        self.seconds = seconds
        self.lock_seconds = lock_seconds
        self.gave_way = False
        self.at = time.monotonic() + seconds
        self.cause = "no answer in time"
        self.may_have_landed = False

    @property
    def remaining(self) -> float:
        return max(self.at - time.monotonic(), 0)

    def renew(self) -> None:
        self.at = time.monotonic() + self.seconds

    def write_error(self) -> DatabaseUnavailableError:
        return DatabaseUnavailableError(
            f"Cannot write to the database: {self.cause}. {write_outcome(self.may_have_landed)}",
            may_have_landed=self.may_have_landed,
        )
