"""A contribution is what one commit, imported row, seed or source adds to one sentence.

Everything that counts a search first describes it as a `Contribution`. `store.ledger` then applies
it, and can later revert it.
"""

from collections import Counter
from collections.abc import Iterable, Mapping
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import cached_property
from operator import itemgetter
from typing import Self

from autocomplete.clock import DAY
from autocomplete.model.counts import Counts
from autocomplete.model.daily_stats import DAYS_KEPT, DailyStats, Day, Days, UnansweredText
from autocomplete.model.decay import Decay, DecayedCount
from autocomplete.model.details import Pin, Tally
from autocomplete.model.personal import holds_personal_data
from autocomplete.model.settings import CollectionSettings


@dataclass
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
    """The name of the seed or source that may take this back later."""

    @classmethod
    def of(
        cls, key: str, text: str, *, seeded: int = 0, learned: int = 0, tags: Iterable[str] = ()
    ) -> Self:
        """Return an undated contribution of these counts, overall and under each tag."""
        return cls(
            seeded,
            learned,
            tags={tag: Tally(seeded, learned) for tag in tags},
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

    def add_to_daily_totals(self, day: Day, decay: Decay, unanswered: str | None = None) -> None:
        """Count the searches in the reports, unless they are too old for any report.

        `unanswered` is a text that was typed before the search and got no suggestion.
        """
        if self.last_used_at > decay.now - DAYS_KEPT * DAY:
            number = int(self.last_used_at) // DAY
            self.daily_stats.days[number] = day
            if unanswered:
                self.daily_stats.misses[unanswered] = UnansweredText({number: Day(day.searches)})

    def is_ignored(self, settings: CollectionSettings) -> bool:
        """Return True if `ignore_personal_data` keeps this out. What an admin vouches for is in."""
        is_vouched_for = self.seeded or self.pin
        return settings.ignore_personal_data and not is_vouched_for and self._is_personal

    @cached_property
    def _is_personal(self) -> bool:
        return holds_personal_data(self.text)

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
        own = deepcopy(self)
        _lower(own, limit)
        for tag, tally in own.tags.items():
            _lower(tally, limit.tags.get(tag, Tally()))
            _lower(tally, _at_most(own.seeded, own.learned))
        own.tags = {tag: each for tag, each in own.tags.items() if each.seeded or each.learned}
        own.spellings = spellings_adding_up_to(own.seeded + own.learned, self.spellings)
        if own.learned < self.learned:
            own.daily_stats = _scaled(self.daily_stats, own.learned, self.learned)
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


def _scaled(daily_stats: DailyStats, part: int, whole: int) -> DailyStats:
    """Return the daily statistics that belong to a part of the searches."""

    def scale(days: Days) -> Days:
        scaled = {number: Day._make(n * part // whole for n in day) for number, day in days.items()}
        return {number: day for number, day in scaled.items() if day.searches}

    misses = {
        typed: UnansweredText(scale(miss.days), miss.visitors)
        for typed, miss in daily_stats.misses.items()
    }
    return DailyStats(
        scale(daily_stats.days), {typed: miss for typed, miss in misses.items() if miss.days}
    )
