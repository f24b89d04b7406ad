"""A sentence with all that is stored about it, and what a contribution does to it."""

from dataclasses import dataclass, field

from autocomplete.core.counts import Contribution, Counts, spellings_adding_up_to
from autocomplete.core.decay import Decay
from autocomplete.core.pins import Pin
from autocomplete.core.reports import ResultsReport, with_report

MAX_SPELLINGS = 8
"""A sentence, and a visitor's record of it, each tell this many spellings apart."""


@dataclass(slots=True, kw_only=True)
class StoredSentence(Counts):
    """One sentence, as a change to its collection sees it.

    It exists while it has a count or a pin. Its counts are changed through the ledger, whose hooks
    keep the features' records in step with them.
    """

    key: str
    text: str
    """The commonest spelling, which is the one that is shown."""
    spellings: dict[str, int] | None = None
    """The votes for each spelling, or None while `text` has all of them."""
    pin: Pin | None = None
    data: str = ""
    keywords: tuple[str, ...] = ()
    """The further texts by which an item is found."""
    reports: list[ResultsReport] = field(default_factory=list)
    """The reports of results that are kept, oldest first. The last one stands."""
    hidden: bool = False
    """Whether its catalogue keeps this item from being suggested."""
    change_number: int = 0
    """The number of the change that last wrote it, or 0 if it has no row."""

    @property
    def exists(self) -> bool:
        """True if the sentence exists, which takes a count or a pin."""
        return bool(self.seeded or self.learned or self.pin)

    @property
    def pinned(self) -> bool:
        """Whether it has a pin, be that in force now or not."""
        return self.pin is not None

    @property
    def results(self) -> int | None:
        """The number of results in the report that stands."""
        return self.reports[-1].results if self.reports else None

    def is_pinned_at(self, now: float) -> bool:
        return self.pin is not None and self.pin.is_in_force(now)

    def add(self, contribution: Contribution, decay: Decay, *, by_people: bool = False) -> None:
        """Add the contribution's counts and spellings. Its data and pin replace the sentence's.

        With `by_people`, a visitor has one vote for the spelling, however often they search.
        """
        votes_before = self._all_votes(by_people)
        if not self.exists:
            self.text, self.spellings = contribution.text, None
        self.add_counts(contribution, decay)
        self._vote(contribution, 1, votes_before, by_people)
        self.data, self.pin = contribution.data or self.data, contribution.pin or self.pin

    def subtract(
        self, contribution: Contribution, decay: Decay, *, by_people: bool = False
    ) -> None:
        """Undo `add`. The data and the pin go only if they are still the contribution's own."""
        votes_before = self._all_votes(by_people)
        self.subtract_counts(contribution, decay)
        self._vote(contribution, -1, votes_before, by_people)
        if self.data == contribution.data:
            self.data = ""
        if self.pin == contribution.pin:
            self.pin = None

    def add_report(self, report: ResultsReport, now: float) -> None:
        self.reports = with_report(self.reports, report, now)

    def _all_votes(self, by_people: bool) -> int:
        """Return how many votes its spellings have. Among people, a pin alone has one too."""
        return max(_people(self), self.pinned) if by_people else self.seeded + self.learned

    def _vote(self, given: Contribution, sign: int, votes_before: int, by_people: bool) -> None:
        """Count votes for spellings, and show the one that leads. A tie keeps the present one."""
        more = given.spellings
        if not self.count or (self.spellings is None and more.keys() <= {self.text}):
            self.spellings = None
            return
        if by_people and more and given.visitor:
            more = spellings_adding_up_to(_people(given), more)
        votes = self.spellings or ({self.text: votes_before} if votes_before else {})
        votes = _bounded({t: votes.get(t, 0) + sign * more.get(t, 0) for t in votes | more})
        most = max(votes.values(), default=0)
        if by_people and most == 1 and self.from_visitors == self.count and not self.pinned:
            # No two visitors agree, so none of them gets their way with capitals.
            self.text = min(votes, key=lambda text: sum(map(str.isupper, text)))
        elif votes.get(self.text, 0) < most:
            self.text = max(votes, key=votes.__getitem__)
        # An empty mapping would read as "one spelling has all the votes".
        is_unanimous = len(votes) == 1 and self._all_votes(by_people) <= most
        self.spellings = None if is_unanimous else votes or {self.text: 0}


def _people(counts: Counts) -> int:
    """Return the count, with each visitor's searches counted as one."""
    return (
        counts.seeded
        + counts.learned
        - counts.from_visitors
        + min(counts.visitors, counts.from_visitors)
    )


def _bounded(votes: dict[str, int]) -> dict[str, int]:
    """Keep at most MAX_SPELLINGS by the Misra-Gries method, under which a majority still leads."""
    descending = sorted(votes.values(), reverse=True)
    floor = max(descending[MAX_SPELLINGS], 0) if len(descending) > MAX_SPELLINGS else 0
    return {text: count - floor for text, count in votes.items() if count > floor}
