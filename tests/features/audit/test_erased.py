"""What is erased stays erased: in the audit trail, and despite queued commits."""

import time

import pytest

from autocomplete import clock
from autocomplete.results import Leftover
from tests.conftest import sql, stored

TEXT = "My Secret"


def trail(url):
    return repr(sql(url, "SELECT * FROM autocomplete_audit")).lower()


def prune(history):
    history.configure(retention_days=1e-9)
    time.sleep(1)
    history.prune()


@pytest.mark.parametrize(
    "remove",
    [
        lambda history: history.delete(TEXT),
        lambda history: history.forget("ann"),
        lambda history: history.clear(),
        lambda history: history.set_count(TEXT, 0),
        lambda history: history.edit(TEXT, count=0),
        lambda history: (history.set_count(TEXT, 5), history.delete(TEXT)),
        lambda history: (history.pin(TEXT), history.forget("ann"), history.unpin(TEXT)),
        prune,
    ],
)
def test_no_entry_quotes_a_learned_sentence_once_it_is_gone(history, url, remove):
    history.commit(TEXT, visitor="ann")
    history.set_count("lamp", 3)
    history.approve(TEXT)
    history.set_data(TEXT, {"url": "/search?q=my+secret"})
    history.block([TEXT, "frak"], exact=True)
    history.block(TEXT)
    history.allow(TEXT)
    history.disallow(TEXT)
    history.set_synonyms([[TEXT, "rug"]])
    history.set_synonyms([])
    entries = len(history.audit())
    assert "secret" in trail(url)
    remove(history)
    assert "secret" not in trail(url)
    history.unblock(TEXT)
    history.apply_rules("[collections.default]")
    assert "secret" not in trail(url)
    assert "lamp" in trail(url) and "frak" in trail(url)
    assert len(history.audit()) > entries


def test_the_entries_of_a_dropped_collection_quote_none_of_its_learned_sentences(history, url):
    history.create_collection("c")
    history.commit(TEXT, "c", visitor="ann")
    history.block([TEXT, "frak"], "c", exact=True)
    history.drop_collection("c")
    assert "secret" not in trail(url) and "frak" in trail(url)


def test_forget_names_a_synonym_that_holds_the_persons_text(history):
    history.commit(TEXT, visitor="ann")
    history.set_synonyms([[TEXT, "rug"]])
    [left] = history.forget("ann").left
    assert (left.kind, left.text.lower()) == ("synonym", TEXT.lower())


def test_a_sensitive_text_is_erased_even_if_an_admin_has_written_it(history, url):
    history.set_count("kim@example.org", 3)
    history.block("+49 30 1234567")
    history.delete("kim@example.org")
    assert "kim" not in trail(url) and "1234567" not in trail(url)


def test_visitor_data_lists_the_entries_that_outlast_a_visitors_record(history, monkeypatch):
    history.commit(TEXT, visitor="ann")
    history.approve(TEXT)
    later = time.time() + 40 * clock.DAY
    monkeypatch.setattr(clock, "time", type("Later", (), {"time": staticmethod(lambda: later)}))
    history.configure(visitor_days=29)
    history.runtime.housekeeper.tidy()
    [held] = history.visitor_data("ann")
    assert (held.sentences, [each.detail["text"] for each in held.audit]) == ([], [TEXT])
    assert history.forget("ann").left == [Leftover("default", "count", TEXT)]
    assert history.visitor_data("ann") == []


def test_forget_says_what_it_had_to_leave(cli):
    for text in ("pinned", "blocked", "mail kim@example.org", "frak it", "shared"):
        cli("commit", text, "--visitor", "ann")
    cli("commit", "shared")
    cli("pin", "pinned")
    cli("block", "blocked", "--exact")
    cli("block", "kim@example.org", "frak")
    assert cli("forget", "ann").splitlines() == [
        "Took back the visitor's commits to 5 sentences.",
        'Left the pin "pinned" in default. To remove it, use unpin.',
        'Left the exact block "blocked" in default. To remove it, use unblock --exact.',
        'Left the block "kim@example.org" in default. To remove it, use unblock.',
    ]


@pytest.mark.parametrize(
    "erase",
    [
        lambda history: history.delete(TEXT),
        lambda history: history.set_count(TEXT, 0),
        lambda history: history.edit(TEXT, count=0),
        lambda history: history.forget("ann"),
        lambda history: history.clear(),
    ],
)
def test_a_queued_commit_does_not_bring_an_erased_sentence_back(history, erase):
    history.commit_later(TEXT, user="ann")
    erase(history)
    history.flush()
    assert stored(history) == {}


def test_a_queued_commit_does_not_bring_a_recent_search_back(history):
    history.configure(user_history=5)
    history.commit_later(TEXT, user="ann")
    assert history.remove_recent("ann", TEXT)
    history.flush()
    assert history.recent("ann") == []
