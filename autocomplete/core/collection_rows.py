"""Reading a collection's own row, which holds its settings and its feed position."""

import hashlib
from collections.abc import Collection as Names
from typing import Any, NamedTuple

from pydantic import ValidationError
from sqlalchemy import bindparam, select

from autocomplete.core import stored_settings
from autocomplete.core.checkpoints import FeedPosition
from autocomplete.core.settings import (
    DEFAULT_COLLECTION,
    DEFAULTS_BY_KIND,
    CollectionSettings,
    check_name,
    unknown_collection,
    wrong_kind,
)
from autocomplete.core.tables import collections
from autocomplete.core.text import MATCHINGS, Matching
from autocomplete.db.schema import in_collection
from autocomplete.db.transaction import Transaction
from autocomplete.errors import (
    AutocompleteError,
    DatabaseUnavailableError,
    SchemaError,
)
from autocomplete.results import Collection, CollectionKind


class CollectionRow(NamedTuple):
    """A collection's own row, as of one snapshot.

    Its matching and settings are parsed on use. So a collection that a later release has configured
    raises SchemaError by itself, and does not break the reading of others.
    """

    collection: str
    matching: Any
    settings: str
    secret: str
    change_number: int
    change_id: int
    rules_version: int
    tidy_at: int | None
    totals: str | None
    added_settings: str | None

    @property
    def position(self) -> FeedPosition:
        return FeedPosition(self.change_number, self.change_id)

    @property
    def text_rules(self) -> Matching:
        if self.matching not in MATCHINGS:
            raise self._from_a_later_release("matching")
        return MATCHINGS[self.matching]

    @property
    def parsed_settings(self) -> CollectionSettings:
        try:
            return stored_settings.parsed(self.settings, self.added_settings)
        except ValidationError as error:
            place = error.errors()[0]["loc"]
            raise self._from_a_later_release(str(place[0]) if place else "settings") from None

    @property
    def private(self) -> bool | None:
        """The setting of that name. This works even if other settings cannot be read."""
        return stored_settings.merged(self.settings, self.added_settings).get("private")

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

    def require_known(self) -> None:
        """Raise SchemaError if this code cannot read the collection's matching or settings."""
        _ = self.text_rules, self.parsed_settings

    def _from_a_later_release(self, setting: str) -> SchemaError:
        return SchemaError(
            f'The collection "{self.collection}" has a value for "{setting}" that this code does '
            "not know. Upgrade the searchbox-autocomplete package."
        )

    def public(self) -> Collection:
        """Return the collection as the API shows it, even with settings unknown to this code."""
        stored = stored_settings.merged(self.settings, self.added_settings)
        kind = stored.pop("kind", "searches")
        defaults = DEFAULTS_BY_KIND.get(kind, CollectionSettings())
        return Collection(self.collection, self.matching, defaults.model_dump() | stored, kind)


# Released schemas fix the names of the columns. These fields have clearer ones.
_COLUMN_NAMES = {"change_number": "revision", "change_id": "batch", "rules_version": "policy"}
COLUMNS = [collections.c[_COLUMN_NAMES.get(name, name)] for name in CollectionRow._fields]
_ALL = select(*COLUMNS)
_ONE = select(*COLUMNS).where(in_collection(collections))
_LISTED = collections.c.collection.in_(bindparam("names", expanding=True))
_NAMED = select(*COLUMNS).where(_LISTED)
_RECENT_SECONDS = 3


class _Newest(NamedTuple):
    """A collection and the id of its newest change."""

    collection: str
    batch: int


_NEWEST = select(collections.c.collection, collections.c.batch)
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
    return dict(tx.rows(_CHANGED_SINCE, _Newest, since=tx.now() - _RECENT_SECONDS))


def one(tx: Transaction, name: str) -> CollectionRow:
    """Return the collection's row. Raises UnknownCollectionError if it does not exist."""
    found = tx.run(_ONE, name=check_name(name)).first()
    if found is None:
        raise missing(tx, name)
    return CollectionRow._make(found)
