"""One person's own searches, and all else that is held on them."""

from functools import partial

from autocomplete.api.opened import Opened
from autocomplete.db.transaction import Transaction
from autocomplete.errors import InvalidInputError, UnknownCollectionError
from autocomplete.model.settings import MAX_USER_HISTORY
from autocomplete.model.text import EXACT, check_label
from autocomplete.results import VisitorData
from autocomplete.store import collection_rows, people, recent
from autocomplete.store.collection_rows import CollectionRow
from autocomplete.store.people import Person

EVERY = "*"

_PATIENCE = 3


class People(Opened):
    def recent(
        self, user: str, prefix: str = "", limit: int = 5, collection: str = "default"
    ) -> list[str]:
        """The user's latest searches that start with the prefix, newest first.

        They are read from the database. There are none unless `user_history` is set.
        """
        if type(limit) is not int or not 0 < limit <= MAX_USER_HISTORY:
            raise InvalidInputError(f"The limit must be an integer from 1 to {MAX_USER_HISTORY}.")
        person = self._person(user, "user")
        EXACT.clean_prefix(prefix)
        with self._runtime.database.read(_PATIENCE) as tx:
            if (collection_row := self._head_if_made(tx, collection)) is None:
                return []
            stored = recent.stored(tx, collection, person.as_user(collection_row))
            searches, rules = (
                recent.current(collection_row, stored, tx.now()),
                collection_row.text_rules,
            )
        start = rules.fold_prefix(prefix)
        return [each.text for each in searches if rules.fold(each.text).startswith(start)][:limit]

    def remove_recent(self, user: str, text: str, collection: str = "default") -> bool:
        """Remove one of those; its count stays. Returns whether it was there."""
        person = self._person(user, "user")
        with self._runtime.database.read(_PATIENCE) as tx:
            if (collection_row := self._head_if_made(tx, collection)) is None:
                return False
            rules, hashed = collection_row.text_rules, person.as_user(collection_row)
            key = rules.key(rules.clean(text))
            if all(rules.key(each.text) != key for each in recent.stored(tx, collection, hashed)):
                return False  # Without taking the lock, since any user may call this at any rate.
        return self._writer.change(collection, partial(recent.remove_one, person=hashed, key=key))

    def visitor_data(self, visitor: str, collection: str = "default") -> list[VisitorData]:
        """All that is held on a user or an address, by collection. "*" is every collection."""
        person = self._person(visitor, "visitor")
        with self._runtime.database.read() as tx:
            found = [
                people.data_on(tx, collection_row, person)
                for collection_row in _heads(tx, collection)
            ]
        return [each for each in found if each]

    def forget(self, visitor: str, collection: str = "default") -> int:
        """Take back what a user or an address added, as far as it is on record, and erase that.

        "*" is every collection. Returns the number of sentences. If it is interrupted, calling it
        again finishes it. Raises ConflictError if it finds nothing, although the visitor may have
        added something.
        """
        person = self._person(visitor, "visitor")
        with self._runtime.database.read() as tx:
            among = _heads(tx, collection)
            names = [
                collection_row.collection
                for collection_row in among
                if people.is_on_record(tx, collection_row, person)
            ]
            if not names:
                people.require_findable(tx, among, person)
        return sum(self._forget_in(name, person) for name in names)

    def _forget_in(self, collection: str, person: Person) -> int:
        forgotten: set[str] = set()
        step = partial(people.forget_some, person=person)
        while some := self._writer.change(collection, step, show=False):
            forgotten |= some
        self._writer.show(collection)
        return len(forgotten)

    def _person(self, name: str, what: str) -> Person:
        return Person(check_label(name, what), self._runtime.visitor_secret)

    def _head_if_made(self, tx: Transaction, collection: str) -> CollectionRow | None:
        try:
            return collection_rows.one(tx, collection)
        except UnknownCollectionError:
            if self._runtime.registry.template is None:
                raise
        return None


def _heads(tx: Transaction, collection: str) -> list[CollectionRow]:
    return (
        collection_rows.every(tx) if collection == EVERY else [collection_rows.one(tx, collection)]
    )
