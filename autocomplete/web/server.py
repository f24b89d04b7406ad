"""`autocomplete serve`: the app under uvicorn."""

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
from contextlib import ExitStack, suppress
from functools import partial

from uvicorn import Config
from uvicorn.supervisors import Multiprocess

from autocomplete.errors import AutocompleteError
from autocomplete.log import log
from autocomplete.service import Autocomplete
from autocomplete.settings import Settings
from autocomplete.web.app import build_app, open_site, shortcut
from autocomplete.web.connection import IDLE_SECONDS, Connection
from autocomplete.web.gateway import Gateway

_SPARE_THREADS = 64
_MAX_OPEN_FILES = 32_768
_BACKLOG = 4096
_HUNG_SECONDS = 60
"""After this long without a sign of life, a worker is replaced."""


class _Supervisor(Multiprocess):
    """Its workers share one socket, so a connection waits while a worker is being replaced."""

    def __init__(self, config: Config, listener: socket.socket, grace: float) -> None:
        super().__init__(config, [listener])
        self._grace = grace

    def keep_subprocess_alive(self) -> None:
        before = list(self.processes)
        for worker in before:
            # With our copy of its end open, one that dies during a ping would look hung instead.
            worker.child_conn.close()
        super().keep_subprocess_alive()
        if self.processes != before:
            log.warning("A worker ended; starting another.")

    def join_all(self) -> None:
        deadline = time.monotonic() + self._grace
        for worker in self.processes:
            worker.process.join(max(deadline - time.monotonic(), 0))
            worker.process.kill()
        super().join_all()


def serve(settings: Settings) -> None:
    """Returns after SIGTERM or SIGINT, once the requests in progress are answered."""
    _log_to_stderr(settings)
    with _bind(settings.host, settings.port) as listener:
        _check(settings, listener.getsockname()[0])
        _supervise(settings, listener)
    log.info("Stopped.")


def _check(settings: Settings, address: str) -> None:
    """Fail here, with one clear message, and not in every worker."""
    with Autocomplete(
        settings.database_url, auto_migrate=settings.auto_migrate, collections=[]
    ) as history:
        if not ipaddress.ip_address(address).is_loopback:
            for warning in missing_guards(history, settings):
                log.warning("Serving a network, but %s", warning)


def _supervise(settings: Settings, listener: socket.socket) -> None:
    with suppress(ValueError, OSError):
        most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        resource.setrlimit(resource.RLIMIT_NOFILE, (min(most, _MAX_OPEN_FILES), most))
    # Workers are new interpreters: they inherit no connection, and no thread's lock.
    config = Config(
        partial(_start_worker, settings),
        factory=True,
        interface="asgi3",
        http=Connection,
        loop="uvloop",
        ws="none",
        lifespan="off",
        proxy_headers=False,  # `proxies` has the rules.
        server_header=False,
        log_config=None,
        log_level=logging.ERROR,
        access_log=False,
        workers=settings.workers,
        backlog=_BACKLOG,
        timeout_keep_alive=IDLE_SECONDS,
        timeout_worker_healthcheck=_HUNG_SECONDS,
    )
    with tempfile.TemporaryDirectory(prefix="autocomplete-metrics-") as metrics:
        if settings.workers > 1:
            os.environ["PROMETHEUS_MULTIPROC_DIR"] = metrics
        _Supervisor(config, listener, grace=settings.commit_timeout + 3).run()


def missing_guards(history: Autocomplete, settings: Settings) -> list[str]:
    collections = history.collections()
    warnings = [
        f'the collection "{each.name}" shows one visitor\'s search to everybody. Run "autocomplete '
        f'collections set {each.name} min_visitors=3 max_per_visitor=3 ignore_personal_data=true".'
        for each in collections
        if each.settings["min_visitors"] == 1
        and not each.settings["private"]
        and (settings.collections is None or each.name in settings.collections)
    ]
    warnings += [
        f'new collections are public. Run "autocomplete collections set {each.name} private=true".'
        for each in collections
        if each.name == settings.new_collections_from and not each.settings["private"]
    ]
    if settings.public_commits and not settings.commit_rate_limit:
        warnings.append("anyone can commit without limit. Set commit_rate_limit.")
    return warnings


def _bind(host: str, port: int) -> socket.socket:
    """It refuses connections until the first worker is ready and listens on it."""
    try:
        family, kind, protocol, _, address = min(
            socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
        )
        with ExitStack() as on_failure:
            listener = on_failure.enter_context(socket.socket(family, kind, protocol))
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            listener.bind(address)
            on_failure.pop_all()
    except (OSError, UnicodeError) as error:
        code = getattr(error, "errno", None) or 0
        raise AutocompleteError(
            f"Cannot listen on {host}, port {port}: "
            f"{os.strerror(code) if code > 0 else 'unknown host'}. Choose another --host or --port."
        ) from None
    return listener


def _log_to_stderr(settings: Settings) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s [%(process)d] %(message)s"))
    log.addHandler(handler)
    log.setLevel(settings.log_level.upper())


def _start_worker(settings: Settings) -> Gateway:
    """A worker listens only once its caches are loaded."""
    # Until then it has no request to finish.
    handlers = {
        each: signal.signal(each, signal.SIG_DFL) for each in (signal.SIGINT, signal.SIGTERM)
    }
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
    for number, handler in handlers.items():
        signal.signal(number, handler)
    return gateway


def _end_with_parent() -> None:
    """An orphan would keep its share of the port, and of the requests, after a restart."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os.kill(os.getpid(), signal.SIGTERM)
        time.sleep(10)
        os.kill(os.getpid(), signal.SIGKILL)
