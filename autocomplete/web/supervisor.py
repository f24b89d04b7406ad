"""The parent process of `serve`: it keeps the workers running, and reloads them without a gap."""

import socket
import time
from collections.abc import Callable
from typing import NamedTuple

from uvicorn import Config
from uvicorn.supervisors.multiprocess import Multiprocess, Process

from autocomplete.errors import AutocompleteError
from autocomplete.log import log

_PING_SECONDS = 0.2


class Generation(NamedTuple):
    """How workers are started and ended, from one reload to the next."""

    config: Config
    grace: float
    """Seconds for a worker to finish its requests."""


def _is_ready(worker: Process) -> bool:
    """By its latest answer. One that is busy starting answers earlier pings late."""
    answer = worker.is_ready(_PING_SECONDS)
    while worker.parent_conn.poll():
        answer = worker.parent_conn.recv()
    return answer


class Supervisor(Multiprocess):
    """All workers share one socket, so a connection waits for whichever of them is ready."""

    def __init__(
        self, first: Generation, reload: Callable[[], Generation], listener: socket.socket
    ) -> None:
        super().__init__(first.config, [listener])
        self._reload = reload
        self._current = self._next = first
        self._incoming: list[Process] = []
        self._leaving: dict[Process, float] = {}  # Each with the time at which it is killed.

    def restart_all(self) -> None:
        """On SIGHUP. The old workers serve until all new ones are ready, however long that is."""
        try:
            self._next = self._reload()
        except AutocompleteError as error:
            log.error("%s The reload is cancelled, and the workers go on as they were.", error)
            return
        self._dismiss(self._incoming)
        log.info("Reloading.")
        config = self._next.config
        self._incoming = [Process(config, self.sockets) for _ in range(config.workers)]
        for worker in self._incoming:
            worker.start()

    def keep_subprocess_alive(self) -> None:
        self._go_on_reloading()
        self._reap()
        before = list(self.processes)
        for worker in before:
            # With our copy of its end open, one that dies during a ping would look hung instead.
            worker.child_conn.close()
        super().keep_subprocess_alive()
        if self.processes != before:
            log.warning("A worker ended; starting another.")

    def _go_on_reloading(self) -> None:
        if any(worker.exitcode is not None for worker in self._incoming):
            log.error("A new worker ended. The reload is cancelled, and the old workers go on.")
            self._dismiss(self._incoming)
            self._incoming = []
        elif self._incoming and all(map(_is_ready, self._incoming)):
            self._dismiss(self.processes)
            self.processes, self._incoming, self._current = self._incoming, [], self._next
            self.config, self.processes_num = self._current.config, len(self.processes)
            log.info("Reloaded.")

    def _dismiss(self, workers: list[Process]) -> None:
        for worker in workers:
            worker.process.terminate()
            self._leaving[worker] = time.monotonic() + self._current.grace

    def _reap(self) -> None:
        for worker, deadline in list(self._leaving.items()):
            if worker.exitcode is not None or time.monotonic() > deadline:
                worker.kill()
                worker.join()
                del self._leaving[worker]

    def terminate_all(self) -> None:
        self._dismiss(self.processes + self._incoming)

    def join_all(self) -> None:
        while self._leaving:
            time.sleep(0.02)
            self._reap()
