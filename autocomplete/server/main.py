"""The main process of `autocomplete serve`: it runs granian, and passes reloads on."""

import multiprocessing
import os
import resource
import signal
import socket
import tempfile
from collections.abc import Callable
from contextlib import ExitStack, suppress
from multiprocessing.connection import Connection

from granian import Granian
from granian.constants import HTTPModes, Interfaces, RuntimeModes
from granian.http import HTTP1Settings
from granian.log import LogLevels

from autocomplete.cache.files import CacheFolder
from autocomplete.errors import AutocompleteError
from autocomplete.history import Autocomplete
from autocomplete.log import log
from autocomplete.server import logs
from autocomplete.server.worker import RELOAD, Worker
from autocomplete.settings import Settings

_MAX_OPEN_FILES = 32_768
_MAX_CONNECTIONS = 16_384
_BACKLOG = 4096
_IDLE_SECONDS = 120
"""How long a client may take to send a head. Load balancers close an idle connection sooner."""
_FIXED_SETTINGS = ("host", "port", "workers")
_STOP = (signal.SIGINT, signal.SIGTERM)


def serve(load_settings: Callable[[], Settings]) -> None:
    """Serve until SIGTERM or SIGINT, and return once the requests in progress are answered.

    SIGHUP makes every worker call `load_settings` again, so it must be fit for pickling. Raises
    AutocompleteError if the port is not free or the settings are refused.
    """
    signal.signal(signal.SIGHUP, signal.SIG_IGN)  # Until there are workers to reload.
    logs.configure(settings := load_settings())
    address = _free_address(settings.host, settings.port)
    # The schema is upgraded here, and a URL that is refused gives one message.
    options = {"auto_migrate": settings.auto_migrate, "cache_dir": settings.cache_dir}
    with Autocomplete(settings.database_url, collections=[], **options) as history:
        cache_folder = history.runtime.segments.folder
        has_opened = history.runtime.error_at_start is None
    with suppress(ValueError, OSError):
        hard_limit = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        resource.setrlimit(resource.RLIMIT_NOFILE, (min(hard_limit, _MAX_OPEN_FILES), hard_limit))
    # Workers are new interpreters, so they inherit no connection and no thread's lock. They do
    # inherit the blocked signal, so a reload waits for one that is still starting.
    multiprocessing.set_start_method("spawn", force=True)
    signal.pthread_sigmask(signal.SIG_BLOCK, [RELOAD])
    workers_end, lifeline = multiprocessing.Pipe(duplex=False)
    worker = Worker(settings, load_settings, workers_end, has_opened and settings.workers > 1)
    with ExitStack() as stack:
        if settings.workers > 1 and cache_folder:
            _share_metrics(cache_folder, stack)
        while not lifeline.closed:
            # granian exits if a worker dies twice within a few seconds. We start it again.
            with suppress(SystemExit):
                _run_granian(address, worker, lifeline)
    log.info("Stopped.")


def _run_granian(address: str, worker: Worker, lifeline: Connection) -> None:
    server = Granian(
        "autocomplete",
        address=address,
        port=worker.settings.port,
        workers=worker.settings.workers,
        # RSGI would take a chunked body that was cut off for a whole one, and would drop a header
        # such as X-Forwarded-For if a client put a byte into it that is not ASCII.
        interface=Interfaces.ASGI,
        runtime_mode=RuntimeModes.st,
        http=HTTPModes.http1,
        http1_settings=HTTP1Settings(header_read_timeout=1000 * _IDLE_SECONDS),
        websockets=False,
        backlog=_BACKLOG,
        backpressure=_MAX_CONNECTIONS,
        respawn_failed_workers=True,
        log_level=LogLevels.error,
        log_dictconfig={"loggers": {}},  # Its messages then reach our own handler.
    )
    server.on_startup(lambda: _handle_signals(worker, lifeline))
    server.serve(target_loader=worker.start, wrap_loader=False)


def _free_address(host: str, port: int) -> str:
    """Return the host's address, or raise AutocompleteError if we cannot listen there.

    granian would silently share the port with another server of its kind.
    """
    try:
        family, kind, _, _, address = min(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM))
        with socket.socket(family, kind) as probe:
            probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            probe.bind(address)
    except (OSError, UnicodeError) as error:
        code = getattr(error, "errno", None) or 0
        raise AutocompleteError(
            f"Cannot listen on {host}, port {port}: "
            f"{os.strerror(code) if code > 0 else 'unknown host'}. Choose another --host or --port."
        ) from None
    return str(address[0])


def _share_metrics(cache_folder: CacheFolder, stack: ExitStack) -> None:
    """Give the workers a folder for their metrics, where no cleaner of temporary files looks."""
    try:
        cache_folder.make()
        folder = tempfile.TemporaryDirectory(prefix="metrics-", dir=cache_folder.path)
    except OSError as error:
        log.warning(
            "Cannot write to %s: %s. /metrics will cover only the worker that answers. Set "
            "cache_dir to a writable folder.",
            cache_folder.path,
            error.strerror,
        )
    else:
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = stack.enter_context(folder)


def _handle_signals(worker: Worker, lifeline: Connection) -> None:
    """Take SIGHUP over from granian, and let a second signal to stop kill the workers.

    granian's own reload replaces the workers. On Linux each has a listening socket of its own, so
    that resets the connections which wait there. Our workers reload in place instead.
    """
    stop_granian = signal.getsignal(signal.SIGTERM)
    assert callable(stop_granian)

    def stop(number: int, _: object) -> None:
        for each in _STOP:
            signal.signal(each, _kill_workers)
        lifeline.close()
        stop_granian(number, None)

    for each in _STOP:
        signal.signal(each, stop)
    signal.signal(signal.SIGHUP, lambda *_: _reload(worker))


def _reload(worker: Worker) -> None:
    """Check the new settings, keep them for workers that start later, and tell the running ones."""
    try:
        settings = worker.load_settings()
    except AutocompleteError as error:
        log.error("%s The reload is cancelled, and the workers go on as they were.", error)
        return
    logs.configure(settings)
    fixed = {name: getattr(worker.settings, name) for name in _FIXED_SETTINGS}
    worker.settings = settings.model_copy(update=fixed)
    if worker.settings.model_dump() != settings.model_dump():
        log.warning("Another host, port or number of workers needs a restart.")
    log.info("Reloading.")
    _signal_workers(RELOAD)


def _kill_workers(*_: object) -> None:
    log.error("The server was told to stop a second time. Requests in progress are cut off.")
    _signal_workers(signal.SIGKILL)


def _signal_workers(number: int) -> None:
    for process in multiprocessing.active_children():
        assert process.pid
        with suppress(ProcessLookupError):
            os.kill(process.pid, number)
