"""A collection's totals, which every change keeps up to date so that no query has to count."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass, fields
from operator import attrgetter

from sqlalchemy import func, select

from autocomplete.core.collection_rows import COLUMNS, CollectionRow
from autocomplete.core.rules import hidden_by_columns
from autocomplete.core.sentence_rows import ALIVE, SentenceRow, below_threshold
from autocomplete.core.settings import CollectionSettings
from autocomplete.core.tables import NO_RESULTS, collections, sentences
from autocomplete.db.schema import in_collection
from autocomplete.db.transaction import Transaction, to_json

_SUMS = ("sentences", "below_threshold", "pinned", "seeded", "learned", "no_results")


@dataclass(slots=True)
class Totals:
    """How many sentences a collection has, in all and by group, and the sums of their counts.

    After a change that they missed, or new thresholds, they are incomplete and hold only what was
    added since. They are stored as a JSON array, so the order of the fields must stay.
    """

    number: int = 0
    """The number of the last change that they include."""
    since: int = 0
    """The number of the first change that they include, or 0 if they are complete."""
    sentences: int = 0
    below_threshold: int = 0
    pinned: int = 0
    seeded: int = 0
    learned: int = 0
    highest_below_threshold: int = 0
    """No sentence below a threshold has a higher count."""
    id: int = 0
    """The id of the last change that they include, or 0 if that is not known."""
    no_results: int = 0

    def add(self, rows: Iterable[SentenceRow], settings: CollectionSettings, sign: int = 1) -> None:
        """Add the rows to the totals, or with a sign of -1 take them away."""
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
                    self.highest_below_threshold = max(self.highest_below_threshold, row.learned)

    def to_json(self) -> str:
        return to_json(_IN_STORED_ORDER(self))


_IN_STORED_ORDER = attrgetter(*(each.name for each in fields(Totals)))


def stored(collection_row: CollectionRow, number: int) -> Totals:
    """Return the stored totals as of the change with this number, which may be incomplete.

    That change is the collection's newest, or the one before if a change is under way.
    """
    totals = Totals(*json.loads(collection_row.totals or "[]"))
    # Release 1.0 makes changes without keeping the totals.
    return totals if totals.number == number else Totals(number, since=number + 1)


def current(tx: Transaction, collection_row: CollectionRow) -> Totals:
    """Return complete totals. If the stored ones are incomplete, this reads every sentence."""
    totals = stored(collection_row, collection_row.change_number)
    return _count(tx, collection_row) if totals.since else totals


def _count(tx: Transaction, collection_row: CollectionRow) -> Totals:
    """Compute the totals from all of the collection's sentences."""
    row, below = sentences.c, below_threshold(collection_row.parsed_settings)
    # The high and low halves of the counts are summed apart, since a sum may pass 64 bits.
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
    alive, hidden, pinned, no_results, highest_below_threshold, *sums = found
    seeded_high, seeded_low, learned_high, learned_low = sums
    return Totals(
        number=collection_row.change_number,
        sentences=alive,
        below_threshold=hidden,
        pinned=pinned,
        seeded=seeded_high * 2**31 + seeded_low,
        learned=learned_high * 2**31 + learned_low,
        highest_below_threshold=highest_below_threshold,
        no_results=no_results,
    )


def correct(tx: Transaction, then: CollectionRow, counted: Totals) -> None:
    """Store totals that were counted in the snapshot `then`, plus what has been added since.

    Nothing is stored if meanwhile the settings changed, the collection was made anew, or the totals
    were invalidated again.
    """
    this = collections.update().where(in_collection(collections))
    lock = this.values(policy=collections.c.policy).returning(*COLUMNS)
    if not (found := tx.run(lock, name=then.collection).first()):
        return
    now = CollectionRow._make(found)
    before, after = stored(then, then.change_number), stored(now, now.change_number)
    same_rules = (now.secret, now.settings) == (then.secret, then.settings)
    if not same_rules or not before.since or after.since != before.since:
        return
    corrected = Totals(**asdict(counted))
    corrected.number = now.change_number
    corrected.highest_below_threshold = max(
        counted.highest_below_threshold, after.highest_below_threshold
    )
    for name in _SUMS:
        setattr(
            corrected, name, getattr(counted, name) + getattr(after, name) - getattr(before, name)
        )
    tx.run(this.values(totals=corrected.to_json()), name=then.collection)
