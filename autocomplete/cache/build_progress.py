"""Progress lines in the log, so that a long build is not mistaken for a hang."""

import time
from typing import Self

from autocomplete.log import log
from autocomplete.periodic import PeriodicJob


class BuildProgress:
    """A context manager that logs how far a build has come, every so many seconds.

    The builder updates `sentences` and `is_reading`. A thread of its own writes the lines, since
    the builder may be waiting for a child process.
    """

    def __init__(self, collection: str, every: float) -> None:
        self.sentences = 0
        self.is_reading = True
        self._collection = collection
        self._began = time.monotonic()
        self._ticker = PeriodicJob("progress", self._report, lambda: every)

    def __enter__(self) -> Self:
        self._ticker.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._ticker.stop()

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._began

    def _report(self) -> None:
        stage = "has read" if self.is_reading else "is indexing"
        log.info(
            'After %.0f s, the build of "%s" %s %s sentences.',
            *(self.seconds, self._collection, stage, f"{self.sentences:,}"),
        )
