"""Getting a collection's segment: from its cache file, or by building it from the database."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import ExitStack, closing, suppress
from functools import partial
from pathlib import Path

import platformdirs

from autocomplete.cache import files
from autocomplete.cache.build_progress import BuildProgress
from autocomplete.cache.building import BuilderProcess, BuildRequest, Page, build_here
from autocomplete.cache.files import CacheFolder
from autocomplete.core import checkpoints, collection_rows, feed
from autocomplete.core.index.arrays import Arrays, DamagedError
from autocomplete.core.index.segment_header import FileStamp, SegmentHeader, identity
from autocomplete.core.limits import ReplicaLimits
from autocomplete.core.replica import Segment
from autocomplete.db.database import SCAN_TIMEOUT, Database
from autocomplete.db.deadline import Deadline
from autocomplete.db.transaction import CHUNK
from autocomplete.errors import AutocompleteError, DatabaseUnavailableError
from autocomplete.log import log

_CHECKPOINT_TIMEOUT = 1


def cache_folder(database: Database, cache_dir: Path | None) -> CacheFolder | None:
    """Return the folder for this database's cache files, or None if it can have none."""
    backend = database.backend
    if not backend.shared:
        return None
    if backend.path and not cache_dir:
        return CacheFolder(Path(f"{backend.path}-cache"))
    url = database.engine.url
    options = sorted(item for item in url.query.items() if item[0] != "password")
    address = backend.path or (url.host, url.port, url.database, options)
    try:
        parent = cache_dir or platformdirs.user_cache_path("searchbox-autocomplete")
    except RuntimeError:
        log.warning("This user has no home folder, so there are no cache files. Set cache_dir.")
        return None
    name = hashlib.sha256(str(address).encode(errors="replace")).hexdigest()[:16]
    return CacheFolder(Path(os.path.abspath(parent), name))


class SegmentProvider:
    """Reads segments from cache files, builds them, and removes the files that are outdated.

    A cache file is only ever a cache: if it cannot be read or written, the log says why, and the
    collection is served from a segment in memory.
    """

    def __init__(
        self, database: Database, folder: CacheFolder | None, limits: ReplicaLimits
    ) -> None:
        self.folder = folder
        self._database = database
        self._limits = limits
        self._children: set[BuilderProcess] = set()
        self._stopped = False

    def stop(self) -> None:
        """Make the builds in progress fail now."""
        self._stopped = True
        for child in list(self._children):
            child.kill()

    def after_fork(self) -> None:
        self._children = set()  # They are the parent's.

    def file_stamp(self, name: str) -> FileStamp | None:
        return files.stamp(self.folder.file(name)) if self.folder else None

    def from_file(self, name: str) -> Segment | None:
        """Return the segment in the collection's cache file, or None if there is no usable one.

        If a file exists but is damaged, too old or made for something else, the log says so.
        """
        if self.folder is None:
            return None
        path = self.folder.file(name)
        try:
            arrays, stamp = files.read(path)
            arrays.verify()
            header = SegmentHeader.from_header(arrays.header)
        except (FileNotFoundError, NotADirectoryError):
            return None
        except OSError as error:
            log.warning("The cache file %s cannot be read: %s.", path, error.strerror)
            return None
        except DamagedError:
            self.log_rejection(name, "is damaged")
            return None
        with self._database.read() as tx:
            collection_row = collection_rows.one(tx, name)
            rules = collection_rows.rules_of(tx, collection_row)
        if mismatch := header.mismatch(collection_row, rules):
            self.log_rejection(name, mismatch)
            return None
        epoch_seconds = self._limits.epoch_seconds(
            rules.settings.half_life, len(arrays.array("sentences.lengths"))
        )
        if header.is_older_than(4 * epoch_seconds, self._database.clock()):
            self.log_rejection(name, "is too old for half_life_days")
            return None
        return Segment(arrays, header, collection_row, rules, stamp)

    def log_rejection(self, name: str, reason: str) -> None:
        """Log why the collection's cache file is not used."""
        if self.folder:
            log.warning("The cache file %s %s, so it is not used.", self.folder.file(name), reason)

    def is_small(self, name: str) -> bool:
        """Return True if the collection has too few sentences to get a cache file."""
        with self._database.read() as tx:
            return not feed.has_rows(tx, name, self._limits.file_rows)

    def build(self, name: str) -> Segment:
        """Build a segment from one snapshot of the database, and cache it unless it is small.

        A large collection is built by a child process. Raises AutocompleteError if the database or
        that child fails, or if the history is closed meanwhile.
        """
        limits = self._limits
        with ExitStack() as stack:
            with self._database.read(SCAN_TIMEOUT) as tx:
                collection_row = collection_rows.one(tx, name)
                rules = collection_rows.rules_of(tx, collection_row)
                header = SegmentHeader.of(collection_row, rules, tx.now())
                stored = {"origin": header._asdict()}
                request = BuildRequest(
                    collection_row.matching, rules.settings, rules.lists, tx.clock(), stored
                )
                needs_file = feed.has_rows(tx, name, limits.file_rows)
                needs_child = needs_file and feed.has_rows(tx, name, limits.child_rows)
                progress = BuildProgress(name, limits.progress_seconds)
                if needs_file:
                    stack.enter_context(progress)
                child = self._start_child(request, stack) if needs_child else None
                kept = list(self._send_or_keep(feed.raw_pages(tx, name), child, progress))
            if needs_file and self.folder:
                self._make_checkpoint(header)
            built = child.finish() if child else build_here(request, kept)
        arrays, stamp = Arrays(built), None
        if self.folder and needs_file:
            try:
                arrays, stamp = self.folder.write(name, built)
                log.info("Wrote %s in %.1f s.", self.folder.file(name), progress.seconds)
            except OSError as error:
                log.warning(
                    'Cannot write a cache file in %s: %s. This process keeps "%s" in its own '
                    "memory. Set cache_dir to a folder that it can write to.",
                    *(self.folder.path, error.strerror, name),
                )
        elif self.folder:
            _remove(self.folder.file(name))  # From when the collection was larger.
        return Segment(arrays, header, collection_row, rules, stamp)

    def _start_child(self, request: BuildRequest, stack: ExitStack) -> BuilderProcess | None:
        """Start a builder process that ends with the stack, or return None if none can start."""
        try:
            child = stack.enter_context(closing(BuilderProcess(request)))
        except OSError as error:
            log.warning("Building a cache in this process, as no other can be started: %s.", error)
            return None
        self._children.add(child)
        stack.callback(self._children.discard, child)
        return child

    def _send_or_keep(
        self,
        pages: Iterator[tuple[Page, int]],
        child: BuilderProcess | None,
        progress: BuildProgress,
    ) -> Iterator[Page]:
        """Send each page to the child, or yield it if there is no child, and count the progress."""
        for page, size in pages:
            progress.sentences += size
            if self._stopped:
                raise AutocompleteError("The history is closed. Open it again.")
            if child:
                child.send(page)
            else:
                yield page
        progress.is_reading = False

    def _make_checkpoint(self, header: SegmentHeader) -> None:
        """Try to record a checkpoint at the segment's feed position.

        Without one, the cache file is usable only for as long as the feed reaches back to it.
        """
        make = partial(checkpoints.make, collection=header.collection, position=header.position)
        with suppress(DatabaseUnavailableError):
            self._database.write(make, Deadline(_CHECKPOINT_TIMEOUT))

    def sweep(self) -> None:
        """Remove the files that may hold what the database no longer does, whoever wrote them."""
        if self.folder:
            self.folder.remove_abandoned()
            self.sweep_dropped()
            for path in self.folder.files():
                if self._is_overdue(path):
                    _remove(path)

    def sweep_dropped(self) -> None:
        """Remove the segment files and lock files of collections that no longer exist."""
        by_collection = self.folder.files_by_collection() if self.folder else {}
        names = list(by_collection)
        for start in range(0, len(names), CHUNK):
            some = names[start : start + CHUNK]
            with self._database.read(5) as tx:
                dropped = set(some).difference(collection_rows.newest_change_ids(tx, some))
            for name in dropped:
                for path in by_collection[name]:
                    _remove(path)

    def _is_overdue(self, path: Path) -> bool:
        """Return True if the file is damaged, has lost its collection, or is old and behind."""
        try:
            header = SegmentHeader.from_header(files.read(path).arrays.header)
        except DamagedError:
            return True
        except OSError:
            return False
        with self._database.read() as tx:
            collection_row = collection_rows.named(tx, [header.collection]).get(header.collection)
        if collection_row is None or identity(collection_row) != header.identity:
            return True
        old = header.is_older_than(self._limits.remove_seconds, self._database.clock())
        return old and collection_row.position != header.position


def _remove(path: Path) -> None:
    """Remove an outdated cache file if it is there, and log what became of it."""
    try:
        path.unlink()
    except OSError as error:
        # On a read-only file system, removing a missing file gives this error too.
        if os.path.lexists(path):
            log.warning(
                "Cannot remove the outdated cache file %s: %s. It may hold erased text, so "
                "remove it by hand, or let this process write to its folder.",
                *(path, error.strerror),
            )
    else:
        log.info("Removed the outdated cache file %s.", path)
