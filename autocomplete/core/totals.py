"""A collection's totals, which every change keeps up to date so that no query has to count."""

from collections.abc import Iterable
from dataclasses import dataclass
from operator import attrgetter

from sqlalchemy import func, select

from autocomplete.core.collection_rows import CollectionRow
from autocomplete.core.rules import hidden_by_columns
from autocomplete.core.sentence_rows import ALIVE, SentenceRow, below_threshold
from autocomplete.core.settings import CollectionSettings
from autocomplete.core.tables import NO_RESULTS, TOTALS, collections, sentences
from autocomplete.db.schema import in_collection
from autocomplete.db.transaction import Transaction

_SUMS = ("sentences", "below_threshold", "pinned", "seeded", "learned", "no_results")
_LARGEST = 2**63 - 1


@dataclass(slots=True)
class Totals:
    """How many sentences a collection has, in all and by group, and the sums of their counts.

    After new thresholds they are incomplete, and hold only what was added since.
    """

    since: int = 0
    """The number of the first change that they include, or 0 if they are complete."""
    sentences: int = 0
    below_threshold: int = 0
    highest_below_threshold: int = 0
    """No sentence below a threshold has a higher count."""
    pinned: int = 0
    no_results: int = 0
    seeded: int = 0
    learned: int = 0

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

    def columns(self, number: int) -> dict[str, int]:
        """Return the values to store as of the change with this number.

        Sums that no column can hold are stored as incomplete, and so are counted for each query.
        """
        fits = max(abs(self.seeded), abs(self.learned)) <= _LARGEST
        return dict(zip(_NAMES, _values(self if fits else Totals(number)), strict=True))


_values = attrgetter(*TOTALS)
_NAMES = [f"total_{name}" for name in TOTALS]
COLUMNS = [collections.c[name] for name in _NAMES]
_STORED = select(*COLUMNS).where(in_collection(collections))


def stored(tx: Transaction, name: str) -> Totals:
    """Return the collection's stored totals, which may be incomplete."""
    return Totals(*tx.run(_STORED, name=name).one())


def current(tx: Transaction, collection_row: CollectionRow) -> Totals:
    """Return complete totals. If the stored ones are incomplete, this reads every sentence."""
    totals = stored(tx, collection_row.collection)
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
        sentences=alive,
        below_threshold=hidden,
        pinned=pinned,
        seeded=seeded_high * 2**31 + seeded_low,
        learned=learned_high * 2**31 + learned_low,
        highest_below_threshold=highest_below_threshold,
        no_results=no_results,
    )


def correct(tx: Transaction, then: CollectionRow, before: Totals, counted: Totals) -> None:
    """Store totals that were counted in the snapshot `then`, plus what has been added since.

    `before` are the incomplete totals of that snapshot. Nothing is stored if meanwhile the settings
    changed, the collection was made anew, or the totals were invalidated again.
    """
    name, row = then.collection, collections.c
    this = collections.update().where(in_collection(collections))
    lock = this.values(secret=row.secret).returning(row.secret, row.settings, row.change_number)
    now = tx.run(lock, name=name).first()
    if not now or (now.secret, now.settings) != (then.secret, then.settings):
        return
    if (after := stored(tx, name)).since != before.since:
        return
    sums = {n: getattr(counted, n) + getattr(after, n) - getattr(before, n) for n in _SUMS}
    highest = max(counted.highest_below_threshold, after.highest_below_threshold)
    corrected = Totals(highest_below_threshold=highest, **sums)
    tx.run(this.values(corrected.columns(now.change_number)), name=name)
