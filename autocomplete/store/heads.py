"""Reading a collection's own row: its rules, and how far its feed has come."""

import json
from typing import Any, NamedTuple

from pydantic import ValidationError
from sqlalchemy import select

from autocomplete.errors import (
    AutocompleteError,
    DatabaseUnavailableError,
    SchemaError,
    UnknownCollectionError,
)
from autocomplete.results import Collection
from autocomplete.rules.settings import (
    DEFAULT_COLLECTION,
    CollectionSettings,
    check_name,
    parse_settings,
)
from autocomplete.store.feed import Mark
from autocomplete.store.schema import collections, in_collection
from autocomplete.store.transaction import Transaction
from autocomplete.text import MATCHINGS, Matching


class Head(NamedTuple):
    """A collection as of one snapshot.

    Its rules are parsed on use, so that one which this code cannot read fails by itself.
    """

    collection: str
    matching: Any
    settings: str
    secret: str
    revision: int
    batch: int
    policy: int
    tidy_at: int | None

    @property
    def mark(self) -> Mark:
        return Mark(self.revision, self.batch)

    @property
    def text_rules(self) -> Matching:
        if self.matching not in MATCHINGS:
            raise self._from_a_later_release("matching")
        return MATCHINGS[self.matching]

    @property
    def parsed_settings(self) -> CollectionSettings:
        try:
            return parse_settings(self.settings)
        except ValidationError as error:
            place = error.errors()[0]["loc"]
            raise self._from_a_later_release(str(place[0]) if place else "settings") from None

    def _from_a_later_release(self, setting: str) -> SchemaError:
        return SchemaError(
            f'The collection "{self.collection}" has a value for "{setting}" that this code does '
            "not know. Upgrade the searchbox-autocomplete package."
        )

    def public(self) -> Collection:
        """With the settings that this code does not know, too."""
        settings = CollectionSettings().model_dump() | json.loads(self.settings)
        return Collection(self.collection, self.matching, settings)


COLUMNS = [collections.c[name] for name in Head._fields]
ALL = select(*COLUMNS).order_by(collections.c.collection)
_ONE = select(*COLUMNS).where(in_collection(collections))


def unknown_collection(name: str) -> UnknownCollectionError:
    return UnknownCollectionError(
        f'There is no collection "{check_name(name)}". '
        f'Check the name, or run "autocomplete collections create {name}".'
    )


def being_restored() -> DatabaseUnavailableError:
    return DatabaseUnavailableError(
        "The database shows no default collection, as happens while it is restored. Try again."
    )


def missing(tx: Transaction, name: str) -> AutocompleteError:
    """Why the snapshot lacks the collection.

    A Postgres snapshot from before a restore's commit sees the restored tables as empty. The
    default collection always exists, so its absence tells that from a collection being dropped.
    """
    restored = tx.run(_ONE, name=DEFAULT_COLLECTION).first() is None
    return being_restored() if restored else unknown_collection(name)


def every(tx: Transaction) -> list[Head]:
    found = tx.rows(ALL, Head)
    if not any(head.collection == DEFAULT_COLLECTION for head in found):
        raise being_restored()
    return found


def one(tx: Transaction, name: str) -> Head:
    found = tx.run(_ONE, name=check_name(name)).first()
    if found is None:
        raise missing(tx, name)
    return Head._make(found)
