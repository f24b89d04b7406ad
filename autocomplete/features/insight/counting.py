"""Keeping the daily statistics in step with the counts, and reading them back by sentence."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from sqlalchemy import bindparam, case, func, select

from autocomplete.clock import DAY
from autocomplete.core.change import Change
from autocomplete.core.collection_rows import CollectionRow
from autocomplete.core.counts import Contribution
from autocomplete.core.daily_commits import DAYS_KEPT
from autocomplete.core.edit_log import EditLog
from autocomplete.core.hooks import Visits
from autocomplete.core.ledger import Ledger, Wants, WriteHook
from autocomplete.core.sentences import StoredSentence
from autocomplete.core.text import MAX_COUNT
from autocomplete.db.schema import EMPTY, ZERO, in_collection
from autocomplete.db.transaction import CHUNK, Key, Transaction, starts_with, to_json
from autocomplete.features.guard.personal import holds_personal_data
from autocomplete.features.insight.daily_stats import (
    MAX_UNANSWERED_TEXTS,
    DailyStats,
    Day,
    UnansweredText,
)
from autocomplete.features.insight.tables import daily_stats

_row = daily_stats.c
IS_TYPED = _row.typed != EMPTY
_NAMED = func.count(func.nullif(_row.visitor, EMPTY).distinct())
_UNNAMED = func.max(_row.visitors)
VISITORS = case((_NAMED > _UNNAMED, _NAMED), else_=_UNNAMED)
"""How many visitors have typed a text, as an aggregate over its rows for one sentence."""

_TYPED_BEFORE = (
    select(_row.typed)
    .where(in_collection(daily_stats), _row.key == bindparam("sentence"), IS_TYPED)
    .distinct()
)


class DayRow(NamedTuple):
    """A row as it is stored. `tables` explains the columns."""

    key: str
    visitor: str
    origin: str
    typed: str
    day: int
    searches: int = 0
    picked: int = 0
    keystrokes_saved: int = 0
    visitors: int = 0

    @property
    def primary_key(self) -> Key:
        return self[:5]

    def plus(self, other: "DayRow", sign: int) -> "DayRow":
        """Return this row with the other's numbers added, or with a sign of -1 taken away."""
        sums = (
            min(max(a + sign * b, 0), MAX_COUNT) for a, b in zip(self[5:8], other[5:8], strict=True)
        )
        return DayRow._make((*self.primary_key, *sums, max(self.visitors, other.visitors)))


class CountingDays(WriteHook):
    """Counts the commits that say what was typed or picked, or with `insight` all of them.

    An imported row brings its statistics as a list of `DailyStats` in its extra "daily_stats".
    """

    triggers = frozenset({"insight", "typed", "picked", "daily_stats", "origin"})

    def __init__(self, ledger: Ledger) -> None:
        super().__init__(ledger)
        rows = (row for each in ledger.contributions for row in self._rows_of(each))
        self._keys = list({row.primary_key for row in rows})
        self._counted: list[tuple[DayRow, int]] = []
        self._taken_back: list[Key] = []
        self._typed: dict[str, set[str]] = {}

    def wants(self) -> Wants:
        return [(daily_stats, DayRow, self._keys)]

    def _rows_of(self, contribution: Contribution) -> Iterator[DayRow]:
        """Yield the rows that the contribution adds, apart from those too old for any report."""
        given = contribution.extras.get("daily_stats", [])
        if self.ledger.are_commits:
            given = self._of_search(contribution)
        whose = contribution.key, contribution.visitor or "", contribution.origin
        # A cap may have admitted only a part of the searches that the statistics describe.
        stated = sum(day.searches for stats in given for day in stats.days.values())
        part, whole = min(contribution.learned, stated), stated or 1
        too_old = self.change.now // DAY - DAYS_KEPT
        for stats in given:
            for typed, miss in {"": UnansweredText(stats.days), **stats.misses}.items():
                for number, day in miss.days.items():
                    numbers = [each * part // whole for each in day]
                    if number > too_old and numbers[0]:
                        yield DayRow._make((*whose, typed, number, *numbers, miss.visitors))

    def _of_search(self, search: Contribution) -> list[DailyStats]:
        """Return the statistics of a commit, or none if it does not count for the reports."""
        settings, matching, times = self.change.settings, self.change.matching, search.learned
        typed, is_picked = search.extras.get("typed"), "picked" in search.extras
        if typed is None and not (is_picked or settings.insight):
            return []
        saved = max(len(search.text) - len(typed), 0) if is_picked and typed is not None else 0
        number = int(search.last_used_at) // DAY
        stats = DailyStats({number: Day(times, times * is_picked, times * saved)})
        if typed and "unanswered" in search.extras:
            is_kept = not (settings.ignore_personal_data and holds_personal_data(typed))
            if is_kept and (key := matching.key(matching.clean_prefix(typed).strip())):
                stats.misses[key] = UnansweredText({number: Day(times)})
        return [stats]

    def applied(self, contribution: Contribution, sign: int) -> None:
        if sign < 0 and contribution.origin:
            self._taken_back.append(
                (contribution.key, contribution.visitor or "", contribution.origin)
            )
        for row in self._rows_of(contribution):
            if sign < 0 or not row.typed or self._has_room_for(row):
                self._counted.append((row, sign))

    def _has_room_for(self, row: DayRow) -> bool:
        """Return True if the sentence has this unanswered text, or may have one more."""
        if (known := self._typed.get(row.key)) is None:
            found = self.change.tx.run(_TYPED_BEFORE, name=self.change.collection, sentence=row.key)
            known = self._typed[row.key] = set(found.scalars())
        if len(known) < MAX_UNANSWERED_TEXTS:
            known.add(row.typed)
        return row.typed in known

    def save(self) -> None:
        tx, name = self.change.tx, self.change.collection
        _add(tx, name, self._keys, self._counted)
        tx.remove(daily_stats, name, self._taken_back)


def _add(tx: Transaction, name: str, keys: list[Key], rows: list[tuple[DayRow, int]]) -> None:
    """Add the rows with their signs to those that are stored. `keys` has at least theirs."""
    stored = {row.primary_key: row for row in tx.lookup(daily_stats, DayRow, name, keys)}
    sums: dict[Key, DayRow] = {}
    for row, sign in rows:
        key = row.primary_key
        sums[key] = (sums.get(key) or stored.get(key) or DayRow(*key)).plus(row, sign)
    tx.upsert(daily_stats, name, [row for row in sums.values() if row.searches])
    tx.remove(daily_stats, name, [key for key, row in sums.items() if not row.searches])


def of_sentences(
    tx: Transaction, name: str, keys: Collection[str], visitor: str | None = None
) -> dict[str, DailyStats]:
    """Return the statistics of these sentences by key, or only one visitor's part of them."""
    starts = [(key, visitor) if visitor else (key,) for key in keys]
    wanted = in_collection(daily_stats), starts_with(tx.backend, daily_stats, 2 if visitor else 1)
    texts, parameters = (_row.key, _row.typed), {"name": name, "rows": to_json(starts)}
    sums = map(func.sum, (_row.searches, _row.picked, _row.keystrokes_saved))
    days = select(*texts, _row.day, *sums).where(*wanted).group_by(*texts, _row.day)
    found: dict[str, DailyStats] = defaultdict(DailyStats)
    for key, typed, number, *numbers in tx.run(days.order_by(*texts, _row.day), **parameters):
        own = found[key].misses.setdefault(typed, UnansweredText()) if typed else found[key]
        own.days[number] = Day._make(map(int, numbers))
    visitors = select(*texts, VISITORS).where(*wanted, IS_TYPED).group_by(*texts)
    for key, typed, number in tx.run(visitors, **parameters):
        found[key].misses[typed].visitors = number
    return found


def unlink(tx: Transaction, row: CollectionRow, visits: Visits, with_counts: bool) -> None:
    """Remove the visitors' rows. Unless their counts have gone too, add them to nobody's."""
    name = row.collection
    rows = [] if with_counts else tx.starting_with(daily_stats, DayRow, name, visits)
    typed = {each.key for each in rows if each.typed}
    stats = of_sentences(tx, name, typed) if typed else {}
    unnamed = [
        r._replace(visitor="", visitors=stats[r.key].misses[r.typed].visitors if r.typed else 0)
        for r in rows
    ]
    tx.remove(daily_stats, name, visits)
    _add(tx, name, list({each.primary_key for each in unnamed}), [(each, 1) for each in unnamed])


def erase(change: Change, sentences: Sequence[StoredSentence], tag: str | None) -> bool:
    """Remove a chunk of the sentences' statistics. Tags have none."""
    keys = [] if tag else [(each.key,) for each in sentences]
    return change.tx.remove_some_starting_with(daily_stats, change.collection, keys)


def remove_with_sentences(tx: Transaction, row: CollectionRow, log: EditLog) -> None:
    tx.remove(daily_stats, row.collection, [(each.key,) for each in log.removed])


def expire_some(tx: Transaction, row: CollectionRow) -> bool:
    """Remove a chunk of the days that are too old for any report. Return True if more may be."""
    is_old = _row.day != ZERO, _row.day <= tx.now() // DAY - DAYS_KEPT
    if removed := tx.remove_some(daily_stats, row.collection, *is_old):
        tx.note_erasure(tx.clock())
    return removed == CHUNK
