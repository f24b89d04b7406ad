"""The parent process of `serve`: it keeps the workers running, and reloads them without a gap.

This module uses uvicorn's internals. Before accepting another version of uvicorn, compare it with
`uvicorn/supervisors/multiprocess.py`, and run tests/system/test_reloads.py and test_stopping.py.
"""

import signal
import socket
import time
from collections.abc import Callable
from contextlib import suppress

from uvicorn import Config
from uvicorn.supervisors.multiprocess import Multiprocess, Process

from autocomplete.errors import AutocompleteError
from autocomplete.log import log

HUNG_SECONDS = 60
"""A worker that gives no sign of life for this long is killed."""

_PING_SECONDS = 0.2
_SLOW_EXIT_SECONDS = 5


def _is_ready(worker: Process) -> bool:
    """Return True if the worker's latest answer to a ping says that it is serving.

    A worker that is busy starting answers pings late, so earlier answers may be waiting.
    """
    answer = worker.is_ready(_PING_SECONDS)
    with suppress(OSError, EOFError):  # It has just died, which the next round will notice.
        while worker.parent_conn.poll():
            answer = worker.parent_conn.recv()
    return answer


class _StoppingWorker:
    """A worker that has been told to stop. While it shows signs of life, it may take any time."""

    def __init__(self, worker: Process) -> None:
        self._worker = worker
        self._told_at = self._heard_at = time.monotonic()
        self._was_reported_slow = False
        worker.process.terminate()
        with suppress(OSError):
            worker.parent_conn.send(b"ping")

    def has_ended(self) -> bool:
        """Return True once the process is gone, and kill it if it hangs. This does not block."""
        worker, now = self._worker, time.monotonic()
        if worker.exitcode is not None:
            if worker.exitcode not in (0, -signal.SIGTERM):
                log.warning(
                    "Worker %s died while it stopped. It may have lost requests.", worker.pid
                )
            worker.kill()  # This only closes the pipes now.
            return True
        # A worker can miss the signal in the instant before it begins to load. Repeats do no harm.
        worker.process.terminate()
        with suppress(OSError, EOFError):
            if worker.parent_conn.poll():
                worker.parent_conn.recv()
                self._heard_at = now
                worker.parent_conn.send(b"ping")
        if now - self._heard_at > HUNG_SECONDS:
            self.kill(f"it gave no sign of life for {HUNG_SECONDS} s")
            return True
        if now - self._told_at > _SLOW_EXIT_SECONDS and not self._was_reported_slow:
            log.info("Worker %s is still finishing its requests.", worker.pid)
            self._was_reported_slow = True
        return False

    def kill(self, reason: str) -> None:
        """End the process at once, and log that its requests are lost."""
        log.error(
            "Worker %s is killed, and its requests are cut off: %s.", self._worker.pid, reason
        )
        self._worker.kill()
        self._worker.join()


class Supervisor(Multiprocess):
    """uvicorn's supervisor, with a reload that replaces all of the workers or none of them.

    All workers share one socket, so a connection waits for whichever of them is ready. `reload`
    returns the configuration for new workers, or raises AutocompleteError to cancel the reload.
    """

    def __init__(
        self, config: Config, reload: Callable[[], Config], listener: socket.socket
    ) -> None:
        super().__init__(config, [listener])
        self._reload = reload
        self._starting: list[Process] = []  # The new workers of a reload that is under way.
        self._stopping: list[_StoppingWorker] = []

    def restart_all(self) -> None:
        """Begin a reload, on SIGHUP. It takes the place of one that is under way."""
        try:
            config = self._reload()
        except AutocompleteError as error:
            log.error("%s The reload is cancelled, and the workers go on as they were.", error)
            return
        self._stop(self._starting)
        log.info("Reloading.")
        self._starting = [Process(config, self.sockets) for _ in range(config.workers)]
        for worker in self._starting:
            worker.start()

    def keep_subprocess_alive(self) -> None:
        """Advance a reload, and replace workers that have died. uvicorn calls it twice a second."""
        self._advance_reload()
        self._forget_ended_workers()
        before = list(self.processes)
        for worker in before:
            # With our copy of its end open, one that dies during a ping would look hung instead.
            worker.child_conn.close()
        super().keep_subprocess_alive()
        if self.processes != before:
            log.warning("A worker ended, so another is being started.")

    def _advance_reload(self) -> None:
        """Stop the old workers once all new ones are ready, or cancel if a new one has ended."""
        if any(worker.exitcode is not None for worker in self._starting):
            log.error("A new worker ended. The reload is cancelled, and the old workers go on.")
            self._stop(self._starting)
            self._starting = []
        elif self._starting and all(map(_is_ready, self._starting)):
            self._stop(self.processes)
            self.processes, self._starting = self._starting, []
            self.config, self.processes_num = self.processes[0].config, len(self.processes)
            log.info("Reloaded.")

    def _stop(self, workers: list[Process]) -> None:
        self._stopping += [_StoppingWorker(each) for each in workers if each.exitcode is None]

    def _forget_ended_workers(self) -> None:
        self._stopping = [worker for worker in self._stopping if not worker.has_ended()]

    def terminate_all(self) -> None:
        """Tell every worker to stop, and free the port for the next server."""
        self._stop(self.processes + self._starting)
        for listener in self.sockets:
            listener.close()

    def join_all(self) -> None:
        """Wait for the workers to finish their requests, unless told to stop a second time."""
        while self._stopping:
            time.sleep(0.05)
            self._forget_ended_workers()
            if {signal.SIGINT, signal.SIGTERM}.intersection(self.signal_queue):
                while self._stopping:
                    self._stopping.pop().kill("the server was told to stop a second time")
