"""Checking a database's schema before its first use, however late it becomes available."""

import threading
from collections.abc import Callable
from copy import copy

from autocomplete.errors import AutocompleteError, DatabaseUnavailableError

_WAIT_SECONDS = 0.5


class Opening:
    """Runs a check before every transaction, until it has passed once.

    One thread at a time runs it. The others wait only briefly, so that a database which does not
    answer cannot take all of a host's threads.
    """

    def __init__(self, check: Callable[[], None]) -> None:
        self.is_done = False
        self._check = check
        self._problem: AutocompleteError = DatabaseUnavailableError("The database is being opened.")
        self.reset()

    def reset(self) -> None:
        """Make a new lock. The child of a fork calls this."""
        self._lock, self._is_checking = threading.RLock(), False

    def require(self) -> None:
        """Return once the check has passed, or else raise what it has last raised."""
        if self.is_done:
            return
        if not self._lock.acquire(timeout=_WAIT_SECONDS):
            raise copy(self._problem)
        try:
            if not (self.is_done or self._is_checking):  # The check has transactions of its own.
                self._run_check()
        finally:
            self._lock.release()

    def _run_check(self) -> None:
        self._is_checking = True
        try:
            self._check()
            self.is_done = True
        except AutocompleteError as error:
            self._problem = copy(error)
            raise
        finally:
            self._is_checking = False
