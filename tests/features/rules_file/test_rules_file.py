"""Rules as a TOML file: dumping, comparing and applying them."""

import re
from datetime import UTC, datetime
from pathlib import Path

import pytest

from autocomplete import Autocomplete, InvalidInputError, create_app, make_token, seeding
from tests.conftest import stored, texts
from tests.support.tenants import SECRET

RULES = """\
[collections.default]
kind = "searches"
matching = "folded"
blocks = [
    "frak",
    "say \\"no\\"",
]
exact_blocks = [
    "Oak bed",
]
allowed = [
    "frak oil",
]
synonyms = [
    ["shoe", "=>", "boot"],
    ["sofa", "couch"],
]
pins = [
    {text = "Oak sale", end = 2100-01-01T00:00:00Z},
]

[collections.default.settings]
matches = ["prefix", "word"]
phrases_from = "products"

[collections.products]
kind = "items"
matching = "exact"

[collections.products.settings]
private = false
"""


def test_a_dump_is_sorted_and_has_a_rule_on_each_line(history):
    history.create_collection("products", "exact", kind="items")
    history.configure(phrases_from="products", matches="word,prefix")
    history.block(['say "no"', "frak"])
    history.block("Oak bed", exact=True)
    history.allow("frak oil")
    history.set_synonyms([["sofa", "couch"], ["shoe", "=>", "boot"]])
    history.pin("Oak sale", end=datetime(2100, 1, 1, tzinfo=UTC))
    history.commit("oak desk")
    assert history.dump_rules() == RULES
    assert history.apply_rules(RULES) == []


def test_applying_makes_the_rules_equal_and_leaves_the_counts(history):
    history.commit_many({"oak desk": 3, "oak bed": 2, "oak sale": 1})
    history.configure(min_count=9)
    history.block("desk")
    history.allow("old")
    history.pin("oak desk")
    history.create_collection("tenant", private=True)
    before = history.dump_rules()
    planned = history.apply_rules(RULES, dry_run=True)
    assert history.dump_rules() == before
    assert history.apply_rules(RULES) == planned
    assert history.apply_rules(RULES, dry_run=True) == []
    assert texts(history.suggest("oak")) == ["oak sale", "oak desk"]
    assert stored(history) == {"oak desk": 3, "oak bed": 2, "oak sale": 1}
    assert history.collections()[2].settings["private"]
    history.apply_rules(before)
    assert history.dump_rules("default") + "\n" in before


def test_one_collections_rules_can_go_to_another(memory):
    memory.block("frak")
    memory.apply_rules(memory.dump_rules("default"), collection="copy")
    assert memory.blocks("copy") == memory.blocks()


@pytest.mark.parametrize(
    ("old", "new", "place"),
    [
        ('"frak",', '"frak"', r"line 6, column 5"),
        ('"frak",', "7,", r"collections.default.blocks: Entry 1"),
        ("allowed =", "alowed =", r'collections.default: .*Did you mean "allowed"'),
        ("matches =", "mathces =", r'collections.default.settings: .*Did you mean "matches"'),
        ('"sofa", "couch"', '"sofa"', r"collections.default.synonyms: Group 2"),
        ("00:00:00Z", "00:00:00", r"collections.default.pins: Entry 1: .*zone"),
        ('"folded"', '"exact"', r"collections.default: .*cannot be changed"),
        ('kind = "items"', 'kind = "searches"', r"collections.default: phrases_from must name"),
        ("private = false", "private = true", r"collections.default: .*is private"),
        ("collections.products", 'collections."no name"', r"collections.no name: "),
        (RULES, "", r"no table such as"),
    ],
)
def test_a_bad_file_names_the_place_and_changes_nothing(memory, old, new, place):
    before = memory.dump_rules()
    Path("rules.toml").write_text(RULES.replace(old, new))
    with pytest.raises(InvalidInputError, match=place):
        memory.apply_rules("rules.toml")
    assert memory.dump_rules() == before


def test_a_pin_on_an_item_waits_for_that_item(memory):
    rules = '[collections.products]\nkind = "items"\npins = ["D-1"]'
    assert "no such item" in memory.apply_rules(rules)[-1].warning
    memory.put_items([{"id": "D-1", "text": "Desk"}], "products")
    assert [each.warning for each in memory.apply_rules(rules)] == [None]
    assert '{id = "D-1"}' in memory.dump_rules()


def test_the_commands(cli):
    Path("rules.toml").write_bytes(b"\xef\xbb\xbf" + RULES.replace("\n", "\r\n").encode())
    cli("block", "old")
    assert cli("rules", "diff", "rules.toml", fails=True).endswith("1")
    printed = cli("rules", "apply", "rules.toml").splitlines()
    assert {
        '+ products: collection "products"',
        '~ default: setting matches: ["prefix"] -> ["prefix", "word"]',
        '- default: block "old"',
        '+ default: synonyms "shoe => boot"',
        '+ default: pin "Oak sale" {"end": "2100-01-01T00:00:00+00:00"}',
    } <= set(printed)
    assert cli("rules", "diff", "rules.toml") == ""
    assert cli("rules", "dump") == RULES


def test_the_command_asks_before_a_setting_deletes_sentences(cli):
    for each in ("oak", "elm", "ash"):
        cli("commit", each)
    Path("rules.toml").write_text("[collections.default.settings]\nmax_sentences = 1")
    refusal = cli("rules", "apply", "rules.toml", fails=True)
    assert re.search("deletes learned sentences for good: 2 of them.*--yes", refusal, re.S)
    assert "max_sentences" not in cli("rules", "dump")
    cli("rules", "apply", "rules.toml", stdin="y\n")
    assert "max_sentences = 1" in cli("rules", "dump")


def test_a_migration_applies_a_file_in_its_own_transaction(engine, url):
    Path("rules.toml").write_text(RULES)
    with engine.begin() as bind:
        seeding.upgrade_schema(bind)
        seeding.apply_rules(bind, "rules.toml")
    with pytest.warns(match="deletes"), pytest.raises(KeyError), engine.begin() as bind:
        seeding.apply_rules(bind, "[collections.default.settings]\nretention_days = 1")
        raise KeyError
    with Autocomplete(url) as history:
        assert history.dump_rules() == RULES
        assert {each.via for each in history.audit()} == {"migration"}


def test_a_tenant_reaches_only_their_own_rules():
    app = create_app(database_url="sqlite://", token_secret=SECRET)
    token = make_token(SECRET, ["acme", "new"], scope="admin")
    client, headers = app.test_client(), {"Authorization": f"Bearer {token}"}

    def apply(rules):
        return client.post("/admin/apply-rules", json={"rules": rules}, headers=headers)

    with app.extensions["autocomplete"] as history:
        history.create_collection("acme")
        history.create_collection("secret", kind="items")
        dumped = client.get("/admin/rules", headers=headers).json["rules"]
        assert dumped == history.dump_rules("acme")
        assert apply(dumped + 'blocks = ["a"]').json["changes"][0]["name"] == "a"
        assert apply("[collections.default]").status_code == 403
        assert apply(dumped + "settings.phrases_from = 'secret'").status_code == 403
        assert apply(dumped + "settings.audit_days = 1").status_code == 403
        assert apply("[collections.new]").status_code == 404
        Path("own.toml").write_text("[collections.acme]")
        assert apply("own.toml").status_code == 400  # It is never taken for a path.


def test_a_file_that_leaves_user_history_out_warns_of_what_that_erases(history):
    history.configure(user_history=5)
    history.commit("oak desk", user="ann")
    [change] = history.apply_rules("[collections.default]", dry_run=True)
    assert change.warning == "The lower value erases records for good: 1 of them at once."
