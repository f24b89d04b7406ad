"""The life of one worker process: opening the history, reloading it, and closing it."""

import asyncio
import gc
import multiprocessing
import os
import signal
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection

from autocomplete.errors import AutocompleteError
from autocomplete.log import log, report
from autocomplete.server import logs
from autocomplete.server.gateway import Gateway, Message, Receive, Send, ServedSite
from autocomplete.settings import Settings

RELOAD = signal.SIGUSR1
"""The signal by which the main process passes a reload on, once it has checked the settings."""

_CHECK_SECONDS = 0.5
_STALLED_SECONDS = 20
"""How long a stopping worker that has nothing left to answer waits for its clients."""


class Worker:
    """Made in the main process, and copied into each worker, where granian calls `start`.

    The main process holds the other end of the pipe `lifeline` until it stops or dies. With
    `leaves_outages_to_others`, a worker that starts during an outage does not listen until that is
    over, since the other workers can still suggest.
    """

    def __init__(
        self,
        settings: Settings,
        load_settings: Callable[[], Settings],
        lifeline: Connection,
        leaves_outages_to_others: bool,
    ) -> None:
        self.settings = settings
        self.load_settings = load_settings
        self._lifeline = lifeline
        self._leaves_outages_to_others = leaves_outages_to_others

    def start(self) -> Gateway:
        """Return the ASGI app once the collections are loaded. granian listens only afterwards."""
        # A terminal sends these two to every process, but they are the main one's business.
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        _let_threads_finish_their_turn()
        logs.configure(settings := self.settings)
        began = time.monotonic()
        self._gateway = Gateway(self._open_when_available(), self._lifespan)
        _freeze_objects()
        host = f"[{settings.host}]" if ":" in settings.host else settings.host
        seconds = time.monotonic() - began
        log.info("Serving http://%s:%d/ after %.1f s.", host, settings.port, seconds)
        return self._gateway

    def _open_when_available(self) -> ServedSite:
        """Open the history, trying again each second for as long as the database is unavailable."""
        while True:
            try:
                return ServedSite(self.settings, needs_database=self._leaves_outages_to_others)
            except AutocompleteError as error:
                log.warning("%s It will be tried again.", error)
            if self._lifeline.poll(1):
                raise SystemExit

    async def _lifespan(self, scope: Message, receive: Receive, send: Send) -> None:
        """Follow ASGI's lifespan protocol, whose shutdown comes after the last connection's end."""
        await receive()
        loop, self._one_at_a_time = asyncio.get_running_loop(), asyncio.Lock()
        async with asyncio.TaskGroup() as tasks:
            ending = tasks.create_task(self._end_with_main_process())
            loop.add_signal_handler(RELOAD, lambda: tasks.create_task(self._reload()))
            # Ctrl-C reaches every process, and granian hangs if it is told to stop three times.
            loop.add_signal_handler(signal.SIGINT, lambda: None)
            signal.pthread_sigmask(signal.SIG_UNBLOCK, [RELOAD])
            await send({"type": "lifespan.startup.complete"})
            await receive()
            loop.add_signal_handler(RELOAD, lambda: None)
            ending.cancel()
        await asyncio.to_thread(self._gateway.served.close)
        await send({"type": "lifespan.shutdown.complete"})

    async def _end_with_main_process(self) -> None:
        """Stop once the main process has stopped or died, so that no orphan keeps the port.

        granian would wait for ever for a client that does not read its answer.
        """
        while not self._lifeline.poll():
            await asyncio.sleep(_CHECK_SECONDS)
        if (parent := multiprocessing.parent_process()) and not parent.is_alive():
            signal.raise_signal(signal.SIGTERM)
        busy_at = time.monotonic()
        while time.monotonic() - busy_at < _STALLED_SECONDS:
            await asyncio.sleep(_CHECK_SECONDS)
            if self._gateway.requests_in_flask:
                busy_at = time.monotonic()
        log.warning("Clients that have stalled are cut off after %d s.", _STALLED_SECONDS)
        self._gateway.served.close()
        os._exit(0)

    async def _reload(self) -> None:
        """Open the history with the new settings, switch to it, and then close the old one."""
        async with self._one_at_a_time:
            try:
                logs.configure(settings := self.load_settings())
                new = await asyncio.to_thread(ServedSite, settings, needs_database=True)
            except Exception as error:
                report("The reload has failed, and this worker goes on as it was.", error)
                return
            old, self._gateway.served = self._gateway.served, new
            log.info("Reloaded.")
        await asyncio.to_thread(old.close)
        del old
        _freeze_objects()


def _let_threads_finish_their_turn() -> None:
    """Ask Linux not to interrupt a thread for one that it has just woken, now and in new threads.

    granian's thread and the event loop wake each other twice for each request. On one core they
    would take turns at that rate, which costs a third of the throughput.
    """
    if sys.platform == "linux":
        with suppress(OSError):  # A sandbox may forbid it.
            os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))


def _freeze_objects() -> None:
    """Spare the collector from walking what lives now, which stays until the next reload."""
    gc.unfreeze()
    gc.collect()
    gc.freeze()
