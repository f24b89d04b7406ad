"""The start of one worker process: opening the history, and building the app that serves it."""

import gc
import multiprocessing
import os
import signal
import threading
import time
from types import FrameType
from typing import Any

from autocomplete.errors import AutocompleteError
from autocomplete.log import log
from autocomplete.server import logs, metrics_files
from autocomplete.server.gateway import Gateway
from autocomplete.settings import Settings, validate
from autocomplete.web.app import open_site
from autocomplete.web.site import Site

_SPARE_THREADS = 64
_ORPHAN_SECONDS = 60
"""How long a worker whose supervisor has died may take to finish its requests."""


def start_worker(values: dict[str, Any]) -> Gateway:
    """Return the ASGI app for the settings in `values`, once the history's caches are loaded.

    uvicorn calls this in each new worker, and listens only afterwards. From then on, SIGTERM makes
    the worker finish its requests, close its history and exit.
    """
    # While it loads, a worker has no request to finish, so SIGTERM may end it at once.
    stop_uvicorn = signal.signal(signal.SIGTERM, signal.SIG_DFL)
    # A terminal sends these two to every process, but they are the supervisor's business. uvicorn
    # would answer SIGINT by dropping the requests that an old worker is finishing after a reload.
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    logs.configure(settings := validate(Settings, values))
    threading.Thread(target=_end_with_supervisor, daemon=True).start()
    began = time.monotonic()
    with metrics_files.restored_when_removed():
        site = _open_when_available(settings)
    # Threads start on demand, and commits that wait for the database can never take them all.
    gateway = Gateway(site, threads=settings.max_waiting_commits + _SPARE_THREADS)
    # What start-up made stays for good, so the collector need never walk it again.
    gc.collect()
    gc.freeze()

    def stop(number: int, frame: FrameType | None) -> None:
        gateway.is_stopping = True
        assert callable(stop_uvicorn)
        stop_uvicorn(number, frame)

    signal.signal(signal.SIGTERM, stop)
    host = f"[{settings.host}]" if ":" in settings.host else settings.host
    log.info("Serving http://%s:%d/ after %.1f s.", host, settings.port, time.monotonic() - began)
    return gateway


def _open_when_available(settings: Settings) -> Site:
    """Open the history, trying again each second for as long as the database is unavailable."""
    while True:
        try:
            return open_site(settings)
        except AutocompleteError as error:
            log.warning("%s It will be tried again.", error)
            time.sleep(1)


def _end_with_supervisor() -> None:
    """Wait for the supervisor to die, and then stop this worker.

    An orphan would otherwise keep the port, and its share of the requests, after a restart.
    """
    if supervisor := multiprocessing.parent_process():
        supervisor.join()
        os.kill(os.getpid(), signal.SIGTERM)
        time.sleep(_ORPHAN_SECONDS)
        log.error(
            "The supervisor died %d s ago. Requests in progress are cut off.", _ORPHAN_SECONDS
        )
        os.kill(os.getpid(), signal.SIGKILL)
