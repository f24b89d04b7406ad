"""What a segment was built from. Its header says so, and on any doubt it is not used."""

import hashlib
import sys
import unicodedata
from collections.abc import Iterator
from functools import cache
from importlib.metadata import distributions
from importlib.resources import files
from importlib.resources.abc import Traversable
from typing import Any, NamedTuple

import regex

from autocomplete.index.arrays import DamagedError
from autocomplete.model.visibility import Rules
from autocomplete.store.checkpoints import FeedPosition
from autocomplete.store.collection_rows import CollectionRow

_STEMMERS = ("snowballstemmer", "pystemmer")


class SegmentHeader(NamedTuple):
    collection: str
    identity: str
    """Differs for a collection of the same name in another database, or one that was made anew."""
    code: str
    rules: str
    number: int
    batch: int
    built_at: int

    @classmethod
    def of(cls, collection_row: CollectionRow, rules: Rules, now: int) -> "SegmentHeader":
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
        try:
            origin = cls(**header["origin"])
        except (KeyError, TypeError):
            raise DamagedError from None
        if any(
            type(value) is not cls.__annotations__[name] for name, value in origin._asdict().items()
        ):
            raise DamagedError
        return origin

    @property
    def position(self) -> FeedPosition:
        return FeedPosition(self.number, self.batch)

    def objection(self, collection_row: CollectionRow, rules: Rules) -> str | None:
        """Why the segment cannot stand for the collection; the feed has its say afterwards."""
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
        return abs(now - self.built_at) > seconds  # One from the future may be of any age.


def _hashed(value: object) -> str:
    return hashlib.blake2b(repr(value).encode(), digest_size=16).hexdigest()


def identity(collection_row: CollectionRow) -> str:
    return _hashed(("identity", collection_row.secret))


def digest(rules: Rules) -> str:
    """Of all the rules that decide what a segment holds."""
    blocks = sorted((block.text, block.exact) for block in rules.blocklist.blocks)
    settings = rules.settings
    hidden = rules.thresholds, blocks, sorted(rules.blocklist.allowed), settings.block_variants
    held = settings.matches, settings.ordering
    return _hashed((rules.matching.name, hidden, held))


@cache
def _code() -> str:
    """Return a hash of the code, so that nobody has to remember to raise a version number.

    It covers the whole package. A list of the files that decide what a segment holds would go
    out of date, unnoticed, whenever such code moved.
    """
    sources = list(_digests(files("autocomplete")))
    stemmers = [each.version for name in _STEMMERS for each in distributions(name=name)]
    versions = unicodedata.unidata_version, regex.__version__, *stemmers
    return _hashed((sources, versions, sys.byteorder))


def _digests(folder: Traversable, prefix: str = "") -> Iterator[tuple[str, str]]:
    """Yield the relative path and the hash of each file under the folder, in a fixed order."""
    for entry in sorted(folder.iterdir(), key=lambda each: each.name):
        if entry.is_file():
            yield prefix + entry.name, hashlib.blake2b(entry.read_bytes()).hexdigest()
        elif entry.is_dir() and entry.name != "__pycache__":
            yield from _digests(entry, f"{prefix}{entry.name}/")
