"""The record of what a segment was built from, which decides whether a cache file is used."""

import hashlib
import os
import sys
import unicodedata
from collections.abc import Iterator
from functools import cache
from importlib.metadata import distributions
from importlib.resources import files
from typing import Any, NamedTuple

import regex
import xxhash

from autocomplete.core.collection_rows import CollectionRow, FeedPosition
from autocomplete.core.index.arrays import DamagedError
from autocomplete.core.rules import Rules


class FileStamp(NamedTuple):
    """The facts by which a process notices that a file was replaced or changed."""

    inode: int
    size: int
    modified: int

    @classmethod
    def of(cls, status: os.stat_result) -> "FileStamp":
        return cls(status.st_ino, status.st_size, status.st_mtime_ns)


_ANALYSIS_LIBRARIES = ("snowballstemmer", "pystemmer", "opencc", "pypinyin")


class SegmentHeader(NamedTuple):
    """The collection, code, rules and feed position that a segment was built from.

    It is stored in the cache file. On any doubt about it, the file is not used.
    """

    collection: str
    identity: str
    """A hash that differs for a collection of this name in another database, or created again."""
    code: str
    """A hash of this package's files, and of the versions of the libraries that handle text."""
    rules: str
    """A hash of the rules that decide what the segment holds."""
    number: int
    """The change number of the newest change that it holds."""
    change_id: int
    """The change id of that change."""
    built_at: int

    @classmethod
    def of(cls, collection_row: CollectionRow, rules: Rules, now: int) -> "SegmentHeader":
        """Return the header of a segment that is built now, from this state of the collection."""
        return cls(
            collection_row.collection,
            identity(collection_row),
            _code(),
            digest(rules),
            *collection_row.position,
            now,
        )

    @classmethod
    def from_header(cls, header: dict[str, Any]) -> "SegmentHeader":
        """Parse the JSON header of a cache file. Raises DamagedError if a field is wrong."""
        try:
            parsed = cls(**header["origin"])
        except (KeyError, TypeError):
            raise DamagedError from None
        if any(
            type(value) is not cls.__annotations__[name] for name, value in parsed._asdict().items()
        ):
            raise DamagedError
        return parsed

    @property
    def position(self) -> FeedPosition:
        return FeedPosition(self.number, self.change_id)

    def mismatch(self, collection_row: CollectionRow, rules: Rules) -> str | None:
        """Return why the segment does not fit the collection, as words for the log, or None.

        Whether the feed still reaches back to the segment is checked later, when it catches up.
        """
        if (self.collection, self.identity) != (
            collection_row.collection,
            identity(collection_row),
        ):
            return "belongs to another database or collection"
        if self.code != _code():
            return "was written by another release or Unicode version"
        if self.rules != digest(rules):
            return "was written under other blocks or settings"
        return None

    def is_older_than(self, seconds: float, now: float) -> bool:
        return abs(now - self.built_at) > seconds  # A time in the future proves nothing.


def _hashed(value: object) -> str:
    return hashlib.blake2b(repr(value).encode(), digest_size=16).hexdigest()


def identity(collection_row: CollectionRow) -> str:
    """Return a hash that tells this collection from any other, without revealing its secret."""
    return _hashed(("identity", collection_row.secret))


def digest(rules: Rules) -> str:
    """Return a hash of all the rules that decide what a segment holds."""
    return _hashed(rules.cache_key)


@cache
def _code() -> str:
    """Return a hash of the code, so that nobody has to remember to raise a version number.

    It covers the whole package. A list of the files that decide what a segment holds would go
    out of date, unnoticed, whenever such code moved.
    """
    sources = list(_digests(str(files("autocomplete"))))
    # The metadata holds the version, and takes a tenth of the time to read that it does to parse.
    libraries = [
        each.read_text("METADATA") or each.version
        for name in _ANALYSIS_LIBRARIES
        for each in distributions(name=name)
    ]
    versions = unicodedata.unidata_version, regex.__version__, *libraries
    return _hashed((sources, versions, sys.byteorder))


def _digests(folder: str, prefix: str = "") -> Iterator[tuple[str, str]]:
    """Yield the relative path and the hash of each file under the folder, in a fixed order.

    Every start does this for some hundred files. With pathlib and a cryptographic hash, it would
    take a third of the whole start.
    """
    for entry in sorted(os.scandir(folder), key=lambda each: each.name):
        if entry.is_file():
            with open(entry.path, "rb", buffering=0) as file:
                yield prefix + entry.name, xxhash.xxh3_128_hexdigest(file.read())
        elif entry.is_dir() and entry.name != "__pycache__":
            yield from _digests(entry.path, f"{prefix}{entry.name}/")
