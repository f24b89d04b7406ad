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
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial
from typing import Any

from uvicorn import Config

from autocomplete.errors import AutocompleteError
from autocomplete.log import log
from autocomplete.service import Autocomplete
from autocomplete.settings import Settings, validate
from autocomplete.web import logs
from autocomplete.web.app import build_app, open_site
from autocomplete.web.connection import DRAIN_SECONDS, IDLE_SECONDS, Connection
from autocomplete.web.gateway import Gateway
from autocomplete.web.shortcuts import Shortcuts
from autocomplete.web.supervisor import Generation, Supervisor

_SPARE_THREADS = 64
_MAX_OPEN_FILES = 32_768
_BACKLOG = 4096
_HUNG_SECONDS = 60
"""After this long without a sign of life, a worker is replaced."""


def serve(load: Callable[[], Settings]) -> None:
    """Returns after SIGTERM or SIGINT, once the requests in progress are answered.

    SIGHUP calls `load` again, and replaces the workers.
    """
    signal.signal(signal.SIGHUP, signal.SIG_IGN)  # Until there are workers to replace.
    logs.configure(first := load())
    with (
        _bind(first.host, first.port) as listener,
        tempfile.TemporaryDirectory(prefix="autocomplete-metrics-") as metrics,
    ):

        def reload() -> Generation:
            logs.configure(settings := load())
            if (settings.host, settings.port) != (first.host, first.port):
                raise AutocompleteError("Another host or port needs a restart.")
            return _generation(settings, metrics)

        _check(first, listener.getsockname()[0])
        with suppress(ValueError, OSError):
            most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
            resource.setrlimit(resource.RLIMIT_NOFILE, (min(most, _MAX_OPEN_FILES), most))
        Supervisor(_generation(first, metrics), reload, listener).run()
    log.info("Stopped.")


def _check(settings: Settings, address: str) -> None:
    """Fail here, with one clear message, and not in every worker."""
    with Autocomplete(
        settings.database_url, auto_migrate=settings.auto_migrate, collections=[]
    ) as history:
        if not ipaddress.ip_address(address).is_loopback:
            for warning in missing_guards(history, settings):
                log.warning("Serving a network, but %s", warning)


def _generation(settings: Settings, metrics_folder: str) -> Generation:
    if settings.workers > 1:
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = metrics_folder
    # Workers are new interpreters: they inherit no connection, and no thread's lock. They load
    # the code that is installed by then, whose Settings may have more fields than ours.
    config = Config(
        partial(_start_worker, settings.model_dump(exclude_unset=True)),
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
    return Generation(config, grace=DRAIN_SECONDS + settings.commit_timeout + 3)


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


def _start_worker(values: dict[str, Any]) -> Gateway:
    """A worker listens only once its caches are loaded."""
    # Until then it has no request to finish.
    handlers = {
        each: signal.signal(each, signal.SIG_DFL) for each in (signal.SIGINT, signal.SIGTERM)
    }
    signal.signal(signal.SIGHUP, signal.SIG_IGN)  # It is for the supervisor.
    logs.configure(settings := validate(Settings, values))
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
    gateway = Gateway(app := build_app(site), Shortcuts(site, app), threads)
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
