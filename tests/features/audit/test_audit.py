"""The audit trail: what it records, who may read it, and what it must not keep."""

import getpass
import inspect
import json
import time
from pathlib import Path
from types import SimpleNamespace

import pytest

from autocomplete import Autocomplete, InvalidInputError, clock, create_app, make_token, seeding
from tests.conftest import sql
from tests.support.tenants import SECRET, TOKENS

ITEM = {"id": "D-1", "text": "Desk"}
CHANGES = {
    "configure": ([], {"min_count": 2}),
    "set_count": (["oak", 9], {}),
    "set_data": (["oak", {"url": "/oak"}], {}),
    "edit": (["oak"], {"add_tags": "sale", "data": {"label": "New"}}),
    "set_results": ([{"oak": 3}], {}),
    "approve": (["elm"], {}),
    "unapprove": (["elm"], {}),
    "pin": (["oak"], {}),
    "unpin": (["oak"], {}),
    "block": (["frak"], {}),
    "unblock": (["frak"], {}),
    "allow": (["frak oil"], {}),
    "disallow": (["frak oil"], {}),
    "set_synonyms": ([[["sofa", "couch"]]], {}),
    "drop_tag": (["wood"], {}),
    "delete": (["oak"], {}),
    "import_file": (["a.txt"], {}),
    "replace_source": (["shop", {"rug": 2}], {}),
    "remove_source": (["shop"], {}),
    "forget": (["ann"], {}),
    "apply_rules": (["[collections.default.settings]\nmax_sentences = 1"], {}),
    "prune": ([], {}),
    "clear": ([], {}),
    "create_collection": (["products"], {"kind": "items"}),
    "put_items": ([[ITEM], "products"], {}),
    "replace_items": ([[ITEM, {"id": 2, "text": "Rug"}], "products"], {}),
    "remove_items": (["D-1", "products"], {}),
    "drop_collection": (["products"], {}),
}
"""Every method by which an admin changes something, in an order in which each has an effect."""
OTHERS = """acommit acting_as allowed audit blocks close collections commit commit_later commit_many
dump_rules explain export flush insight preview_settings recent record_pick remove_recent sentences
sources stats suggest suggest_sections synonyms tags visitor_data warm_up""".split()


def test_every_method_is_either_recorded_or_no_admins_change():
    methods = {name for name, _ in inspect.getmembers(Autocomplete, inspect.isfunction)}
    assert {name for name in methods if name[0] != "_"} == {*CHANGES, *OTHERS}


def test_each_change_gets_one_entry(history):
    history.configure(user_history=1)
    history.commit_many(["oak", "elm", "ash", {"text": "fir", "user": "ann"}], tags="wood")
    Path("a.txt").write_text("lamp\n")
    for name, (arguments, options) in CHANGES.items():
        getattr(history, name)(*arguments, **options)
    entries = history.audit()
    assert [each.action for each in reversed(entries)] == ["configure", *CHANGES]
    assert {(each.actor, each.via) for each in entries} == {(getpass.getuser(), "python")}
    assert history.audit("products", limit=2, offset=1) == entries[1:3]


def test_an_entry_has_the_value_before(history):
    history.replace_source("feed", {"Oak": 3})
    with history.acting_as("ann"):
        history.set_count("Oak", 9)
        history.configure(min_count=2, enabled=True)
        history.delete("oak")
    assert [(each.actor, each.detail) for each in reversed(history.audit())][1:] == [
        ("ann", {"text": "Oak", "before": {"count": 3}, "after": {"count": 9}}),
        ("ann", {"before": {"min_count": 1}, "after": {"min_count": 2}}),
        ("ann", {"text": "Oak", "before": {"count": 9}, "after": None}),
    ]


def test_what_changes_nothing_or_is_rolled_back_leaves_no_entry(history, engine):
    history.commit("oak")
    history.unblock("never blocked")
    history.delete("never stored")
    history.configure(min_count=1)
    with pytest.raises(InvalidInputError):
        history.configure(min_count=0)
    with pytest.raises(KeyError), engine.begin() as bind:
        seeding.block(bind, "frak")
        raise KeyError
    assert history.audit() == []


def test_a_long_job_has_one_entry_with_its_total(history):
    history.commit_many([f"a {n}" for n in range(1000)])
    history.commit_many([f"b {n}" for n in range(500)])
    history.approve([f"b {n}" for n in range(500)])
    history.clear()
    assert [each.detail for each in history.audit()] == [{"sentences": 1500}, {"sentences": 500}]


@pytest.mark.parametrize("edit", ["approve", "delete"])
@pytest.mark.parametrize("is_cleared", [False, True])
def test_it_keeps_nothing_that_forget_erases(history, url, edit, is_cleared):
    history.configure(min_visitors=3)
    history.commit_many(["my secret", "lamp"], visitor="visitor-7")
    history.commit("lamp", visitor="bob")
    getattr(history, edit)("my secret")
    history.approve("lamp")
    if is_cleared:
        history.clear()
    history.forget("visitor-7")
    table = repr(sql(url, "SELECT * FROM autocomplete_audit"))
    assert "secret" not in table and "visitor-7" not in table
    assert ("lamp" in table) != is_cleared
    assert any(each.detail.get("erased") for each in history.audit() if each.action == edit)
    assert history.forget("visitor-7") == 0


def test_deleted_personal_data_is_not_quoted(memory):
    memory.commit("kim@example.org")
    memory.delete("kim@example.org")
    assert [each.detail for each in memory.audit()] == [{"erased": True, "before": {"count": 1}}]


def test_entries_expire_also_in_a_dropped_collection(history, monkeypatch):
    history.configure(audit_days=2)
    history.create_collection("gone")
    history.drop_collection("gone")
    for days, kept in ((1, 3), (3, 2), (91, 0)):
        later = time.time() + days * clock.DAY
        monkeypatch.setattr(clock, "time", SimpleNamespace(time=lambda later=later: later))
        history.runtime.housekeeper.tidy()
        assert len(history.audit()) == kept


def test_a_command_is_recorded_for_the_system_user(cli):
    cli("block", "frak")
    [entry] = json.loads(cli("audit", "--json"))["entries"]
    assert (entry["actor"], entry["via"], entry["action"]) == (
        getpass.getuser(),
        "command",
        "block",
    )
    assert '{"blocks": [{"text": "frak", "exact": false}]}' in cli("audit")


def test_a_tenant_sees_only_their_own_collection_since_it_was_made(url):
    app = create_app(database_url=url, token_secret=SECRET, **TOKENS)
    client, tenant = app.test_client(), make_token(SECRET, "acme", scope="admin", user="ann")

    def call(token, path, **body):
        headers = {"Authorization": f"Bearer {token}"}
        return client.open(path, method="POST" if body else "GET", json=body, headers=headers)

    def seen(token):
        entries = call(token, "/admin/audit").json["entries"]
        return [(each["actor"], each["action"]) for each in entries]

    with app.extensions["autocomplete"]:
        operator = TOKENS["admin_token"]
        for path in ("create", "drop", "create"):
            call(operator, f"/admin/collections/{path}", collection="acme")
        call(operator, "/admin/pin", text="oak")
        call(TOKENS["commit_token"], "/set-data", text="oak", data={"url": "/"})
        call(tenant, "/admin/block", text="frak", collection="acme")
        assert seen(tenant) == [("ann", "block"), ("admin token", "create_collection")]
        assert seen(operator)[1] == ("commit token", "set_data") and len(seen(operator)) == 6
        assert call(tenant, "/admin/audit?collection=default").status_code == 403
