"""`commit_later` never waits, and what it has queued is written exactly once."""

import subprocess
import sys
import threading
from contextlib import contextmanager

import pytest
from sqlalchemy import text

from autocomplete import Autocomplete, DatabaseUnavailableError, InvalidInputError, create_app
from tests.conftest import rows, stored
from tests.support.processes import eventually


@contextmanager
def locked(engine):
    """Holds a transaction of the host's, which keeps every commit from being written."""
    with engine.begin() as connection:
        connection.execute(text("UPDATE autocomplete_collections SET tidy_at = tidy_at"))
        yield


@pytest.fixture
def impatient(url):
    with Autocomplete(url, commit_timeout=0.5, max_queued_commits=5) as opened:
        yield opened


def test_it_is_written_without_a_flush_and_in_order(history):
    history.configure(user_history=5)
    for each in ("oak", "elm", "oak"):
        assert history.commit_later(each, user="ann", tags="wood", typed=each[0]) is True
    eventually(lambda: stored(history) == {"oak": 2, "elm": 1})
    assert history.recent("ann") == ["oak", "elm"]


def test_many_commits_share_a_few_keys_and_leave_no_thread(history, url):
    for _ in range(2500):
        history.commit_later("oak")
    history.flush()
    assert history.suggest("o")[0].count == 2500
    assert rows(url, "idempotency") < 100
    eventually(lambda: "autocomplete-backlog" not in [each.name for each in threading.enumerate()])


def test_bad_arguments_are_refused_at_once(memory):
    for bad in ({"text": " "}, {"text": "x" * 300}, {"text": "oak", "count": 0}):
        with pytest.raises(InvalidInputError):
            memory.commit_later(**bad)


def test_it_outlasts_the_hosts_own_transaction_on_the_hosts_engine(engine):
    with Autocomplete(engine, commit_timeout=0.5) as history:
        with locked(engine):
            assert history.commit_later("oak")
            with pytest.raises(DatabaseUnavailableError, match="stay queued"):
                history.flush(timeout=1.5)
        history.flush()
        assert stored(history) == {"oak": 1}


def test_a_batch_whose_answer_is_lost_counts_once(history, monkeypatch):
    queue, answers = history.runtime.commit_queue, iter(["lost", "lost"])

    def note_success():
        if next(answers, None):
            raise DatabaseUnavailableError("No answer.", may_have_landed=True)

    monkeypatch.setattr(queue, "note_success", note_success)
    history.commit_later("oak")
    history.flush()
    assert list(answers) == [] and stored(history) == {"oak": 1}


def test_a_callers_own_key_counts_once(history):
    history.commit("oak", idempotency_key="k")
    history.commit_later("oak", idempotency_key="k")
    history.commit_later("oak")
    history.flush()
    assert stored(history) == {"oak": 2}


def test_a_full_queue_drops_and_logs(impatient, engine, caplog):
    with locked(engine):
        assert [impatient.commit_later("secret") for _ in range(8)] == [True] * 5 + [False] * 3
    impatient.flush()
    assert stored(impatient) == {"secret": 5}
    assert "dropped while the queue was full: 3" in caplog.text and "secret" not in caplog.text


def test_a_refused_commit_takes_no_other_with_it(url, history, caplog):
    with Autocomplete(url, collections=[]) as worker:
        for each in ("oak", "\u200b", "elm"):  # Only the transaction knows that one is blank.
            worker.commit_later(each)
        worker.commit_later("oak", "absent")
    assert stored(history) == {"oak": 1, "elm": 1}
    assert caplog.text.count("Queued commits are dropped: 1.") == 2


def test_closing_in_an_outage_gives_up_and_says_so(impatient, engine, caplog):
    with locked(engine):
        impatient.commit_later("oak")
        impatient.close()
    assert "Queued commits are dropped: 1." in caplog.text
    assert impatient.commit_later("oak") is False


def test_no_queued_commit_follows_an_erasure(history):
    history.configure(user_history=5)
    for erase in (lambda: history.forget("ann"), history.clear):
        history.commit_later("secret", user="ann")
        erase()
        history.flush()
        assert stored(history) == {}


PROGRAM = """
import multiprocessing, sys
from autocomplete import Autocomplete

history = Autocomplete(sys.argv[1])
history.commit_later("before the fork")
child = multiprocessing.get_context("fork").Process(target=history.commit_later, args=["child"])
child.start()
child.join()
history.commit_later("last")
"""


def test_a_normal_exit_writes_the_queue_once_in_parent_and_child(url, history):
    subprocess.run([sys.executable, "-c", PROGRAM, url], check=True, timeout=60)
    assert stored(history) == {"before the fork": 1, "child": 1, "last": 1}


def test_an_exit_during_an_outage_ends(url, history, engine):
    program = f"import autocomplete as a; h = a.Autocomplete({url!r}, commit_timeout=0.5)"
    command = [sys.executable, "-c", f"{program}; h.commit_later('oak')"]
    with locked(engine):
        done = subprocess.run(command, check=True, timeout=60, capture_output=True, text=True)
    assert "Queued commits are dropped: 1." in done.stderr


def test_a_back_end_queues_over_http_and_drops_are_counted(url, engine):
    app = create_app(database_url=url, commit_token="t", admin_token="a", max_queued_commits=1)
    client, sent = app.test_client(), {"json": {"text": "oak"}}
    with app.extensions["autocomplete"] as history:
        assert client.post("/commit/later", **sent).status_code == 403
        sent["headers"] = {"Authorization": "Bearer t"}
        with locked(engine):
            answers = [client.post("/commit/later", **sent).json for _ in "12"]
        assert answers == [{"queued": True}, {"queued": False}]
        history.flush()
        assert stored(history) == {"oak": 1}
        metrics = client.get("/metrics", headers={"Authorization": "Bearer a"}).text
        assert "autocomplete_dropped_commits_total 1.0" in metrics
