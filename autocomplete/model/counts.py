"""The arithmetic on counts. No other code adds to a sentence's counts or subtracts from them.

A stored sentence, a contribution to it and a visitor's record of it all have the same shape, which
is `Counts`. So one addition and one subtraction serve them all.
"""

from dataclasses import dataclass, field

from autocomplete.clock import DAY
from autocomplete.model.daily_stats import DailyStats, UnansweredText, add_days
from autocomplete.model.decay import Decay, PeriodOfUse, decayed_count
from autocomplete.model.details import Tally
from autocomplete.model.sentences import count_of

# A stored count may pass the largest count that is shown, so that a seed which took it past that
# limit can still be taken back exactly.
_MAX_STORED_COUNT = 2**61


@dataclass(slots=True)
class Counts(Tally):
    """A tally for the whole sentence, a tally for each of its tags, and its daily statistics.

    No number falls below zero, and no tag's count rises above the sentence's own.
    """

    tags: dict[str, Tally] = field(default_factory=dict)
    daily_stats: DailyStats = field(default_factory=DailyStats)
    first_used_at: float = 0
    last_used_at: float = 0
    """Both times are 0 for counts that have no date, such as those of a plain seed."""

    @property
    def count(self) -> int:
        """The count that is shown, which is the sum of the seeded and the learned count."""
        return count_of(self.seeded, self.learned)

    def add_counts(self, other: "Counts", decay: Decay) -> None:
        """Add the other counts to these, and extend the period of use to cover theirs."""
        # Old days go when a new one comes. Counts that were never used have none to lose.
        if other.daily_stats.days and self.last_used_at:
            self.daily_stats.trim(int(decay.now) // DAY)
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
        if other.daily_stats.days or other.daily_stats.misses:
            self._combine_daily_stats(other.daily_stats, sign)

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

    def _combine_daily_stats(self, other: DailyStats, sign: int) -> None:
        """Add or subtract daily statistics, and drop unanswered texts that have no day left.

        `misses` holds those texts: what was typed before this search, and got no suggestion.
        """
        add_days(self.daily_stats.days, other.days, subtract=sign < 0)
        for typed, given in other.misses.items():
            own = self.daily_stats.misses.setdefault(typed, UnansweredText())
            add_days(own.days, given.days, subtract=sign < 0)
            own.visitors = max(own.visitors + sign * given.visitors, 0)
            if not own.days:
                del self.daily_stats.misses[typed]
