"""One write to one collection: the unit that the feed carries."""

import hashlib
from collections.abc import Iterable

from sqlalchemy import bindparam, func

from autocomplete.rules.settings import check_name
from autocomplete.store import heads, schema
from autocomplete.store.feed import Batch, Mark, new_id
from autocomplete.store.records import Record, SentenceRow
from autocomplete.store.schema import batches, collections, in_collection
from autocomplete.store.transaction import Transaction, select_rows

FIRST_TIDY_SECONDS = 1

_BEGIN = (
    collections.update()
    .where(in_collection(collections))
    .values(
        revision=collections.c.revision + 1,
        batch=bindparam("id"),
        tidy_at=func.coalesce(collections.c.tidy_at, bindparam("tidy_from")),
    )
    .returning(*heads.COLUMNS)
)
_BATCH_UP_TO = (
    select_rows(batches, Batch)
    .where(batches.c.revision <= bindparam("number"))
    .order_by(batches.c.revision.desc())
    .limit(1)
)


class Change:
    """Holds the collection's lock until its transaction ends.

    `load` records, change them, then `finish`: all that was loaded is written and stamped.
    """

    def __init__(self, tx: Transaction, collection: str) -> None:
        self.tx = tx
        self.collection = check_name(collection)
        self.now = tx.now()
        self.commits = 0
        self.rows: list[SentenceRow] = []
        self._records: dict[str, Record] = {}
        # Counter first: it makes the order of the numbers equal the order of the commits.
        found = tx.run(
            _BEGIN, name=collection, id=new_id(), tidy_from=self.now + FIRST_TIDY_SECONDS
        ).first()
        if found is None:
            raise heads.missing(tx, collection)
        self.head = heads.Head._make(found)
        self.mark: Mark = self.head.mark
        self.policy = self.head.policy
        self.matching = self.head.text_rules
        self.settings = self.head.parsed_settings

    def load(self, keys: Iterable[str]) -> dict[str, Record]:
        """The records by key, with a blank one for each that is not stored."""
        missing = {key: Record(key, key) for key in keys if key not in self._records}
        wanted = [(key,) for key in missing]
        for row in self.tx.lookup(schema.sentences, SentenceRow, self.collection, wanted):
            missing[row.key] = Record.from_row(row)
        self._records |= missing
        return self._records

    def load_one(self, text: str) -> Record:
        key = self.matching.key(self.matching.clean(text))
        return self.load([key])[key]

    def digest(self, text: str) -> str:
        """A hash that is keyed for this collection."""
        data = text.encode(errors="surrogatepass")
        return hashlib.blake2b(data, key=self.head.secret.encode(), digest_size=16).hexdigest()

    def update_collection(self, **values: object) -> None:
        statement = collections.update().where(in_collection(collections)).values(values)
        self.tx.run(statement, name=self.collection)

    def change_policy(self) -> None:
        """Make every follower read the settings and the blocks again."""
        self.policy = new_id()
        self.update_collection(policy=self.policy)

    def finish(self) -> None:
        for record in self._records.values():
            # A text that was never stored gets no tombstone, which would store it.
            if record.revision or record.alive:
                record.revision = self.mark.number
                record.created_at = record.created_at or self.now
                record.used_at = record.used_at or self.now
                self.rows.append(record.to_row())
        self.tx.upsert(schema.sentences, self.collection, self.rows)
        batch = Batch(self.mark.number, self.mark.id, len(self.rows), self.commits, self.now)
        self.tx.upsert(batches, self.collection, [batch])

    def follows(self, earlier: "Change") -> bool | None:
        """Whether the earlier try was committed; None if its record has been trimmed since."""
        found = self.tx.rows(_BATCH_UP_TO, Batch, name=self.collection, number=earlier.mark.number)
        return found[0].mark == earlier.mark if found else None
