"""Looking after an SQLite file that we own: checkpoints, and getting rid of erased text.

`secure_delete` overwrites a deleted row where it lies, but two kinds of copy outlive that. The
write-ahead log keeps earlier versions of pages until it is truncated. And when SQLite moves rows
between pages, it leaves their old bytes in the pages' unused space, which only VACUUM clears.
"""

import os
import sqlite3
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from pathlib import Path

from autocomplete.db.deadline import Deadline
from autocomplete.log import log

Locked = Callable[[Deadline], AbstractContextManager[sqlite3.Connection]]
"""A function that gives a connection with no transaction open, while our other writers wait."""

_MEGABYTE = 1_000_000
_VACUUM_BYTES_PER_SECOND = 40 * _MEGABYTE  # A cautious guess, about half of what a small host does.
_DELAY_SECONDS_PER_MEGABYTE = 10
_MAX_DELAY_SECONDS = 40 * 60

_TIMEOUT = 1
_READER_WAIT_SECONDS = 0.05  # Enough for a poll to end. Commits wait meanwhile.

_TABLE_WITHOUT_PRIMARY_KEY = """
    SELECT name FROM sqlite_master AS t
    WHERE type = 'table' AND rootpage > 0 AND name NOT GLOB 'sqlite_*'
    AND NOT EXISTS (SELECT 1 FROM pragma_table_info(t.name) WHERE pk)
"""


class DatabaseFile:
    """An SQLite file that was opened by its URL, and so is ours to maintain.

    An empty marker file beside it, `NAME-erased`, says that a VACUUM is pending. Its modification
    time is that of the oldest erasure that waits. Any process can therefore finish what another
    one began. The marker changes only under the write lock.
    """

    def __init__(self, path: Path, locked: Locked) -> None:
        self._path = path
        self._locked = locked
        self._log = Path(f"{path}-wal")
        self._marker = Path(f"{path}-erased")

    def checkpoint(self) -> bool:
        """Copy the write-ahead log into the file and empty it. Returns whether that worked.

        It tries for a second. A long read or write in another connection makes it fail.
        """
        deadline = Deadline(_TIMEOUT)
        while _size(self._log):
            with self._locked(deadline) as connection:
                if _truncate_log(connection, _READER_WAIT_SECONDS):
                    break
            if not deadline.remaining:
                return False
            time.sleep(_READER_WAIT_SECONDS)  # Give the waiting commits their turn.
        return True

    def note_erasure(self, at: float) -> None:
        """Ask for a VACUUM, for text that was erased at that time. Call it within a write."""
        pending_since = self._pending_since()
        if pending_since is None or at < pending_since:
            self._mark(at)

    def vacuum_if_due(self, now: float, *, least_delay: float, most_seconds: float) -> None:
        """Rewrite the file and empty its log, if an erasure has waited long enough.

        Commits wait during a VACUUM, so erasures are gathered for `least_delay` seconds, and for
        longer in a larger file. If the VACUUM would take over `most_seconds`, only the log is
        emptied, and a warning says what to do.
        """
        if not self._is_due(now, least_delay):
            return
        with self._locked(Deadline(_TIMEOUT)) as connection:
            if not self._is_due(now, least_delay):
                return  # Another process has done it meanwhile.
            if not _truncate_log(connection, _READER_WAIT_SECONDS):
                return  # A long read still needs the old pages, so a later round tries again.
            self._mark(now)  # If the VACUUM fails, commits are not held up again at once.
            if obstacle := self._obstacle(connection, most_seconds):
                log.warning(
                    "Traces of erased text may remain in %s, which is not vacuumed because %s",
                    *(self._path, obstacle),
                )
            elif not self._vacuum(connection):
                return
            self._marker.unlink(missing_ok=True)

    def _vacuum(self, connection: sqlite3.Connection) -> bool:
        """Rewrite the file and empty the log. Returns whether both worked."""
        connection.execute("PRAGMA temp_store=FILE")  # Otherwise the whole copy is made in memory.
        try:
            connection.execute("VACUUM")
        except sqlite3.Error as error:
            log.warning("Cannot vacuum %s: %s. It will be tried again later.", self._path, error)
            return False
        finally:
            connection.execute("PRAGMA temp_store=MEMORY")
        return _truncate_log(connection, _TIMEOUT)

    def _obstacle(self, connection: sqlite3.Connection, most_seconds: float) -> str | None:
        """Return why a VACUUM would do harm and what to do about it, or None if it is safe."""
        if found := connection.execute(_TABLE_WITHOUT_PRIMARY_KEY).fetchall():
            return (
                f'that could renumber the rows of "{found[0][0]}". Give that table a primary key.'
            )
        if _size(self._path) > most_seconds * _VACUUM_BYTES_PER_SECOND:
            return (
                "commits would time out meanwhile. Raise commit_timeout, or at a quiet time run "
                '"VACUUM; PRAGMA wal_checkpoint(TRUNCATE)" on it.'
            )
        return None

    def _is_due(self, now: float, least_delay: float) -> bool:
        """Return whether the oldest pending erasure has waited for as long as this file's delay."""
        if (since := self._pending_since()) is None:
            return False
        for_size = _size(self._path) / _MEGABYTE * _DELAY_SECONDS_PER_MEGABYTE
        # A marker from the future, left by a clock that jumped back, may be of any age.
        return abs(now - since) >= least_delay + min(for_size, _MAX_DELAY_SECONDS)

    def _pending_since(self) -> float | None:
        """Return the time of the oldest erasure that waits for a VACUUM, or None if none does."""
        with suppress(FileNotFoundError):
            return self._marker.stat().st_mtime
        return None

    def _mark(self, at: float) -> None:
        """Set the marker's time. A failure is only logged, so that a full disk stops no delete."""
        try:
            self._marker.unlink(missing_ok=True)  # Only its owner could change its time.
            self._marker.touch()
            os.utime(self._marker, (at, at))
        except OSError as error:
            log.warning("Cannot write %s: %s. Erased text may stay.", self._marker, error.strerror)


def _size(path: Path) -> int:
    with suppress(FileNotFoundError):
        return path.stat().st_size
    return 0


def _truncate_log(connection: sqlite3.Connection, wait: float) -> bool:
    """Run a full checkpoint, waiting so many seconds for readers. Returns whether it finished."""
    [(usual,)] = connection.execute("PRAGMA busy_timeout")
    connection.execute(f"PRAGMA busy_timeout={int(wait * 1000)}")
    try:
        [(blocked, _, _)] = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    finally:
        connection.execute(f"PRAGMA busy_timeout={usual}")
    return not blocked
