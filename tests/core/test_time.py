"""Half-lives, seasons and daily totals, with a clock that the test sets."""

import random
from datetime import UTC, datetime
from pathlib import Path

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from autocomplete.clock import DAY
from autocomplete.core import collection_rows, lifecycle
from autocomplete.core.commits.events import SearchEvent
from autocomplete.core.index.collection_index import TagOptions
from autocomplete.features.contributions.options import FileImport
from autocomplete.features.editing import edits, pruning
from autocomplete.features.insight.report import report as insight_report
from autocomplete.features.privacy import personal_data, requests
from autocomplete.features.review.explanations import ExplainOptions
from autocomplete.features.transfers import importing
from autocomplete.results import Searched
from tests.conftest import texts


def commit(runtime, *arguments, **more):
    runtime.commit_events(SearchEvent(*arguments, **more))


def configure(runtime, **values):
    runtime.edit(lifecycle.configure, values=values)


def forget(runtime, visitor):
    requests.forget(runtime.writer, "default", visitor)


def worth(runtime, text, *tags):
    return runtime.admin_queries.explain("default", text, ExplainOptions("", tags, ())).score.total


@given(seed=st.integers())
@settings(max_examples=8, phases=[Phase.generate])
def test_the_order_is_that_of_each_use_weighed_by_its_age(open_, clock, seed):
    draw, runtime, uses = random.Random(seed), open_("sqlite://"), []
    configure(runtime, half_life_days=7, max_per_visitor=10**6, guard=False)
    seeds = {"a": draw.randint(1, 9)}
    runtime.edit(edits.set_count, text="a", count=seeds["a"])
    for _ in range(25):
        clock.now += draw.choice([1, DAY, 5 * DAY])
        text, visitor, tags = draw.choice("abcde"), draw.choice("xyz"), draw.choice([(), ("t",)])
        uses.append((SearchEvent(text, draw.randint(1, 20), visitor, tags), clock.now))
        commit(runtime, *uses[-1][0])
        if draw.random() < 0.1:
            forget(runtime, visitor)
            uses = [each for each in uses if each[0].visitor != visitor]
        runtime.step()
        for under in ((), ("t",)):
            expected = {} if under else dict(seeds)
            for each, at in uses:
                if set(under) <= set(each.tags):
                    faded = each.times * 2 ** ((at - clock.now) / (7 * DAY))
                    expected[each.text] = expected.get(each.text, 0) + faded
            found = texts(runtime.replica().suggest("", 10, None, TagOptions(under)))
            assert sorted(found) == sorted(expected)
            ranked = [expected[text] for text in found]
            assert ranked == pytest.approx(sorted(ranked, reverse=True), rel=1e-4)
    assert [worth(runtime, text, "t") for text in found] == pytest.approx(ranked, rel=1e-4)


def test_a_half_life_can_be_turned_on_changed_and_turned_off(open_, clock):
    runtime = open_()
    commit(runtime, "winter", 100)
    clock.now += 60 * DAY
    commit(runtime, "summer", 10)
    assert runtime.suggest() == [("winter", 100), ("summer", 10)]
    configure(runtime, half_life_days=10)
    assert runtime.suggest() == [("summer", 10), ("winter", 100)]
    assert worth(runtime, "winter") == pytest.approx(100 / 64)
    configure(runtime, half_life_days=30)
    assert worth(runtime, "winter") == pytest.approx(25)
    commit(runtime, "winter", 5)
    configure(runtime, half_life_days=None)
    assert runtime.suggest() == [("winter", 105), ("summer", 10)]


def test_one_late_use_does_not_revive_a_count_from_before_the_half_life(open_, clock):
    runtime = open_()
    commit(runtime, "old", 1000)
    clock.now += 1000 * DAY
    commit(runtime, "old")
    commit(runtime, "new", 20)
    configure(runtime, half_life_days=7)
    assert runtime.suggest() == [("new", 20), ("old", 1001)]


def test_a_file_from_long_ago_is_not_used_and_ancient_counts_keep_their_order(open_, clock):
    first = open_()
    configure(first, half_life_days=0.01)
    for times, text in enumerate("abcdef", 2):
        commit(first, text, times)
    first.edit(edits.set_count, text="seeded", count=1)
    first.step()
    clock.now += 3000 * DAY
    assert [text for text, _ in open_().suggest()] == ["seeded", *"fedcba"]


def test_dated_rows_keep_their_dates(open_, clock):
    runtime = open_()
    configure(runtime, half_life_days=30, insight=True, guard=False)
    day = datetime.fromtimestamp(clock.now - DAY, UTC).isoformat()
    Path("log.csv").write_text(f"date,query,count\n{day},new,2\n2019-03-01,old,900\n,undated,1\n")
    report = importing.import_file(runtime.writer, FileImport("log.csv", learned=True))
    assert "1 rows count as of today" in report.notes[-1]
    assert runtime.suggest() == [("new", 2), ("undated", 1), ("old", 900)]
    assert insight_report(runtime.database, "default", 7, None, 5).top == [Searched("new", 2)]
    configure(runtime, retention_days=365)
    assert pruning.prune(runtime.writer, "default") == 1


@pytest.mark.parametrize("restart", [False, True])
def test_a_pin_starts_and_ends_without_the_database(open_, clock, restart):
    runtime = open_()
    runtime.commit(*"abcde", times=2)
    season = {"start": clock.now + 10, "end": clock.now + 20}
    runtime.edit(edits.set_pinned, text="sale", pinned=True, **season)
    if restart:
        runtime.step()
        runtime = open_()
        assert runtime.replica().index.changes == 0
    runtime.database.close()
    for first in ("a", "sale", "a"):
        assert runtime.suggest()[0][0] == first
        assert len(runtime.suggest()) == 5 + (first == "sale")
        clock.now += 10


def test_reports_compare_periods_and_old_totals_go(open_, clock):
    runtime = open_()
    commit(runtime, "steady", 9, typed="steady")
    commit(runtime, "rare typo", typed="rare typo", unanswered=True)
    clock.now += 7 * DAY
    commit(runtime, "steady", 10, typed="st", picked=1)
    commit(runtime, "new", 6, typed="new", unanswered=True)
    commit(runtime, "not reported")
    report = insight_report(runtime.database, "default", 7, None, 5)
    assert report.top == [Searched("steady", 10, 9), Searched("new", 6, 0)]
    assert texts(report.rising) == ["new", "steady"]
    assert report.unanswered == [Searched("new", 6)]
    assert (report.searches, report.picked_share, report.keystrokes_saved) == (16, 10 / 16, 40)
    assert [day.searches for day in report.days] == [0] * 6 + [16]
    clock.now += 85 * DAY
    runtime.housekeeper.tidy()
    with runtime.database.read() as tx:
        kept = tx.connection.exec_driver_sql("SELECT DISTINCT key FROM autocomplete_daily_stats")
        assert sorted(kept.scalars()) == ["new", "steady"]


def test_recent_searches_expire_one_by_one_and_leave_the_database(open_, clock):
    runtime = open_()
    configure(runtime, user_history=5, visitor_days=2)

    def held():
        runtime.housekeeper.tidy()
        with runtime.database.read() as tx:
            data = personal_data.data_on(
                tx, collection_rows.one(tx, "default"), personal_data.Person("ann", "")
            )
        return [each.text for each in data.recent] if data else []

    for text in ("oak", "elm", "ash"):
        commit(runtime, text, 1, "ann", is_by_user=True)
        clock.now += DAY * 0.75
    assert held() == ["ash", "elm"]
    clock.now += DAY
    assert held() == ["ash"]
    configure(runtime, user_history=0)
    assert held() == []
