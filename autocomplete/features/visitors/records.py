"""A visitor's record of one sentence: its rows, and reading, erasing and expiring them.

A sentence and each of its tags count their visitors separately, so a record has a row for each.
"""

import json
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from sqlalchemy import bindparam, select

from autocomplete.core import housekeeping
from autocomplete.core.change import Change
from autocomplete.core.collection_rows import CollectionRow
from autocomplete.core.counts import Contribution, Counts, Tally, spellings_adding_up_to
from autocomplete.core.decay import DecayedCount
from autocomplete.core.hooks import hooks
from autocomplete.core.ledger import revert_all
from autocomplete.core.reports import ResultsReport
from autocomplete.core.sentences import MAX_SPELLINGS, StoredSentence
from autocomplete.db.schema import EMPTY, ZERO, in_collection
from autocomplete.db.transaction import CHUNK, Transaction, select_rows, to_json
from autocomplete.features.visitors.hashing import visitor_hash
from autocomplete.features.visitors.tables import secrets, visits


class VisitKey(NamedTuple):
    """The primary key of a row. The tag is empty for the sentence as a whole."""

    key: str
    tag: str
    visitor: str


class VisitRow(NamedTuple):
    """A row as it is stored. `tables` explains the columns."""

    key: str
    tag: str
    visitor: str
    searches: int
    own: int
    counted: bool
    used_at: int
    spellings: str | None = None
    report_id: int | None = None
    heat_weight: float | None = None
    heat_at: float = 0
    heat_uses: int = 0


@dataclass(slots=True)
class Visit:
    """One visitor's record of one sentence."""

    added: Contribution = field(default_factory=Contribution)
    """All that the visitor added. Its `visitors` are 1 wherever the visitor is counted."""
    report_id: int = 0
    """The random number that marks the visitor's reports of results, once they have made one."""
    used_at: int = 0

    def own_reports(self, sentence: StoredSentence) -> list[ResultsReport]:
        return [r for r in sentence.reports if self.report_id and r.visit_id == self.report_id]


Records = dict[tuple[str, str], Visit]
"""Records by the sentence's key and the visitor's hash."""

# It selects only indexed columns, because otherwise SQLite prefers a scan to the index.
_OF_VISITOR = select_rows(visits, VisitKey).where(
    visits.c.visitor == bindparam("hashed"), visits.c.visitor != EMPTY
)
_SOME_OF_VISITOR = _OF_VISITOR.limit(CHUNK)
_EXPIRED = (
    select_rows(visits, VisitKey)
    .where(visits.c.used_at != ZERO, visits.c.used_at < bindparam("before"))
    .limit(CHUNK)
)
_OF_SENTENCE = select(visits.c.visitor).where(
    in_collection(visits), visits.c.key == bindparam("sentence"), visits.c.tag == EMPTY
)


def by_tag(counts: Counts) -> dict[str, Tally]:
    """Return the tallies by the tag of their rows, which is empty for the whole sentence."""
    return {"": counts, **counts.tags}


def from_rows(rows: Iterable[VisitRow]) -> Records:
    """Put the rows together as records."""
    records: Records = {}
    for row in rows:
        visit = records.setdefault((row.key, row.visitor), Visit())
        added = visit.added
        added.key, added.visitor = row.key, row.visitor
        tally = added.tags.setdefault(row.tag, Tally()) if row.tag else added
        tally.learned, tally.visitors = row.searches, int(row.counted)
        tally.from_visitors = row.searches - row.own
        if row.heat_weight is not None:
            tally.heat = DecayedCount(row.heat_weight, row.heat_at, row.heat_uses)
        if not row.tag:
            added.spellings = (
                json.loads(row.spellings) if row.spellings else {row.key: row.searches}
            )
            added.first_used_at = added.last_used_at = visit.used_at = row.used_at
            visit.report_id = row.report_id or 0
    return records


def to_rows(sentence: StoredSentence, visitor: str, visit: Visit) -> Iterator[VisitRow]:
    """Yield the record's rows. There are none once nothing of it is left in the sentence."""
    key, added = sentence.key, visit.added
    if not (added.learned or (sentence.exists and visit.own_reports(sentence))):
        return
    spellings = None
    if added.spellings != {key: added.learned}:
        commonest = dict(Counter(added.spellings).most_common(MAX_SPELLINGS))
        spellings = to_json(spellings_adding_up_to(added.learned, commonest))
    for tag, tally in by_tag(added).items():
        counts = tally.learned, tally.learned - tally.from_visitors, bool(tally.visitors)
        of_the_whole = (None, None) if tag else (spellings, visit.report_id or None)
        yield VisitRow(key, tag, visitor, *counts, visit.used_at, *of_the_whole, *tally.heat or ())


def of_visitor(tx: Transaction, name: str, hashed: str) -> Records:
    """Return all of the visitor's records in the collection."""
    keys = tx.rows(_OF_VISITOR, VisitKey, name=name, hashed=hashed)
    return from_rows(tx.lookup(visits, VisitRow, name, keys))


def of_sentences(change: Change, keys: Collection[str]) -> Records:
    """Return the records of all visitors to these sentences."""
    rows = change.tx.starting_with(visits, VisitRow, change.collection, [(key,) for key in keys])
    return from_rows(rows)


def some_visitors(change: Change, sentence: StoredSentence, most: int) -> list[str]:
    """Return the hashes of up to so many of the visitors who have a record of the sentence."""
    if not sentence.learned:
        return []
    query = _OF_SENTENCE.limit(most)
    return list(change.tx.run(query, name=change.collection, sentence=sentence.key).scalars())


def has_any(tx: Transaction, name: str, hashed: str) -> bool:
    return bool(tx.rows(_SOME_OF_VISITOR, VisitKey, name=name, hashed=hashed))


def forget(change: Change, person: str, secret: str) -> set[str]:
    """Revert a chunk of the person's records, and return the keys of those sentences."""
    tx, name = change.tx, change.collection
    hashed = visitor_hash(change.collection_row, person, secret)
    found = tx.rows(_SOME_OF_VISITOR, VisitKey, name=name, hashed=hashed)
    sentences = change.load(keys := {each.key for each in found})
    # The chunk may end within a record's rows, and a record has to be reverted as a whole.
    others = (VisitKey(key, tag, hashed) for key in keys for tag in by_tag(sentences[key]))
    records = from_rows(tx.lookup(visits, VisitRow, name, list({*found, *others})))
    for (key, _), visit in records.items():
        own = visit.own_reports(sentences[key])
        sentences[key].reports = [each for each in sentences[key].reports if each not in own]
    revert_all(change, *(visit.added for visit in records.values()))
    return keys


def erase(change: Change, sentences: Sequence[StoredSentence], tag: str | None) -> bool:
    """Remove a chunk of all visitors' rows for the sentences, or for one of their tags."""
    keys = [(each.key, tag) if tag else (each.key,) for each in sentences]
    return change.tx.remove_some_starting_with(visits, change.collection, keys)


def remove(tx: Transaction, row: CollectionRow, keys: list[VisitKey], *, with_counts: bool) -> None:
    """Remove these rows, and tell the other features which records have gone with them."""
    tx.remove(visits, row.collection, keys)
    if gone := [(each.key, each.visitor) for each in keys if not each.tag]:
        for unlink in hooks().unlink:
            unlink(tx, row, gone, with_counts)


def expire_some(tx: Transaction, collection_row: CollectionRow) -> bool:
    """Remove a chunk of the records that are too old. Return True if there may be more.

    A record expires as a whole. The row of a tag is not rewritten by the visitor's other commits to
    the sentence, so it takes on the time of the sentence's row here.
    """
    name, lifetime = collection_row.collection, collection_row.parsed_settings.visitor_seconds
    before = tx.now() - lifetime
    keys = tx.rows(_EXPIRED, VisitKey, name=name, before=before)
    rows = tx.lookup(visits, VisitRow, name, list({*keys, *(k._replace(tag="") for k in keys)}))
    times = {(row.key, row.visitor): row.used_at for row in rows if not row.tag}
    dated = [row._replace(used_at=times.get((row.key, row.visitor), 0)) for row in rows]
    expired = [VisitKey(*row[:3]) for row in dated if row.used_at < before]
    remove(tx, collection_row, expired, with_counts=False)
    tx.upsert(visits, name, [row for row in dated if row.used_at >= before])
    others = [
        housekeeping.restamp_future(tx, name, visits.c.used_at),
        housekeeping.expire_some(tx, name, secrets.c.used_at, lifetime),
    ]
    return len(keys) == CHUNK or any(others)
