"""The life of one open history: making its parts, and starting and stopping their threads."""

import threading

from sqlalchemy import Engine

from autocomplete.clock import Clock, system_clock
from autocomplete.live import forking
from autocomplete.live.committer import Committer
from autocomplete.live.follower import POLL_SECONDS, Follower
from autocomplete.live.janitor import LOOK_SECONDS, Janitor
from autocomplete.live.learner import Learner
from autocomplete.live.limits import Limits
from autocomplete.live.registry import Registry
from autocomplete.live.reviewing import Reviewer
from autocomplete.live.segments import Segments, cache_folder
from autocomplete.live.ticker import Ticker
from autocomplete.live.writer import Writer
from autocomplete.settings import HistorySettings, reveal, warn_if_meant_for_another
from autocomplete.store import migrate
from autocomplete.store.database import Database
from autocomplete.store.deadline import Deadline
from autocomplete.store.schedule import Schedule

LIMITS = Limits()

_IN_MEMORY_POLL_SECONDS = 1  # Nobody else writes to it, so a poll only moves the cursors.


class Runtime:
    """Nothing runs in the background until `start`."""

    def __init__(
        self,
        source: str | Engine,
        settings: HistorySettings,
        clock: Clock = system_clock,
        limits: Limits | None = None,
    ) -> None:
        warn_if_meant_for_another(source)
        limits = limits or LIMITS
        self.timeout = timeout = settings.commit_timeout
        self._started = False
        self.visitor_secret = reveal(settings.visitor_secret) or ""
        self.database = database = Database(source, clock, Schedule(settings.feed_retention))
        self.segments = Segments(database, cache_folder(database, settings.cache_dir), limits)
        self.registry = Registry(database, self.segments, settings, limits)
        self.follower = Follower(database, self.registry, limits)
        self.reviewer = Reviewer(database, self.registry)
        self.writer = Writer(database, self.registry, timeout)
        self.janitor = janitor = Janitor(self.writer, self.segments, limits, timeout)
        self.committer = Committer(
            database,
            self.writer.publish,
            timeout=timeout,
            max_waiting=settings.max_waiting_commits,
            visitor_secret=self.visitor_secret,
        )
        self.learner = Learner(self.committer, self.registry, self.writer)
        look = min(settings.feed_retention / 2, LOOK_SECONDS)
        poll = POLL_SECONDS if database.backend.shared else _IN_MEMORY_POLL_SECONDS
        self._builder = Ticker("builder", self.follower.renew, None)
        self._tidier = Ticker("janitor", janitor.tidy, look, janitor.tidy_at_the_end)
        self._tickers = [self._tidier]
        if settings.collections != []:
            self._tickers += [self._builder, Ticker("follower", self._poll, poll)]
        try:
            migrate.ensure_current(database, settings.auto_migrate)
            self.writer.record_template()
            self.follower.load_at_start()
        except BaseException:
            database.close()
            raise

    def start(self) -> None:
        self.committer.start()
        for ticker in self._tickers:
            ticker.start()
        self._started = True
        forking.OPEN.add(self)

    def _poll(self) -> None:
        self.follower.poll()
        if self.follower.has_work:
            self._builder.wake()

    def close(self) -> None:
        """Write the waiting commits, stop the threads, and close the database."""
        if self.writer.closed:
            return
        self.writer.closed = self.registry.closed = True
        forking.OPEN.discard(self)
        self.segments.stop()
        if self._started:
            _join([self.committer.stop()], self.timeout)
            _join([ticker.stop() for ticker in self._tickers], 2)
            _join([self._tidier.stop()], self.janitor.closing_seconds)
        self.database.close()

    def before_fork(self) -> None:
        self.registry.lock.acquire()

    def after_fork(self, *, child: bool) -> None:
        self.registry.lock.release()
        if child:
            for part in (self.database.backend, self.registry, self.reviewer):
                part.after_fork()
            self.start()


def _join(threads: list[threading.Thread], seconds: float) -> None:
    deadline = Deadline(seconds)
    for thread in threads:
        if thread is not threading.current_thread():  # The collector may close us anywhere.
            thread.join(deadline.remaining)
