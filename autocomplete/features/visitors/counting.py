"""Keeping the visitors' records in step with the counts.

The records serve to count a sentence's distinct visitors, to apply `max_per_visitor`, and to forget
a visitor.
"""

from collections import Counter, defaultdict
from functools import cache, cached_property
from typing import NamedTuple

from sqlalchemy import func, select

from autocomplete.core.counts import Contribution, Tally
from autocomplete.core.ledger import Ledger, Wants, WriteHook
from autocomplete.db.backends.interface import Backend
from autocomplete.db.ids import new_id
from autocomplete.db.schema import in_collection
from autocomplete.db.transaction import Query, starts_with, to_json
from autocomplete.features.visitors import hashing, records
from autocomplete.features.visitors.records import Records, Visit, VisitKey, VisitRow, by_tag
from autocomplete.features.visitors.tables import visits

EXACT_VISITORS = 100
"""Up to this many visitors, or `min_visitors` if that is more, none is ever counted twice."""


class _OnRecord(NamedTuple):
    """The number of visitors who have a row for a sentence, or for one of its tags."""

    key: str
    tag: str
    visitors: int


class RecordingVisitors(WriteHook):
    """Caps what a visitor adds, counts them if they are new, and notes what they have added."""

    triggers = frozenset({"visitor", "exported"})

    def __init__(self, ledger: Ledger) -> None:
        super().__init__(ledger)
        self._keys: set[VisitKey] = set()
        for each in ledger.contributions:
            if "visitor" in each.extras:
                self._identify(each)
            if each.visitor:
                self._keys.update(VisitKey(each.key, tag, each.visitor) for tag in by_tag(each))
        self._exact_below = max(EXACT_VISITORS, self.change.settings.min_visitors or 1)
        self._changed: set[tuple[str, str]] = set()
        self._has_recorded = False

    def _identify(self, search: Contribution) -> None:
        """Credit a commit to the visitor that it names, and say whether they get a record."""
        settings, given = self.change.settings, search.extras
        if not ("is_own" in given or "is_pick" in given):
            search.credit_to_visitor()
        if "is_by_user" in given:
            is_recorded = settings.tracks_visitors or settings.user_history > 0
        else:  # The guard needs no record of the owner's own address.
            is_recorded = (
                settings.limits_visitors if "is_own" in given else settings.tracks_visitors
            )
        if is_recorded:
            row = self.change.collection_row
            search.visitor = hashing.visitor_hash(row, given["visitor"], self.ledger.secret)

    def wants(self) -> Wants:
        return [(visits, VisitRow, list(self._keys))]

    @cached_property
    def _rows(self) -> list[VisitRow]:
        return self.change.tx.lookup(visits, VisitRow, self.change.collection, list(self._keys))

    @cached_property
    def _records(self) -> Records:
        return defaultdict(Visit, records.from_rows(self._rows))

    def admit(self, contribution: Contribution, sign: int) -> Contribution:
        key, visitor = contribution.key, contribution.visitor
        if visitor is None:
            if sign > 0 and "exported" in contribution.extras:
                self._count_exported(contribution)
            return contribution
        visit = self._records[key, visitor]
        if sign < 0:
            contribution = _part_on_record(contribution, visit)
        else:
            contribution = self._count_visitor(contribution, visit)
            if contribution.results is not None:  # Even a visitor at the cap can report results.
                visit.report_id = visit.report_id or new_id()
        contribution.reporter = visit.report_id
        return contribution

    def _count_exported(self, contribution: Contribution) -> None:
        """An export names no visitors, so its own may be the ones that are counted here already."""
        stored = by_tag(self.change.sentences[contribution.key])
        for tag, tally in by_tag(contribution).items():
            tally.visitors = max(tally.visitors - stored.get(tag, Tally()).visitors, 0)

    def _count_visitor(self, contribution: Contribution, visit: Visit) -> Contribution:
        """Apply the cap, and count the visitor wherever they are new."""
        if (cap := self.change.settings.max_per_visitor) is not None:
            contribution = contribution.capped_at(max(cap - visit.added.learned, 0))
        key = contribution.key
        stored = by_tag(self.change.sentences[key])
        visited = by_tag(visit.added) if visit.added.learned else {}
        for tag, tally in by_tag(contribution).items():
            is_newcomer = contribution.learned > 0 and tag not in visited
            counted = stored[tag].visitors if tag in stored else 0
            tally.visitors = int(is_newcomer and self._count_newcomer(key, tag, counted))
        return contribution

    def _count_newcomer(self, key: str, tag: str, counted: int) -> bool:
        """Note a new record, and return True if it raises that number of visitors.

        A visitor whose record has expired looks new when they return. So the number of visitors is
        the most that were on record at one time, and only rises past that.
        """
        self._on_record[key, tag] += 1
        may_be_returning = self._on_record[key, tag] <= counted < self._exact_below
        return not may_be_returning

    @cached_property
    def _on_record(self) -> Counter[tuple[str, str]]:
        """The numbers of stored records, wherever a newcomer may be a returning visitor."""
        tx, sentences = self.change.tx, self.change.sentences
        new = {(key, tag) for key, tag, _ in self._keys.difference(r[:3] for r in self._rows)}
        wanted = [
            (key, tag)
            for key, tag in new
            if 0 < by_tag(sentences[key]).get(tag, Tally()).visitors < self._exact_below
        ]
        if not wanted:
            return Counter()
        parameters = {"name": self.change.collection, "rows": to_json(wanted)}
        found = tx.rows(_counting_records(tx.backend), _OnRecord, **parameters)
        return Counter({(key, tag): visitors for key, tag, visitors in found})

    def applied(self, contribution: Contribution, sign: int) -> None:
        if (visitor := contribution.visitor) is None:
            return
        visit, decay = self._records[contribution.key, visitor], self.change.decay
        if sign < 0:
            visit.added.subtract(contribution, decay)
        elif contribution.learned or contribution.results is not None:
            visit.added.add(contribution, decay)
            visit.used_at, self._has_recorded = self.change.now, True
        else:
            return
        self._changed.add((contribution.key, visitor))

    def save(self) -> None:
        """Write the changed records, and remove the rows that they no longer have."""
        change, changed = self.change, self._changed
        rows = [
            row
            for key, visitor in changed
            for row in records.to_rows(change.sentences[key], visitor, self._records[key, visitor])
        ]
        loaded = {VisitKey(*row[:3]) for row in self._rows if (row.key, row.visitor) in changed}
        gone = list(loaded.difference(row[:3] for row in rows))
        records.remove(change.tx, change.collection_row, gone, with_counts=True)
        change.tx.upsert(visits, change.collection, rows)
        if self._has_recorded:
            hashing.note_secret(change, self.ledger.secret)


def _part_on_record(contribution: Contribution, visit: Visit) -> Contribution:
    """Limit the counts to the record's. The visitor stops counting wherever none are left."""
    part, recorded = contribution.limited_to(visit.added), by_tag(visit.added)
    for tag, tally in by_tag(part).items():
        own = recorded.get(tag, Tally())
        tally.visitors = own.visitors if tally.learned >= own.learned else 0
    return part


@cache
def _counting_records(backend: type[Backend]) -> Query:
    scopes = visits.c.key, visits.c.tag
    wanted = in_collection(visits), starts_with(backend, visits, len(scopes))
    return select(*scopes, func.count()).where(*wanted).group_by(*scopes)
