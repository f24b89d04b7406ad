"""The folder in which a host's workers share their segments.

A file is never changed in place, since a process that has it mapped would die of SIGBUS. Only the
owner may read them: they hold visitors' words.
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

from autocomplete.index.arrays import Arrays, DamagedError

_SUFFIX = ".segment"
_LOCK = ".lock"
_PARTIAL = ".partial"
_ABANDONED_SECONDS = 600


class FileStamp(NamedTuple):
    """Tells one state of a file from another."""

    inode: int
    size: int
    modified: int

    @classmethod
    def of(cls, status: os.stat_result) -> "FileStamp":
        return cls(status.st_ino, status.st_size, status.st_mtime_ns)


class Mapped(NamedTuple):
    arrays: Arrays
    stamp: FileStamp


def _map(descriptor: int) -> Mapped:
    status = os.fstat(descriptor)
    if not status.st_size:
        raise DamagedError
    return Mapped(Arrays(mmap.mmap(descriptor, 0, access=mmap.ACCESS_READ)), FileStamp.of(status))


def read(path: Path) -> Mapped:
    """Raises OSError or DamagedError. Only the header is checked."""
    with path.open("rb") as file:
        if os.fstat(file.fileno()).st_uid not in (0, os.geteuid()) and os.geteuid():
            raise PermissionError(0, "it belongs to another user")
        return _map(file.fileno())


def stamp(path: Path) -> FileStamp | None:
    try:
        return FileStamp.of(path.stat())
    except OSError:
        return None


class CacheFolder:
    def __init__(self, path: Path) -> None:
        self.path = path

    def file(self, collection: str) -> Path:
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

    def _make(self) -> None:
        for folder in (self.path.parent, self.path):
            if not folder.is_dir():
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)

    def write(self, collection: str, segment: bytes) -> Mapped:
        """The file appears once it is whole. Raises OSError."""
        self._make()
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
    def turn(self, collection: str, patience: float = 0) -> Iterator[bool]:
        """Whether this process may write the file now; false while another is at it.

        It only saves work, so without a usable folder the answer is yes.
        """
        try:
            self._make()
            path = self.file(collection).with_suffix(_LOCK)
            descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
        except OSError:
            descriptor = None
        try:
            yield descriptor is None or _lock_within(descriptor, patience)
        finally:
            if descriptor is not None:
                os.close(descriptor)

    def remove_abandoned(self) -> None:
        """What a process left when it was killed while writing."""
        for partial in self.path.glob(f"*{_PARTIAL}"):
            with suppress(OSError):
                if abs(time.time() - partial.stat().st_mtime) > _ABANDONED_SECONDS:
                    partial.unlink()


def _lock_within(descriptor: int, seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not (is_ours := _try_lock(descriptor)) and time.monotonic() < deadline:
        time.sleep(0.001)
    return is_ours


def _try_lock(descriptor: int) -> bool:
    try:
        fcntl.lockf(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)  # Unlike flock, no fork inherits it.
    except (BlockingIOError, PermissionError):
        return False
    except OSError:
        pass  # This file system has no locks.
    return True
