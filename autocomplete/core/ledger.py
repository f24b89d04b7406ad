"""Applying and reverting contributions. Every change to a sentence's counts goes through here.

A sentence's counts have to agree with what is kept in order to take them back: the visitors'
records, which `forget` uses, and the receipts, which `unseed` uses. `apply` and `revert` change
all three together.
"""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace

from autocomplete.core.change import Change
from autocomplete.core.counts import Contribution, Tally
from autocomplete.core.reports import ResultsReport
from autocomplete.core.sentences import StoredSentence
from autocomplete.db.ids import new_id
from autocomplete.features.contributions import shares
from autocomplete.features.insight.daily_stats import (
    MAX_UNANSWERED_TEXTS,
    DailyStats,
    UnansweredText,
)
from autocomplete.features.visitors import records
from autocomplete.features.visitors.records import Visit, VisitKey, Visits

SEED = "seed "
"""The origin of a seed starts with this. Only seeds get receipts from `apply`."""


class Ledger:
    """Applies and reverts contributions within one change. Get one from `open_ledger`."""

    def __init__(self, change: Change, visit_keys: Collection[VisitKey]) -> None:
        self._change = change
        self.visits = Visits(change, visit_keys)
        self._by_people = change.settings.guard_counts_visitors
        self._has_recorded_visitors = False
        self._lost_data: set[str] = set()
        self._lost_report: set[str] = set()
        self._reverted: set[str] = set()

    def apply(self, contribution: Contribution) -> Contribution:
        """Add as much of the contribution as the collection's settings admit, and return that.

        Personal data may be ignored, and a visitor may have reached `max_per_visitor`. A visitor
        at that cap can still report a number of results.
        """
        change, key, visitor = self._change, contribution.key, contribution.visitor
        if contribution.is_ignored(change.settings):
            return Contribution(key=key)
        sentence, decay = change.sentences[key], change.decay
        visit = self.visits.get(key, visitor) if visitor else None
        admitted = self._admit(contribution, sentence, visit)
        sentence.add(admitted, decay, by_people=self._by_people)
        if admitted.results is not None:
            if visit:
                visit.id = visit.id or new_id()
            at = admitted.last_used_at or decay.now
            report = ResultsReport(admitted.results, at, visit.id if visit else 0, admitted.origin)
            sentence.add_report(report, decay.now)
        if admitted.origin.startswith(SEED):
            sentence.receipts.setdefault(admitted.origin, Contribution()).add(admitted, decay)
        if visitor and visit and (admitted.learned or admitted.results is not None):
            visit.added.add(admitted.counts_only(), decay)
            if admitted.origin:
                part = visit.seeds.setdefault(admitted.origin, Contribution())
                part.add(admitted.counts_only(), decay)
            visit.used_at = change.now
            self.visits.mark_changed(key, visitor)
            self._has_recorded_visitors = True
        return admitted

    def revert(self, contribution: Contribution) -> None:
        """Take back a contribution that `apply` returned, or a receipt that sums up several.

        If it names a visitor, the counts also leave that visitor's record, and no more is taken
        than the record holds.
        """
        change, key, visitor = self._change, contribution.key, contribution.visitor
        sentence, decay = change.sentences[key], change.decay
        visit_id = 0
        if visitor:
            visit = self.visits.get(key, visitor)
            contribution, visit_id = self._part_of_visit(contribution, visit), visit.id
            visit.added.subtract(contribution, decay)
            self.visits.mark_changed(key, visitor)
        if contribution.data and contribution.data == sentence.data:
            self._lost_data.add(key)
        sentence.subtract(contribution, decay, by_people=self._by_people)
        self._reverted.add(key)
        if contribution.results is not None:
            self._withdraw(sentence, _reports_of(contribution, sentence, visit_id))

    def forget(self, key: str, visitor: str) -> None:
        """Revert all that the visitor's record holds of the sentence, and remove that record."""
        change, visit = self._change, self.visits.get(key, visitor)
        sentence = change.sentences[key]
        for origin in list(visit.seeds):
            self.detach_from_seed(key, visitor, origin)
        self.revert(replace(visit.added, key=key, visitor=visitor))
        own = [report for report in sentence.reports if visit.id and report.visit_id == visit.id]
        if own and (earlier := visit.replaced_report) and earlier.results is not None:
            is_forgotten = earlier.visit_id and not records.is_on_record(
                change, key, earlier.visit_id
            )
            if not is_forgotten:
                sentence.add_report(earlier, change.moment)
        self._withdraw(sentence, own)
        self.visits.clear(key, visitor)

    def detach_from_seed(self, key: str, visitor: str, origin: str) -> Contribution | None:
        """Remove a visitor's part of a seed from the seed's receipt, and return that part.

        Both `forget` and `unseed` can take such a part back, and only the first of them may.
        """
        part = self.visits.get(key, visitor).seeds.pop(origin, None)
        receipt = self._change.sentences[key].receipts.get(origin)
        if part is None or receipt is None:
            return None
        part = part.limited_to(receipt)
        receipt.subtract(part, self._change.decay)
        return part

    def finish(self, secret: str) -> None:
        """Write the visitors' records, and bring the sources into line with what was reverted."""
        self.visits.save()
        if self._has_recorded_visitors:
            records.note_secret(self._change, secret)
        if self._reverted:
            self._settle_sources()

    def _settle_sources(self) -> None:
        """Release the shares of sentences that are gone, and replace lost data and reports."""
        sentences = self._change.sentences
        gone = {key for key in self._reverted if not sentences[key].exists}
        rows = shares.by_sentence(self._change, gone | self._lost_data | self._lost_report)
        shares.release(self._change, [row for key in gone for row in rows[key]])
        for key in (self._lost_data | self._lost_report) - gone:
            self._fall_back(sentences[key], [row.contribution() for row in rows[key]])

    def _withdraw(self, sentence: StoredSentence, reports: list[ResultsReport]) -> None:
        """Remove these reports of results, and note it if the sentence is left without any."""
        sentence.reports = [report for report in sentence.reports if report not in reports]
        if reports and not sentence.reports:
            self._lost_report.add(sentence.key)

    def _fall_back(self, sentence: StoredSentence, sources: list[Contribution]) -> None:
        """Give a sentence that has lost its data or its last report that of another origin."""
        for other in [*sources, *sentence.receipts.values()]:
            if sentence.key in self._lost_data:
                sentence.data = sentence.data or other.data
        # Release 1.1 kept only one report, so those of its other sources are not in the list.
        for source in sources:
            if sentence.key in self._lost_report and source.results is not None:
                report = ResultsReport(source.results, origin=source.origin)
                sentence.add_report(report, self._change.moment)

    def _admit(
        self, contribution: Contribution, sentence: StoredSentence, visit: Visit | None
    ) -> Contribution:
        """Return the part of the contribution that changes the sentence."""
        cap = self._change.settings.max_per_visitor
        if visit and cap is not None:
            contribution = contribution.capped_at(max(cap - visit.added.learned, 0))
        is_exported = contribution.visitors or contribution.approved or contribution.pin
        if not (visit or is_exported or contribution.tags or contribution.daily_stats.misses):
            return contribution
        admitted = _copy_for_admission(contribution, sentence)
        collection_row, key = self._change.collection_row, contribution.key
        stored = records.scopes(collection_row, key, sentence)
        visited = (
            records.scopes(collection_row, key, visit.added)
            if visit and visit.added.learned
            else {}
        )
        for scope, counts in records.scopes(collection_row, key, admitted).items():
            before = stored.get(scope, Tally())
            if visit is None:
                # An export names no visitors, so its own may be the ones counted here already.
                counts.visitors = max(counts.visitors - before.visitors, 0)
            else:
                is_newcomer = admitted.learned > 0 and scope not in visited
                counts.visitors = int(
                    is_newcomer and self.visits.count_newcomer(scope, before.visitors)
                )
            if isinstance(counts, Tally) and isinstance(before, Tally) and before.approved:
                counts.approved = False
        return admitted

    def _part_of_visit(self, contribution: Contribution, visit: Visit) -> Contribution:
        """Limit the counts to the visit's. The visitor leaves each scope that they empty."""
        collection_row, key = self._change.collection_row, contribution.key
        part = contribution.limited_to(visit.added)
        recorded = records.scopes(collection_row, key, visit.added)
        for scope, counts in records.scopes(collection_row, key, part).items():
            own = recorded.get(scope, Tally())
            counts.visitors = own.visitors if _searches(counts) >= _searches(own) else 0
        return part


@contextmanager
def open_ledger(
    change: Change, keys: Collection[str], visit_keys: Collection[VisitKey] = (), secret: str = ""
) -> Iterator[Ledger]:
    """Load these sentences and visitors' rows, and give a ledger that may change them.

    `secret` is the `visitor_secret` that the visitors were hashed with. The sentences themselves
    are written when the change finishes.
    """
    change.load(keys)
    ledger = Ledger(change, visit_keys)
    yield ledger
    ledger.finish(secret)


def _copy_for_admission(contribution: Contribution, sentence: StoredSentence) -> Contribution:
    """Copy the parts that admission changes, without a pin or texts that there is no room for."""
    known = sentence.daily_stats.misses
    room = [typed for typed in contribution.daily_stats.misses if typed not in known]
    room = room[: MAX_UNANSWERED_TEXTS - len(known)]
    misses = {
        typed: replace(miss)
        for typed, miss in contribution.daily_stats.misses.items()
        if typed in known or typed in room
    }
    return replace(
        contribution,
        tags={tag: replace(tally) for tag, tally in contribution.tags.items()},
        daily_stats=DailyStats(contribution.daily_stats.days, misses),
        pin=None if contribution.pin == sentence.pin else contribution.pin,
    )


def _searches(counts: Tally | UnansweredText) -> int:
    """Return the number of searches that a scope's counts hold."""
    return counts.learned if isinstance(counts, Tally) else counts.searches


def _reports_of(
    contribution: Contribution, sentence: StoredSentence, visit_id: int
) -> list[ResultsReport]:
    """Return the sentence's reports that came with this contribution.

    Imports and release 1.1 do not name the origin of a report, so theirs are known by their value.
    """
    origin = contribution.origin
    named = [report for report in sentence.reports if origin and report.origin == origin]
    if named or origin.startswith(SEED):
        return named
    return [
        report
        for report in sentence.reports
        if (report.results, report.visit_id, report.origin) == (contribution.results, visit_id, "")
    ]
