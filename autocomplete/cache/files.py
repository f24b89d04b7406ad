"""The folder in which a host's workers share their segments.

A file is never changed in place, since a process that has it mapped would die of SIGBUS. Only their
owner may read the files, because they hold what visitors typed.
"""

import fcntl
import mmap
import os
import tempfile
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from autocomplete.core.index.arrays import Arrays, DamagedError
from autocomplete.core.index.segment_header import FileStamp

_SUFFIX = ".segment"
_LOCK = ".lock"
_PARTIAL = ".partial"
_ABANDONED_SECONDS = 600
_ROOT = 0


class MappedFile(NamedTuple):
    """A file that is mapped into memory, and its state when it was mapped."""

    arrays: Arrays
    stamp: FileStamp


def _map(descriptor: int) -> MappedFile:
    """Map an open file. Raises DamagedError if it is empty or has no readable header."""
    status = os.fstat(descriptor)
    if not status.st_size:
        raise DamagedError
    return MappedFile(
        Arrays(mmap.mmap(descriptor, 0, access=mmap.ACCESS_READ)), FileStamp.of(status)
    )


def read(path: Path) -> MappedFile:
    """Map a cache file, and check only its header.

    Raises DamagedError, or OSError if it cannot be opened. Unless this process is root, a file that
    belongs to another ordinary user is refused, since that user could have put anything into it.
    """
    with path.open("rb") as file:
        owner, user = os.fstat(file.fileno()).st_uid, os.geteuid()
        if user != _ROOT and owner not in (_ROOT, user):
            raise PermissionError(0, "it belongs to another user")
        return _map(file.fileno())


def stamp(path: Path) -> FileStamp | None:
    """Return the file's present state, or None if it is missing or out of reach."""
    try:
        return FileStamp.of(path.stat())
    except OSError:
        return None


class CacheFolder:
    """One database's cache files, with a lock file for each. It is created on first use."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def file(self, collection: str) -> Path:
        """Return the path of the collection's cache file, whether or not it exists."""
        # The checksum keeps "Shop" and "shop" apart where file names ignore case.
        return self.path / f"{collection}-{zlib.crc32(collection.encode()):08x}{_SUFFIX}"

    def files(self) -> list[Path]:
        return sorted(self.path.glob(f"*{_SUFFIX}"))

    def files_by_collection(self) -> dict[str, list[Path]]:
        """Return the segment files and the lock files, by the name of their collection."""
        found: dict[str, list[Path]] = {}
        for path in [*self.files(), *self.path.glob(f"*{_LOCK}")]:
            found.setdefault(path.stem.rpartition("-")[0], []).append(path)
        return found

    def make(self) -> None:
        """Create the folder and its parent, if they are missing, for their owner alone."""
        for folder in (self.path.parent, self.path):
            if not folder.is_dir():
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)

    def write(self, collection: str, segment: bytes) -> MappedFile:
        """Replace the collection's cache file atomically, and map it. Raises OSError."""
        self.make()
        descriptor, partial = tempfile.mkstemp(_PARTIAL, f"{collection}-", self.path)
        try:
            with open(descriptor, "r+b") as file:
                file.write(segment)
                file.flush()
                os.fsync(descriptor)
                os.replace(partial, self.file(collection))
                return _map(descriptor)
        finally:
            Path(partial).unlink(missing_ok=True)

    @contextmanager
    def build_lock(self, collection: str, timeout: float = 0) -> Iterator[bool]:
        """Lock the collection against other processes' builds, and yield True if that worked.

        It yields False if another process held the lock for the whole timeout. The lock only saves
        duplicate work, so it also yields True if the folder is unusable.
        """
        try:
            self.make()
            path = self.file(collection).with_suffix(_LOCK)
            descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
        except OSError:
            descriptor = None
        try:
            yield descriptor is None or _lock_within(descriptor, timeout)
        finally:
            if descriptor is not None:
                os.close(descriptor)

    def remove_abandoned(self) -> None:
        """Remove the partial files that processes left when they were killed while writing."""
        for partial in self.path.glob(f"*{_PARTIAL}"):
            with suppress(OSError):
                if abs(time.time() - partial.stat().st_mtime) > _ABANDONED_SECONDS:
                    partial.unlink()


def _lock_within(descriptor: int, seconds: float) -> bool:
    """Try to lock the file for up to that many seconds, and return True on success."""
    deadline = time.monotonic() + seconds
    while not _try_lock(descriptor):
        if time.monotonic() >= deadline:
            return False
        time.sleep(0.001)
    return True


def _try_lock(descriptor: int) -> bool:
    """Try to lock the file once. Return False only if another process holds the lock."""
    try:
        fcntl.lockf(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)  # Unlike flock, no fork inherits it.
    except (BlockingIOError, PermissionError):
        return False
    except OSError:
        pass  # This file system has no locks.
    return True
