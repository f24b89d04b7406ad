"""Getting a collection's segment: from its cache file, or by building it from the database."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import ExitStack, closing, suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

import platformdirs

from autocomplete.db.database import Database
from autocomplete.db.deadline import Deadline
from autocomplete.db.transaction import CHUNK
from autocomplete.errors import AutocompleteError, DatabaseUnavailableError
from autocomplete.index import cache_files
from autocomplete.index.arrays import Arrays, DamagedError
from autocomplete.index.cache_files import CacheFolder, FileStamp
from autocomplete.log import log
from autocomplete.model.visibility import Rules
from autocomplete.replicas.build_progress import BuildProgress
from autocomplete.replicas.limits import ReplicaLimits
from autocomplete.replicas.segment_header import SegmentHeader, identity
from autocomplete.search.building import BuilderProcess, BuildRequest, Page, build_here
from autocomplete.store import checkpoints, collection_rows, feed, lists
from autocomplete.store.collection_rows import CollectionRow

_SCAN_PATIENCE = 600
_CHECKPOINT_PATIENCE = 1


class Segment(NamedTuple):
    arrays: Arrays
    origin: SegmentHeader
    collection_row: CollectionRow
    """A state of the collection whose rules are the segment's."""
    rules: Rules
    stamp: FileStamp | None
    """Of its file; None if it is only in this process."""


def cache_folder(database: Database, cache_dir: Path | None) -> CacheFolder | None:
    """A folder of this database's own, or None if it is in memory."""
    backend = database.backend
    if not backend.shared:
        return None
    if backend.path and not cache_dir:
        return CacheFolder(Path(f"{backend.path}-cache"))
    url = database.engine.url
    options = sorted(item for item in url.query.items() if item[0] != "password")
    address = backend.path or (url.host, url.port, url.database, options)
    parent = cache_dir or platformdirs.user_cache_path("searchbox-autocomplete")
    name = hashlib.sha256(str(address).encode(errors="replace")).hexdigest()[:16]
    return CacheFolder(Path(os.path.abspath(parent), name))


class SegmentProvider:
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
        return cache_files.stamp(self.folder.file(name)) if self.folder else None

    def from_file(self, name: str) -> Segment | None:
        """None, with the reason in the log, unless the file is whole and fits the collection."""
        if self.folder is None:
            return None
        path = self.folder.file(name)
        try:
            arrays, stamp = cache_files.read(path)
            arrays.verify()
            origin = SegmentHeader.from_header(arrays.header)
        except (FileNotFoundError, NotADirectoryError):
            return None
        except OSError as error:
            log.warning("The cache file %s cannot be read: %s.", path, error.strerror)
            return None
        except DamagedError:
            self.refuse(name, "is damaged")
            return None
        with self._database.read() as tx:
            collection_row = collection_rows.one(tx, name)
            rules = lists.rules(tx, collection_row)
        if objection := origin.objection(collection_row, rules):
            self.refuse(name, objection)
            return None
        due = self._limits.epoch_seconds(
            rules.settings.half_life, len(arrays.array("sentences.lengths"))
        )
        if origin.is_older_than(4 * due, self._database.clock()):
            self.refuse(name, "is too old for half_life_days")
            return None
        return Segment(arrays, origin, collection_row, rules, stamp)

    def refuse(self, name: str, reason: str) -> None:
        if self.folder:
            log.warning("The cache file %s %s, so it is not used.", self.folder.file(name), reason)

    def is_small(self, name: str) -> bool:
        with self._database.read() as tx:
            return not feed.has_rows(tx, name, self._limits.file_rows)

    def build(self, name: str) -> Segment:
        limits = self._limits
        with ExitStack() as stack:
            with self._database.read(_SCAN_PATIENCE) as tx:
                collection_row = collection_rows.one(tx, name)
                rules = lists.rules(tx, collection_row)
                origin = SegmentHeader.of(collection_row, rules, tx.now())
                header = {"origin": origin._asdict()}
                blocks, allowed = rules.blocklist.blocks, rules.blocklist.allowed
                recipe = BuildRequest(
                    collection_row.matching, rules.settings, blocks, allowed, tx.clock(), header
                )
                large = feed.has_rows(tx, name, limits.file_rows)
                huge = large and feed.has_rows(tx, name, limits.child_rows)
                progress = BuildProgress(name, limits.progress_seconds)
                if large:
                    stack.enter_context(progress)
                child = self._start_child(recipe, stack) if huge else None
                kept = list(self._pass_on(feed.raw_pages(tx, name), child, progress))
            if large and self.folder:
                self._make_checkpoint(origin)
            built = child.finish() if child else build_here(recipe, kept)
        arrays, stamp = Arrays(built), None
        if self.folder and large:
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
            _remove(self.folder.file(name))  # From when it was larger.
        return Segment(arrays, origin, collection_row, rules, stamp)

    def _start_child(self, recipe: BuildRequest, stack: ExitStack) -> BuilderProcess | None:
        try:
            child = stack.enter_context(closing(BuilderProcess(recipe)))
        except OSError as error:
            log.warning("Building a cache in this process, as no other can be started: %s.", error)
            return None
        self._children.add(child)
        stack.callback(self._children.discard, child)
        return child

    def _pass_on(
        self,
        pages: Iterator[tuple[Page, int]],
        child: BuilderProcess | None,
        progress: BuildProgress,
    ) -> Iterator[Page]:
        """Yields the pages that no child takes."""
        for page, size in pages:
            progress.sentences += size
            if self._stopped:
                raise AutocompleteError("The history is closed. Open it again.")
            if child:
                child.send(page)
            else:
                yield page
        progress.is_reading = False

    def _make_checkpoint(self, origin: SegmentHeader) -> None:
        """Without one, the file serves only for as long as the feed reaches back to it."""
        make = partial(checkpoints.make, collection=origin.collection, position=origin.position)
        with suppress(DatabaseUnavailableError):
            self._database.write(make, Deadline(_CHECKPOINT_PATIENCE))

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
            with self._database.read(patience=5) as tx:
                dropped = set(some).difference(collection_rows.newest_of(tx, some))
            for name in dropped:
                for path in by_collection[name]:
                    _remove(path)

    def _is_overdue(self, path: Path) -> bool:
        try:
            origin = SegmentHeader.from_header(cache_files.read(path).arrays.header)
        except DamagedError:
            return True
        except OSError:
            return False
        with self._database.read() as tx:
            collection_row = collection_rows.named(tx, [origin.collection]).get(origin.collection)
        if collection_row is None or identity(collection_row) != origin.identity:
            return True
        old = origin.is_older_than(self._limits.remove_seconds, self._database.clock())
        return old and collection_row.position != origin.position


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
