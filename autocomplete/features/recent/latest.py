"""Each user's latest searches. One row holds them all, so a commit reads and writes one."""

import json
from collections.abc import Collection
from typing import NamedTuple

from autocomplete.core.change import Change
from autocomplete.core.collection_rows import CollectionRow
from autocomplete.core.housekeeping_schedule import CLOCK_SKEW
from autocomplete.db import schema
from autocomplete.db.transaction import CHUNK, Transaction, select_rows, to_json
from autocomplete.features.recent import tables


class Search(NamedTuple):
    """One of a user's recent searches, and when they last made it."""

    text: str
    at: int


class RecentRow(NamedTuple):
    """A user's hash, their searches as JSON, and the time of the oldest, by which they expire."""

    person: str
    searches: str
    oldest_at: int

    @classmethod
    def of(cls, person: str, searches: list[Search]) -> "RecentRow":
        return cls(person, to_json(searches), min(search.at for search in searches))

    def parsed(self) -> list[Search]:
        """Return the searches, newest first."""
        return list(map(Search._make, json.loads(self.searches)))


def user_hash(collection_row: CollectionRow, user: str, secret: str) -> str:
    """Return the hash under which this collection keeps a user's searches.

    The id is hashed as it is. Visitors with neighbouring addresses count as one, but users never
    do.
    """
    return collection_row.digest(f"user\0{secret}\0{user}")


def stored(tx: Transaction, name: str, person: str) -> list[Search]:
    """Return the user's stored searches, including those that have expired but are not trimmed."""
    rows = tx.lookup(tables.recent, RecentRow, name, [(person,)])
    return rows[0].parsed() if rows else []


def current(collection_row: CollectionRow, searches: list[Search], now: int) -> list[Search]:
    """Return the newest `user_history` of the unexpired searches. A future time counts as now."""
    settings = collection_row.parsed_settings
    kept = [each for each in searches if each.at >= now - settings.visitor_seconds]
    return [Search(each.text, min(each.at, now)) for each in kept[: settings.user_history]]


def _save(tx: Transaction, name: str, by_person: dict[str, list[Search]]) -> None:
    """Write each user's searches, and remove the row of a user who has none left."""
    rows = [RecentRow.of(person, own) for person, own in by_person.items() if own]
    tx.upsert(tables.recent, name, rows)
    tx.remove(tables.recent, name, [(person,) for person, own in by_person.items() if not own])


class RecentSearches:
    """The recent searches of the users that one change touches. `save` writes the changes."""

    def __init__(self, change: Change, keys: Collection[tuple[str]]) -> None:
        self._change = change
        rows = change.tx.lookup(tables.recent, RecentRow, change.collection, list(keys))
        self._searches = {row.person: row.parsed() for row in rows}
        self._changed: set[str] = set()

    def remove(self, person: str, key: str) -> bool:
        """Remove the user's search for the sentence, and return True if there was one."""
        before, key_of = self._searches.get(person, []), self._change.matching.key
        self._searches[person] = [each for each in before if key_of(each.text) != key]
        self._changed.add(person)
        return len(self._searches[person]) < len(before)

    def add(self, person: str, key: str, text: str) -> None:
        """Make this the user's newest search, in place of an earlier one for the same sentence."""
        self.remove(person, key)
        self._searches[person].insert(0, Search(text, self._change.now))

    def save(self) -> None:
        """Write the lists that were changed, without expired or surplus searches."""
        if not self._changed:
            return
        change = self._change
        kept = {
            p: current(change.collection_row, self._searches[p], change.now) for p in self._changed
        }
        _save(change.tx, change.collection, kept)


def remove_one(change: Change, person: str, key: str) -> bool:
    """Remove one of the user's recent searches, and return True if it was there."""
    searches = RecentSearches(change, [(person,)])
    removed = searches.remove(person, key)
    searches.save()
    return removed


def erase(change: Change, person: str) -> set[str]:
    """Remove all of the user's recent searches, and return the keys of those sentences."""
    searches = stored(change.tx, change.collection, person)
    _save(change.tx, change.collection, {person: []})
    return {change.matching.key(search.text) for search in searches}


def expire_some(tx: Transaction, collection_row: CollectionRow) -> bool:
    """Remove the expired searches of a chunk of users. Return True if there may be more.

    If `user_history` is off, all recent searches go. The caller must hold the collection's lock.
    """
    settings, now, stamp = collection_row.parsed_settings, tx.now(), tables.recent.c.oldest_at
    due = [stamp > 0]
    if settings.user_history:
        due = [stamp < now - settings.visitor_seconds, stamp > now + CLOCK_SKEW]
    more = False
    for condition in due:
        query = select_rows(tables.recent, RecentRow).where(stamp != schema.ZERO, condition)
        rows = tx.rows(query.limit(CHUNK), RecentRow, name=collection_row.collection)
        _save(
            tx,
            collection_row.collection,
            {row.person: current(collection_row, row.parsed(), now) for row in rows},
        )
        more |= len(rows) == CHUNK
    return more
