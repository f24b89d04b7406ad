"""A previewed change is made as it was previewed, or not at all."""

import base64
from contextvars import Context

import pytest
from flask import Flask

from autocomplete import Autocomplete, ConflictError, create_blueprint
from autocomplete.features.plans.following import Planner
from tests.conftest import stored

TOKEN = "a-long-enough-token-for-the-admin"
RULES = '[collections.default]\nblocks = ["casino", "gun"]\n'


@pytest.fixture
def post(history):
    app = Flask(__name__)
    app.register_blueprint(create_blueprint(history, admin_token=TOKEN))
    headers = {"Authorization": f"Bearer {TOKEN}"}
    return lambda path, **body: app.test_client().post(f"/admin/{path}", json=body, headers=headers)


def upload(text, **options):
    return {"name": "a.csv", "content": base64.b64encode(text.encode()).decode(), **options}


CASES = {
    "a rules file would remove a new block": (
        "apply-rules",
        {"rules": RULES},
        lambda history: history.block("spam"),
    ),
    "a rules file for all collections would remove a new pin": (
        "apply-rules",
        {"rules": RULES + "[collections.books]\n", "collection": "*"},
        lambda history: history.pin("sale"),
    ),
    "a limit would delete more": (
        "collections/set",
        {"settings": {"max_sentences": 3}},
        lambda history: history.set_count("elm", 9),
    ),
    "a threshold would now be lowered": (
        "collections/set",
        {"settings": {"min_count": 2}},
        lambda history: history.configure(min_count=5),
    ),
    "a block would hide more": (
        "block",
        {"text": "oak"},
        lambda history: history.set_count("oak table", 9),
    ),
    "a source would lose more": (
        "import",
        upload("query,count\nlamp,5\n", source="shop"),
        lambda history: history.replace_source("shop", {"lamp": 1, "rug": 2}),
    ),
    "an unblock would reveal more": (
        "unblock",
        {"text": "gun"},
        lambda history: history.set_count("gun safe", 9),
    ),
    "an exemption would reveal more": (
        "allow",
        {"text": "glue gun"},
        lambda history: history.set_count("red glue gun", 9),
    ),
    "a sentence to delete has been pinned": ("delete", {"text": "ash"}, lambda h: h.pin("ash")),
    "a source to remove has grown": (
        "remove-source",
        {"name": "shop"},
        lambda history: history.replace_source("shop", {"lamp": 1, "rug": 2}),
    ),
    "a collection to clear has a new source": (
        "clear",
        {"collection": "default"},
        lambda history: history.replace_source("sale", {"ash": 1}),
    ),
    "a collection to drop has new sentences": (
        "collections/drop",
        {"collection": "books"},
        lambda history: history.set_count("emma", 1, "books"),
    ),
}


@pytest.fixture(params=CASES)
def case(request, history):
    history.commit_many({"oak desk": 3, "oak bed": 2, "ash": 1})
    history.replace_source("shop", {"lamp": 1})
    history.block("gun")
    history.create_collection("books")
    return CASES[request.param]


def test_a_plan_is_refused_once_another_admin_has_changed_its_outcome(history, post, case):
    path, body, edit = case
    plan = post(path, dry_run=True, **body).json["plan"]
    edit(history)
    before = history.dump_rules(), stored(history)
    refused = post(path, plan=plan, **body)
    assert refused.status_code == 409
    assert "Look at a new preview" in refused.json["error"]["message"]
    assert (history.dump_rules(), stored(history)) == before
    assert post(path, plan=post(path, dry_run=True, **body).json["plan"], **body).status_code == 200
    assert (history.dump_rules(), stored(history)) != before


@pytest.mark.parametrize(
    "meanwhile",
    [lambda h: h.commit_many(["oak chair", "yew"]), lambda h: h.set_data("lamp", {"url": "/a"})],
    ids=["commits", "an edit that has no bearing"],
)
def test_a_plan_outlasts(history, post, case, meanwhile):
    path, body, _ = case
    plan = post(path, dry_run=True, **body).json["plan"]
    meanwhile(history)
    assert post(path, plan=plan, **body).status_code == 200


def test_an_edit_that_slips_in_after_the_check_is_noticed_under_the_lock(history, url):
    planner = Planner(history.runtime.database, ["default"], lambda: None)
    with Autocomplete(url) as colleague, planner.following(planner.plan()[1]):
        Context().run(colleague.block, "spam")
        with pytest.raises(ConflictError):
            history.apply_rules(RULES)
    assert [each.text for each in history.blocks()] == ["spam"]


def test_a_plan_does_not_apply_to_a_collection_that_was_made_anew(history, post):
    history.create_collection("shop")
    body = {"collection": "shop", "settings": {"max_sentences": 1}}
    plan = post("collections/set", dry_run=True, **body).json["plan"]
    history.drop_collection("shop")
    history.create_collection("shop")
    history.commit_many(["a", "b"], "shop")
    assert post("collections/set", plan=plan, **body).status_code == 409


def test_a_plan_names_the_catalogue_that_it_publishes(history, post):
    history.create_collection("products", kind="items")
    body = {"settings": {"phrases_from": "products"}}
    seen = post("collections/set", dry_run=True, **body).json
    assert '"products" becomes public' in seen["preview"]["side_effects"][0]
    assert post("collections/set", plan=seen["plan"], **body).status_code == 200
    assert history.collections()[1].settings["private"] is False


def test_the_plan_for_removing_a_source_counts_what_goes_and_what_hides(history, post):
    history.replace_source("shop", {"lamp": 1, "rug": 2, "oak": 3})
    history.commit("rug", visitor="ann")
    history.commit("oak")
    before = stored(history), history.sources(), history.audit()
    seen = post("remove-source", name="shop", dry_run=True).json["preview"]
    assert (seen["deletes"], seen["hides"], seen["examples"]) == (1, 1, ["rug"])
    assert (stored(history), history.sources(), history.audit()) == before


def test_the_plan_for_dropping_a_catalogue_names_who_takes_its_phrases(history, post):
    history.create_collection("products", kind="items")
    history.configure(phrases_from="products")
    seen = post("collections/drop", collection="products", dry_run=True).json["preview"]
    assert '"default" takes phrases from it, and loses them.' in seen["side_effects"]
    assert history.runtime.removals.of_dropping("products", frozenset()).side_effects == [
        "Its rules go too, including 0 blocks."
    ]


@pytest.mark.parametrize(
    ("before", "after", "warns"),
    [
        ({}, {"min_visitors": 2}, True),
        ({}, {"min_visitors": 4}, False),
        ({"min_visitors": 5}, {"min_visitors": None}, True),
        ({"guard": False}, {"min_visitors": 2}, False),
        ({"min_count": 3}, {"min_count": 2}, True),
        ({}, {"guard": False}, True),
        ({"private": True}, {"private": None}, True),
        ({}, {"private": False}, False),
        ({}, {"retention_days": 9}, True),
        ({"max_sentences": 5}, {"max_sentences": 6}, False),
        ({"user_history": 5}, {"user_history": 0}, True),
        ({}, {"ranking": "relevance"}, False),
    ],
)
def test_which_settings_have_side_effects(memory, before, after, warns):
    memory.configure(**before)
    assert bool(memory.preview_settings(**after).side_effects) == warns
