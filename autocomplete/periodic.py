"""A job that a background thread does again and again."""

import threading
from collections.abc import Callable


class PeriodicJob:
    def __init__(
        self,
        name: str,
        job: Callable[[], None],
        seconds: float | None,
        at_the_end: Callable[[], None] = lambda: None,
    ) -> None:
        """Without `seconds`, the job runs only when it is woken."""
        self._name, self._job, self._seconds, self._at_the_end = name, job, seconds, at_the_end

    def start(self) -> None:
        """Also in the child after a fork, where the thread is gone."""
        self._stopping = False
        self._woken = threading.Event()
        self._thread = threading.Thread(
            target=self._run, name=f"autocomplete-{self._name}", daemon=True
        )
        self._thread.start()

    def wake(self) -> None:
        self._woken.set()

    def stop(self) -> threading.Thread:
        self._stopping = True
        self.wake()
        return self._thread

    def _run(self) -> None:
        while True:
            self._woken.wait(self._seconds)
            self._woken.clear()
            if self._stopping:
                break
            self._job()
        self._at_the_end()
