"""Who counts as one visitor, and what `forget` can do."""

import io
import threading
from pathlib import Path

import pytest

from autocomplete import Autocomplete, ConflictError
from autocomplete.db.database import Database
from autocomplete.features.visitors import tables as visitors_tables
from autocomplete.features.visitors.records import VisitRow
from tests.conftest import rows, sql, stored, texts
from tests.support.processes import eventually


def expire_records(url):
    sql(url, "DELETE FROM autocomplete_visits")


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("42::7", "42::8", False),
        ("2024::7", "2024::8", False),
        ("2001::7", "2001::8", False),
        ("::7", "::8", False),
        ("42::7", "42::07", False),
        ("64:ff9b::192.0.2.1", "64:ff9b::192.0.2.2", False),
        ("64:ff9b:1::192.0.2.1", "64:ff9b:1::192.0.2.2", False),
        ("2001:0:4136:e378::3fff:fdd2", "2001:0:4136:e378::3fff:fdd3", False),
        ("64:ff9b::192.0.2.1", "192.0.2.1", True),
        ("2001:db8::1", "2001:DB8::2%eth0", True),
        ("2001:db8::1", "2001:db8::/64", True),
        ("fd00::1", "fd00::2", True),
    ],
)
def test_who_is_forgotten_together(memory, one, other, same):
    memory.configure(max_per_visitor=5)
    memory.commit_many([("one", 1, one), ("other", 1, other)])
    memory.forget(one)
    assert stored(memory) == ({} if same else {"other": 1})


@pytest.mark.parametrize("people", [["ann"], ["ann", "bob"]])
def test_visitors_who_return_after_their_records_expired_count_once(url, people):
    with Autocomplete(url, feed_retention=1) as history:
        history.configure(max_per_visitor=5, min_visitors=len(people))
        for _ in range(2):
            history.commit_many([("oak", 1, who) for who in people])
            sql(url, "UPDATE autocomplete_visits SET used_at = used_at - 31 * 86400")
            eventually(lambda: not rows(url, "visits"))
        history.configure(min_visitors=len(people) + 1)
        history.commit_many([("oak", 1, who) for who in people])
        assert history.suggest("o") == []
        history.commit("oak", visitor="eve")
        assert texts(history.suggest("o")) == ["oak"]


def test_a_visitor_who_came_with_an_import_counts_once(memory):
    memory.configure(min_visitors=2)
    memory.commit("oak", visitor="ann")
    memory.export(out := io.StringIO())
    Path("a.jsonl").write_text(out.getvalue())
    memory.create_collection("moved", min_visitors=2)
    memory.import_file("a.jsonl", "moved")
    memory.commit("oak", "moved", visitor="ann")
    assert memory.suggest("o", collection="moved") == []


def test_forgetting_a_latecomer_leaves_what_earlier_visitors_earned(history, url):
    history.configure(min_visitors=2)
    history.commit_many([("oak", 1, "ann"), ("oak", 1, "bob")])
    expire_records(url)
    history.commit("oak", visitor="bot")
    history.forget("bot")
    assert texts(history.suggest("o")) == ["oak"]


def test_forget_says_why_it_can_erase_nothing(url):
    with Autocomplete(url, visitor_secret="one") as history:
        history.configure(guard=False)
        history.commit("oak", visitor="ann")
        with pytest.raises(ConflictError, match="does not record visitors"):
            history.forget("ann")
        history.configure(max_per_visitor=5)
        history.commit("oak", visitor="ann")
        for secret in (None, "other"):
            with Autocomplete(url, visitor_secret=secret) as other:  # noqa: SIM117
                with pytest.raises(ConflictError, match="visitor_secret"):
                    other.forget("ann")
        assert history.forget("nobody") == 0
        history.configure(max_per_visitor=None)
        assert history.forget("ann") == 1


@pytest.mark.parametrize(
    "remove",
    [
        lambda history: history.delete("crowded", "c"),
        lambda history: history.set_count("crowded", 0, "c"),
        lambda history: history.configure("c", retention_days=1) and history.prune("c"),
        lambda history: history.drop_collection("c"),
    ],
    ids=["delete", "set_count", "prune", "drop"],
)
@pytest.mark.slow
def test_many_visitors_go_in_many_short_transactions(history, url, remove):
    history.create_collection("c", max_per_visitor=1)
    history.commit("crowded", "c", visitor="ann")
    sql(url, "UPDATE autocomplete_sentences SET last_used_at = 1")
    [(used_at,)] = sql(url, "SELECT used_at FROM autocomplete_visits")
    crowd = [VisitRow("crowded", "", f"v{n}", 0, 0, True, used_at) for n in range(30_000)]
    with Database(url) as database, database.exclusive() as tx:
        tx.upsert(visitors_tables.visits, "c", crowd)
    removing, seen = threading.Thread(target=remove, args=[history]), set()
    removing.start()
    while removing.is_alive():
        history.commit("live")
        seen.add(rows(url, "visits"))
    assert seen - {0, 30_001}, "No commit got in between the first and the last visitor."
    eventually(lambda: not rows(url, "visits"))
    assert not sql(
        url, "SELECT 1 FROM autocomplete_sentences WHERE key = 'crowded' AND learned > 0"
    )


def test_a_drop_that_was_interrupted_is_finished_and_leaks_nothing(url):
    def drop_without_sweeping(name):
        history.create_collection(name)
        history.commit("old", name)
        sql(url, "DELETE FROM autocomplete_collections WHERE collection = :n", n=name)
        sql(url, "INSERT INTO autocomplete_dropped VALUES (:n, 1)", n=name)

    with Autocomplete(url, collections=[]) as history:
        drop_without_sweeping("again")
        history.create_collection("again")
        history.commit("new", "again")
        drop_without_sweeping("gone")
    with Autocomplete(url, feed_retention=1):
        eventually(lambda: sql(url, "SELECT key FROM autocomplete_sentences") == [("new",)])
