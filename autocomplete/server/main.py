"""The start of `autocomplete serve`: binding the port, and configuring uvicorn's workers."""

import logging
import os
import resource
import signal
import socket
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial

from uvicorn import Config

from autocomplete.errors import AutocompleteError
from autocomplete.log import log
from autocomplete.server import logs, metrics_files
from autocomplete.server.connection import IDLE_SECONDS
from autocomplete.server.supervisor import HUNG_SECONDS, Supervisor
from autocomplete.service import Autocomplete
from autocomplete.settings import Settings
from autocomplete.web.server import _start_worker

_MAX_OPEN_FILES = 32_768
_BACKLOG = 4096


def serve(load_settings: Callable[[], Settings]) -> None:
    """Serve until SIGTERM or SIGINT, and return once the requests in progress are answered.

    SIGHUP calls `load_settings` again and replaces the workers. Raises AutocompleteError if the
    port cannot be bound or the database cannot be opened.
    """
    signal.signal(signal.SIGHUP, signal.SIG_IGN)  # Until there are workers to replace.
    logs.configure(first := load_settings())
    with _bind(first.host, first.port) as listener, metrics_files.temporary_folder() as metrics:

        def reload() -> Config:
            logs.configure(settings := load_settings())
            if (settings.host, settings.port) != (first.host, first.port):
                raise AutocompleteError("Another host or port needs a restart.")
            return _worker_config(settings, metrics)

        # A database that cannot be opened fails here, with one message, and not in every worker.
        Autocomplete(first.database_url, auto_migrate=first.auto_migrate, collections=[]).close()
        with suppress(ValueError, OSError):
            hard_limit = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
            soft_limit = min(hard_limit, _MAX_OPEN_FILES)
            resource.setrlimit(resource.RLIMIT_NOFILE, (soft_limit, hard_limit))
        Supervisor(_worker_config(first, metrics), reload, listener).run()
    log.info("Stopped.")


def _worker_config(settings: Settings, metrics_folder: str) -> Config:
    """Return uvicorn's configuration for the workers that run with these settings.

    Workers are new interpreters, so they inherit no connection and no thread's lock. They load
    the code that is installed when they start, which may be an earlier or a later release. So
    this configuration names only what every release has, and passes the settings as plain values.
    """
    if settings.workers > 1:
        os.environ[metrics_files.FOLDER_VARIABLE] = metrics_folder
    return Config(
        partial(_start_worker, settings.model_dump(exclude_unset=True)),
        factory=True,
        interface="asgi3",
        http="autocomplete.web.connection:Connection",
        loop="uvloop",
        ws="none",
        lifespan="auto",  # Not "on", which a worker of release 1.1 would fail.
        proxy_headers=False,  # `web.proxies` has the rules.
        server_header=False,
        log_config=None,
        log_level=logging.ERROR,
        access_log=False,
        workers=settings.workers,
        backlog=_BACKLOG,
        timeout_keep_alive=IDLE_SECONDS,
        timeout_worker_healthcheck=HUNG_SECONDS,
    )


def _bind(host: str, port: int) -> socket.socket:
    """Return a bound socket, which refuses connections until the first worker listens on it."""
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
