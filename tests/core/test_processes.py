"""Processes that do one thing: only commit, warm up before traffic, or sit idle."""

import threading
import time
from types import SimpleNamespace

from flask import Flask
from sqlalchemy import event

from autocomplete import Autocomplete, FlaskAutocomplete
from autocomplete.cache import follower
from tests.conftest import rows, texts
from tests.support.processes import eventually


def test_a_process_that_only_commits_polls_nothing_but_trims_its_feed(engine, url):
    statements = []
    with Autocomplete(engine, collections=[], feed_retention=1) as worker:
        worker.commit("oak")
        event.listen(engine, "before_cursor_execute", lambda *each: statements.append(each[2]))
        time.sleep(1.2)  # Any other process would do two rounds of housekeeping meanwhile.
        assert statements == [] and worker.runtime.registry.replicas == {}
        assert "autocomplete-follower" not in [each.name for each in threading.enumerate()]
        worker.commit("oak")
        eventually(lambda: rows(url, "changes") < 3)


def test_the_pause_grows_to_its_bound_and_ends_with_any_activity(monkeypatch):
    clock, woken = SimpleNamespace(now=0), []
    monkeypatch.setattr(follower, "time", SimpleNamespace(monotonic=lambda: clock.now))
    pace, pauses = follower.PollingPace(0.05, 2), []
    pace.wake = lambda: woken.append(clock.now)
    for clock.now in (0.1, 1, 4, 100):
        pauses.append(pace.pause())
    assert pauses == [0.05, 0.25, 1, 2] and pace.is_slow
    pace.hurry()
    assert (woken, pace.pause(), pace.is_slow) == ([100], 0.05, False)


def test_a_look_up_ends_the_pause_of_an_idle_process(url, history):
    with Autocomplete(url, max_stale_seconds=300) as idle:
        idle.runtime.pace._active_at -= 10_000
        eventually(lambda: idle.runtime.pace.is_slow)
        history.commit("oak")
        eventually(lambda: texts(idle.suggest("o")) == ["oak"])


def test_warming_up_opens_the_history_and_loads_the_named_collections(url, history, small_limits):
    for name in "abcd":
        history.create_collection(name)
    search = FlaskAutocomplete(app := Flask("shop"), url)
    search.warm_up(app, ["a"])
    assert "a" in search.history.runtime.registry.replicas
    assert "b" not in search.history.runtime.registry.replicas
    search.close()
