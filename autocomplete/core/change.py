"""A change is one write to one collection, and is the unit that the feed carries.

`begin` locks the collection and gives the change its number and its random id. `finish` writes the
sentences, each stamped with that number, so that replicas can find what they have not seen.
`ChangeWriter` does both exactly once, however often the database has to be tried.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import Any, TypeVar

from sqlalchemy import bindparam, select

from autocomplete.core import collection_rows, edit_log, sentence_rows, tables, totals
from autocomplete.core.collection_rows import CollectionRow, FeedPosition
from autocomplete.core.decay import Decay
from autocomplete.core.edit_log import EditLog, LoggedEdit
from autocomplete.core.entries import FeedRow
from autocomplete.core.feed import ChangeRow
from autocomplete.core.hooks import hooks
from autocomplete.core.housekeeping_schedule import HousekeepingSchedule
from autocomplete.core.sentence_rows import PLAIN_COLUMNS, NewSeededRow, SentenceRow, feed_row
from autocomplete.core.sentences import StoredSentence
from autocomplete.core.settings import check_name
from autocomplete.core.tables import collections, feed_changes
from autocomplete.core.totals import Totals
from autocomplete.db.database import Database
from autocomplete.db.deadline import Deadline
from autocomplete.db.ids import new_id
from autocomplete.db.schema import in_collection
from autocomplete.db.transaction import Transaction, select_rows

T = TypeVar("T")

# Increment the counter first, so that change numbers follow commit order.
_BEGIN = (
    collections.update()
    .values(change_number=collections.c.change_number + 1)
    .returning(*collection_rows.COLUMNS, *totals.COLUMNS)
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
_FINISH = collections.update().where(in_collection(collections))
_CHANGE_UP_TO = (
    select_rows(feed_changes, ChangeRow)
    .where(feed_changes.c.change_number <= bindparam("number"))
    .order_by(feed_changes.c.change_number.desc())
    .limit(1)
)


class Change:
    """One write to one collection, which holds that collection's lock until its transaction ends.

    Call `load` to get sentences, and modify them in place. `finish` then writes all that were
    loaded, and updates the collection's totals.
    """

    def __init__(self, tx: Transaction, columns: Sequence[Any]) -> None:
        """Start from the collection's columns, in which the change number has been incremented."""
        width = len(CollectionRow._fields)
        self.tx = tx
        self.collection_row = row = CollectionRow._make(columns[:width])
        self.collection = row.collection
        self.matching, self.settings = row.text_rules, row.parsed_settings
        self.position = FeedPosition(row.change_number, new_id())
        self.previous = FeedPosition(row.change_number - 1, row.change_id)
        self.rules_version = row.rules_version
        self.moment = tx.clock()
        self.now = int(self.moment)
        self.tidy_at = row.tidy_at
        self.commits = 0
        """How many commits the change counts. It is 0 for an admin's edit."""
        self._totals = Totals(*columns[width:])
        self.sentences: dict[str, StoredSentence] = {}
        """The sentences that have been loaded, by key."""
        self.skipped_tags: set[str] = set()
        """The unknown tags without which lenient commits were counted."""
        self.log = EditLog()
        self._loaded: dict[str, SentenceRow] = {}
        self._rows: list[SentenceRow] = []
        self._inserted: list[NewSeededRow] = []

    @property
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
        self._loaded |= {row.key: row for row in rows}
        self.sentences |= {row.key: sentence_rows.from_row(row) for row in rows}
        for key in missing:
            if key not in self.sentences:
                self.sentences[key] = StoredSentence(key=key, text=key)
        return self.sentences

    def insert_new(self, rows: Sequence[NewSeededRow]) -> None:
        """Insert sentences whose keys have no row and are not loaded."""
        zeros = {"learned": 0, "visitors": 0, "pinned": False}
        self.tx.insert(tables.sentences, self.collection, rows, **zeros, **self._stamp)
        self._totals.sentences += len(rows)
        self._totals.seeded += sum(row.seeded for row in rows)
        self._inserted += rows

    @property
    def _stamp(self) -> dict[str, Any]:
        return {
            "first_used_at": self.now,
            "last_used_at": self.now,
            "change_number": self.position.number,
        }

    def record(self, action: str, **detail: Any) -> None:
        """Log an edit. `action` is the name of the API's method."""
        self.log.edits.append(LoggedEdit(action, detail))

    def update_collection(self, **values: object) -> None:
        """Write these columns of the collection's own row at once."""
        statement = collections.update().where(in_collection(collections)).values(values)
        self.tx.run(statement, name=self.collection)

    def bump_rules_version(self) -> None:
        """Give the rules a new version, which makes every replica read them again."""
        self.rules_version = new_id()
        self.update_collection(rules_version=self.rules_version)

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
            if sentence.change_number or sentence.exists:
                sentence.change_number = self.position.number
                sentence.first_used_at = sentence.first_used_at or self.now
                sentence.last_used_at = sentence.last_used_at or self.now
                self._rows.append(sentence_rows.to_row(sentence, self._is_sensitive(sentence)))
        plain = all(row.is_plain for row in (*self._loaded.values(), *self._rows))
        self.tx.upsert(
            tables.sentences, self.collection, self._rows, PLAIN_COLUMNS if plain else None
        )
        self.tx.upsert(feed_changes, self.collection, [self.change_row])
        if not self.commits:  # Commits are no edits, and remove no sentence.
            self._report_edits()
        capped = False
        if self._rows or self._inserted:
            self._totals.add(self._rows, self.settings)
            capped = self.settings.max_sentences is not None
        due = schedule.after_change(self.now, self.tidy_at, capped=capped)
        values = {"change_id": self.position.id, "tidy_at": due, "changed_at": self.now}
        return {"name": self.collection, **values, **self._totals.columns(self.position.number)}

    def _is_sensitive(self, sentence: StoredSentence) -> bool:
        """Return whether the sentence's text is sensitive. Only a new text needs to be judged."""
        row = self._loaded.get(sentence.key)
        if row and row.exists and (row.text or row.key) == sentence.text:
            return bool(row.sensitive)
        return any(flag(sentence.text) for flag in hooks().flag)

    def _report_edits(self) -> None:
        loaded = self._loaded.values()
        self.log.removed = [r for r in loaded if r.exists and not self.sentences[r.key].exists]
        report_edits(self.tx, self.collection_row, self.log)


def report_edits(tx: Transaction, collection_row: CollectionRow, log: EditLog) -> None:
    """Tell the features what a write has done."""
    for edited in hooks().edited:
        edited(tx, collection_row, log)


def begin(tx: Transaction, names: Collection[str], *, wait: bool = True) -> dict[str, Change]:
    """Lock the collections, and return a new change for each one that exists, by name.

    If there are several and `wait` is False, Postgres leaves out those that another writer has
    locked.
    """
    listed = list(map(check_name, names))
    if len(listed) == 1:
        found = tx.run(_BEGIN_ONE, name=listed[0])
    else:
        found = tx.run(_BEGIN_ALL if wait else _BEGIN_FREE, names=listed)
    return {columns[0]: Change(tx, columns) for columns in found.all()}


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


def recorded(entry: edit_log.LoggedEdit, step: Callable[[Change], T]) -> Callable[[Change], T]:
    """Return one step of a long job, extended to log the job as an edit."""

    def run(change: Change) -> T:
        change.log.edits.append(entry)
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
