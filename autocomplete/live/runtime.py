"""The life of one open history: making its parts, and starting and stopping their threads."""

import threading

from sqlalchemy import Engine

from autocomplete.clock import Clock, system_clock
from autocomplete.live import forking
from autocomplete.live.committer import Committer
from autocomplete.live.follower import Follower
from autocomplete.live.janitor import Janitor
from autocomplete.live.writer import Writer
from autocomplete.settings import HistorySettings, reveal
from autocomplete.store import migrate
from autocomplete.store.database import Database
from autocomplete.store.deadline import Deadline


class Runtime:
    def __init__(
        self, source: str | Engine, settings: HistorySettings, clock: Clock = system_clock
    ) -> None:
        self._timeout = timeout = settings.commit_timeout
        self.visitor_secret = reveal(settings.visitor_secret) or ""
        self.database = Database(source, clock)
        try:
            migrate.ensure_current(self.database, settings.auto_migrate)
            self.follower = Follower(self.database, settings.collections)
        except BaseException:
            self.database.close()
            raise
        self.writer = Writer(self.database, self.follower, timeout)
        self.committer = Committer(
            self.database,
            self.writer.publish,
            timeout=timeout,
            max_waiting=settings.max_waiting_commits,
            visitor_secret=self.visitor_secret,
        )
        self.janitor = Janitor(self.writer, feed_retention=settings.feed_retention, timeout=timeout)
        self._start()
        forking.OPEN.add(self)

    def _start(self) -> None:
        self.follower.start()
        self.committer.start()
        self.janitor.start()

    def close(self) -> None:
        if self.writer.closed:
            return
        self.writer.closed = True
        forking.OPEN.discard(self)
        _join([self.committer.stop()], self._timeout)
        _join([self.janitor.stop(), *self.follower.stop()], 2)
        self.database.close()

    def before_fork(self) -> None:
        self.follower.lock.acquire()

    def after_fork(self, *, child: bool) -> None:
        self.follower.lock.release()
        if child:
            self.database.backend.after_fork()
            self._start()


def _join(threads: list[threading.Thread], seconds: float) -> None:
    deadline = Deadline(seconds)
    for thread in threads:
        if thread is not threading.current_thread():  # The collector may close us anywhere.
            thread.join(deadline.remaining)
