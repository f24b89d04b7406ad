"""Counts that features must get right in combination. The model test mixes them at random."""

import io
import json
from datetime import UTC, datetime
from pathlib import Path
from types import SimpleNamespace

import pytest

from autocomplete import Autocomplete, clock, create_app, make_token, runtime, seeding
from autocomplete.cli import main
from autocomplete.features.contributions import imports
from tests.conftest import rows, sql, stored, texts
from tests.support.tenants import SECRET

DAY = 86_400


@pytest.fixture(autouse=True)
def time(monkeypatch):
    """The time of day, which stands still until a test moves it."""
    now = SimpleNamespace(seconds=1_800_000_000)
    monkeypatch.setattr(clock, "time", SimpleNamespace(time=lambda: now.seconds))
    monkeypatch.setattr(runtime, "CHECK_SECONDS", 3600)
    return now


@pytest.fixture
def pass_days(time, history):
    def pass_days(days):
        time.seconds += days * DAY
        history.runtime.housekeeper.tidy()

    return pass_days


@pytest.fixture
def migrate(engine):
    """Call a function of `seeding` in a transaction of its own."""

    def migrate(function, *arguments, **options):
        with engine.begin() as connection:
            function(connection, *arguments, **options)

    return migrate


def write(name, content):
    Path(name).write_text(content)
    return name


def lamp(history, collection="default"):
    return history.explain("lamp", collection).sentence


def export(history, collection="default"):
    history.export(out := io.StringIO(), collection)
    return out.getvalue()


def remove_receipts(url):
    """Leave the seeds as an earlier release would have."""
    sql(url, "UPDATE autocomplete_imports SET digest = 'unrecorded seeds', reading = '[]'")
    sql(url, "DELETE FROM autocomplete_contributions")


BY_ANN = "query,who\n" + "lamp,ann\n" * 5


@pytest.mark.parametrize("has_receipts", [True, False])
def test_unseed_takes_only_what_the_cap_admitted(history, migrate, url, has_receipts):
    history.configure(max_per_visitor=1, min_visitors=4)
    migrate(seeding.seed, write("log.csv", BY_ANN), visitor_column="who")
    if not has_receipts:
        remove_receipts(url)
    history.commit_many([("lamp", 1, who) for who in ("bob", "cy", "eve")])
    migrate(seeding.unseed, "log.csv", visitor_column="who")
    assert (lamp(history).count, lamp(history).visitors) == (3, 3)
    assert history.visitor_data("ann") == []
    migrate(seeding.seed, "log.csv", visitor_column="who")
    assert (lamp(history).count, lamp(history).hidden_by) == (4, None)


def test_unseed_leaves_the_commit_that_had_used_up_the_cap(history, migrate):
    history.configure(max_per_visitor=1)
    history.commit("lamp", visitor="ann")
    migrate(seeding.seed, write("log.csv", BY_ANN), visitor_column="who")
    migrate(seeding.unseed, "log.csv", visitor_column="who")
    assert (lamp(history).count, lamp(history).visitors) == (1, 1)


@pytest.mark.parametrize("has_receipts", [True, False])
@pytest.mark.parametrize("remove", ["forget", "delete"])
def test_unseed_takes_nothing_that_is_gone_already(history, migrate, url, remove, has_receipts):
    history.configure(max_per_visitor=9)
    migrate(seeding.seed, write("log.csv", BY_ANN), visitor_column="who")
    if not has_receipts:
        remove_receipts(url)
    history.forget("ann") if remove == "forget" else history.delete("lamp")
    history.commit("lamp", count=2, visitor="bob")
    migrate(seeding.unseed, "log.csv", visitor_column="who")
    assert stored(history) == {"lamp": 2}


def test_unseed_does_not_depend_on_settings_that_changed_meanwhile(history, migrate):
    history.configure(ignore_personal_data=True)
    migrate(seeding.seed, {"kim@example.org": 2}, learned=True)
    history.configure(ignore_personal_data=False)
    history.commit("kim@example.org")
    migrate(seeding.unseed, {"kim@example.org": 2}, learned=True)
    assert stored(history) == {"kim@example.org": 1}


def test_unseed_of_other_rows_takes_nothing(history, migrate):
    history.replace_source("shop", {"lamp": 10})
    migrate(seeding.seed, {"lamp": 5, "rug": 2})
    migrate(seeding.unseed, {"lamp": 7})
    assert stored(history) == {"lamp": 15, "rug": 2}
    migrate(seeding.unseed, {"lamp": 5, "rug": 2})
    assert stored(history) == {"lamp": 10}


def test_a_seed_revision_says_that_it_leaves_the_visitors_out(capsys):
    options = ["--from", write("log.csv", BY_ANN), "--visitor-column", "who"]
    with pytest.raises(SystemExit):
        main(["db", "seed", "log", *options])
    assert "only the number" in capsys.readouterr().err
    assert "ann" not in Path("seeds/seed_log.py").read_text()


def test_correcting_an_import_takes_only_what_the_cap_admitted(history):
    history.configure(max_per_visitor=1)
    Path("log.csv").write_text(BY_ANN + "café,ann\n", "utf-8")
    history.import_file("log.csv", visitor_column="who", encoding="latin-1")
    history.commit_many([("lamp", 1, "bob"), ("lamp", 1, "cy")])
    history.import_file("log.csv", visitor_column="who")
    assert stored(history) == {"lamp": 3, "café": 1}
    assert lamp(history).visitors == 3


def test_rows_with_visitors_keep_their_data_and_their_order(history):
    path = write("log.csv", "query,who,results,link\nlamp,,0,/old\nlamp,ann,12,/new\n")
    history.import_file(path, visitor_column="who", data_columns="link", count_column="none")
    assert (lamp(history).data, lamp(history).results) == ({"link": "/new"}, 12)


def test_the_bulk_path_of_an_import_writes_the_same_rows(history, url, monkeypatch):
    lines = ["Oak\t3", "elm\t1", "elm\t2", "lamp\t4", f"big\t{2**53 - 1}", "Ünï\t1"]
    path = write("searches.tsv", "\n".join(lines))

    def imported(name):
        history.create_collection(name)
        history.commit("lamp", name)
        report = history.import_file(path, name)
        query = "SELECT * FROM autocomplete_sentences WHERE collection = :name ORDER BY key"
        return report, history.stats(name), [row[1:] for row in sql(url, query, name=name)]

    in_bulk = imported("bulk")
    monkeypatch.setattr(imports, "_split_off_new_seeded_rows", lambda change, rows: ([], rows))
    assert imported("one-by-one") == in_bulk


@pytest.mark.parametrize(("order", "between"), [("ab", 5), ("ba", 0)])
def test_a_forgotten_report_never_comes_back(history, order, between):
    history.configure(max_per_visitor=9)
    history.commit("lamp", results=7)
    history.commit("lamp", visitor="a", results=0)
    history.commit("lamp", visitor="b", results=5)
    for visitor, results in zip(order, (between, 7), strict=True):
        history.forget(visitor)
        assert lamp(history).results == results


def test_many_visitors_reports_neither_grow_the_row_nor_push_out_an_admins(history, url):
    history.configure(max_per_visitor=1)
    history.set_count("lamp", 1)
    history.set_results({"lamp": 7})
    bots = [f"bot {number}" for number in range(30)]
    history.commit_many({"text": "lamp", "visitor": bot, "results": 0} for bot in bots * 2)
    [(details,)] = sql(url, "SELECT details FROM autocomplete_sentences")
    assert len(json.loads(details)["reports"]) == 9
    for bot in bots:
        history.forget(bot)
    assert lamp(history).results == 7


def test_a_visit_expires_as_a_whole(history, pass_days, url):
    history.configure(max_per_visitor=9)
    history.commit("lamp", visitor="bob")
    history.commit("lamp", count=3, visitor="ann", tags="office", typed="xq")
    pass_days(20)
    history.commit_many([("lamp", 1, "ann"), ("rug", 1, "ann")])
    history.commit("rug", visitor="cy", tags="home")
    pass_days(20)
    history.forget("ann")
    assert (lamp(history).count, lamp(history).tags) == (1, {})
    assert history.insight(days=90).unanswered == []
    pass_days(20)
    assert rows(url, "visits") == 0


def test_a_delete_removes_the_record_of_an_unanswered_text_that_has_aged_out(
    history, pass_days, url
):
    """The key of such a row holds the sentence."""
    history.configure(max_per_visitor=9)
    history.commit("lamp", visitor="ann", typed="xq")
    for _ in range(5):
        pass_days(20)
        history.commit("lamp", visitor="ann", typed="la")
    history.commit("lamp shade", visitor="ann")
    history.delete("lamp")
    assert sql(url, "SELECT key FROM autocomplete_visits") == [("lamp shade",)]


def test_an_export_with_a_tag_above_the_total_is_imported(history):
    """Release 1.1 could write this."""
    line = {"text": "lamp", "count": 1, "learned": 1, "tag_counts": {"office": {"learned": 3}}}
    history.import_file(write("old.jsonl", json.dumps(line, separators=(",", ":"))))
    assert (lamp(history).count, lamp(history).tags) == (1, {"office": 1})


@pytest.mark.parametrize("count", [100, 103])
def test_a_source_gives_a_dropped_tag_its_whole_count_again(history, count):
    history.replace_source("shop", [{"text": "lamp", "count": 100, "tags": "office"}])
    history.drop_tag("office")
    history.replace_source("shop", [{"text": "lamp", "count": count, "tags": "office"}])
    assert (lamp(history).count, lamp(history).tags) == (count, {"office": count})


@pytest.mark.parametrize("order", ["ab", "ba"])
def test_a_report_stands_while_any_source_makes_it(history, order):
    history.commit("lamp")
    for name in "ab":
        history.replace_source(name, [{"text": "lamp", "results": 0}])
    for name, reason in zip(order, ("no_results", None), strict=True):
        history.remove_source(name)
        assert lamp(history).hidden_by == reason


@pytest.mark.parametrize(("count", "changed", "removed"), [(5, 103, None), (500, 503, 400)])
def test_a_source_keeps_its_part_of_a_count_that_is_set(history, count, changed, removed):
    history.replace_source("shop", {"lamp": 100})
    history.set_count("lamp", count)
    assert history.replace_source("shop", {"lamp": 100}).unchanged == 1
    assert lamp(history).count == count
    history.replace_source("shop", {"lamp": 103})
    assert lamp(history).count == changed
    history.remove_source("shop")
    assert stored(history).get("lamp") == removed


def test_a_replacement_reports_the_rows_that_it_skips_or_merges(memory, cli):
    done = memory.replace_source("shop", [("lamp", 1), ("Lamp", 2), ("rug", 0)])
    assert (done.added, done.merged, done.skipped) == (1, 1, 1)
    path = write("shop.csv", "query,count\nlamp,1\nLamp,2\nrug,0\n")
    said = "1 added, 0 changed, 0 removed, 0 unchanged, 1 merged, 1 skipped (a count of zero: 1)."
    assert said in cli("import", path, "--source", "shop")


def test_an_export_keeps_the_order_under_a_half_life_that_was_set_later(history, pass_days):
    history.commit("lamp", count=100)
    pass_days(300)
    history.commit_many({"lamp": 1, "rug": 20})
    history.configure(half_life_days=7)
    history.create_collection("copy", half_life_days=7)
    history.import_file(write("all.jsonl", export(history)), "copy")
    assert texts(history.suggest("", collection="copy")) == ["rug", "lamp"]
    assert history.sentences("copy") == history.sentences()


def test_each_hidden_sentence_is_in_the_one_list_that_its_reason_names(history):
    history.configure(min_count=2)
    history.commit_many(["rare", "rare rude", {"text": "empty rude", "count": 2, "results": 0}])
    history.block("rude")
    history.pin("later", start=datetime(2100, 1, 1, tzinfo=UTC))

    def as_list(**query):
        return {each.text: each.hidden_by for each in history.sentences(**query).sentences}

    assert as_list(only="waiting") == {"rare": "min_count"}
    assert as_list(only="pinned") == {"later": "min_count"}
    assert as_list(only="blocked") == {"rare rude": "block", "empty rude": "block"}
    assert as_list(only="no_results") == {}
    assert as_list(hidden=True) == as_list()
    assert (history.stats().below_threshold, history.stats().no_results) == (1, 0)


def private_ones(history):
    return [each.name for each in history.collections() if each.settings["private"]]


@pytest.mark.parametrize("named_by", ["a process", "the environment"])
def test_a_migration_makes_collections_from_the_template(
    history, url, migrate, monkeypatch, named_by
):
    history.create_collection("template", private=True)
    history.block("rude", "template")
    if named_by == "a process":
        Autocomplete(url, new_collections_from="template").close()
    else:
        monkeypatch.setenv("AUTOCOMPLETE_NEW_COLLECTIONS_FROM", "template")
    migrate(seeding.seed, {"lamp": 1}, "acme")
    migrate(seeding.pin, "sale", "beta")
    migrate(seeding.create_collection, "codes", "exact")
    assert private_ones(history) == ["acme", "beta", "codes", "template"]
    assert history.collections()[2].matching == "exact"
    assert texts(history.blocks("acme")) == ["rude"]


def test_a_seed_revision_follows_the_template_of_the_config_file(cli):
    config = write("settings.toml", 'new_collections_from = "template"')
    cli("collections", "create", "template", "private=true")
    cli("db", "seed", "one", "--from", write("a.txt", "lamp\n"), "--collection", "acme")
    cli("db", "upgrade", "--config", config)
    assert "acme\tmatching=folded private=true" in cli("collections", "list")


def test_a_tenant_makes_its_collection_from_the_template():
    settings = {"token_secret": SECRET, "admin_token": "admin", "new_collections_from": "template"}
    app = create_app(database_url="sqlite://", **settings)

    def create(name, token):
        body = {"collection": name, "settings": {"min_count": 2}}
        headers = {"Authorization": f"Bearer {token}"}
        return app.test_client().post("/admin/collections/create", json=body, headers=headers)

    with app.extensions["autocomplete"] as history:
        history.create_collection("template", "exact", private=True)
        assert create("acme", make_token(SECRET, "acme", scope="admin")).status_code == 200
        assert create("help", "admin").status_code == 200
        assert private_ones(history) == ["acme", "template"]
        acme = history.collections()[0]
        assert (acme.matching, acme.settings["min_count"]) == ("exact", 2)
