"""A collection's totals, which every change keeps up, so that nobody has to count."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass

from sqlalchemy import func, select

from autocomplete.db.schema import NO_RESULTS, collections, in_collection, sentences
from autocomplete.db.transaction import Transaction, to_json
from autocomplete.model.settings import CollectionSettings
from autocomplete.model.visibility import hidden_by_columns
from autocomplete.store.collection_rows import COLUMNS, CollectionRow
from autocomplete.store.sentence_rows import ALIVE, SentenceRow, below_threshold

_SUMS = ("sentences", "below_threshold", "pinned", "seeded", "learned", "no_results")


@dataclass(slots=True)
class Totals:
    """After a change that they missed, or new thresholds, they hold only what was added since."""

    number: int = 0
    """Of the last change that they hold."""
    since: int = 0
    """The number of the change from which on they hold all; 0 if they are the true totals."""
    sentences: int = 0
    below_threshold: int = 0
    pinned: int = 0
    seeded: int = 0
    learned: int = 0
    most_below: int = 0
    """No sentence below a threshold has a higher count."""
    id: int = 0
    """Of that last change, if it is known."""
    no_results: int = 0

    def add(self, rows: Iterable[SentenceRow], settings: CollectionSettings, sign: int = 1) -> None:
        for row in rows:
            if row.seeded or row.learned or row.pinned:
                self.sentences += sign
                self.pinned += sign * row.pinned
                self.seeded += sign * row.seeded
                self.learned += sign * row.learned
                if (reason := hidden_by_columns(settings, row, row.pinned)) == "no_results":
                    self.no_results += sign
                elif reason:
                    self.below_threshold += sign
                    self.most_below = max(self.most_below, row.learned)

    def to_json(self) -> str:
        return to_json([getattr(self, name) for name in self.__slots__])


def stored(collection_row: CollectionRow, number: int) -> Totals:
    """As of that change, which is the head's newest or the one before."""
    totals = Totals(*json.loads(collection_row.totals or "[]"))
    # Release 1.0 makes changes without keeping the totals.
    return totals if totals.number == number else Totals(number, since=number + 1)


def current(tx: Transaction, collection_row: CollectionRow) -> Totals:
    """The true totals. Where the stored ones are not, that takes reading every sentence."""
    totals = stored(collection_row, collection_row.change_number)
    return _count(tx, collection_row) if totals.since else totals


def _count(tx: Transaction, collection_row: CollectionRow) -> Totals:
    row, below = sentences.c, below_threshold(collection_row.parsed_settings)
    # In halves, since a sum may pass 64 bits.
    halves = [
        func.sum(half)
        for part in (row.seeded, row.learned)
        for half in (part // 2**31, part % 2**31)
    ]
    query = select(
        func.count(),
        func.count().filter(below),
        func.count().filter(row.pinned),
        func.count().filter(NO_RESULTS),
        func.max(row.learned).filter(below),
        *halves,
    ).where(in_collection(sentences), ALIVE)
    found = [int(value or 0) for value in tx.run(query, name=collection_row.collection).one()]
    alive, hidden, pinned, no_results, most_below, *sums = found
    seeded_high, seeded_low, learned_high, learned_low = sums
    return Totals(
        number=collection_row.change_number,
        sentences=alive,
        below_threshold=hidden,
        pinned=pinned,
        seeded=seeded_high * 2**31 + seeded_low,
        learned=learned_high * 2**31 + learned_low,
        most_below=most_below,
        no_results=no_results,
    )


def correct(tx: Transaction, then: CollectionRow, counted: Totals) -> None:
    """Store totals that were counted at an earlier head, with what has been added since."""
    this = collections.update().where(in_collection(collections))
    lock = this.values(policy=collections.c.policy).returning(*COLUMNS)
    if not (found := tx.run(lock, name=then.collection).first()):
        return
    now = CollectionRow._make(found)
    before, after = stored(then, then.change_number), stored(now, now.change_number)
    same_rules = (now.secret, now.settings) == (then.secret, then.settings)
    if not same_rules or not before.since or after.since != before.since:
        return
    true = Totals(**asdict(counted))
    true.number, true.most_below = now.change_number, max(counted.most_below, after.most_below)
    for name in _SUMS:
        setattr(true, name, getattr(counted, name) + getattr(after, name) - getattr(before, name))
    tx.run(this.values(totals=true.to_json()), name=then.collection)
