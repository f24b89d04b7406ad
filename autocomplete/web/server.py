"""`autocomplete serve`: the app under granian."""

import gc
import ipaddress
import logging
import multiprocessing
import os
import resource
import signal
import socket
import tempfile
import threading
import time
from contextlib import suppress
from functools import partial
from typing import Any

from granian.constants import HTTPModes, Interfaces, Loops, RuntimeModes
from granian.log import LogLevels
from granian.server import MPServer

from autocomplete.errors import AutocompleteError
from autocomplete.log import log
from autocomplete.service import Autocomplete
from autocomplete.settings import Settings
from autocomplete.web.app import build_app, open_site, shortcut
from autocomplete.web.gateway import Gateway

_SPARE_THREADS = 64
_MAX_CONNECTIONS = 16_384  # Granian's backpressure counts idle keep-alive connections too.


class _Server(MPServer):
    def _respawn_workers(self, *arguments: Any, **options: Any) -> None:
        log.warning("A worker ended; starting another.")
        super()._respawn_workers(*arguments, **options)
        # Granian would stop the healthy workers too if this one also died within seconds.
        self.respawned_wrks.clear()


def serve(settings: Settings) -> None:
    """Returns after SIGTERM or SIGINT, once the requests in progress are answered."""
    _log_to_stderr(settings)
    address = _free_address(settings.host, settings.port)
    # Fail here, with one clear message, and not in every worker.
    with Autocomplete(
        settings.database_url, auto_migrate=settings.auto_migrate, collections=[]
    ) as history:
        if not ipaddress.ip_address(address).is_loopback:
            for warning in missing_guards(history, settings):
                log.warning("Serving a network, but %s", warning)
    with suppress(ValueError, OSError):
        most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        resource.setrlimit(resource.RLIMIT_NOFILE, (min(most, 2 * _MAX_CONNECTIONS), most))
    # Workers are new interpreters: they inherit no connection, and no thread's lock.
    multiprocessing.set_start_method("spawn", force=True)
    server = _Server(
        "autocomplete",
        address=address,
        port=settings.port,
        interface=Interfaces.RSGI,
        loop=Loops.uvloop,
        runtime_mode=RuntimeModes.st,
        http=HTTPModes.http1,
        websockets=False,
        workers=settings.workers,
        backpressure=_MAX_CONNECTIONS,
        respawn_failed_workers=True,
        workers_kill_timeout=int(settings.commit_timeout) + 3,
        log_level=LogLevels.error,
    )
    with tempfile.TemporaryDirectory(prefix="autocomplete-metrics-") as metrics:
        if settings.workers > 1:
            os.environ["PROMETHEUS_MULTIPROC_DIR"] = metrics
        server.serve(target_loader=partial(_start_worker, settings), wrap_loader=False)
    log.info("Stopped.")


def missing_guards(history: Autocomplete, settings: Settings) -> list[str]:
    warnings = [
        f'the collection "{each.name}" shows one visitor\'s search to everybody. Run "autocomplete '
        f'collections set {each.name} min_visitors=3 max_per_visitor=3 ignore_personal_data=true".'
        for each in history.collections()
        if each.settings["min_visitors"] == 1
        and (settings.collections is None or each.name in settings.collections)
    ]
    if settings.public_commits and not settings.commit_rate_limit:
        warnings.append("anyone can commit without limit. Set commit_rate_limit.")
    return warnings


def _free_address(host: str, port: int) -> str:
    """Granian binds with SO_REUSEPORT, so it would silently share a port with another server."""
    try:
        family, _, _, _, address = min(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM))
        socket.create_server((str(address[0]), port), family=family).close()
    except (OSError, UnicodeError) as error:
        code = getattr(error, "errno", None) or 0
        raise AutocompleteError(
            f"Cannot listen on {host}, port {port}: "
            f"{os.strerror(code) if code > 0 else 'unknown host'}. Choose another --host or --port."
        ) from None
    return str(address[0])


def _log_to_stderr(settings: Settings) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s [%(process)d] %(message)s"))
    log.addHandler(handler)
    log.setLevel(settings.log_level.upper())


def _start_worker(settings: Settings) -> Any:
    """Gives the RSGI app. A worker listens only once its caches are loaded."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Until granian takes over: no traceback.
    _log_to_stderr(settings)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    began = time.monotonic()
    while True:
        try:
            site = open_site(settings)
            break
        except AutocompleteError as error:
            log.warning("%s Trying again.", error)
            time.sleep(1)
    # Started on demand. Waiting commits can never fill them all.
    threads = settings.max_waiting_commits + _SPARE_THREADS
    gateway = Gateway(build_app(site), shortcut(site), threads)
    # What start-up made stays for good, so the collector need never walk it again.
    gc.collect()
    gc.freeze()
    host = f"[{settings.host}]" if ":" in settings.host else settings.host
    log.info("Serving http://%s:%d/ after %.1f s.", host, settings.port, time.monotonic() - began)
    return gateway


def _end_with_parent() -> None:
    """An orphan would keep its share of the port, and of the requests, after a restart."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os.kill(os.getpid(), signal.SIGTERM)
        time.sleep(10)
        os.kill(os.getpid(), signal.SIGKILL)
