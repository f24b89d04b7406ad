"""Visitors' records: what each visitor has added to each sentence.

They serve to count a sentence's distinct visitors, to apply `max_per_visitor`, and to `forget`.
A sentence, each of its tags and each of its unanswered texts counts its visitors separately. Each
of those is called a *scope*, and a visit has one row for each scope. The key of such a row starts
with the sentence's key.
"""

import json
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from pydantic import TypeAdapter
from sqlalchemy import bindparam, func, select

from autocomplete.clock import DAY
from autocomplete.core.change import Change
from autocomplete.core.collection_rows import CollectionRow
from autocomplete.core.counts import Contribution, Counts, Tally, spellings_adding_up_to
from autocomplete.core.decay import DecayedCount
from autocomplete.core.reports import ResultsReport
from autocomplete.core.sentences import MAX_SPELLINGS, StoredSentence
from autocomplete.db.schema import EMPTY, ZERO, in_collection
from autocomplete.db.transaction import CHUNK, Transaction, select_rows, to_json
from autocomplete.features.insight.daily_stats import DAYS_KEPT, Days, UnansweredText
from autocomplete.features.visitors.addresses import visitor_name
from autocomplete.features.visitors.tables import secrets, visits

EXACT_VISITORS = 100
"""Up to this many visitors, or `min_visitors` if that is more, none is ever counted twice."""

# These separate a sentence's key from its tag or unanswered text. No key holds control characters.
_TAG, _UNANSWERED = "\1", "\2"


class VisitKey(NamedTuple):
    """The key of a sentence or of one of its scopes, and the hash of a visitor."""

    key: str
    visitor: str


class VisitRow(NamedTuple):
    """What one visitor has added to one scope, as it is stored."""

    key: str
    visitor: str
    spellings: str
    """JSON. The numbers add up to the visitor's count in this scope."""
    used_at: int
    counted: bool
    """Whether the scope's number of visitors includes this one."""
    effects: str | None = None


@dataclass(slots=True)
class _Effects:
    """The JSON in the column `effects`."""

    heat: DecayedCount | None = None
    days: Days = field(default_factory=dict)
    word: int = 0
    """See `Visit.id`."""
    word_before: tuple[int | None, float, int] | None = None
    """See `Visit.replaced_report`."""
    seeds: dict[str, Contribution] = field(default_factory=dict)
    own: int = 0
    """How many of the searches are the owner's own, as those from this machine are."""


_EFFECTS = TypeAdapter(_Effects)


@dataclass(slots=True)
class Visit:
    """One visitor's record for one sentence."""

    added: Contribution = field(default_factory=Contribution)
    """All that the visitor added. Its `visitors` are 1 in each scope that counts the visitor."""
    seeds: dict[str, Contribution] = field(default_factory=dict)
    """The parts of that which came from seeds, by origin."""
    id: int = 0
    """The random number that marks the visitor's reports of results, once they have made one."""
    replaced_report: ResultsReport | None = None
    """Release 1.1 kept the report before the visitor's own here, and not with the sentence."""
    used_at: int = 0


class _SecretRow(NamedTuple):
    """The fingerprint of a `visitor_secret`, and when a record was last made with it."""

    fingerprint: str
    used_at: int


class _OnRecord(NamedTuple):
    """A scope, and the number of visitors who have a row in it."""

    key: str
    visitors: int


_IN_SCOPES = visits.c.key.in_(bindparam("keys", expanding=True))
_ROWS_IN_SCOPES = select_rows(visits, VisitRow).where(_IN_SCOPES)
_ON_RECORD = (
    select(visits.c.key, func.count())
    .where(in_collection(visits), _IN_SCOPES)
    .group_by(visits.c.key)
)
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
_WITH_EFFECT = select_rows(visits, VisitKey).where(
    visits.c.key == bindparam("sentence"), visits.c.effects.contains(bindparam("part"))
)
_SCOPES_BETWEEN = (
    select(visits.c.key)
    .where(in_collection(visits))
    .where(visits.c.key >= bindparam("first"), visits.c.key <= bindparam("last"))
    .distinct()
)
_OF_SENTENCE = select(visits.c.visitor).where(
    in_collection(visits), visits.c.key == bindparam("sentence")
)
_ANY = select_rows(visits, VisitKey).limit(1)
_SECRETS = select_rows(secrets, _SecretRow)


def visitor_hash(collection_row: CollectionRow, visitor: str, secret: str) -> str:
    """Return the hash under which this collection keeps an address or an id."""
    return collection_row.digest(f"visitor\0{secret}\0{visitor_name(visitor)}")


def tag_key(key: str, tag: str) -> str:
    """Return the key of the scope for one of a sentence's tags."""
    return f"{key}{_TAG}{tag}"


def _unanswered_key(collection_row: CollectionRow, key: str, typed: str) -> str:
    """Return the key of the scope for an unanswered text. It holds only a hash of that text."""
    return f"{key}{_UNANSWERED}{collection_row.digest(typed)}"


def sentence_key(key: str) -> str:
    """Return the key of the sentence that a scope belongs to."""
    return key.partition(_TAG)[0].partition(_UNANSWERED)[0]


def scopes(
    collection_row: CollectionRow, key: str, counts: Counts
) -> dict[str, Tally | UnansweredText]:
    """Return each part of the counts that counts its own visitors, by the key of its rows."""
    return {
        key: counts,
        **{tag_key(key, tag): tally for tag, tally in counts.tags.items()},
        **{
            _unanswered_key(collection_row, key, typed): miss
            for typed, miss in counts.daily_stats.misses.items()
        },
    }


def keys_for(
    collection_row: CollectionRow, contributions: Iterable[Contribution]
) -> list[VisitKey]:
    """Return the keys of the rows that applying or reverting the contributions may change."""
    return list(
        {
            VisitKey(scope, contribution.visitor): None
            for contribution in contributions
            if contribution.visitor
            for scope in scopes(collection_row, contribution.key, contribution)
        }
    )


def some_keys_of_visitor(tx: Transaction, name: str, hashed: str) -> list[VisitKey]:
    """Return the keys of up to a chunk of the visitor's rows in the collection."""
    return tx.rows(_SOME_OF_VISITOR, VisitKey, name=name, hashed=hashed)


def keys_of_visitor(tx: Transaction, name: str, hashed: str) -> list[VisitKey]:
    """Return the keys of all of the visitor's rows in the collection."""
    return tx.rows(_OF_VISITOR, VisitKey, name=name, hashed=hashed)


def some_visitors(change: Change, sentence: StoredSentence, most: int) -> list[str]:
    """Return the hashes of up to so many of the visitors who have a record of the sentence."""
    if not sentence.learned:
        return []
    query = _OF_SENTENCE.limit(most)
    return list(change.tx.run(query, name=change.collection, sentence=sentence.key).scalars())


def all_by_sentence(change: Change, keys: Collection[str]) -> dict[str, list[Visit]]:
    """Return the records of all visitors to these loaded sentences, by the sentence's key."""
    collection_row, sentences = change.collection_row, change.sentences
    learned = (sentences[key] for key in keys if sentences[key].learned)
    wanted = [scope for each in learned for scope in scopes(collection_row, each.key, each)]
    grouped: dict[VisitKey, list[VisitRow]] = {}
    for start in range(0, len(wanted), CHUNK):
        some = wanted[start : start + CHUNK]
        for row in change.tx.rows(_ROWS_IN_SCOPES, VisitRow, name=change.collection, keys=some):
            grouped.setdefault(VisitKey(sentence_key(row.key), row.visitor), []).append(row)
    found: dict[str, list[Visit]] = {key: [] for key in keys}
    for (key, _), rows in grouped.items():
        found[key].append(from_rows(collection_row, sentences[key], rows))
    return found


def from_rows(
    collection_row: CollectionRow, sentence: StoredSentence, rows: Iterable[VisitRow]
) -> Visit:
    """Put one visitor's rows for the sentence together."""
    visit = Visit()
    added = visit.added
    typed_by_key = {
        _unanswered_key(collection_row, sentence.key, typed): typed
        for typed in sentence.daily_stats.misses
    }
    for row in rows:
        effects = _EFFECTS.validate_json(row.effects) if row.effects else _Effects()
        spellings, counted = json.loads(row.spellings), int(row.counted)
        times = sum(spellings.values())
        if row.key == sentence.key:
            added.learned, added.visitors, added.heat = times, counted, effects.heat
            added.from_visitors = times - effects.own
            added.spellings, added.daily_stats.days = spellings, effects.days
            added.first_used_at = added.last_used_at = visit.used_at = row.used_at
            visit.id, visit.seeds = effects.word, effects.seeds
            visit.replaced_report = effects.word_before and ResultsReport(*effects.word_before)
        elif tag := row.key.partition(_TAG)[2]:
            added.tags[tag] = Tally(
                0, times, counted, heat=effects.heat, from_visitors=times - effects.own
            )
        elif row.key in typed_by_key:
            added.daily_stats.misses[typed_by_key[row.key]] = UnansweredText(effects.days, counted)
    return visit


def _to_rows(
    collection_row: CollectionRow, sentence: StoredSentence, key: VisitKey, visit: Visit
) -> Iterator[VisitRow]:
    """Yield the visit's rows. There are none once nothing of it is left in the sentence."""

    def row(scope: str, spellings: dict[str, int], visitors: int, effects: _Effects) -> VisitRow:
        stored = _EFFECTS.dump_json(effects, exclude_defaults=True).decode()
        values = to_json(spellings), visit.used_at, bool(visitors)
        return VisitRow(scope, key.visitor, *values, None if stored == "{}" else stored)

    added, replaced = visit.added, visit.replaced_report
    has_report = visit.id and any(report.visit_id == visit.id for report in sentence.reports)
    if added.learned or (has_report and sentence.exists):
        commonest = dict(Counter(added.spellings).most_common(MAX_SPELLINGS))
        spellings = spellings_adding_up_to(added.learned, commonest)
        word_before = replaced[:3] if replaced else None
        effects = _Effects(added.heat, added.daily_stats.days, visit.id, word_before, visit.seeds)
        effects.own = added.learned - added.from_visitors
        yield row(key.key, spellings, added.visitors, effects)
    for tag, tally in added.tags.items():
        effects = _Effects(tally.heat, own=tally.learned - tally.from_visitors)
        yield row(tag_key(key.key, tag), {"": tally.learned}, tally.visitors, effects)
    for typed, miss in added.daily_stats.misses.items():
        scope = _unanswered_key(collection_row, key.key, typed)
        yield row(scope, {"": miss.searches}, miss.visitors, _Effects(days=miss.days))


class Visits:
    """The visitors' records that one change touches. `save` writes those that were changed."""

    def __init__(self, change: Change, keys: Collection[VisitKey]) -> None:
        """Read the rows with these keys. The sentences that they belong to must be loaded."""
        self._change = change
        self._rows: dict[VisitKey, list[VisitRow]] = {}
        for row in change.tx.lookup(visits, VisitRow, change.collection, list(keys)):
            self._rows.setdefault(VisitKey(sentence_key(row.key), row.visitor), []).append(row)
        self._visits = {
            key: from_rows(change.collection_row, change.sentences[key.key], rows)
            for key, rows in self._rows.items()
        }
        self._changed: set[VisitKey] = set()
        stored = {(row.key, row.visitor) for rows in self._rows.values() for row in rows}
        self._scopes_with_newcomers = {key.key for key in keys if key not in stored}
        self._exact_below = max(EXACT_VISITORS, change.settings.min_visitors or 1)
        self._on_record: Counter[str] | None = None

    def get(self, key: str, visitor: str) -> Visit:
        """Return the visitor's record for the sentence, which is blank if there is none."""
        return self._visits.setdefault(VisitKey(key, visitor), Visit())

    def mark_changed(self, key: str, visitor: str) -> None:
        """Note that `save` has to write the visitor's record for the sentence."""
        self._changed.add(VisitKey(key, visitor))

    def clear(self, key: str, visitor: str) -> None:
        """Remove all of the rows that were read of the visitor's record for the sentence."""
        self._visits[VisitKey(key, visitor)] = Visit()
        self.mark_changed(key, visitor)

    def count_newcomer(self, scope: str, visitors: int) -> bool:
        """Note a new record in a scope, and return True if it raises that number of visitors.

        A visitor whose record has expired looks new when they return. So a scope's number of
        visitors is the most that were on record at one time, and only rises past that.
        """
        if self._on_record is None:
            self._on_record = self._count_records()
        self._on_record[scope] += 1
        may_be_returning = self._on_record[scope] <= visitors < self._exact_below
        return not may_be_returning

    def _count_records(self) -> Counter[str]:
        """Count the stored records of the scopes in which a newcomer may be a returning visitor."""
        change, wanted = self._change, self._scopes_with_newcomers
        keys = [
            scope
            for key in set(map(sentence_key, wanted))
            for scope, counts in scopes(change.collection_row, key, change.sentences[key]).items()
            if scope in wanted and 0 < counts.visitors < self._exact_below
        ]
        rows = (
            change.tx.rows(_ON_RECORD, _OnRecord, name=change.collection, keys=keys) if keys else []
        )
        return Counter(dict(rows))

    def save(self) -> None:
        """Write the changed records, and remove the rows of the scopes that they have left."""
        if not self._changed:
            return
        change = self._change
        rows = [
            row
            for key in self._changed
            for row in _to_rows(
                change.collection_row, change.sentences[key.key], key, self._visits[key]
            )
        ]
        loaded = {row[:2] for key in self._changed for row in self._rows.get(key, ())}
        change.tx.remove(visits, change.collection, list(loaded - {row[:2] for row in rows}))
        change.tx.upsert(visits, change.collection, rows)


def all_scopes(change: Change, sentences: Collection[StoredSentence]) -> list[str]:
    """Return the key of every scope in which these sentences may have visitors' rows.

    A sentence drops an unanswered text after `DAYS_KEPT` days, but a visit that is still in use
    keeps its row for that text. Such rows take a query to find, so it is run only for sentences
    that are old enough to have them, and were used recently enough for a visit to remain.
    """
    tx, name = change.tx, change.collection
    keys = {key for each in sentences for key in scopes(change.collection_row, each.key, each)}
    long_lived = [
        each.key
        for each in sentences
        if each.first_used_at < change.now - (DAYS_KEPT - 1) * DAY
        and each.last_used_at >= change.now - change.settings.visitor_seconds
    ]
    if long_lived and tx.rows(_ANY, VisitKey, name=name):
        for key in long_lived:
            first = key + _UNANSWERED  # A hexadecimal hash follows, which sorts before "~".
            keys.update(tx.run(_SCOPES_BETWEEN, name=name, first=first, last=f"{first}~").scalars())
    return sorted(keys)


def remove_some(change: Change, keys: list[str]) -> bool:
    """Remove all visitors' rows for these scopes. Return False if only a chunk of them went."""
    for start in range(0, len(keys), CHUNK):
        some = keys[start : start + CHUNK]
        if change.tx.remove_some(visits, change.collection, _IN_SCOPES, keys=some) == CHUNK:
            return False
    return True


def expire_some(tx: Transaction, name: str, before: int) -> bool:
    """Remove a chunk of the records last used before that time. Return True if there may be more.

    A visit expires as a whole. The row of a tag or an unanswered text is not rewritten by the
    visitor's other commits to the sentence, so it takes on the time of the sentence's row here.
    """
    keys = tx.rows(_EXPIRED, VisitKey, name=name, before=before)
    wanted = list({VisitKey(sentence_key(key), visitor) for key, visitor in keys}.union(keys))
    rows = tx.lookup(visits, VisitRow, name, wanted)
    times = {(row.key, row.visitor): row.used_at for row in rows}
    dated = [
        row._replace(used_at=times.get((sentence_key(row.key), row.visitor), 0)) for row in rows
    ]
    tx.remove(visits, name, [row[:2] for row in dated if row.used_at < before])
    tx.upsert(visits, name, [row for row in dated if row.used_at >= before])
    return len(keys) == CHUNK


def is_on_record(change: Change, key: str, visit_id: int) -> bool:
    """Return True if a visit to the sentence still marks its reports with this id."""
    query, part = _WITH_EFFECT.limit(1), f'"word":{visit_id}'
    return bool(change.tx.rows(query, VisitKey, name=change.collection, sentence=key, part=part))


def note_secret(change: Change, secret: str) -> None:
    """Store a fingerprint of the `visitor_secret` that has just been used to make records."""
    used = _SecretRow(_fingerprint(change.collection_row, secret), change.now)
    change.tx.upsert(secrets, change.collection, [used])


def has_other_secrets(tx: Transaction, collection_row: CollectionRow, secret: str) -> bool:
    """Return True if there are records that were made with another `visitor_secret`."""
    name = collection_row.collection
    used = {row.fingerprint for row in tx.rows(_SECRETS, _SecretRow, name=name)}
    return bool(
        used - {_fingerprint(collection_row, secret)} and tx.rows(_ANY, VisitKey, name=name)
    )


def _fingerprint(collection_row: CollectionRow, secret: str) -> str:
    return collection_row.digest(f"secret\0{secret}")
