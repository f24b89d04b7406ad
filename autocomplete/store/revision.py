"""One write to one collection: the unit that the change feed carries."""

import hashlib
import secrets
import time
from collections.abc import Iterable
from typing import NamedTuple

from autocomplete.errors import UnknownCollectionError
from autocomplete.rules.settings import check_name, parse_settings
from autocomplete.store import schema
from autocomplete.store.records import COLUMNS, Record
from autocomplete.store.transaction import Row, Transaction
from autocomplete.text import MATCHINGS

FIRST_TIDY_SECONDS = 1


class Mark(NamedTuple):
    """A place in a collection's history. The random id tells apart histories that diverged."""

    revision: int
    batch: int


def new_id() -> int:
    return secrets.randbits(62)


def unknown_collection(name: str) -> UnknownCollectionError:
    return UnknownCollectionError(
        f'There is no collection "{check_name(name)}". '
        f'Check the name, or run "autocomplete collections create {name}".'
    )


class Revision:
    """Holds the collection's lock until its transaction ends.

    `load` records, change them, then `finish`: all that was loaded is written and stamped.
    """

    def __init__(self, tx: Transaction, collection: str) -> None:
        self.tx = tx
        self.collection = check_name(collection)
        self.now = int(time.time())
        self.commits = 0
        self.rows: list[Row] = []
        self._records: dict[str, Record] = {}
        batch = new_id()
        # Counter first: it makes revision order equal commit order.
        head = tx.run(
            "UPDATE autocomplete_collections SET revision = revision + 1, batch = :batch,"
            " tidy_at = coalesce(tidy_at, :tidy_at) WHERE collection = :collection"
            " RETURNING revision, policy, matching, settings, secret, tidy_at",
            collection=collection,
            batch=batch,
            tidy_at=self.now + FIRST_TIDY_SECONDS,
        ).first()
        if head is None:
            raise unknown_collection(collection)
        number, self.policy, matching, settings, self._secret, tidy_at = head
        self.mark = Mark(number, batch)
        self.matching = MATCHINGS[matching]
        self.settings = parse_settings(settings)
        self.tidy_is_due: bool = tidy_at <= self.now

    def load(self, keys: Iterable[str]) -> dict[str, Record]:
        """The records by key, with a blank one for each that is not stored."""
        missing = {key: Record(key, key) for key in keys if key not in self._records}
        keys_ = [(key,) for key in missing]
        for row in self.tx.lookup(schema.sentences, COLUMNS, self.collection, keys_):
            missing[row[0]] = Record.from_row(row)
        self._records |= missing
        return self._records

    def load_one(self, text: str) -> Record:
        key = self.matching.key(self.matching.clean(text))
        return self.load([key])[key]

    def digest(self, text: str) -> str:
        """A hash that is keyed for this collection."""
        data = text.encode(errors="surrogatepass")
        return hashlib.blake2b(data, key=self._secret.encode(), digest_size=16).hexdigest()

    def change_policy(self) -> None:
        """Make every follower read the settings and the blocks again."""
        self.policy = new_id()
        self.tx.run(
            "UPDATE autocomplete_collections SET policy = :policy WHERE collection = :collection",
            collection=self.collection,
            policy=self.policy,
        )

    def finish(self) -> None:
        for record in self._records.values():
            # A text that was never stored gets no tombstone, which would store it.
            if record.revision or record.alive:
                record.revision = self.mark.revision
                record.created_at = record.created_at or self.now
                record.used_at = record.used_at or self.now
                self.rows.append(record.to_row())
        self.tx.upsert(schema.sentences, self.collection, self.rows)
        batch = [*self.mark, len(self.rows), self.commits, self.now]
        self.tx.upsert(schema.batches, self.collection, [batch])

    def follows(self, earlier: "Revision") -> bool | None:
        """Whether the earlier try was committed; None if its record has been trimmed since."""
        found = self.tx.run(
            "SELECT revision, batch FROM autocomplete_batches WHERE collection = :collection"
            " AND revision <= :revision ORDER BY revision DESC LIMIT 1",
            collection=self.collection,
            revision=earlier.mark.revision,
        ).first()
        return None if found is None else tuple(found) == earlier.mark
