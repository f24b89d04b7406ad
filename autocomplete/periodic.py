"""A job that a background thread runs again and again."""

import threading
from collections.abc import Callable


class PeriodicJob:
    """Runs `job` on a daemon thread after each pause, and whenever it is woken.

    `pause` gives the seconds to wait, or None to wait for `wake`. `at_the_end` runs once on the
    same thread, after `stop`. Neither function may raise, since that would end the thread.
    """

    def __init__(
        self,
        name: str,
        job: Callable[[], None],
        pause: Callable[[], float | None],
        at_the_end: Callable[[], None] = lambda: None,
    ) -> None:
        self._name, self._job, self._pause, self._at_the_end = name, job, pause, at_the_end
        self._woken = threading.Event()

    def start(self) -> None:
        """Start the thread. The child of a fork calls this again, since it has no threads."""
        self._stopping = False
        self._woken = threading.Event()
        self._thread = threading.Thread(
            target=self._run, name=f"autocomplete-{self._name}", daemon=True
        )
        self._thread.start()

    @property
    def is_running(self) -> bool:
        return self._thread.is_alive()

    def wake(self) -> None:
        """Run the job now, or again as soon as its present run has ended."""
        self._woken.set()

    def stop(self) -> threading.Thread:
        """Tell the thread to end after its present run. Return it, to be joined."""
        self._stopping = True
        self.wake()
        return self._thread

    def _run(self) -> None:
        while True:
            self._woken.wait(self._pause())
            self._woken.clear()
            if self._stopping:
                break
            self._job()
        self._at_the_end()
