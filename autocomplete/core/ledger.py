"""Applying and reverting contributions. Every change to a sentence's counts goes through here.

Features keep records that have to agree with the counts, such as what each visitor has added. They
do so through a `WriteHook`, so that `apply` and `revert` change the counts and the records
together.
"""

from collections.abc import Sequence, Set
from operator import attrgetter
from typing import ClassVar, NamedTuple, Self

from sqlalchemy import Table

from autocomplete.core import tables
from autocomplete.core.change import Change
from autocomplete.core.commits.events import CommitRequest
from autocomplete.core.counts import Contribution
from autocomplete.core.hooks import hooks
from autocomplete.core.reports import ResultsReport
from autocomplete.core.sentence_rows import SentenceRow
from autocomplete.core.sentences import StoredSentence
from autocomplete.db.transaction import Key

Wants = list[tuple[Table, type[NamedTuple], Sequence[Key]]]
"""Tables, each with the type of its rows and the primary keys that will be looked up."""

_PARTS = {name: attrgetter(name) for name in ("tags", "data", "origin", "visitor")}


class WriteHook:
    """A feature's part in the counting of one change. It overrides the steps that it needs."""

    triggers: ClassVar[Set[str]]
    """It is made only if one of these names is in use: a setting that is not at its default, or
    the `tags`, `data`, `origin`, `visitor` or one of the `extras` of any of the change's
    contributions. A commit's extras are the optional fields of its `SearchEvent`."""

    def __init__(self, ledger: "Ledger") -> None:
        """Look at `ledger.contributions`, and complete them if need be. Read nothing yet."""
        self.ledger, self.change = ledger, ledger.change

    def wants(self) -> Wants:
        """Return the rows that it will look up, so that they join the commits' one read.

        That saves a statement only if it then passes exactly these keys to `Transaction.lookup`.
        """
        return []

    def check(self, request: CommitRequest, contributions: list[Contribution]) -> None:
        """Raise InvalidInputError to refuse a commit as a whole, before any of it is applied."""

    def admit(self, contribution: Contribution, sign: int) -> Contribution:
        """Return the part that may be applied if `sign` is 1, or reverted if it is -1."""
        return contribution

    def applied(self, contribution: Contribution, sign: int) -> None:
        """Note that the admitted part has been added to its sentence, or taken from it."""

    def save(self) -> None:
        """Write what it has noted."""


class Ledger:
    """Applies and reverts contributions within one change.

    It is made with all the contributions that it will be given, or with some like them, and is then
    used in a `with` block. `secret` is the `visitor_secret`. `are_commits` is False for the rows of
    imports, seeds and sources, and for an admin's edits.
    """

    def __init__(
        self,
        change: Change,
        contributions: Sequence[Contribution],
        secret: str = "",
        *,
        are_commits: bool = False,
    ) -> None:
        self.change, self.secret, self.are_commits = change, secret, are_commits
        self.contributions = contributions
        """Those of the contributions that are not ignored."""
        self._decay, self._by_people = change.decay, change.settings.guard_counts_visitors
        self._hooks: list[WriteHook] = []
        in_use = {name for name, part in _PARTS.items() if any(map(part, contributions))}
        in_use.update(change.settings.in_use, *(each.extras for each in contributions))
        for kind in hooks().write:
            if not in_use.isdisjoint(kind.triggers):
                self._hooks.append(kind(self))
                # What is ignored must not reach the database even as part of a query.
                self.contributions = [each for each in self.contributions if not each.is_ignored]
        self._keys = dict.fromkeys(each.key for each in self.contributions)

    def wants(self) -> Wants:
        """Return the rows that the ledger and its hooks will look up."""
        own: Wants = [(tables.sentences, SentenceRow, [(key,) for key in self._keys])]
        return own + [wanted for hook in self._hooks for wanted in hook.wants()]

    def __enter__(self) -> Self:
        self.change.load(self._keys)
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        """Have the hooks write their records. The sentences are written with the change."""
        for hook in () if failure else self._hooks:
            hook.save()

    def check(self, request: CommitRequest, contributions: list[Contribution]) -> None:
        """Raise InvalidInputError if a feature refuses the commit with these contributions."""
        for hook in self._hooks:
            hook.check(request, [each for each in contributions if not each.is_ignored])

    def apply(self, contribution: Contribution) -> Contribution:
        """Add as much of the contribution as the features admit, and return that."""
        if contribution.is_ignored:
            return Contribution(key=contribution.key)
        for hook in self._hooks:
            contribution = hook.admit(contribution, 1)
        sentence, now = self.change.sentences[contribution.key], self._decay.now
        sentence.add(contribution, self._decay, by_people=self._by_people)
        if contribution.results is not None:
            at, origin = contribution.last_used_at or now, contribution.origin
            report = ResultsReport(contribution.results, at, contribution.reporter, origin)
            sentence.add_report(report, now)
        for hook in self._hooks:
            hook.applied(contribution, 1)
        return contribution

    def revert(self, contribution: Contribution) -> None:
        """Take back a contribution that `apply` returned, or a receipt that sums up several."""
        for hook in self._hooks:
            contribution = hook.admit(contribution, -1)
        sentence = self.change.sentences[contribution.key]
        sentence.subtract(contribution, self._decay, by_people=self._by_people)
        if contribution.results is not None:
            sentence.reports = [r for r in sentence.reports if not _came_with(r, contribution)]
        for hook in self._hooks:
            hook.applied(contribution, -1)


def apply_all(change: Change, *contributions: Contribution) -> None:
    with Ledger(change, contributions) as ledger:
        for contribution in contributions:
            ledger.apply(contribution)


def revert_all(change: Change, *contributions: Contribution) -> None:
    with Ledger(change, contributions) as ledger:
        for contribution in contributions:
            ledger.revert(contribution)


def erase_records(
    change: Change, sentences: Sequence[StoredSentence], tag: str | None = None
) -> bool:
    """Have the features remove what they hold on these sentences' counts, or on those of one tag.

    Call it before reverting such counts wholesale. If it returns False, only a chunk has gone, and
    the caller must try again in another change, so that commits get a turn in between.
    """
    stored = [each for each in sentences if each.change_number]
    return all(erase(change, stored, tag) for erase in hooks().erase)


def _came_with(report: ResultsReport, contribution: Contribution) -> bool:
    """Return True if the contribution made the report. Without an origin, its value tells."""
    if contribution.origin:
        return report.origin == contribution.origin
    made = contribution.results, contribution.reporter, ""
    return (report.results, report.visit_id, report.origin) == made
