"""The checked rows of a file, a seed or a source, and the contribution that each of them makes."""

from typing import NamedTuple

from autocomplete.clock import DAY
from autocomplete.core.counts import Contribution
from autocomplete.core.decay import Decay
from autocomplete.core.pins import Pin
from autocomplete.core.settings import CollectionSettings
from autocomplete.features.files.rows import Exported, Row, waits_for_the_guard
from autocomplete.features.insight.daily_stats import DailyStats, Day


class Extras(NamedTuple):
    """The fields that only some rows have. They are kept apart so that other rows stay small."""

    tags: tuple[str, ...] = ()
    data: str = ""
    results: int | None = None
    exported: str | None = None
    """The further fields of our own export, as JSON."""
    visitor: str | None = None


class ImportedRow(NamedTuple):
    """One row, with its sentence's key and with its count split into seeded and learned.

    An import is recognised by a digest of its rows, so the fields and their order must stay.
    """

    key: str
    text: str
    seeded: int
    learned: int
    at: float | None = None
    extras: Extras | None = None

    @classmethod
    def of(cls, row: Row, key: str, tags: tuple[str, ...], *, learned: bool) -> "ImportedRow":
        """Return the row for the sentence with this key. `tags` are added to the row's own."""
        text, times, own_tags, data, results, at, visitor, exported, _ = row
        learned_count, extras = 0, None
        if learned:
            learned_count = times
        elif exported:
            learned_count = exported.learned
        if tags or own_tags or data or results is not None or exported or visitor:
            stated = exported.model_dump_json(exclude_defaults=True) if exported else None
            extras = Extras(tuple(dict.fromkeys(own_tags + tags)), data, results, stated, visitor)
        return ImportedRow(key, text, times - learned_count, learned_count, at, extras)

    @property
    def visitor(self) -> str | None:
        return self.extras.visitor if self.extras else None

    def is_plain(self) -> bool:
        """Return True if the row holds nothing but a seeded count."""
        return not (self.extras or self.at or self.learned)

    def is_waiting(self) -> bool:
        """Return True if the row is from our own export, and waits there for more visitors."""
        exported = self._exported()
        return exported is not None and exported.is_waiting(self.seeded + self.learned)

    def tag_counts(self) -> dict[str, int]:
        """Return the row's count under each of its tags, or 0 where that waits for the guard."""
        if not self.extras:
            return {}
        exported = self._exported()
        tallies = exported.tallies(self.seeded + self.learned)[1] if exported else {}
        own = {
            tag: 0 if waits_for_the_guard(t) else t.seeded + t.learned for tag, t in tallies.items()
        }
        return own | dict.fromkeys(self.extras.tags, self.seeded + self.learned)

    def contribution(self, settings: CollectionSettings, decay: Decay) -> Contribution:
        """Return what the row would add. The caller fills in the visitor's hash and the origin.

        Learned counts without a date are taken to be from the time of `decay`.
        """
        extras = self.extras or Extras()
        made = Contribution.of(
            self.key, self.text, seeded=self.seeded, learned=self.learned, tags=extras.tags
        )
        made.data, made.results = extras.data, extras.results
        if exported := self._exported():
            restore_history(made, exported, decay)
        else:
            for tally in (made, *made.tags.values()):
                tally.from_logs = tally.learned
        if extras.visitor:
            made.credit_to_visitor()
        if not made.last_used_at and (self.at or self.learned):
            made.date(self.at or decay.now, decay)
            if self.at and self.learned and settings.insight:
                day = {int(made.last_used_at) // DAY: Day(self.learned)}
                made.extras["daily_stats"] = [DailyStats(day)]
        return made

    def _exported(self) -> Exported | None:
        stated = self.extras and self.extras.exported
        return Exported.model_validate_json(stated) if stated else None


def restore_history(contribution: Contribution, exported: Exported, decay: Decay) -> None:
    """Add all that our own export says about a sentence beyond its count."""
    contribution.visitors, contribution.approved = exported.visitors, exported.approved
    contribution.spellings = exported.spellings or contribution.spellings
    contribution.extras["exported"] = True
    if exported.insight:
        contribution.extras["daily_stats"] = [exported.insight]
    contribution.heat = exported.heat
    if exported.pinned:
        contribution.pin = Pin(exported.pin_start, exported.pin_end)
    if exported.used_at:
        contribution.last_used_at = last = min(exported.used_at, decay.now)
        contribution.first_used_at = min(exported.created_at or last, last)
    # With --learned, nothing in the file is vouched for, so what was seeded counts as a log's.
    whole, tags = exported.tallies(contribution.count)
    contribution.from_visitors = whole.from_visitors
    contribution.from_logs = exported.from_logs + contribution.learned - exported.learned
    for tally in contribution.tags.values():  # Those of --tags, which cover the whole count.
        tally.heat, tally.visitors = exported.heat, exported.visitors
        tally.from_visitors, tally.from_logs = contribution.from_visitors, contribution.from_logs
    for tag, tally in tags.items():
        if not contribution.seeded:
            tally.from_logs += tally.seeded
            tally.seeded, tally.learned = 0, tally.seeded + tally.learned
        # Release 1.1 could store, and so export, a tag's count that is above the sentence's.
        tally.seeded = min(tally.seeded, contribution.seeded)
        tally.learned = min(tally.learned, contribution.learned)
        contribution.tags.setdefault(tag, tally)
