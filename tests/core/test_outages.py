"""Failures that must pass, or stay where they are."""

import io
import os
import threading
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import psycopg
import pytest

from autocomplete import Autocomplete, AutocompleteError, DatabaseUnavailableError
from tests.conftest import pairs, rows, sql, stored, texts
from tests.support import backups
from tests.support.processes import eventually

YEAR = 365 * 86_400


def test_commits_work_again_after_postgres_was_read_only(cluster, cluster_url):
    with Autocomplete(cluster_url, commit_timeout=1) as history:
        history.commit("oak")
        with cluster.read_only(), pytest.raises(DatabaseUnavailableError, match="read-only"):
            history.commit("oak")
        assert history.commit("oak").count == 2


def test_an_error_that_only_citus_outgrows_is_not_tried_again(cluster_url):
    with Autocomplete(cluster_url) as history:
        for statement in (
            "CREATE SEQUENCE tries",
            "CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN"
            " PERFORM nextval('tries'); RAISE feature_not_supported; END $$",
            "CREATE TRIGGER refuse BEFORE INSERT ON autocomplete_sentences"
            " EXECUTE FUNCTION refuse()",
        ):
            sql(cluster_url, statement)
        with pytest.raises(DatabaseUnavailableError, match="feature_not_supported"):
            history.commit("oak")
    assert sql(cluster_url, "SELECT last_value FROM tries") == [(1,)]


def test_suggestions_outlast_a_real_restore(history, url):
    history.commit("kept")
    backups.dump(url, Path("backup"))
    for _ in range(3):
        history.commit("lost")
        with ThreadPoolExecutor(1) as pool:
            restoring = pool.submit(backups.restore, url, Path("backup"))
            while texts(history.suggest("")) != ["kept"]:
                time.sleep(0)
            restoring.result()


def test_a_snapshot_from_before_a_restore_does_not_drop_the_collections(cluster_url):
    waiting = "SELECT 1 FROM pg_locks WHERE NOT granted"
    with Autocomplete(cluster_url) as history:
        history.commit("kept")
        with psycopg.connect(cluster_url) as restore:  # Rows that older snapshots cannot see.
            restore.execute("CREATE TEMP TABLE saved AS TABLE autocomplete_collections")
            restore.execute("TRUNCATE autocomplete_collections")
            restore.execute("INSERT INTO autocomplete_collections TABLE saved")
            eventually(lambda: sql(cluster_url, waiting))
        for _ in range(200):
            assert texts(history.suggest("")) == ["kept"]
            time.sleep(0.001)


def is_served(history, collection):
    with suppress(AutocompleteError):
        return history.suggest("", collection=collection)


def test_a_trickle_at_max_sentences_does_not_keep_prune_going(url):
    done = threading.Event()

    def trickle(name):
        for number in range(100_000):
            if done.is_set():
                return
            history.commit(f"{name} {number}")

    with Autocomplete(url, feed_retention=1) as history, ThreadPoolExecutor(9) as pool:
        history.configure(max_sentences=5)
        history.create_collection("other")
        try:
            for number in range(8):
                pool.submit(trickle, number)
            eventually(lambda: rows(url, "sentences") > 100)
            assert pool.submit(history.prune).result(20) >= 0
            history.commit("gone", "other")
            history.delete("gone", "other")
            eventually(
                lambda: not sql(url, "SELECT 1 FROM autocomplete_sentences WHERE key = 'gone'")
            )
        finally:
            done.set()


def test_housekeeping_goes_on_after_the_clock_jumped_forward_and_back(url, monkeypatch):
    real = time.time
    with Autocomplete(url, feed_retention=1) as history:
        history.configure(max_per_visitor=5)
        with monkeypatch.context() as jumped:
            jumped.setattr(time, "time", lambda: real() + YEAR)
            history.commit("oak", visitor="ann", idempotency_key="k")
            ahead = "SELECT 1 FROM autocomplete_collections WHERE tidy_at > :t"
            eventually(lambda: sql(url, ahead, t=int(real()) + YEAR // 2))
            history.commit("gone")
        history.delete("gone")
        eventually(lambda: (rows(url, "sentences"), rows(url, "changes")) == (1, 1), 15)
        for column in (
            "used_at FROM autocomplete_visits",
            "created_at FROM autocomplete_idempotency",
        ):
            assert sql(url, f"SELECT {column}")[0][0] <= real()


class SlowReader(io.StringIO):
    def __init__(self, meanwhile):
        super().__init__()
        self.meanwhile = meanwhile

    def write(self, text):
        self.meanwhile()
        return len(text)


def in_a_child(job):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)  # About forking beside threads.
        child = os.fork()
    if not child:
        try:
            os._exit(0 if job() else 1)
        finally:
            os._exit(2)
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


def test_a_fork_during_a_long_read_holds_up_no_commit():
    reading, finish = threading.Event(), threading.Event()
    out = SlowReader(lambda: (reading.set(), finish.wait(30)))
    with (
        Autocomplete("sqlite:///a.db", commit_timeout=3) as history,
        Autocomplete("sqlite:///b.db", commit_timeout=3) as other,
        ThreadPoolExecutor(2) as pool,
    ):
        history.commit("oak")
        pool.submit(history.export, out)
        reading.wait()
        child = pool.submit(in_a_child, lambda: history.commit("child"))
        try:
            for _ in range(10):
                time.sleep(0.05)  # So that most of them come once the fork is waiting.
                history.commit("oak")
                other.commit("oak")
        finally:
            finish.set()
        assert child.result() == 0
        assert stored(history) == {"oak": 11, "child": 1}


def test_a_child_that_was_forked_inside_a_read_refuses_to_write():
    def is_refused():
        with pytest.raises(DatabaseUnavailableError, match="forked from inside"):
            history.commit("child")
        return True

    codes = []
    with Autocomplete("sqlite:///a.db") as history:
        history.commit("oak")
        history.export(SlowReader(lambda: codes.append(in_a_child(is_refused))))
        history.commit("oak")
        assert (codes, pairs(history.suggest(""))) == ([0], [("oak", 2)])


def test_a_locked_collection_fails_only_its_own_commits(cluster_url):
    with (
        Autocomplete(cluster_url, commit_timeout=3) as history,
        psycopg.connect(cluster_url) as other,
        ThreadPoolExecutor(2) as pool,
    ):
        history.create_collection("locked")
        other.execute(
            "SELECT 1 FROM autocomplete_collections WHERE collection = 'locked' FOR UPDATE"
        )
        waiting = pool.submit(history.commit, "oak", "locked")
        eventually(lambda: sql(cluster_url, "SELECT 1 FROM pg_locks WHERE NOT granted"))
        assert [history.commit("oak").count for _ in range(3)] == [1, 2, 3]
        assert not waiting.done()
        other.rollback()
        assert waiting.result().count == 1


@pytest.mark.usefixtures("small_limits")
def test_commits_from_two_processes_to_many_collections_all_count(url):
    names = [f"c{number}" for number in range(8)]
    with Autocomplete(url) as one, Autocomplete(url) as two, ThreadPoolExecutor(16) as pool:
        for name in names:
            one.create_collection(name, max_per_visitor=99, min_visitors=1)

        def commit(number):
            history, name = (one, two)[number // 8 % 2], names[number % 8]
            count = history.commit("oak", name, visitor="ann", idempotency_key=str(number)).count
            assert history.suggest("o", collection=name)[0].count >= count

        list(pool.map(commit, range(400)))
        assert [stored(one, name) for name in names] == [{"oak": 50}] * 8
