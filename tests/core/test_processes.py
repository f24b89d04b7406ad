"""Processes that do one thing: only commit, warm up before traffic, or sit idle."""

import subprocess
import sys
import threading
import time
from types import SimpleNamespace

import pytest
from flask import Flask
from sqlalchemy import event

from autocomplete import Autocomplete, FlaskAutocomplete
from autocomplete.cache import pace
from tests.conftest import rows, texts
from tests.support.processes import eventually


def test_a_process_that_only_commits_polls_nothing_but_trims_its_feed(engine, url):
    statements, earlier_threads = [], set(threading.enumerate())
    with Autocomplete(engine, collections=[], feed_retention=1) as worker:
        worker.commit("oak")
        event.listen(engine, "before_cursor_execute", lambda *each: statements.append(each[2]))
        time.sleep(1.2)  # Any other process would do two rounds of housekeeping meanwhile.
        assert statements == [] and worker.runtime.registry.replicas == {}
        started = [each.name for each in set(threading.enumerate()) - earlier_threads]
        assert sorted(started) == ["autocomplete-committer", "autocomplete-housekeeper"]
        worker.commit("oak")
        eventually(lambda: rows(url, "changes") < 3)


def test_polling_follows_use(url, history):
    with Autocomplete(url, max_stale_seconds=300) as other:
        polls = []
        other.runtime.follower.on_poll.append(lambda: polls.append(1))
        history.commit("oak")
        for _ in range(pace.LOOKUPS_PER_POLL - 1):
            other.commit("lamp")
            assert other.suggest("o") == []
        assert not polls
        eventually(lambda: texts(other.suggest("o")) == ["oak"])


def test_only_a_missed_heartbeat_makes_a_look_up_wait_and_only_briefly(monkeypatch):
    clock = SimpleNamespace(now=0)
    monkeypatch.setattr(pace, "time", SimpleNamespace(time=lambda: clock.now))
    own = pace.PollingPace(max_stale_seconds=1)

    def run_for(seconds):
        for _ in range(4 * seconds):
            clock.now += 0.25
            own.beat()

    with own.polling():  # The database hangs.
        run_for(3)
        assert not own.is_thawing()
        clock.now += 0.6
        assert own.is_thawing()
    assert own.is_thawing()  # That poll's snapshot may be from before the freeze.
    with own.polling() as after_thaw:
        assert after_thaw
    assert not own.is_thawing()
    clock.now += 60
    assert own.is_thawing()
    run_for(2)
    assert not own.is_thawing()


@pytest.mark.slow
def test_a_fork_without_pythons_hooks_is_noticed(url):
    """The parent has threads and idle connections, and its replica's lock is held."""
    program = """if True:
        import ctypes, os, sys, time
        from autocomplete import Autocomplete

        history = Autocomplete(sys.argv[1], max_stale_seconds=300)
        history.commit("oak")
        time.sleep(0.2)
        with history.runtime.registry.lock:
            child = ctypes.PyDLL(None).fork()
            if not child:
                counts = history.commit("oak").count, history.suggest("o")[0].count
                history.close()
                os._exit(counts != (2, 2))
        assert os.waitpid(child, 0)[1] == 0
        assert history.commit("oak").count == 3
    """
    subprocess.run([sys.executable, "-c", program, url], check=True, timeout=60)


def test_warming_up_opens_the_history_and_loads_the_named_collections(url, history, small_limits):
    for name in "abcd":
        history.create_collection(name)
    search = FlaskAutocomplete(app := Flask("shop"), url)
    search.warm_up(app, ["a"])
    assert "a" in search.history.runtime.registry.replicas
    assert "b" not in search.history.runtime.registry.replicas
    search.close()
