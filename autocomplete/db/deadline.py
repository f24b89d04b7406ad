"""How long a caller waits for the database, and what is known when the time is up."""

import time

from autocomplete.errors import DatabaseUnavailableError, write_outcome


class Deadline:
    """The time by which a transaction must end, and what has become of a write so far.

    `Database.write` updates it as it tries, so a caller in another thread that stops waiting can
    still report the cause and the outcome.
    """

    def __init__(self, seconds: float, lock_seconds: float | None = None) -> None:
        """Start the timeout. With `lock_seconds`, a write waits no longer than that for a lock."""
        self.seconds = seconds
        self.lock_seconds = lock_seconds
        self.gave_up_on_lock = False
        """Whether the write gave up, with nothing written, because of `lock_seconds`."""
        self.at = time.monotonic() + seconds
        self.cause = "no answer in time"
        self.may_have_landed = False
        """Whether a COMMIT has been sent that is not known to have failed."""

    @property
    def remaining(self) -> float:
        return max(self.at - time.monotonic(), 0)

    def renew(self) -> None:
        """Start the timeout again from now."""
        self.at = time.monotonic() + self.seconds

    def write_error(self) -> DatabaseUnavailableError:
        """Return the error for a failed write, which says whether it may have been committed."""
        return DatabaseUnavailableError(
            f"Cannot write to the database: {self.cause}. {write_outcome(self.may_have_landed)}",
            may_have_landed=self.may_have_landed,
        )
