"""Reading and erasing what is held on one person: their recent searches and visitor's records."""

from functools import partial

from autocomplete.db.transaction import Transaction
from autocomplete.errors import InvalidInputError, UnknownCollectionError
from autocomplete.model.settings import MAX_USER_HISTORY
from autocomplete.model.text import EXACT, check_label
from autocomplete.results import Forgotten, VisitorData
from autocomplete.runtime import Runtime
from autocomplete.store import audit, collection_rows, people, recent
from autocomplete.store.change import Change
from autocomplete.store.collection_rows import CollectionRow
from autocomplete.store.people import Person

EVERY = "*"
"""The name that stands for all collections."""

_READ_TIMEOUT = 3
"""A search box waits for a user's recent searches, so reading them gives up soon."""


def recent_searches(
    runtime: Runtime, collection: str, user: str, prefix: str, limit: int
) -> list[str]:
    """Return the user's unexpired searches that start with the prefix, newest first."""
    if type(limit) is not int or not 0 < limit <= MAX_USER_HISTORY:
        raise InvalidInputError(f"The limit must be an integer from 1 to {MAX_USER_HISTORY}.")
    person = _person(runtime, user, "user")
    EXACT.clean_prefix(prefix)
    with runtime.database.read(_READ_TIMEOUT) as tx:
        if (row := _collection_or_none(runtime, tx, collection)) is None:
            return []
        stored = recent.stored(tx, collection, person.as_user(row))
        searches, matching = recent.current(row, stored, tx.now()), row.text_rules
    start = matching.fold_prefix(prefix)
    return [each.text for each in searches if matching.fold(each.text).startswith(start)][:limit]


def remove_recent_search(runtime: Runtime, collection: str, user: str, text: str) -> bool:
    """Remove the text from the user's searches, and return whether it was among them."""
    person = _person(runtime, user, "user")
    # Any user may call this at any rate, so it takes the collection's lock only if it has work.
    with runtime.database.read(_READ_TIMEOUT) as tx:
        if (row := _collection_or_none(runtime, tx, collection)) is None:
            return False
        matching, hashed = row.text_rules, person.as_user(row)
        key = matching.key(matching.clean(text))
        if all(matching.key(each.text) != key for each in recent.stored(tx, collection, hashed)):
            return False
    return runtime.writer.change(collection, partial(recent.remove_one, person=hashed, key=key))


def visitor_data(runtime: Runtime, collection: str, visitor: str) -> list[VisitorData]:
    """Return what each of the collections holds on the visitor, leaving out those with nothing."""
    person = _person(runtime, visitor, "visitor")
    with runtime.database.read() as tx:
        found = [people.data_on(tx, row, person) for row in _collections(tx, collection)]
    return [each for each in found if each]


def forget(runtime: Runtime, collection: str, visitor: str) -> Forgotten:
    """Erase the visitor from each of the collections, and say what that did and left."""
    person = _person(runtime, visitor, "visitor")
    with runtime.database.read() as tx:
        rows = _collections(tx, collection)
        found = [row for row in rows if people.is_on_record(tx, row, person)]
        if not found:
            people.require_findable(tx, rows, person)
        left = [each for row in found for each in people.leftovers(tx, row, person)]
    return Forgotten(sum(_forget_in(runtime, row.collection, person) for row in found), left)


def _forget_in(runtime: Runtime, collection: str, person: Person) -> int:
    """Erase the person a chunk at a time, so that commits get a turn in between."""
    forgotten: set[str] = set()
    entry = audit.Entry("forget", {})

    def step(change: Change) -> set[str] | None:
        keys = people.forget_some(change, person)
        entry.detail["sentences"] = len(forgotten.union(keys or ()))
        change.audit.append(entry)
        return keys

    while (keys := runtime.writer.change(collection, step, show=False)) is not None:
        forgotten |= keys
    runtime.writer.show(collection)
    return len(forgotten)


def _person(runtime: Runtime, name: str, role: str) -> Person:
    return Person(check_label(name, role), runtime.visitor_secret)


def _collection_or_none(runtime: Runtime, tx: Transaction, name: str) -> CollectionRow | None:
    """Return the collection's row, or None if a first commit has yet to make it."""
    try:
        return collection_rows.one(tx, name)
    except UnknownCollectionError:
        if runtime.registry.template is None:
            raise
    return None


def _collections(tx: Transaction, name: str) -> list[CollectionRow]:
    return collection_rows.every(tx) if name == EVERY else [collection_rows.one(tx, name)]
