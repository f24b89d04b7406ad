import io
import json
from datetime import UTC, datetime
from itertools import product

import pytest
from sqlalchemy import event

from autocomplete import Autocomplete
from autocomplete.core import feed, tables
from autocomplete.core.entries import FeedRow
from autocomplete.core.rules import hidden_by_columns
from autocomplete.core.sentence_rows import ALIVE, below_threshold
from autocomplete.core.settings import CollectionSettings
from autocomplete.db import schema
from tests.conftest import pairs, rows, sql, stored, texts
from tests.support.processes import eventually


def everything(url):
    return str([sql(url, f"SELECT * FROM {name}") for name in schema.metadata.tables])


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("oak 3", "Visible, and ranked by its count."),
        ("oak 4", "Visible, and ranked by its count. But it is in place 4, and an answer has 3"),
        ("oak 11", "Visible, and ranked by its count. But others take all 10 places"),
        ("oak kim@example.org", "Not stored: it looks like personal data"),
        ("oak bed", "Not stored: it was never learned"),
    ],
)
def test_explain_says_why_a_sentence_is_missing_from_an_answer(memory, text, reason):
    memory.configure(ignore_personal_data=True)
    for place in range(1, 12):
        memory.commit(f"oak {place}", count=20 - place)
    explained = memory.explain(text, prefix="oak").reason
    assert explained.startswith(reason)
    assert ("But" in explained) == ("But" in reason)


def test_a_sentence_appears_at_the_commit_that_passes_both_thresholds(history):
    history.configure(min_count=3, min_visitors=2)
    history.set_count("seeded", 1)
    for visitor in ("ann", "ann", "ann", None):
        history.commit("secret", visitor=visitor)
        assert texts(history.suggest("se")) == ["seeded"]
    assert history.explain("secret").reason == "Hidden by min_visitors: it has 1 of 2."
    history.commit("secret", visitor="bob")
    assert pairs(history.suggest("se")) == [("secret", 5), ("seeded", 1)]


@pytest.mark.parametrize(
    ("block", "hidden", "visible"),
    [
        ("ass", "Kick ÀSS now", "classic grass"),
        ("ass", "kick-ass!", "asset"),
        ("ass", "ＡＳＳ", "a s s"),
        ("ass", "a\u200dss", "bass"),
        ("bad word", "a bad-word here", "bad words"),
        ("c++", "c++ book", "vitamin c"),
        ("笨蛋", "你是笨蛋吗", "笨人蛋"),
        ("ควาย", "ไอ้ควายตัวนี้", "ความ"),
        ("काम", "यह काम है", "कामना"),
        ("🖕", "you🖕too", "you too"),
    ],
)
@pytest.mark.parametrize("matching", ["folded", "exact"])
def test_what_a_block_hides(memory, matching, block, hidden, visible):
    memory.create_collection("c", matching)
    memory.commit_many([(hidden, 2), (visible, 1)], "c")
    assert memory.block(block, "c") == 1
    assert texts(memory.suggest("", collection="c")) == [visible]
    memory.commit(hidden, "c")
    assert memory.unblock(block, "c") == 1
    assert pairs(memory.suggest("", collection="c")) == [(hidden, 3), (visible, 1)]


def test_twenty_thousand_blocks(history):
    history.commit_many(["word19999 desk", "word20000 desk"])
    assert history.block([f"word{n}" for n in range(20_000)]) == 20_000
    assert texts(history.suggest("word")) == ["word20000 desk"]


def test_nothing_hidden_leaks_through_any_kind_of_match(memory):
    memory.configure(matches="prefix,word,typo,tail", min_count=2)
    memory.commit_many([("oak desk", 2), ("rare secret", 1), ("nasty thing", 2)])
    memory.block(["nasty", "cheap oak"])
    memory.block("red oak desk", exact=True)
    for typed in ("sec", "rare secrte", "my sec", "thi", "my thi", "cheap oak d", "red oak d"):
        assert memory.suggest(typed) == []
    [tail] = memory.suggest("Big Oak d")
    assert (tail.text, tail.count, tail.match, tail.highlight) == (
        "Big Oak desk",
        None,
        "tail",
        (0, 9),
    )
    assert memory.suggest("desk", matches=["prefix"]) == []
    assert memory.suggest("desk")[0].highlight == (4, 8)


def test_pins_and_explanations(history):
    history.commit_many([("oak desk", 5), ("oak bed", 3), ("elm", 9)])
    history.pin("Oak Sale")
    assert pairs(history.suggest("oa")) == [("Oak Sale", 0), ("oak desk", 5), ("oak bed", 3)]
    assert history.explain("oak sale", prefix="o").reason == "Lifted by a pin."
    assert [history.explain("oak bed", prefix=p).rank for p in ("", "o", "oak b", "x")] == [
        4,
        3,
        1,
        None,
    ]
    history.block("sale")
    assert history.explain("oak sale").reason == 'Hidden by the block "sale".'
    assert history.explain("oak bed", prefix="o").rank == 2
    assert history.explain("nothing").sentence is None


def test_listing_in_pages(history):
    history.configure(min_count=2)
    history.commit_many([(f"item {n}", n) for n in range(1, 8)] + [("100% wool", 1)])
    page = history.sentences(search="ITEM", limit=4)
    assert (texts(page.sentences), page.next_offset) == ([f"item {n}" for n in (7, 6, 5, 4)], 4)
    assert history.sentences(search="item", limit=4, offset=4).next_offset is None
    assert texts(history.sentences(search="%").sentences) == ["100% wool"]
    assert texts(history.sentences(hidden=True).sentences) == ["100% wool", "item 1"]
    history.block("7")
    hidden = history.sentences(hidden=True, limit=1, offset=0).sentences
    assert [(each.text, each.hidden_by) for each in hidden] == [("item 7", "block")]
    assert texts(history.sentences(hidden=True, offset=1).sentences) == ["100% wool", "item 1"]
    history.commit("latest")
    assert texts(history.sentences(order="newest", limit=1).sentences) == ["latest"]
    stats = history.stats()
    assert (stats.sentences, stats.below_threshold, stats.blocks, stats.learned) == (9, 3, 1, 30)
    assert stats.commits_per_day == {datetime.now(UTC).date().isoformat(): 9}


@pytest.mark.parametrize("order", ["count", "newest"])
def test_searching_the_list_folds_as_suggestions_do(history, order):
    others = {f"übung {n}": 50 + n for n in range(40)}  # The database cannot rule these out.
    wanted = {"Auswärtiges Amt": 9, "das auswartiges": 8, "AUSWÄRTIGES Spiel": 7}
    history.commit_many(others | wanted)
    for typed in ("auswartiges", "Auswärtiges", "swa\u0308rt"):
        first = history.sentences(search=typed, limit=2, order=order)
        rest = history.sentences(search=typed, limit=2, order=order, offset=first.next_offset)
        assert sorted(texts(first.sentences + rest.sentences)) == sorted(wanted)
        assert rest.next_offset is None
    history.create_collection("exact", "exact")
    history.commit_many(wanted, "exact")
    assert texts(history.sentences("exact", search="wart").sentences) == ["das auswartiges"]


def test_approving_in_bulk(history):
    history.configure(min_count=5)
    history.commit_many(["oak bed", "oak desk", "oak stool"])
    assert history.approve(["oak bed", "OAK DESK", "never searched"]) == 2
    assert texts(history.suggest("oak")) == ["oak bed", "oak desk"]
    assert history.unapprove(["oak bed", "oak stool"]) == 1
    assert texts(history.suggest("oak")) == ["oak desk"]


def test_switches(memory):
    memory.commit("oak")
    memory.configure(show_counts=False)
    assert pairs(memory.suggest("o")) == [("oak", None)]
    memory.configure(enabled=False, show_counts=None)
    memory.commit("oak")
    assert memory.suggest("o") == []
    memory.configure(enabled=True)
    assert pairs(memory.suggest("o")) == [("oak", 2)]


def test_personal_data_and_visitors_are_never_stored_in_the_clear(history, url):
    history.configure(guard=False)
    history.commit("lamp", visitor="203.0.113.9")
    assert rows(url, "visits") == 0
    history.configure(ignore_personal_data=True, min_visitors=2)
    assert history.commit("ann@example.com", visitor="x", idempotency_key="k").count == 0
    history.delete("bob@example.com")
    history.commit("lamp", visitor="203.0.113.9")
    assert rows(url, "visits") == 1
    assert "example.com" not in everything(url) and "203.0.113" not in everything(url)


def test_forget_restores_the_count_and_the_spelling(history, url):
    history.configure(max_per_visitor=50, min_visitors=1)
    history.commit("Oak Desk", count=2, visitor="ann")
    for host in range(1, 4):
        history.commit("oAK dESK", count=20, visitor=f"2001:db8::{host}")
    assert pairs(history.suggest("o")) == [("oAK dESK", 52)]
    assert history.forget("2001:db8::99") == 1
    assert pairs(history.suggest("o")) == [("Oak Desk", 2)]
    assert rows(url, "visits") == 1


@pytest.mark.slow
def test_twenty_thousand_junk_commits_change_no_list_and_can_be_taken_back(history):
    history.configure(min_visitors=3, max_per_visitor=1)
    history.commit_many(
        [(t, 1, f"v{n}") for t, most in (("junket", 9), ("jug", 4)) for n in range(most)]
    )
    before = [history.suggest(prefix, 10) for prefix in ("", "j", "junk", "junk 1")]
    for start in range(0, 20_000, 1000):
        junk = [f"junk {n}" if n % 2 else "junk" for n in range(start, start + 1000)]
        history.commit_many(junk, visitor="bot")
    assert [history.suggest(prefix, 10) for prefix in ("", "j", "junk", "junk 1")] == before
    assert history.forget("bot") == 10_001
    assert stored(history) == {"junket": 9, "jug": 4}


def test_prune_takes_the_unused_and_then_the_least_used(history, url):
    history.commit_many([("stale", 9), ("pinned", 1)])
    history.set_count("seeded", 1)
    history.pin("pinned")
    sql(url, "UPDATE autocomplete_sentences SET last_used_at = last_used_at - 31 * 86400")
    history.commit_many([("rare", 1), ("usual", 2), ("common", 3)])
    history.configure(retention_days=30, max_sentences=4)
    history.prune()
    assert texts(history.suggest("", 10)) == ["pinned", "common", "usual", "seeded"]


def test_housekeeping_runs_by_itself(url):
    with Autocomplete(url, feed_retention=1) as history:
        history.configure(min_visitors=2, max_sentences=2)
        for number in range(30):
            history.commit("same", visitor="ann", idempotency_key=str(number))
        history.commit_many([("second", 2), ("third", 1), ("kim@example.org", 1)])
        history.delete("kim@example.org")
        sql(url, "UPDATE autocomplete_idempotency SET created_at = created_at - 86500")
        sql(url, "UPDATE autocomplete_visits SET used_at = used_at - 31 * 86400")
        flat = {"changes": 1, "idempotency": 0, "visits": 0, "sentences": 2}
        eventually(lambda: {table: rows(url, table) for table in flat} == flat)
        assert "kim@" not in everything(url)
        assert sum(history.stats().commits_per_day.values()) == 33
        history.commit("same", visitor="ann")  # Coming back does not make her two visitors.
        assert history.suggest("sa") == []
        history.export(out := io.StringIO())
        assert json.loads(out.getvalue().splitlines()[0])["visitors"] == 1


def test_a_threshold_takes_effect_although_the_database_fails_while_it_is_adopted(history):
    history.commit_many([("once", 1), ("often", 5)])
    failures = [
        history.runtime.database.engine.dialect.loaded_dbapi.OperationalError("It is gone.")
    ]

    def fail_once(connection, cursor, statement, *_):
        if "learned <" in statement and failures:
            raise failures.pop()

    event.listen(history.runtime.database.engine, "before_cursor_execute", fail_once)
    history.configure(min_count=2)
    eventually(lambda: texts(history.suggest("o")) == ["often"])
    assert not failures


@pytest.mark.parametrize(("min_count", "min_visitors"), [(1, 1), (3, 1), (1, 2), (2, 3)])
def test_the_thresholds_say_the_same_in_python_and_in_sql(history, min_count, min_visitors):
    cases = list(product([0, 1], range(4), range(4), [False, True]))
    history.commit_many([f"case {number}" for number in range(len(cases))])
    rows_ = [FeedRow(f"case {n}", None, *case, 1) for n, case in enumerate(cases)]
    settings = CollectionSettings(min_count=min_count, min_visitors=min_visitors)
    with history.runtime.database.exclusive() as tx:
        for row in rows_:
            values = row._asdict()
            tx.run(
                tables.sentences.update()
                .where(tables.sentences.c.key == values.pop("key"))
                .values(values)
            )
        [found] = feed.scan(tx, "default", FeedRow, below_threshold(settings) | ~ALIVE)
    below = {r.key for r in rows_ if hidden_by_columns(settings, r, r.pinned)}
    assert {row.key for row in found} == below


def test_incomplete_totals_are_counted_again_and_kept(history, url):
    history.commit_many({"oak": 2**53 - 1, "elm": 3, "ash": 1})
    sql(url, "UPDATE autocomplete_collections SET total_since = 2, total_learned = 0")
    history.delete("oak")
    history.configure(min_count=2)
    assert (history.stats().learned, history.stats().below_threshold) == (4, 1)
    history.commit_many({"ash": 1, "fir": 1, "yew": 1})
    sql(url, "DELETE FROM autocomplete_sentences")  # So that only the kept totals know.
    assert (history.stats().learned, history.stats().below_threshold) == (7, 2)
