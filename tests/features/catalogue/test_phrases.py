"""The setting `phrases_from`, which fills free places with parts of a catalogue's titles."""

from pathlib import Path

import pytest

from autocomplete import InvalidInputError
from tests.conftest import marked, texts

TITLES = {
    "Pegasus 40 Men's Running Shoes": 9,
    "Running Shoes for Women (Blue)": 4,
    "Running Socks": 1,
    "Bag of Rice": 1,
}


@pytest.fixture
def site(memory):
    memory.create_collection("products", kind="items")
    items = [{"id": t, "text": t, "count": n, "tags": ["Sport"]} for t, n in TITLES.items()]
    memory.put_items(items, "products")
    memory.configure(phrases_from="products")
    return memory


def test_an_empty_history_suggests_phrases(site):
    found = site.suggest("runn", top_tags=1)
    assert texts(found) == ["running", "running shoes", "running socks"]
    assert {(each.match, each.count, *marked(each), *each.tags) for each in found} == {
        ("phrase", None, "runn", "sport")
    }


def test_a_phrase_has_no_small_word_at_an_end_and_crosses_no_bracket(site):
    assert texts(site.suggest("bag", 10)) == ["bag", "bag of rice"]
    assert texts(site.suggest("women", 10)) == ["women"]
    assert site.suggest("of", 10) == []


def test_a_word_that_starts_others_gains_from_them(site):
    titles = ["Book", "Bookshelf", "Bookend", "Bookcase", "Boot", "Boot"]
    site.put_items([{"id": n, "text": title} for n, title in enumerate(titles)], "products")
    site.put_items([{"id": "many", "text": "Bookshelf", "count": 2}], "products")
    assert texts(site.suggest("boo", 2)) == ["book", "boot"]


def test_phrases_come_after_every_real_search_and_repeat_none(site):
    site.commit_many(["Running Socks", "running late"])
    found = site.suggest("runn", 10)
    assert [(each.text, each.match) for each in found] == [
        ("running late", "prefix"),
        ("Running Socks", "prefix"),
        ("running", "phrase"),
        ("running shoes", "phrase"),
    ]


def test_phrases_follow_the_catalogue_at_once(site):
    site.put_items([{"id": "Running Socks", "text": "Running Tights"}], "products")
    assert texts(site.suggest("running ", 10)) == ["running shoes", "running tights"]
    site.put_items([{"id": "Running Socks", "text": "Running Tights", "hidden": True}], "products")
    assert texts(site.suggest("running ", 10)) == ["running shoes"]
    site.drop_collection("products")
    assert site.suggest("running ") == []


@pytest.mark.parametrize("blocked_in", ["default", "products"])
def test_phrases_obey_the_blocks_of_both_collections(site, blocked_in):
    site.block("socks", blocked_in)
    assert texts(site.suggest("running ", 10)) == ["running shoes"]


def test_a_search_without_results_does_not_return_as_a_phrase(site):
    site.commit("running shoes", results=0)
    assert texts(site.suggest("running ", 10)) == ["running socks"]


def test_explain_says_that_it_is_a_phrase(site):
    explained = site.explain("running shoes", prefix="runn")
    assert (explained.sentence, explained.match, explained.place) == (None, "phrase", 2)
    assert "products" in explained.reason


def test_a_private_catalogue_never_feeds_a_public_collection(site):
    site.configure("products", private=True)
    assert site.suggest("runn") == []
    assert site.explain("running shoes", prefix="runn").match is None
    with pytest.raises(InvalidInputError, match="is private"):
        site.create_collection("other", phrases_from="products")
    site.configure(private=True)
    assert len(site.suggest("runn")) == 3


def test_the_source_must_be_a_catalogue(site):
    for name in ("default", "absent"):
        with pytest.raises(InvalidInputError, match="must name a catalogue"):
            site.configure(phrases_from=name)


def test_evaluate_shows_the_gain_on_a_users_files(cli):
    Path("titles.txt").write_text("Oak Desk Lamp\n")
    Path("log.txt").write_text("desk\n" * 10)
    printed = cli("evaluate", "log.txt", "--catalogue", "titles.txt", "--no-history")
    scores = [line.split()[2:4] for line in printed.splitlines() if line.startswith("all")]
    assert scores == [["phrases_from=none", "0.000"], ["phrases_from=catalogue", "1.000"]]


def test_a_tail_may_add_a_word_that_follows_in_a_title(site):
    assert site.suggest("red running s") == []
    site.configure(matches="prefix,tail")
    found = site.suggest("Red running s")
    assert texts(found) == ["Red running shoes", "Red running socks"]
    assert {(each.match, *marked(each)) for each in found} == {("tail", "Red running s")}
    assert site.suggest("red running s", matches=["prefix"]) == site.suggest("red bag r") == []
    assert texts(site.suggest("shoes running s")) == ["shoes running socks"]
    site.block("red running socks")
    assert texts(site.suggest("red running s")) == ["red running shoes"]
