"""How long a caller waits for the database, and what is known when the time is up."""

import time

from autocomplete.errors import DatabaseUnavailableError, write_outcome


class Deadline:
    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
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
