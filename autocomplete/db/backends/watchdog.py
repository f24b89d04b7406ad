"""Shutting down the sockets of overdue transactions.

A frozen server trips neither statement timeouts nor TCP keepalives.
"""

import os
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from autocomplete.db.deadline import Deadline

_IDLE_SECONDS = 1


class Watchdog:
    """A thread that shuts down a connection's socket once its deadline has passed.

    The driver's blocked call then fails, so the transaction ends in time.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._watched: dict[socket.socket, Deadline] = {}
        self._stopped = threading.Event()
        self._thread: threading.Thread | None = None
        self._used_at = 0.0

    @contextmanager
    def watching(self, descriptor: int, deadline: Deadline) -> Iterator[None]:
        """Enforce the deadline on the socket with this file descriptor, within the block."""
        # The descriptor is duplicated, so that its number cannot come to mean another socket.
        duplicate = socket.socket(fileno=os.dup(descriptor))
        with self._lock:
            self._watched[duplicate], self._used_at = deadline, time.monotonic()
            if self._thread is None:
                self._stopped = threading.Event()
                self._thread = threading.Thread(
                    target=self._run,
                    args=[self._stopped],
                    name="autocomplete-watchdog",
                    daemon=True,
                )
                self._thread.start()
        try:
            yield
        finally:
            with self._lock:
                del self._watched[duplicate]
            duplicate.close()

    def _run(self, stopped: threading.Event) -> None:
        """Check the deadlines, and end once there have been none for a while."""
        while not stopped.wait(0.05):
            with self._lock:
                if not self._watched and time.monotonic() - self._used_at > _IDLE_SECONDS:
                    self._thread = None
                    return
                for duplicate, deadline in self._watched.items():
                    if not deadline.remaining:
                        with suppress(OSError):
                            duplicate.shutdown(socket.SHUT_RDWR)

    def stop(self) -> None:
        """End the thread, and wait for it unless it is the caller. The next use starts another."""
        thread, self._thread = self._thread, None
        self._stopped.set()
        if thread and thread is not threading.current_thread():
            thread.join()
