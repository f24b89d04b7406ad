"""Each user's latest searches. One row holds them all, so a commit reads and writes one."""

import json
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from autocomplete.core.change import Change
from autocomplete.core.collection_rows import CollectionRow
from autocomplete.core.counts import Contribution
from autocomplete.core.housekeeping_schedule import CLOCK_SKEW
from autocomplete.core.ledger import Ledger, Wants, WriteHook
from autocomplete.db import schema
from autocomplete.db.transaction import CHUNK, Transaction, select_rows, to_json
from autocomplete.features.recent import tables


class Search(NamedTuple):
    """One of a user's recent searches, and when they last made it."""

    text: str
    at: int
    tags: Sequence[str] = ()
    item: Sequence[str] = ()
    """The catalogue and the id, if the user has picked an item in the place of a search."""


class RecentRow(NamedTuple):
    """A user's hash, their searches as JSON, and the time of the oldest, by which they expire."""

    person: str
    searches: str
    oldest_at: int

    @classmethod
    def of(cls, person: str, searches: list[Search]) -> "RecentRow":
        stored = [each if each.tags or each.item else each[:2] for each in searches]
        return cls(person, to_json(stored), min(search.at for search in searches))

    def parsed(self) -> list[Search]:
        """Return the searches, newest first."""
        return [Search(*each) for each in json.loads(self.searches)]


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
    return [each._replace(at=min(each.at, now)) for each in kept[: settings.user_history]]


def _save(tx: Transaction, name: str, by_person: dict[str, list[Search]]) -> None:
    """Write each user's searches, and remove the row of a user who has none left."""
    rows = [RecentRow.of(person, own) for person, own in by_person.items() if own]
    tx.upsert(tables.recent, name, rows)
    tx.remove(tables.recent, name, [(person,) for person, own in by_person.items() if not own])


class NotingSearches(WriteHook):
    """Makes each search of a signed-in user the newest of their recent ones."""

    triggers = frozenset({"is_by_user"})

    def __init__(self, ledger: Ledger) -> None:
        super().__init__(ledger)
        self._keys = list({(each,) for each in map(self._user_of, ledger.contributions) if each})

    def _user_of(self, search: Contribution) -> str | None:
        given, change = search.extras, self.change
        if "is_by_user" not in given or "is_pick" in given or not change.settings.user_history:
            return None
        return user_hash(change.collection_row, given["visitor"], self.ledger.secret)

    def wants(self) -> Wants:
        return [(tables.recent, RecentRow, self._keys)]

    @cached_property
    def _searches(self) -> dict[str, list[Search]]:
        rows = self.change.tx.lookup(tables.recent, RecentRow, self.change.collection, self._keys)
        return {row.person: row.parsed() for row in rows}

    def applied(self, contribution: Contribution, sign: int) -> None:
        if person := self._user_of(contribution):
            others = _without(self.change, self._searches.get(person, []), contribution.key)
            search = Search(contribution.text, self.change.now, list(contribution.tags))
            self._searches[person] = [search, *others]

    def save(self) -> None:
        row, now = self.change.collection_row, self.change.now
        kept = {person: current(row, own, now) for person, own in self._searches.items()}
        _save(self.change.tx, row.collection, kept)


def _without(change: Change, searches: list[Search], key: str) -> list[Search]:
    return [each for each in searches if change.matching.key(each.text) != key]


def add_item(change: Change, person: str, text: str, item: tuple[str, str]) -> None:
    """Make a picked item the newest of the user's recent searches."""
    others = _without(
        change, stored(change.tx, change.collection, person), change.matching.key(text)
    )
    searches = [Search(text, change.now, item=item), *others]
    _save(
        change.tx, change.collection, {person: current(change.collection_row, searches, change.now)}
    )


def remove_one(change: Change, person: str, key: str) -> bool:
    """Remove one of the user's recent searches, and return True if it was there."""
    before = stored(change.tx, change.collection, person)
    after = _without(change, before, key)
    _save(change.tx, change.collection, {person: current(change.collection_row, after, change.now)})
    return len(after) < len(before)


def forget(change: Change, user: str, secret: str) -> set[str]:
    """Remove all of the user's recent searches, and return the keys of those sentences."""
    person = user_hash(change.collection_row, user, secret)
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
