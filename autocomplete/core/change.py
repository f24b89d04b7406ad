"""A change is one write to one collection, and is the unit that the feed carries.

`begin` locks the collection and gives the change its number and its random id. `finish` writes the
sentences, each stamped with that number, so that replicas can find what they have not seen.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import cached_property
from typing import Any, TypeVar

from sqlalchemy import bindparam, select

from autocomplete.core import collection_rows, sentence_rows, tables, totals
from autocomplete.core.checkpoints import FeedPosition
from autocomplete.core.decay import Decay
from autocomplete.core.entries import FeedRow
from autocomplete.core.feed import ChangeRow
from autocomplete.core.housekeeping_schedule import HousekeepingSchedule
from autocomplete.core.sentence_rows import PLAIN_COLUMNS, NewSeededRow, SentenceRow, feed_row
from autocomplete.core.sentences import StoredSentence
from autocomplete.core.settings import CollectionSettings, check_name
from autocomplete.core.tables import batches, collections
from autocomplete.core.text import Matching
from autocomplete.core.totals import Totals
from autocomplete.db.database import Database
from autocomplete.db.deadline import Deadline
from autocomplete.db.ids import new_id
from autocomplete.db.schema import in_collection
from autocomplete.db.transaction import Transaction, select_rows
from autocomplete.features.audit import quotations, trail
from autocomplete.features.editing import naming

T = TypeVar("T")

# Increment the counter first, so that change numbers follow commit order.
_BEGIN = (
    collections.update()
    .values(
        revision=collections.c.revision + 1, fence=collections.c.fence + 1, batch=bindparam("id")
    )
    .returning(*collection_rows.COLUMNS)
)
_BEGIN_ONE = _BEGIN.where(in_collection(collections))
# The collections are locked in order, so that two workers cannot deadlock.
_IN_ORDER = (
    select(collections.c.collection)
    .where(collections.c.collection.in_(bindparam("names", expanding=True)))
    .order_by(collections.c.collection)
    .correlate(None)
)
_BEGIN_ALL = _BEGIN.where(collections.c.collection.in_(_IN_ORDER.with_for_update()))
_BEGIN_FREE = _BEGIN.where(
    collections.c.collection.in_(_IN_ORDER.with_for_update(skip_locked=True))
)
_FINISH = (
    collections.update()
    .where(in_collection(collections))
    .values(totals=bindparam("sums"), tidy_at=bindparam("due"), changed_at=bindparam("now"))
)
_CHANGE_UP_TO = (
    select_rows(batches, ChangeRow)
    .where(batches.c.revision <= bindparam("number"))
    .order_by(batches.c.revision.desc())
    .limit(1)
)


class Change:
    """One write to one collection, which holds that collection's lock until its transaction ends.

    Call `load` to get sentences, and modify them in place. `finish` then writes all that were
    loaded, and updates the collection's totals.
    """

    def __init__(self, tx: Transaction, collection_row: collection_rows.CollectionRow) -> None:
        self.tx = tx
        self.collection_row = collection_row
        self.collection = collection_row.collection
        self.position = collection_row.position
        self.rules_version = collection_row.rules_version
        self.moment = tx.clock()
        self.now = int(self.moment)
        self.tidy_at = collection_row.tidy_at
        self.commits = 0
        """How many commits the change counts. It is 0 for an admin's edit."""
        self._totals = totals.stored(collection_row, collection_row.change_number - 1)
        self.previous = FeedPosition(self._totals.number, self._totals.id)
        """The feed position before this change. If its id is not known, it equals no real position.
        """
        self.sentences: dict[str, StoredSentence] = {}
        """The sentences that have been loaded, by key."""
        self.skipped_tags: set[str] = set()
        """The unknown tags without which lenient commits were counted."""
        self.audit: list[trail.Entry] = []
        """The entries for the audit trail, which are written with the change."""
        self.erased_texts: set[str] = set()
        """The `FOLDED` keys of texts that those entries must not list."""
        self._loaded: list[SentenceRow] = []
        self._rows: list[SentenceRow] = []
        self._inserted: list[NewSeededRow] = []

    @cached_property
    def matching(self) -> Matching:
        return self.collection_row.text_rules

    @cached_property
    def settings(self) -> CollectionSettings:
        return self.collection_row.parsed_settings

    @cached_property
    def decay(self) -> Decay:
        return Decay(self.settings.half_life, self.moment)

    @property
    def change_row(self) -> ChangeRow:
        """The change's row in the feed. Its size is known only once the change has been written."""
        size = len(self._rows) + len(self._inserted)
        return ChangeRow(self.position.number, self.position.id, size, self.commits, self.now)

    def load(self, keys: Iterable[str]) -> dict[str, StoredSentence]:
        """Read the sentences with these keys, and return all that have been loaded so far.

        A key that has no row gets a blank sentence, which is stored only if it is given a count or
        a pin.
        """
        missing = dict.fromkeys(key for key in keys if key not in self.sentences)
        wanted = [(key,) for key in missing]
        rows = self.tx.lookup(tables.sentences, SentenceRow, self.collection, wanted)
        self._totals.add(rows, self.settings, sign=-1)
        self._loaded += rows
        self.sentences |= {row.key: sentence_rows.from_row(row) for row in rows}
        for key in missing:
            if key not in self.sentences:
                self.sentences[key] = StoredSentence(key=key, text=key)
        return self.sentences

    def insert_new(self, rows: Sequence[NewSeededRow]) -> None:
        """Insert sentences whose keys have no row and are not loaded. See `imports.add`."""
        zeros = {"learned": 0, "visitors": 0, "pinned": False}
        self.tx.insert(tables.sentences, self.collection, rows, **zeros, **self._stamp)
        self._totals.sentences += len(rows)
        self._totals.seeded += sum(row.seeded for row in rows)
        self._inserted += rows

    @property
    def _stamp(self) -> dict[str, Any]:
        return {"created_at": self.now, "used_at": self.now, "revision": self.position.number}

    def load_one(self, text: str) -> StoredSentence:
        """Load and return the sentence or the item that the text names. It need not be clean."""
        key = naming.key_for(self.tx, self.collection_row, text)
        return self.load([key])[key]

    def record(self, action: str, **detail: Any) -> None:
        """Add an entry to the audit trail. `action` is the name of the API's method."""
        self.audit.append(trail.Entry(action, detail))

    def update_collection(self, **values: object) -> None:
        """Write these columns of the collection's own row at once."""
        statement = collections.update().where(in_collection(collections)).values(values)
        self.tx.run(statement, name=self.collection)

    def bump_rules_version(self) -> None:
        """Give the rules a new version, which makes every replica read them again."""
        self.rules_version = new_id()
        self.update_collection(policy=self.rules_version)

    def invalidate_totals(self) -> None:
        """Mark the totals as incomplete, so that the next query counts the sentences again."""
        if self._totals.sentences or self._totals.since:
            self._totals = Totals(since=self.position.number)

    def feed_rows(self) -> list[FeedRow]:
        """Return the rows that the change has written, as a reader of the feed would get them."""
        seeded = (SentenceRow(*row, **self._stamp) for row in self._inserted)
        return list(map(feed_row, [*self._rows, *seeded]))

    def has_landed(self, earlier: "Change") -> bool | None:
        """Return True if an earlier try at this change was committed, and False if it was not.

        Return None if that cannot be told, because the feed has been trimmed past it.
        """
        found = self.tx.rows(
            _CHANGE_UP_TO, ChangeRow, name=self.collection, number=earlier.position.number
        )
        return found[0].position == earlier.position if found else None

    def write(self, schedule: HousekeepingSchedule) -> dict[str, object]:
        """Write the loaded sentences and the change's row in the feed.

        Return the values that `finish` puts into the collection's own row.
        """
        for sentence in self.sentences.values():
            # A text that was never stored gets no tombstone, which would store it.
            if sentence.revision or sentence.exists:
                sentence.revision = self.position.number
                sentence.first_used_at = sentence.first_used_at or self.now
                sentence.last_used_at = sentence.last_used_at or self.now
                self._rows.append(sentence_rows.to_row(sentence))
        plain = all(row.is_plain for row in self._loaded + self._rows)
        self.tx.upsert(
            tables.sentences, self.collection, self._rows, PLAIN_COLUMNS if plain else None
        )
        self.tx.upsert(batches, self.collection, [self.change_row])
        if not self.commits:  # Commits remove no sentence, and are not in the audit trail.
            self._write_audit_trail()
        self._totals.number, self._totals.id = self.position
        capped = False
        if self._rows or self._inserted:
            self._totals.add(self._rows, self.settings)
            capped = self.settings.max_sentences is not None
        due = schedule.after_change(self.now, self.tidy_at, capped=capped)
        return {
            "name": self.collection,
            "sums": self._totals.to_json(),
            "due": due,
            "now": self.now,
        }

    def _write_audit_trail(self) -> None:
        """Write the entries, and erase from all entries the learned sentences that are now gone."""
        gone = [row for row in self._loaded if row.exists and not self.sentences[row.key].exists]
        if gone and not self.settings.is_catalogue:
            self.erased_texts |= quotations.erase(self.tx, self.collection, gone, self.audit)
        for entry in self.audit:
            quotations.erase_listed(entry.action, entry.detail, self.erased_texts)
        trail.write(self.tx, self.collection, self.audit)


def begin(tx: Transaction, names: Collection[str], *, wait: bool = True) -> dict[str, Change]:
    """Lock the collections, and return a new change for each one that exists, by name.

    If there are several and `wait` is False, Postgres leaves out those that another writer has
    locked.
    """
    listed = list(map(check_name, names))
    if len(listed) == 1:
        found = tx.run(_BEGIN_ONE, name=listed[0], id=new_id())
    else:
        found = tx.run(_BEGIN_ALL if wait else _BEGIN_FREE, names=listed, id=new_id())
    return {
        collection_row.collection: Change(tx, collection_row)
        for collection_row in map(collection_rows.CollectionRow._make, found.all())
    }


def finish(tx: Transaction, changes: Iterable[Change], schedule: HousekeepingSchedule) -> None:
    """Write the changes, and update their collections' totals and housekeeping dates."""
    if values := [change.write(schedule) for change in changes]:
        tx.run_last(_FINISH, values)


@contextmanager
def changing(tx: Transaction, collection: str) -> Iterator[Change]:
    """Give one change, and write it when the block ends. The caller commits the transaction.

    Raises UnknownCollectionError if the collection does not exist.
    """
    if not (change := begin(tx, [collection]).get(collection)):
        raise collection_rows.missing(tx, collection)
    yield change
    finish(tx, [change], HousekeepingSchedule())


def recorded(entry: trail.Entry, step: Callable[[Change], T]) -> Callable[[Change], T]:
    """Return one step of a long job, extended to write the job's entry in the audit trail."""

    def run(change: Change) -> T:
        change.audit.append(entry)
        return step(change)

    return run


class ChangeWriter:
    """Runs edits as changes, each of which also schedules its collection's housekeeping."""

    def __init__(self, database: Database, schedule: HousekeepingSchedule) -> None:
        self.database = database
        self.schedule = schedule

    def change(
        self, collection: str, edit: Callable[[Change], T], deadline: Deadline
    ) -> tuple[T, Change]:
        """Run the edit as one change, and return its result with the committed change.

        The edit may be called several times, but takes effect exactly once. Raises
        UnknownCollectionError if the collection does not exist, and DatabaseUnavailableError if the
        write fails.
        """

        def edit_one(tx: Transaction, changes: dict[str, Change]) -> T:
            if collection not in changes:
                raise collection_rows.missing(tx, collection)
            changes[collection].collection_row.require_known()
            return edit(changes[collection])

        result, changes = self.change_several([collection], edit_one, deadline, batching=False)
        return result, changes[collection]

    def change_several(
        self,
        names: Collection[str],
        edit: Callable[[Transaction, dict[str, Change]], T],
        deadline: Deadline,
        *,
        batching: bool = True,
    ) -> tuple[T, dict[str, Change]]:
        """Run the edit on a change to each collection, exactly once and in one transaction.

        The edit gets no change for a collection that does not exist, and may get none for one that
        another writer has locked. With `batching`, it must not count on reading what it has
        written.
        """
        last_try: tuple[T, dict[str, Change]] | None = None

        def work(tx: Transaction) -> tuple[T, dict[str, Change]]:
            nonlocal last_try
            # Taking the locks waits for the outcome of an earlier try.
            changes = begin(tx, names, wait=deadline.may_have_landed)
            # With shards, a statement about several collections would go to every shard.
            may_batch = batching and not self.database.backend.is_sharded
            with tx.batching() if may_batch else nullcontext():
                # If the previous try was committed after all, these changes stay empty.
                if not (last_try and deadline.may_have_landed and landed(last_try[1], changes)):
                    deadline.may_have_landed = False
                    last_try = edit(tx, changes), changes
                finish(tx, changes.values(), self.schedule)
            return last_try

        def landed(earlier: dict[str, Change], now: dict[str, Change]) -> bool:
            """Return True if the earlier try was committed. Raise if the feed cannot tell."""
            for name in earlier.keys() & now.keys():
                if (outcome := now[name].has_landed(earlier[name])) is not None:
                    return outcome
            if earlier:
                raise deadline.write_error()
            return False

        return self.database.write(work, deadline)
