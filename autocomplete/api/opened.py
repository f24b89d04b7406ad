"""Opening and closing a history."""

import weakref
from typing import Any, Self

from sqlalchemy import Engine

from autocomplete.runtime import Runtime
from autocomplete.settings import DEFAULT_URL, HistorySettings, validate


class Opened:
    def __init__(self, database: str | Engine = DEFAULT_URL, **settings: Any) -> None:
        self.runtime = self._runtime = runtime = Runtime(
            database, validate(HistorySettings, settings)
        )
        self._writer, self._learner = runtime.writer, runtime.learner
        self._replicas = runtime.registry.replicas
        runtime.start()
        self._finalizer = weakref.finalize(self, runtime.close)

    def close(self) -> None:
        """Finish the waiting commits, then release the threads and the connections."""
        self._finalizer()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def stale_seconds(self) -> float:
        """How long ago the caches were last known to equal the database."""
        return self._runtime.follower.stale_seconds
