"""Signed-in users: their own histories, and exporting and erasing a person."""

import asyncio
import json
import sqlite3
import threading
from collections import Counter
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from autocomplete import (
    Autocomplete,
    ConflictError,
    DatabaseUnavailableError,
    InvalidInputError,
    create_app,
    make_token,
)
from tests.conftest import pairs, rows, stored
from tests.support.tenants import SECRET, TOKENS

USERS = ["ann", "bob", "2001:db8::1"]
TEXTS = ["oak", "Oak", "öl", "old lamp", "elm", "ash"]
STEPS = st.tuples(
    st.sampled_from(["commit"] * 4 + ["anonymous", "remove", "forget"]),
    st.sampled_from(USERS),
    st.sampled_from(TEXTS),
)


def test_histories_and_counts_follow_a_plain_model(history):
    @given(st.lists(STEPS, max_size=25))
    @settings(max_examples=12)
    def check(steps):
        history.create_collection("c", user_history=3, guard=False)
        latest, added = {user: [] for user in USERS}, {who: Counter() for who in [*USERS, None]}
        for action, user, text in steps:
            others = [each for each in latest[user] if each.lower() != text.lower()]
            if action == "commit":
                history.commit(text, "c", user=user)
                latest[user] = [text, *others][:3]
                added[user][text.lower()] += 1
            elif action == "anonymous":
                history.commit(text, "c", visitor=user)
                added[None][text.lower()] += 1
            elif action == "remove":
                assert history.remove_recent(user, text, "c") == (others != latest[user])
                latest[user] = others
            else:
                assert history.forget(user, "c") == len(added[user])
                latest[user], added[user] = [], Counter()
        for user, own in latest.items():
            assert history.recent(user, collection="c") == own
            assert history.recent(user, "O", 1, "c") == [t for t in own if t[0] in "oOö"][:1]
            held = [each for data in history.visitor_data(user, "c") for each in data.sentences]
            assert {each.text.lower(): each.count for each in held} == added[user]
        counts = {text.lower(): count for text, count in stored(history, "c").items()}
        assert counts == sum(added.values(), Counter())
        history.drop_collection("c")

    check()


def test_neighbouring_ids_personal_data_and_repeats(memory):
    memory.commit("before it is on", user="ann")
    memory.configure(user_history=5, ignore_personal_data=True, max_per_visitor=1)
    memory.commit("oak", user="2001:db8::1")
    assert memory.recent("2001:db8::2") == []
    memory.commit("elm", user="ann", idempotency_key="k")
    memory.commit_many(["ann@example.com", "oak", ("ash", 1, "bob"), "elm", "oak"], user="ann")
    memory.commit("elm", user="ann", idempotency_key="k")
    assert (memory.recent("ann"), memory.recent("bob")) == (["oak", "elm"], [])
    for arguments in (("",), ("ann", "\0"), ("ann", "", 0)):
        with pytest.raises(InvalidInputError):
            memory.recent(*arguments)


def test_all_that_is_held_is_exported_and_then_erased(history, url, cli):
    history.configure(user_history=5)
    history.create_collection("guarded", min_visitors=2)
    history.create_collection("plain", guard=False)
    history.commit("Oak desk", user="ann", tags="office", typed="xq", results=7)
    history.commit("oak desk", user="bob", tags="home", typed="zz")
    history.commit("elm", "guarded", user="ann", count=2)
    printed = cli("visitor-data", "ann", "--collection", "*", database_url=url)
    default, guarded = json.loads(printed)["collections"]
    assert [each["text"] for each in default["recent"]] == ["Oak desk"]
    [own] = default["sentences"]
    assert (own["spellings"], own["tags"], own["unanswered"]) == (
        {"Oak desk": 1},
        {"office": 1},
        ["xq"],
    )
    assert (own["results"], own["days"][0]["searches"]) == (7, 1)
    assert (guarded["recent"], guarded["sentences"][0]["count"]) == ([], 2)
    assert cli("recent", "bob", database_url=url) == "oak desk\n"
    assert [history.forget(who, "*") for who in ("ann", "ann", "bob")] == [2, 0, 1]
    assert history.visitor_data("ann", "*") == []
    assert (rows(url, "recent"), rows(url, "visits"), stored(history)) == (0, 0, {})
    with pytest.raises(ConflictError, match="does not record"):
        history.forget("ann", "plain")


def test_users_behind_one_address_count_apart_over_http():
    app = create_app(
        database_url="sqlite://", token_secret=SECRET, commit_rate_limit="2/hour", **TOKENS
    )
    client, trusted = app.test_client(), {"Authorization": f"Bearer {TOKENS['commit_token']}"}

    def signed_in(user, collection="default"):
        return {"Authorization": f"Bearer {make_token(SECRET, collection, user=user)}"}

    with app.extensions["autocomplete"] as history:
        history.configure(min_visitors=4, user_history=5)
        history.create_collection("other")
        for headers in (signed_in("ann"), signed_in("bob"), {}):
            client.post("/commit", data={"text": "oak"}, headers=headers)
        assert history.suggest("") == []
        client.post("/commit", json={"text": "oak", "user": "cy"}, headers=trusted)
        assert pairs(history.suggest("")) == [("oak", 4)]
        assert client.get("/recent").json == {"recent": []}
        assert history.recent("127.0.0.1") == []
        assert client.get("/recent?user=cy&q=o", headers=trusted).json == {"recent": ["oak"]}
        removals = [
            client.post("/recent/remove", json={"text": "OAK"}, headers=headers)
            for headers in (signed_in("ann"), signed_in("ann"), {})
        ]
        assert [each.json.get("changed", each.status_code) for each in removals] == [1, 0, 403]
        assert client.get("/recent", headers=signed_in("bob")).json == {"recent": ["oak"]}
        limited = [
            client.post(f"/commit?collection={c}", data={"text": "a"}, headers=signed_in("ann", c))
            for c in ("default", "default", "other")
        ]
        assert [each.status_code for each in limited] == [200, 429, 200]


def test_a_picked_item_is_a_recent_search_only_while_its_user_may_see_it(url):
    app = create_app(database_url=url, token_secret=SECRET)

    def ask(path, *collections, **body):
        token = make_token(SECRET, ["default", *collections], user="ann")
        how = {"method": "POST", "json": body} if body else {}
        return (
            app.test_client().open(path, headers={"Authorization": f"Bearer {token}"}, **how).json
        )

    with app.extensions["autocomplete"] as history:
        history.configure(user_history=5)
        history.create_collection("goods", kind="items", private=True)
        history.put_items([{"id": "D", "text": "Desk", "data": {"price": "9"}}], "goods")
        desk = {"id": "D", "catalogue": "goods"}
        assert ask("/recent/item", **desk) == {"changed": 0}
        assert ask("/recent/item", "goods", **desk | {"id": "X"}) == {"changed": 0}
        assert ask("/recent/item", "goods", **desk) == {"changed": 1}
        found = {"recent": ["Desk"], "data": {"Desk": {"price": "9"}}, "items": {"Desk": desk}}
        assert ask("/recent", "goods") == found
        assert ask("/recent") == {"recent": []}
        history.put_items([{"id": "D", "text": "Desk", "hidden": True}], "goods")
        assert ask("/recent", "goods") == {"recent": []}
        assert stored(history) == {}
        history.forget("ann")
        assert rows(url, "recent") == 0


def test_acommit_joins_the_group_commit_without_threads(url):
    with Autocomplete(url, new_collections_from="default", commit_timeout=60) as history:
        batches, threads = [], threading.active_count()
        history.runtime.committer.on_batch.append(batches.append)

        async def run():
            done = await asyncio.gather(*(history.acommit("oak", user=f"u{n}") for n in range(600)))
            assert threading.active_count() <= threads + 1  # Postgres's watchdog.
            assert sorted(each.count for each in done) == list(range(1, 601))
            assert pairs(history.suggest("o")) == [("oak", 600)]
            await history.acommit("elm", "new", typed="e")
            with pytest.raises(InvalidInputError):
                await history.acommit(" ")

        asyncio.run(run())
        assert len(batches) < 300
        assert pairs(history.suggest("", collection="new")) == [("elm", 1)]


def test_a_commit_inside_the_hosts_own_sqlite_transaction_fails_in_time(tmp_path):
    history = Autocomplete(f"sqlite:///{tmp_path}/shop.db", commit_timeout=0.4)
    with history, closing(sqlite3.connect("shop.db")) as host:
        host.execute("BEGIN IMMEDIATE")

        async def run():
            waiting = asyncio.create_task(history.acommit("oak"))
            await asyncio.sleep(0.05)
            assert not waiting.done()  # And the loop runs meanwhile.
            await waiting

        for attempt in (lambda: history.commit("oak"), lambda: asyncio.run(run())):
            with pytest.raises(DatabaseUnavailableError, match="did not land"):
                attempt()
        host.commit()
        assert history.commit("oak").count == 1
