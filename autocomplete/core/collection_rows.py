"""Reading a collection's own row, which holds its settings and its feed position."""

import hashlib
from collections.abc import Collection as Names
from typing import Any, NamedTuple

from sqlalchemy import bindparam, select

from autocomplete.core.hooks import hooks
from autocomplete.core.rules import Rules
from autocomplete.core.settings import (
    DEFAULT_COLLECTION,
    CollectionSettings,
    check_name,
    parse_settings,
    unknown_collection,
    wrong_kind,
)
from autocomplete.core.tables import collections
from autocomplete.core.text import MATCHINGS, Matching
from autocomplete.db.schema import in_collection
from autocomplete.db.transaction import Transaction
from autocomplete.errors import AutocompleteError, DatabaseUnavailableError
from autocomplete.results import Collection, CollectionKind


class FeedPosition(NamedTuple):
    """A place in a collection's history. The random id tells apart histories that diverged."""

    number: int
    id: int


class CollectionRow(NamedTuple):
    """A collection's own row, as of one snapshot."""

    collection: str
    matching: Any
    settings: str
    secret: str
    change_number: int
    change_id: int
    rules_version: int
    tidy_at: int | None

    @property
    def position(self) -> FeedPosition:
        return FeedPosition(self.change_number, self.change_id)

    @property
    def text_rules(self) -> Matching:
        return MATCHINGS[self.matching]

    @property
    def parsed_settings(self) -> CollectionSettings:
        return parse_settings(self.settings)

    @property
    def private(self) -> bool | None:
        return self.parsed_settings.private

    @property
    def is_catalogue(self) -> bool:
        return self.parsed_settings.is_catalogue

    def require_kind(self, kind: CollectionKind) -> None:
        """Raise InvalidInputError unless the collection holds this kind of thing."""
        if self.parsed_settings.kind != kind:
            raise wrong_kind(self.collection, kind)

    def digest(self, text: str) -> str:
        """Return a hash of the text that is keyed with this collection's secret."""
        data = text.encode(errors="surrogatepass")
        return hashlib.blake2b(data, key=self.secret.encode(), digest_size=16).hexdigest()

    def public(self) -> Collection:
        """Return the collection as the API shows it."""
        settings = self.parsed_settings
        return Collection(self.collection, self.matching, settings.model_dump(), settings.kind)


COLUMNS = [collections.c[name] for name in CollectionRow._fields]
_ALL = select(*COLUMNS)
_ONE = select(*COLUMNS).where(in_collection(collections))
_LISTED = collections.c.collection.in_(bindparam("names", expanding=True))
_NAMED = select(*COLUMNS).where(_LISTED)
RECENT_SECONDS = 3


class _Newest(NamedTuple):
    """A collection and the id of its newest change."""

    collection: str
    change_id: int


_NEWEST = select(collections.c.collection, collections.c.change_id)
_NEWEST_OF = _NEWEST.where(_LISTED)
_NEWEST_OF_FIRST = _NEWEST.limit(bindparam("most"))
_CHANGED_SINCE = _NEWEST.where(collections.c.changed_at >= bindparam("since"))


def being_restored() -> DatabaseUnavailableError:
    """Return the error for a snapshot that lacks even the default collection."""
    return DatabaseUnavailableError(
        "The database shows no default collection, as happens while it is restored. Try again."
    )


def missing(tx: Transaction, name: str) -> AutocompleteError:
    """Return the error that says why the snapshot lacks the collection.

    A Postgres snapshot from before a restore's commit sees the restored tables as empty. The
    default collection always exists, so its absence tells a restore from a dropped collection.
    """
    restored = tx.run(_ONE, name=DEFAULT_COLLECTION).first() is None
    return being_restored() if restored else unknown_collection(name)


def _require_default(names: Names[str]) -> None:
    if DEFAULT_COLLECTION not in names:
        raise being_restored()


def every(tx: Transaction) -> list[CollectionRow]:
    """Return the rows of all collections, sorted by name."""
    found = sorted(tx.rows(_ALL, CollectionRow))  # Over shards, packed rows keep no order.
    _require_default([collection_row.collection for collection_row in found])
    return found


def named(tx: Transaction, names: Names[str]) -> dict[str, CollectionRow]:
    """Return the rows of those collections that exist, and of the default one, by name."""
    rows = tx.rows(_NAMED, CollectionRow, names=[*names, DEFAULT_COLLECTION])
    found = {row.collection: row for row in rows}
    _require_default(found)
    return found


def newest_change_ids(tx: Transaction, names: Names[str]) -> dict[str, int]:
    """Return the id of the newest change of each of these collections that exists."""
    found = dict(tx.rows(_NEWEST_OF, _Newest, names=[*names, DEFAULT_COLLECTION]))
    _require_default(found)
    return {name: found[name] for name in names if name in found}


def some_newest_change_ids(tx: Transaction, most: int) -> dict[str, int]:
    """Return the id of the newest change of every collection, or of any `most` of them."""
    found = dict(tx.rows(_NEWEST_OF_FIRST, _Newest, most=most))
    if len(found) < most:
        _require_default(found)
    return found


def recently_changed(tx: Transaction) -> dict[str, int]:
    """Return the id of the newest change of each collection that changed in the last seconds.

    The times come from the writers' clocks, so this may miss some.
    """
    return dict(tx.rows(_CHANGED_SINCE, _Newest, since=tx.now() - RECENT_SECONDS))


def one(tx: Transaction, name: str) -> CollectionRow:
    """Return the collection's row. Raises UnknownCollectionError if it does not exist."""
    found = tx.run(_ONE, name=check_name(name)).first()
    if found is None:
        raise missing(tx, name)
    return CollectionRow._make(found)


def rules_of(tx: Transaction, row: CollectionRow) -> Rules:
    """Read the collection's lists, and return them with its settings as its rules."""
    lists = {name: own for read in hooks().lists for name, own in read(tx, row.collection).items()}
    return Rules(row.text_rules, row.parsed_settings, **lists)
