"""Editing several things about a sentence at once, and seeing what a change would do first."""

import time
from datetime import UTC, datetime
from pathlib import Path
from types import SimpleNamespace

import pytest
from flask import Flask

from autocomplete import Autocomplete, ConflictError, InvalidInputError, clock, create_blueprint
from tests.conftest import rows, stored, texts

ADMIN = {"Authorization": "Bearer token"}
LATER = datetime(2100, 1, 1, tzinfo=UTC)


def sentence(history, text="lamp", collection="default"):
    return history.explain(text, collection).sentence


def client_of(history):
    app = Flask(__name__)
    app.register_blueprint(create_blueprint(history, admin_token="token"))
    return app.test_client()


def test_adding_a_tag_touches_no_count_and_no_report(history):
    history.commit("lamp", count=9, tags="office", typed="l", picked=1)
    history.commit("lamp", tags="garden")
    history.commit("lamp", count=5)
    history.edit("lamp", add_tags="sale")
    assert (sentence(history).learned, sentence(history).seeded) == (15, 0)
    assert sentence(history).tags == {"office": 9, "garden": 1, "sale": 15}
    assert history.insight().picked == 9
    history.edit("lamp", remove_tags="office")
    assert (sentence(history).count, sentence(history).tags) == (15, {"garden": 1, "sale": 15})


def test_a_waiting_sentence_waits_under_its_new_tag_and_can_be_forgotten(history):
    history.configure(min_visitors=2)
    history.commit("lamp", visitor="ann")
    history.edit("lamp", add_tags="sale")
    assert history.suggest("l") == history.suggest("l", tags="sale") == []
    assert history.forget("ann") == 1
    assert stored(history) == {}


def test_a_sources_count_is_not_doubled_after_a_change_of_tags(history):
    history.replace_source("shop", {"lamp": 7})
    history.edit("lamp", add_tags="sale")
    history.replace_source("shop", {"lamp": 8})
    assert stored(history) == {"lamp": 8}


def test_all_parts_are_saved_or_none(history):
    history.commit("lamp", count=3)
    history.set_data("lamp", {"url": "/a", "image": "/i"})
    before = sentence(history)
    with pytest.raises(InvalidInputError):
        history.edit("lamp", count=9, add_tags="sale", data={"label": "x" * 2040})
    assert sentence(history) == before
    history.edit("lamp", count=9, data={"label": "New", "image": None}, pin={"end": LATER})
    now = sentence(history)
    assert (now.count, now.data, now.pin_end) == (9, {"url": "/a", "label": "New"}, LATER)
    assert [each.action for each in history.audit()] == ["edit", "set_data"]
    assert history.edit("lamp", count=0, pin=False) is False
    with pytest.raises(ConflictError, match="not stored"):
        history.edit("lamp", count=1)


@pytest.mark.parametrize(
    ("edit", "expected"),
    [
        ({"count": 5}, {"seeded": 0}),
        ({"data": {"url": "/mine"}}, {"data": {"url": None}}),
        ({"pin": {"end": LATER.isoformat()}}, {"pin": False}),
    ],
)
def test_somebody_elses_change_is_not_overwritten(history, edit, expected):
    client = client_of(history)

    def post(text):
        body = {"text": text, "expected": expected, **edit}
        return client.post("/admin/edit", json=body, headers=ADMIN).status_code

    history.commit_many(["lamp", "rug"])
    history.edit("lamp", count=2, data={"url": "/theirs"}, pin=True)
    theirs = sentence(history)
    assert (post("lamp"), sentence(history)) == (409, theirs)
    assert (post("rug"), post("rug")) == (200, 200)  # A repeat after a lost answer is harmless.


def test_an_item_can_be_pinned_but_keeps_its_tags(history):
    history.create_collection("products", kind="items")
    history.put_items([{"id": "D-1", "text": "Desk"}], "products")
    history.edit("D-1", "products", pin=True)
    before = sentence(history, "D-1", "products")
    assert before.pinned
    for edit in ({"count": 0}, {"add_tags": "sale"}, {"remove_tags": "a"}):
        with pytest.raises(InvalidInputError):
            history.edit("D-1", "products", **edit)
    assert sentence(history, "D-1", "products") == before


def test_the_commands(cli):
    cli("commit", "lamp")
    assert cli("edit", "lamp", "--add-tags", "sale", "--data", '{"url": "/a"}') == "Saved.\n"
    assert "hide 1 sentence" in cli("collections", "set", "default", "min_count=2", "--dry-run")
    assert "lamp" in cli("suggest", "l", "--tags", "sale")


def test_a_preview_counts_what_then_happens(history):
    Path("log.csv").write_text("query,date\nold rug,2001-01-01\nold lamp,2001-01-02\n")
    history.import_file("log.csv", learned=True)
    history.configure(user_history=3, guard=False)
    history.commit_many(["oak", "elm"], user="ann")
    history.set_count("seeded", 1)
    seen = history.preview_settings(min_visitors=2)
    assert (seen.hides, sorted(seen.examples)) == (4, ["elm", "oak", "old lamp", "old rug"])
    assert history.preview_settings(enabled=False).hides == 5
    assert history.preview_settings(user_history=1).erases == {"user_history": 1}
    assert history.preview_settings(retention_days=30).deletes == 2
    assert len(history.suggest("", 10)) == 5
    history.configure(retention_days=30)
    history.prune()
    assert stored(history).keys() == {"oak", "elm", "seeded"}


def test_disallowing_has_a_preview(history):
    history.commit_many(["glue gun", "gun"])
    history.block("gun")
    history.allow("glue gun")
    client = client_of(history)
    body = {"text": "glue gun", "dry_run": True}
    seen = client.post("/admin/disallow", json=body, headers=ADMIN).json["preview"]
    assert (seen["hides"], seen["examples"]) == (1, ["glue gun"])
    assert texts(history.suggest("g")) == ["glue gun"]


def test_nothing_is_rising_against_days_that_are_not_kept(url, monkeypatch):
    now = time.time()
    for days_ago, count in ((100, 50), (0, 2)):
        at = now - days_ago * clock.DAY
        monkeypatch.setattr(clock, "time", SimpleNamespace(time=lambda at=at: at))
        with Autocomplete(url) as history:
            history.commit("lamp", count=count, typed="l")
            rising = [texts(history.insight(days=days).rising) for days in (45, 46, 90)]
    assert rising == [["lamp"], [], []]


def test_an_edit_that_is_refused_has_erased_no_record(history, url):
    for start in (0, 750):
        history.commit_many([("lamp", 1, f"v{n}") for n in range(start, start + 750)])
    with pytest.raises(InvalidInputError, match="cannot have tags"):
        history.edit("lamp", count=0, add_tags="new")
    assert rows(url, "visits") == 1500


def test_a_preview_does_not_count_what_it_deletes_as_hidden_too(history):
    history.commit_many({f"row {count}": count for count in range(1, 11)})
    seen = history.preview_settings(max_sentences=7, min_count=6)
    history.configure(max_sentences=7, min_count=6)
    history.prune()
    assert (seen.deletes, seen.hides, seen.examples) == (3, 2, ["row 5", "row 4"])
    assert (history.stats().sentences, history.stats().below_threshold) == (7, 2)


def test_a_new_count_keeps_the_tags_that_wait_and_shows_nothing_under_them(history):
    history.configure(min_visitors=3)
    for visitor in "abc":
        history.commit("oak desk", visitor=visitor, tags=["office"])
    history.commit("oak desk", visitor="a", tags=["garden"])
    history.edit("oak desk", count=101)
    [sentence] = history.sentences().sentences
    assert (sentence.count, sentence.tags) == (101, {"garden": 1, "office": 75})
    for visitor in "ab":
        history.commit("oak desk", visitor=visitor, tags=["garden"])
        assert history.suggest("", tags="garden") == []
    history.commit("oak desk", visitor="c", tags=["garden"])
    assert [each.count for each in history.suggest("", tags="garden")] == [4]


def test_a_count_that_has_no_room_for_a_waiting_tag_is_refused_and_erases_nothing(history):
    history.commit("oak desk", visitor="a", tags=["garden", "office"])
    with pytest.raises(InvalidInputError, match="still wait: office"):
        history.edit("oak desk", count=1, remove_tags="garden")
    assert history.visitor_data("a")[0].sentences
    assert history.edit("oak desk", count=1, remove_tags="garden,office")


def test_a_new_count_moves_the_sentence_in_its_departments(history):
    history.set_count("oak desk", 10, tags="office")
    history.set_count("oak chair", 20, tags="office")
    for count, first in (30, "oak desk"), (10, "oak chair"):
        history.set_count("oak desk", count)
        found = history.suggest("oak", tags="office")
        assert (found[0].text, {each.count for each in found}) == (first, {count, 20})
