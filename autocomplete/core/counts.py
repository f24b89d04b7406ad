"""The arithmetic on counts. No other code adds to a sentence's counts or subtracts from them.

A stored sentence and a contribution to it have the same shape, which is `Counts`, so one addition
and one subtraction serve both. A *contribution* is what one commit, imported row, seed or source
adds to one sentence. The ledger applies it, and can later revert it.
"""

from collections import Counter
from collections.abc import Iterable, Mapping
from copy import deepcopy
from dataclasses import dataclass, field, replace
from operator import itemgetter
from typing import Annotated, Any, Self

from pydantic import Field

from autocomplete.core.decay import Decay, DecayedCount, PeriodOfUse, decayed_count
from autocomplete.core.entries import count_of
from autocomplete.core.pins import Pin

Count = Annotated[int, Field(ge=0)]


@dataclass(slots=True)
class Tally:
    """A sentence's counts, either as a whole or under one tag."""

    seeded: Count = 0
    learned: Count = 0
    visitors: Count = 0
    approved: bool = False
    heat: DecayedCount | None = None
    """The decayed form of the learned count. The field's name is a stored JSON key."""
    from_visitors: Count = field(default=0, kw_only=True)
    """How much of the learned count came from outsiders, or from named visitors and users."""
    from_logs: Count = field(default=0, kw_only=True)
    """How much of it came from files that name no visitors. The rest is the owner's own."""

    def fit_to_learned(self) -> None:
        """Lower the numbers that are parts of the learned count, where they exceed it."""
        if self.visitors > self.learned:
            self.visitors = self.learned
        if self.from_visitors + self.from_logs > self.learned:
            self.from_visitors = min(self.from_visitors, self.learned)
            self.from_logs = self.learned - self.from_visitors


# A stored count may pass the largest count that is shown, so that a seed which took it past that
# limit can still be taken back exactly.
_MAX_STORED_COUNT = 2**61


@dataclass(slots=True)
class Counts(Tally):
    """A tally for the whole sentence, and one for each of its tags.

    No number falls below zero, and no tag's count rises above the sentence's own.
    """

    tags: dict[str, Tally] = field(default_factory=dict)
    first_used_at: float = 0
    last_used_at: float = 0
    """Both times are 0 for counts that have no date, such as those of a plain seed."""

    @property
    def count(self) -> int:
        """The count that is shown, which is the sum of the seeded and the learned count."""
        return count_of(self.seeded, self.learned)

    def add_counts(self, other: "Counts", decay: Decay) -> None:
        """Add the other counts to these, and extend the period of use to cover theirs."""
        self._combine(other, 1, decay)
        if other.last_used_at:
            self.first_used_at = min(self.first_used_at or decay.now, other.first_used_at)
            self.last_used_at = max(min(self.last_used_at, decay.now), other.last_used_at)

    def subtract_counts(self, other: "Counts", decay: Decay) -> None:
        """Take the other counts away from these. The period of use stays as it is."""
        self._combine(other, -1, decay)

    def _combine(self, other: "Counts", sign: int, decay: Decay) -> None:
        """Add the other counts if `sign` is 1, or subtract them if it is -1."""
        pairs = self._pairs_with(other)
        if other.last_used_at:
            self._combine_decayed_counts(pairs, other, sign, decay)
        for own, given in pairs:
            if given.seeded:
                own.seeded = min(max(own.seeded + sign * given.seeded, 0), _MAX_STORED_COUNT)
            own.learned = min(max(own.learned + sign * given.learned, 0), _MAX_STORED_COUNT)
            if given.visitors or given.from_visitors or given.from_logs:
                own.visitors = max(own.visitors + sign * given.visitors, 0)
                own.from_visitors = max(own.from_visitors + sign * given.from_visitors, 0)
                own.from_logs = max(own.from_logs + sign * given.from_logs, 0)
            own.fit_to_learned()
            if given.approved:  # An approval is given and taken back with its contribution.
                own.approved = sign > 0
        if not self.learned:
            self.heat = None
        if self.tags:
            self._keep_tags_within_the_total()

    def _pairs_with(self, other: "Counts") -> list[tuple[Tally, Tally]]:
        """Return each of the other's tallies beside ours, which is made if it is missing."""
        pairs: list[tuple[Tally, Tally]] = [(self, other)]
        for tag, given in other.tags.items():
            pairs.append((self.tags.setdefault(tag, Tally()), given))
        return pairs

    def _combine_decayed_counts(
        self, pairs: list[tuple[Tally, Tally]], other: "Counts", sign: int, decay: Decay
    ) -> None:
        """Update the decayed counts. This needs the learned counts as they were before."""
        half_life = decay.half_life
        if not self.last_used_at:  # These are the first uses, so there is nothing to add to.
            for own, given in pairs:
                own.heat = given.heat
        elif half_life:
            # Uses without a decayed count are estimated from the period of use. Store that
            # estimate for every tag now, because the period is about to change.
            for own in (self, *self.tags.values()):
                own.heat = decayed_count(
                    own.learned, own.heat, self.period_of_use(decay), half_life
                )
            for own, given in pairs:
                assert own.heat
                heat = decayed_count(
                    given.learned, given.heat, other.period_of_use(decay), half_life
                )
                own.heat = own.heat.plus(heat if sign > 0 else heat.negated(), half_life)

    def period_of_use(self, decay: Decay) -> PeriodOfUse:
        """Return the period over which uses without a decayed count are taken to be spread."""
        return PeriodOfUse(self.first_used_at, self.last_used_at, decay.now)

    def _keep_tags_within_the_total(self) -> None:
        """Lower each tag's counts to the sentence's own, and drop the tags that have none left."""
        for tag, own in list(self.tags.items()):
            own.seeded, own.learned = min(own.seeded, self.seeded), min(own.learned, self.learned)
            own.fit_to_learned()
            if not own.learned:
                own.heat = None
            if not (own.seeded or own.learned):
                del self.tags[tag]


@dataclass(slots=True)
class Contribution(Counts):
    """Counts for one sentence, with whatever else their origin says about it.

    The same class holds a *receipt*, which is the sum of all that was admitted from one origin.
    """

    key: str = ""
    text: str = ""
    """The spelling that the sentence gets if it is new."""
    spellings: dict[str, int] = field(default_factory=dict)
    """How much of the count came in each spelling."""
    data: str = ""
    results: int | None = None
    pin: Pin | None = None
    visitor: str | None = None
    """The hash of the visitor, if the collection keeps a record of them."""
    origin: str = ""
    """The name of the import, seed or source that may take this back later."""
    reporter: int = 0
    """The number that marks its report of results as its visitor's, or 0."""
    is_ignored: bool = False
    """Whether a feature keeps it out of the database."""
    extras: dict[str, Any] = field(default_factory=dict)
    """What only features read, by name. A commit has those of its fields here that were given."""

    @classmethod
    def of(
        cls, key: str, text: str, *, seeded: int = 0, learned: int = 0, tags: Iterable[str] = ()
    ) -> Self:
        """Return an undated contribution of these counts, overall and under each tag."""
        return cls(
            seeded,
            learned,
            tags={tag: Tally(seeded, learned) for tag in tags} if tags else {},
            key=key,
            text=text,
            spellings={text: seeded + learned},
        )

    @classmethod
    def for_item(
        cls, id_: str, *, seeded: int = 0, learned: int = 0, tags: Iterable[str] = ()
    ) -> Self:
        """Return a contribution to an item. It has no text, so it casts no vote for a spelling."""
        tallies = {tag: Tally(seeded, learned) for tag in tags}
        return cls(seeded, learned, tags=tallies, key=id_)

    def credit_to_visitor(self) -> None:
        """Say that a visitor made all of the searches, so that the guard applies to them."""
        for tally in (self, *self.tags.values()):
            tally.from_visitors, tally.from_logs = tally.learned, 0

    def date(self, at: float, decay: Decay) -> None:
        """Say that all of the searches were made at this time. A future time counts as now."""
        self.first_used_at = self.last_used_at = at = max(min(at, decay.now), 1)
        if decay.half_life and self.learned:
            for tally in (self, *self.tags.values()):
                tally.heat = DecayedCount(tally.learned, at, tally.learned)

    def add(self, other: "Contribution", decay: Decay) -> None:
        """Add the other contribution to this receipt."""
        self.add_counts(other, decay)
        added = {text: self.spellings.get(text, 0) + n for text, n in other.spellings.items() if n}
        self.spellings = self.spellings | added
        self.data, self.pin = other.data or self.data, other.pin or self.pin
        if other.results is not None:
            self.results = other.results

    def subtract(self, other: "Contribution", decay: Decay) -> None:
        """Remove the other contribution's counts from this receipt."""
        self.subtract_counts(other, decay)
        self.spellings = dict(Counter(self.spellings) - Counter(other.spellings))

    def limited_to(self, limit: Counts) -> Self:
        """Return a copy in which no count, overall or under a tag, is higher than the limit's."""
        own = replace(self, tags=deepcopy(self.tags))
        _lower(own, limit)
        for tag, tally in own.tags.items():
            _lower(tally, limit.tags.get(tag, Tally()))
            _lower(tally, _at_most(own.seeded, own.learned))
        own.tags = {tag: each for tag, each in own.tags.items() if each.seeded or each.learned}
        own.spellings = spellings_adding_up_to(own.seeded + own.learned, self.spellings)
        return own

    def capped_at(self, times: int) -> Self:
        """Return this contribution with at most so many learned searches."""
        if self.learned <= times:
            return self
        most = _at_most(self.seeded, times)
        return self.limited_to(replace(most, tags=dict.fromkeys(self.tags, most)))

    def counts_only(self) -> Self:
        """Return this contribution without its data, its report of results and its pin."""
        return replace(self, data="", results=None, pin=None)


def spellings_adding_up_to(count: int, spellings: Mapping[str, int]) -> dict[str, int]:
    """Return the spellings, commonest first, with their numbers changed to add up to the count."""
    fitted = {}
    for spelling, times in sorted(spellings.items(), key=itemgetter(1), reverse=True):
        fitted[spelling] = min(times, count)
        count -= fitted[spelling]
    commonest = next(iter(fitted), "")
    fitted[commonest] = fitted.get(commonest, 0) + count
    return {spelling: times for spelling, times in fitted.items() if times}


def _at_most(seeded: int, learned: int) -> Counts:
    """Return the limit that allows these counts, whoever they came from."""
    return Counts(seeded, learned, learned, from_visitors=learned, from_logs=learned)


def _lower(tally: Tally, limit: Tally) -> None:
    """Lower the tally in place, so that none of its numbers exceeds the limit's."""
    tally.seeded, tally.learned = min(tally.seeded, limit.seeded), min(tally.learned, limit.learned)
    tally.visitors = min(tally.visitors, limit.visitors)
    tally.from_visitors = min(tally.from_visitors, limit.from_visitors)
    tally.from_logs = min(tally.from_logs, limit.from_logs)
    tally.fit_to_learned()
    if tally.heat:
        tally.heat = tally.heat.of_at_most(tally.learned)
