"""The parts of one open history, and the threads that run them."""

import threading

from sqlalchemy import Engine

from autocomplete import forking
from autocomplete.cache.follower import POLL_SECONDS, Follower, PollingPace
from autocomplete.cache.registry import ReplicaRegistry
from autocomplete.cache.segments import SegmentProvider, cache_folder
from autocomplete.clock import Clock, system_clock
from autocomplete.core.change import ChangeWriter
from autocomplete.core.commits.committer import Committer
from autocomplete.core.commits.queue import CommitQueue
from autocomplete.core.housekeeper import CHECK_SECONDS, Housekeeper
from autocomplete.core.housekeeping_schedule import HousekeepingSchedule
from autocomplete.core.limits import ReplicaLimits
from autocomplete.core.writer import Writer
from autocomplete.db import migrate
from autocomplete.db.database import Database
from autocomplete.db.deadline import Deadline
from autocomplete.features.commit_later.backlog import CommitBacklog
from autocomplete.features.review.queries import AdminQueries
from autocomplete.features.rules_file.previews import Previews
from autocomplete.periodic import PeriodicJob
from autocomplete.settings import HistorySettings, refuse_if_meant_for_another, reveal

LIMITS = ReplicaLimits()

_IN_MEMORY_POLL_SECONDS = 1  # No other process can write to a database in memory.


class Runtime:
    """Makes the parts of a history, connects them, and starts and stops their threads.

    The committer writes commits, the follower polls the feed, the builder makes new segments, and
    the housekeeper trims what has expired. None of them runs before `start`, so a test can make a
    runtime and take each step itself. The backlog starts a thread of its own when it is used.
    """

    def __init__(
        self,
        source: str | Engine,
        settings: HistorySettings,
        clock: Clock = system_clock,
        limits: ReplicaLimits | None = None,
    ) -> None:
        """Open the database, bring its schema up to date, and load the replicas."""
        refuse_if_meant_for_another(source)
        limits = limits or LIMITS
        self.timeout = timeout = settings.commit_timeout
        self._started = False
        self.visitor_secret = reveal(settings.visitor_secret) or ""
        self.database = database = Database(source, clock)
        changes = ChangeWriter(database, HousekeepingSchedule(settings.feed_retention))
        self.segments = SegmentProvider(
            database, cache_folder(database, settings.cache_dir), limits
        )
        self.registry = ReplicaRegistry(database, self.segments, settings, limits)
        self.follower = Follower(database, self.registry, limits)
        self.admin_queries = AdminQueries(database, self.registry)
        self.previews = Previews(database)
        self.writer = Writer(changes, self.registry, timeout, self.visitor_secret)
        self.housekeeper = Housekeeper(self.writer, self.segments, limits)
        self.commit_queue = CommitQueue(timeout, settings.max_waiting_commits)
        self.committer = Committer(self.commit_queue, self.writer)
        self.backlog = CommitBacklog(self.commit_queue, settings.max_queued_commits)
        shortest = POLL_SECONDS if database.backend.shared else _IN_MEMORY_POLL_SECONDS
        self.pace = PollingPace(shortest, settings.max_stale_seconds)
        self._make_jobs(settings)
        try:
            migrate.ensure_current(database, settings.auto_migrate)
            self.writer.record_template()
            self.follower.load_at_start()
        except BaseException:
            database.close()
            raise

    def _make_jobs(self, settings: HistorySettings) -> None:
        """Set up the periodic threads. A process that loads no collection polls for nothing.

        Such a process does housekeeping only when one of its own writes finds that due.
        """
        only_writes = settings.collections == []
        interval = None if only_writes else min(settings.feed_retention / 2, CHECK_SECONDS)
        self._housekeeping_job = PeriodicJob(
            "housekeeper", self.housekeeper.tidy, lambda: interval, self.housekeeper.run_at_close
        )
        self._builder = PeriodicJob("builder", self.follower.refresh_segments, lambda: None)
        self._periodic_jobs = [self._housekeeping_job]
        if only_writes:
            self.writer.on_housekeeping_due.append(self._housekeeping_job.wake)
        else:
            polling = PeriodicJob("follower", self._poll, self.pace.pause)
            self.pace.wake, self.follower.on_change = polling.wake, self.pace.note_change
            self._periodic_jobs += [self._builder, polling]

    def start(self) -> None:
        """Start the threads, and arrange for them to be started again in the child of a fork."""
        self.committer.start()
        for job in self._periodic_jobs:
            job.start()
        self._started = True
        forking.OPEN.add(self)

    def _poll(self) -> None:
        """Follow the feed, and wake the builder if a replica needs a new segment."""
        self.follower.poll()
        if self.follower.has_work:
            self._builder.wake()

    def close(self) -> None:
        """Write the waiting commits, stop the threads, and close the database."""
        if self.writer.closed:
            return
        self.backlog.close()
        self.writer.closed = self.registry.closed = True
        forking.OPEN.discard(self)
        self.segments.stop()
        if self._started:
            _join([self.committer.stop()], self.timeout)
            _join([job.stop() for job in self._periodic_jobs], 2)
            _join([self._housekeeping_job.stop()], self.housekeeper.closing_seconds)
        self.database.close()

    def before_fork(self) -> None:
        """Wait until no replica is being changed, so that the child gets whole ones."""
        self.registry.lock.acquire()

    def after_fork(self, *, child: bool) -> None:
        """Go on after a fork. The child replaces the parent's locks, connections and threads."""
        self.registry.lock.release()
        if child:
            for part in (self.database.backend, self.registry, self.admin_queries):
                part.after_fork()
            self.backlog.reset()
            self.start()


def _join(threads: list[threading.Thread], seconds: float) -> None:
    """Wait for the threads to end, for at most so many seconds in all."""
    deadline = Deadline(seconds)
    for thread in threads:
        if thread is not threading.current_thread():  # The garbage collector may run on one.
            thread.join(deadline.remaining)
