"""Copying, closing, clearing and permanently dropping a collection."""

from pathlib import Path

import pytest

from autocomplete import (
    Autocomplete,
    InvalidInputError,
    UnknownCollectionError,
    create_app,
    make_token,
    seeding,
)
from tests.conftest import pairs, rows, stored
from tests.support.tenants import SECRET, TOKENS


@pytest.fixture
def service(url):
    app = create_app(database_url=url, token_secret=SECRET, new_collections_from="base", **TOKENS)
    client = app.test_client()

    def post(path, token=None, **body):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        return client.post(path, json=body, headers=headers).status_code

    with app.extensions["autocomplete"] as post.history:
        post.history.create_collection("base", private=True)
        yield post


def test_like_copies_the_rules_and_no_counts(history):
    history.create_collection("model", "exact", min_count=2, private=True)
    history.commit("Oak", "model", count=5, tags="wood")
    history.block("frak", "model")
    history.allow("frak oil", "model")
    history.set_synonyms([["sofa", "couch"]], "model")
    history.pin("Sale", "model")
    history.create_collection("copy", like="model")
    assert history.dump_rules("copy") == history.dump_rules("model").replace("model", "copy")
    assert (stored(history, "copy"), history.tags("copy")) == ({"Sale": 0}, ["wood"])
    history.create_collection("other", like="model", min_count=3)
    assert "min_count = 3" in history.dump_rules("other")
    with pytest.raises(UnknownCollectionError, match="like"):
        history.create_collection("none", like="absent")


def test_a_tenant_copies_only_a_collection_of_their_own(service):
    token = make_token(SECRET, ["a", "b"], scope="admin")
    create = "/admin/collections/create"
    assert service(create, token, collection="a", like="default") == 403
    assert service(create, token, collection="a", like="base") == 200
    assert service(create, token, collection="b", like="a") == 200


@pytest.mark.parametrize(
    ("accepted", "statuses"),
    [("anyone", [200, 200, 200]), ("trusted", [403, 403, 200]), ("nobody", [403, 403, 403])],
)
def test_accepts_commits_closes_one_collection(service, accepted, statuses):
    history = service.history
    history.create_collection("shop", accepts_commits=accepted)
    history.create_collection("goods", kind="items", accepts_commits=accepted)
    history.put_items([{"id": 1, "text": "Desk"}], "goods")
    callers = None, make_token(SECRET, ["shop", "goods"]), TOKENS["commit_token"]
    assert [service("/commit", each, text="oak", collection="shop") for each in callers] == statuses
    assert [service("/pick", each, id=1, collection="goods") for each in callers] == statuses
    assert service("/commit", text="oak") == 200
    assert sum(stored(history, "shop").values()) == statuses.count(200)
    if accepted == "nobody":
        with pytest.raises(InvalidInputError, match="accepts_commits=nobody"):
            history.commit("oak", "shop")


def test_a_tenant_that_is_dropped_permanently_stays_dropped(service):
    history, token = service.history, make_token(SECRET, "acme", scope="commit admin")

    def commit():
        return service("/commit", token, text="memo", collection="acme")

    assert commit() == 200
    history.drop_collection("acme")
    assert commit() == 200
    history.drop_collection("acme", permanently=True)
    assert commit() == service("/admin/collections/create", token, collection="acme") == 404
    with pytest.raises(UnknownCollectionError, match="dropped permanently"):
        history.commit("memo", "acme")
    assert "acme" not in [each.name for each in history.collections()]
    history.create_collection("acme", like="base")
    history.drop_collection("acme")
    assert commit() == 200


def test_clear_keeps_the_rules_and_nothing_else(history, url, engine):
    history.configure(user_history=3, max_per_visitor=5)
    history.block("frak")
    history.pin("sale")
    history.commit_many(["oak", "sale"], user="ann", idempotency_key="k")
    history.replace_source("shop", {"rug": 2})
    Path("a.txt").write_text("".join(f"lamp {n}\n" for n in range(1500)))
    history.import_file("a.txt")
    with engine.begin() as bind:
        seeding.seed(bind, {"oak": 5})
    rules = history.dump_rules()
    with Autocomplete(url) as other:
        assert history.clear() == 1503
        other.runtime.registry.sync("default")
        assert pairs(history.suggest("")) == pairs(other.suggest("")) == [("sale", 0)]
    assert history.dump_rules() == rules
    assert [rows(url, t) for t in ("visits", "recent", "contributions", "idempotency")] == [
        0,
        0,
        0,
        0,
    ]
    assert history.import_file("a.txt").added == 1500
    history.set_count("oak", 7)
    with engine.begin() as bind:
        seeding.unseed(bind, {"oak": 5})
    assert stored(history)["oak"] == 7


def test_the_command_asks_before_it_clears(cli):
    cli("commit", "oak")
    assert "--yes" in cli("clear", fails=True)
    assert "This removes 1 sentence" in cli("clear", stdin="n\n", fails=True)
    assert cli("suggest", "") == "oak\n"
    assert cli("clear", "--yes") == "Cleared 1 sentence.\n"
