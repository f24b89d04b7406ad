"""The report on a period, which the database sums from the daily statistics."""

from collections.abc import Callable, Iterator
from datetime import date
from itertools import islice
from typing import Any

from sqlalchemy import ColumnElement, case, func, select

from autocomplete.clock import DAY
from autocomplete.core import collection_rows, scans
from autocomplete.core.collection_rows import CollectionRow
from autocomplete.core.daily_commits import DAYS_KEPT
from autocomplete.core.entries import count_of
from autocomplete.core.sentence_rows import SHOWN_TEXT
from autocomplete.core.tables import LISTED, NO_RESULTS, sentences
from autocomplete.core.validation import check_page
from autocomplete.db.database import SCAN_TIMEOUT, Database
from autocomplete.db.schema import ZERO, in_collection
from autocomplete.db.transaction import Query, Transaction, keys_in, to_json
from autocomplete.errors import InvalidInputError
from autocomplete.features.guard.personal import holds_personal_data
from autocomplete.features.guard.screen import withholds
from autocomplete.features.insight.counting import IS_TYPED, VISITORS
from autocomplete.features.insight.daily_stats import Day, Days, date_of, day_totals
from autocomplete.features.insight.tables import daily_stats
from autocomplete.results import Insight, Searched

_row, _sentence = daily_stats.c, sentences.c


def report(database: Database, name: str, days: int, until: date | None, limit: int) -> Insight:
    """Return the report on so many days up to `until` or today, with `limit` rows in each list."""
    if type(days) is not int or not 1 <= days <= DAYS_KEPT:
        raise InvalidInputError(f"Give 1 to {DAYS_KEPT} days, since no more are kept.")
    today = int(database.clock()) // DAY
    last = today if until is None else until.toordinal() - date_of(0).toordinal()
    if not today - DAYS_KEPT < last <= today + 1:
        raise InvalidInputError(f"Give a last day within the past {DAYS_KEPT}.")
    check_page(limit, 0)
    with database.read(SCAN_TIMEOUT) as tx:
        period = _Period(tx, collection_rows.one(tx, name), range(last - days + 1, last + 1))
        by_day = period.by_day()
        searches, picked, saved = map(sum, zip(*by_day.values(), strict=True))
        return Insight(
            first_day=date_of(last - days + 1),
            last_day=date_of(last),
            searches=searches,
            picked=picked,
            picked_share=picked / searches if searches else None,
            keystrokes_saved=saved,
            days=day_totals(by_day),
            top=period.top(limit),
            rising=period.rising(limit) if last - 2 * days >= today - DAYS_KEPT else [],
            without_results=list(islice(period.without_results(), limit)),
            unanswered=list(islice(period.unanswered(), limit)),
        )


class _Period:
    """The queries about some days, which are compared with as many days before them."""

    def __init__(self, tx: Transaction, collection_row: CollectionRow, days: range) -> None:
        self._tx, self._name, self._days = tx, collection_row.collection, days
        self._rules = collection_rows.rules_of(tx, collection_row)
        self._in_period = _row.day.between(days.start, days.stop - 1)
        self._in_earlier = _row.day.between(days.start - len(days), days.start - 1)
        self._withheld = [
            [row.key]
            for rows in scans.sensitive(tx, self._name)
            for row in rows
            if withholds(
                self._rules.settings, row.text or row.key, bool(row.approved or row.pinned)
            )
        ]

    def _run(self, query: Query) -> Any:
        return self._tx.run(query, name=self._name, withheld=to_json(self._withheld))

    def _by_sentence(self, *more: ColumnElement[Any]) -> Query:
        """Return a query for the searches in both periods, without sentences that are withheld.

        What was typed before such a sentence is most likely a part of it, and so is left out too.
        """
        count, before = (
            func.sum(case((days, _row.searches), else_=ZERO)).label(label)
            for days, label in ((self._in_period, "searches"), (self._in_earlier, "earlier"))
        )
        is_shown = ~keys_in(self._tx.backend, _row.key, "withheld")
        query = select(_row.key, count, before, *more).where(in_collection(daily_stats), is_shown)
        return query.group_by(_row.key)

    def by_day(self) -> Days:
        sums = map(func.sum, (_row.searches, _row.picked, _row.keystrokes_saved))
        wanted = in_collection(daily_stats), _row.day != ZERO, self._in_period, ~IS_TYPED
        found = self._run(select(_row.day, *sums).where(*wanted).group_by(_row.day))
        totals = {number: Day._make(map(int, numbers)) for number, *numbers in found}
        return dict.fromkeys(self._days, Day()) | totals

    def top(self, limit: int) -> list[Searched]:
        return self._best(lambda sums: sums.c.searches, limit)

    def rising(self, limit: int) -> list[Searched]:
        return self._best(lambda sums: sums.c.searches - sums.c.earlier, limit)

    def _best(self, measure: Callable[[Any], Any], limit: int) -> list[Searched]:
        """Return the sentences for which the measure is highest, if it is above zero."""
        both = _row.day.between(self._days.start - len(self._days), self._days.stop - 1)
        sums = self._by_sentence().where(_row.day != ZERO, both, ~IS_TYPED).subquery()
        query = (
            select(SHOWN_TEXT, sums.c.searches, sums.c.earlier)
            .where(in_collection(sentences), _sentence.key == sums.c.key, measure(sums) > 0)
            .order_by(measure(sums).desc(), SHOWN_TEXT)
            .limit(limit)
        )
        return [Searched(text, int(count), int(before)) for text, count, before in self._run(query)]

    def unanswered(self) -> Iterator[Searched]:
        """Yield the texts that meet the thresholds, and are neither hidden nor personal data."""
        settings = self._rules.settings
        per_sentence = self._by_sentence(_row.typed, VISITORS.label("visitors"))
        sums = per_sentence.where(IS_TYPED).group_by(_row.typed).subquery().c
        # The visitors are not added up, as one of them may have gone on to several searches.
        count, visitors = func.sum(sums.searches), func.max(sums.visitors)
        query = select(sums.typed, count, func.sum(sums.earlier), visitors).group_by(sums.typed)
        query = query.having(count >= settings.min_count).order_by(count.desc(), sums.typed)
        for typed, searches, before, people in self._run(query):
            is_ignored = settings.ignore_personal_data and holds_personal_data(typed)
            has_enough = max(people, 1) >= (settings.min_visitors or 1)
            if has_enough and not (is_ignored or self._rules.text_hidden_by(typed)):
                yield Searched(typed, int(searches), int(before))

    def without_results(self) -> Iterator[Searched]:
        """Yield the searches that return no results, except those hidden for their text."""
        columns = (
            SHOWN_TEXT,
            _sentence.seeded,
            _sentence.learned,
            _sentence.approved,
            _sentence.pinned,
        )
        query = select(*columns).where(in_collection(sentences), LISTED & NO_RESULTS)
        by_count = query.order_by((_sentence.seeded + _sentence.learned).desc(), _sentence.key)
        for text, seeded, learned, approved, pinned in self._run(by_count):
            if not self._rules.text_hidden_by(text, bool(approved or pinned)):
                yield Searched(text, count_of(seeded, learned))
