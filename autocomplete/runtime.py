"""The parts of one open history, and the threads that run them."""

import os
import threading
from collections.abc import Iterable

from sqlalchemy import Engine

from autocomplete import forking
from autocomplete.cache.follower import Follower
from autocomplete.cache.pace import PollingPace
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
from autocomplete.db.opening import Opening
from autocomplete.errors import AutocompleteError, DatabaseUnavailableError, UnknownCollectionError
from autocomplete.features.commit_later.backlog import CommitBacklog
from autocomplete.features.editing.removals import Removals
from autocomplete.features.review.queries import AdminQueries
from autocomplete.features.rules_file.previews import Previews
from autocomplete.log import report
from autocomplete.periodic import PeriodicJob
from autocomplete.settings import HistorySettings, refuse_if_meant_for_another, reveal

LIMITS = ReplicaLimits()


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
        """Open the database, bring its schema up to date, and load the replicas.

        If the database is unavailable, that is left to its first transaction and to the follower.
        """
        refuse_if_meant_for_another(source)
        limits = limits or LIMITS
        self.timeout = timeout = settings.commit_timeout
        self._is_started = self._is_committing = False
        self._running_in: int | None = None  # The id of the process in which all threads run.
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
        self.removals = Removals(database)
        self.writer = Writer(changes, self.registry, timeout, self.visitor_secret)
        self.housekeeper = Housekeeper(self.writer, self.segments, limits)
        self.commit_queue = CommitQueue(timeout, settings.max_waiting_commits)
        self.committer = Committer(self.commit_queue, self.writer)
        self.backlog = CommitBacklog(self.commit_queue, settings.max_queued_commits)
        self.pace = PollingPace(settings.max_stale_seconds)
        self._auto_migrate, self._opening = settings.auto_migrate, Opening(self._check_database)
        database.before_use = self._opening.require
        self._make_jobs(settings)
        self.error_at_start: DatabaseUnavailableError | None = None
        try:
            self.follower.load_at_start()
        except DatabaseUnavailableError as error:
            self.error_at_start = error
        except BaseException:
            database.close()
            raise

    def _check_database(self) -> None:
        migrate.ensure_current(self.database, self._auto_migrate)
        self.writer.record_template()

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
        self._polling: PeriodicJob | None = None
        if only_writes:
            self.writer.on_housekeeping_due.append(self._housekeeping_job.wake)
        else:
            pace = self.pace
            self._polling = PeriodicJob("follower", self._poll, lambda: pace.pause)
            heartbeat = PeriodicJob("heartbeat", pace.beat, lambda: pace.beat_seconds)
            if self.database.backend.shared:  # Otherwise no other process can have written.
                pace.wake = self._polling.wake
            self._periodic_jobs += [self._builder, self._polling, heartbeat]

    def start(self) -> None:
        """Start the threads, and arrange for them to be started again in the child of a fork."""
        forking.notice_fork()
        self._is_started = True
        forking.OPEN.add(self)
        if forking.is_uwsgi_master():
            self.database.backend.rest()
        else:
            self.resume()

    def resume(self) -> None:
        """Start the threads that this process lacks. Every use of the history begins with this."""
        if self._running_in == os.getpid():
            return
        with forking.own_lock():
            forking.notice_fork()
            if self._running_in == os.getpid() or self.writer.closed or not self._is_started:
                return
            if not self._is_committing:
                self.committer.start()
                self._is_committing = True
            if not forking.is_uwsgi_master():
                for job in self._periodic_jobs:
                    job.start()
                self._running_in = os.getpid()

    def is_thawing(self) -> bool:
        """Return True if the process was frozen just now, so that a look-up has to wait."""
        self.resume()
        is_following = self._polling and self._running_in and self.database.backend.shared
        return bool(is_following) and self.pace.is_thawing()

    def before_lookup(self) -> None:
        """Let polling follow use, and after a thaw wait briefly for a poll."""
        if self.is_thawing():
            self.pace.wait_for_poll()
        self.pace.note_lookup()

    def warm_up(self, names: Iterable[str]) -> None:
        """Load these collections. A migration may be yet to make them, so failures are logged."""
        forking.notice_fork()
        for name in names:
            try:
                self.registry.load_or_none(name)
            except (DatabaseUnavailableError, UnknownCollectionError) as error:
                report(f'"{name}" is not warmed up.', error)
        if forking.is_uwsgi_master():
            self.database.backend.rest()

    def require_ready(self) -> None:
        """Raise an AutocompleteError unless this process can suggest, and follows the database."""
        self.resume()
        self._opening.require()
        if self._polling and not self.follower.has_loaded:
            self._polling.wake()
            raise AutocompleteError("The collections are not loaded yet. Try again.")
        if self._polling and not (self._running_in and self._polling.is_running):
            raise AutocompleteError("The process no longer follows the database. Restart it.")

    def _poll(self) -> None:
        """Follow the feed, and wake the builder if a replica needs a new segment."""
        with self.pace.polling() as after_thaw:
            self.follower.poll(after_thaw)
        if self.follower.has_work:
            self._builder.wake()

    def close(self) -> None:
        """Write the waiting commits, stop the threads, and close the database."""
        if self.writer.closed:
            return
        forking.notice_fork()
        self.backlog.close()
        self.writer.closed = self.registry.closed = True
        forking.OPEN.discard(self)
        self.segments.stop()
        if self._is_committing:
            _join([self.committer.stop()], self.timeout)
        else:
            self.commit_queue.close()
        if self._running_in:
            _join([job.stop() for job in self._periodic_jobs], 2)
            _join([self._housekeeping_job.stop()], self.housekeeper.closing_seconds)
        self.database.close()

    def before_fork(self) -> None:
        """Wait until no replica is being changed, so that the child gets whole ones."""
        self.registry.lock.acquire()

    def after_fork_in_parent(self) -> None:
        self.registry.lock.release()

    def after_fork_in_child(self, *, was_paused: bool) -> None:
        """Replace the parent's locks and connections, and forget its threads."""
        self._is_committing, self._running_in = False, None
        self.registry.after_fork(was_paused=was_paused)
        self.database.backend.after_fork()
        self.admin_queries.after_fork()
        for part in (self.backlog, self.commit_queue, self.pace, self._opening):
            part.reset()


def _join(threads: list[threading.Thread], seconds: float) -> None:
    """Wait for the threads to end, for at most so many seconds in all."""
    deadline = Deadline(seconds)
    for thread in threads:
        if thread is not threading.current_thread():  # The garbage collector may run on one.
            thread.join(deadline.remaining)
