"""Against the real release 1.2: its programs keep working, and its data opens whole.

Today's code may add fields and migrations, so the tests compare only what that release knows.
"""

import io
import json
from datetime import UTC, datetime
from pathlib import Path
from subprocess import CalledProcessError

import pytest
from sqlalchemy import NullPool, create_engine

from autocomplete import Autocomplete, UnknownCollectionError, create_app, seeding
from tests.conftest import ROOT, host_address, pairs, sql, stored, texts
from tests.support.release import json_lines, known_to, lost_facts, run_today, with_unset_defaults

FILL_1_1, FILL, DESCRIBE, SURFACE = (
    ROOT / "tests/system" / name
    for name in ("fill_1_1.py", "fill_1_2.py", "describe_1_1.py", "surface.py")
)

BEFORE_THE_GUARD = """
import sys
from autocomplete import Autocomplete, seeding

with Autocomplete(sys.argv[1]) as history:
    history.create_collection("books")
    history.create_collection("closed", private=True)
    for name in ("default", "books"):
        history.commit_many(["once", "kim@example.org"], name, visitor="ann")
    history.commit("deleted")
    history.set_count("old offer", 3)
    history.approve(["once", "deleted"])
    history.block(["deleted", "lee@example.org", "frak"], exact=True)
    history.set_count("pat@example.org", 1)
    history.delete("pat@example.org")
    history.delete("deleted")
    history.delete("old offer")
    with history.runtime.database.engine.begin() as connection:
        seeding.configure(connection, "strict", min_visitors=2)
    history.commit_many(["twice", "spam"], "strict", visitor="ann", tags="adult")
    history.commit("twice", "strict", visitor="bob")
"""


@pytest.fixture
def old_cli(release_1_2):
    """Runs a command of release 1.2 on the database at a URL, and gives its output."""
    return lambda url, *words: release_1_2.run("-m", "autocomplete", "--database-url", url, *words)


def fill(release, url):
    for script in (FILL_1_1, FILL):
        release.run(script, url)


def exported(history, collection="default"):
    history.export(out := io.StringIO(), collection)
    return json_lines(out.getvalue())


def test_every_public_name_is_still_there(release_1_2):
    before = release_1_2.run(SURFACE)
    assert len(set(before.splitlines())) > 5000
    assert lost_facts(before, run_today(SURFACE)) == []


@pytest.mark.empty_database
def test_what_it_stored_opens_whole_and_can_be_changed(release_1_2, old_cli, url, cli):
    fill(release_1_2, url)
    today = datetime.now(UTC).date()
    before = with_unset_defaults(json.loads(release_1_2.run(DESCRIBE, url, today)))
    trail = json.loads(old_cli(url, "audit", "--json", "--limit", 1000))
    assert sql(url, "SELECT version_num FROM autocomplete_version") == [("0013",)]
    assert len(before["products"]["export"]) == 4
    assert len(trail["entries"]) > 30

    assert known_to(before, json.loads(run_today(DESCRIBE, url, today))) == before
    assert json.loads(cli("audit", "--json", "--limit", 1000, database_url=url)) == trail
    with Autocomplete(url, visitor_secret="secret", new_collections_from="template") as history:
        assert history.record_pick("D-2", "products", visitor="ann").count == 8  # She is capped.
        assert history.forget("ann", "products") == 1
        assert [each.id for each in history.suggest("", 10, "products")] == ["B-1", "D-1", "D-2"]
        assert pairs(history.suggest("o", 2)) == [("overcoat", 2), ("once", 1)]
        with pytest.raises(UnknownCollectionError, match="permanently"):
            history.commit("lamp", "retired")


@pytest.mark.parametrize(("name", "kind"), [("shop", "searches"), ("products", "items")])
def test_its_exports_and_copies_import_whole(release_1_2, old_cli, history, name, kind):
    fill(release_1_2, old_url := "sqlite:///old.db")
    old = json_lines(old_cli(old_url, "export", "--collection", name))
    shown = old_cli(old_url, "suggest", "", "--limit", 10, "--collection", name).splitlines()
    Path("copy").write_text(old_cli(old_url, "export", "--format", "copy", "--collection", name))
    history.create_collection("copy", kind=kind)
    history.import_file("copy", "copy")
    assert len(old) >= 4
    assert known_to(old, exported(history, "copy")) == old
    assert sorted(each.text for each in history.suggest("", 10, "copy")) == sorted(shown)
    for format in ("csv", "tsv"):
        text = old_cli(old_url, "export", "--format", format, "--collection", name)
        Path(f"old.{format}").write_text(text)
        history.create_collection(format, kind=kind)
        history.import_file(f"old.{format}", format)
        assert stored(history, format).keys() == {row["text"] for row in old if row["count"]}


@pytest.mark.empty_database
def test_its_rules_file_fits_its_database_and_makes_the_same_rules(release_1_2, old_cli, url):
    fill(release_1_2, url)
    rules = old_cli(url, "rules", "dump")
    with Autocomplete(url) as upgraded, Autocomplete("sqlite://") as new:
        assert upgraded.apply_rules(rules) == []
        new.apply_rules(rules)
        new.put_items([{"id": "B-1", "text": "Bench"}], "products")
        assert [change.name for change in new.apply_rules(rules)] == ["B-1"]
        # Such a file does not say which collections were public, so they are not published.
        for name in ("closed", "logs", "long", "shop"):
            new.configure(name, private=False)
        assert new.dump_rules() == upgraded.dump_rules()


@pytest.mark.empty_database
def test_seed_revisions_that_it_applied_roll_back_and_apply_again(old_cli, url, cli):
    Path("rich.csv").write_text("query,count,tags,url,results\nrug,7,home,/rug,2\nlamp,1,home,,\n")
    Path("log.txt").write_text("vase\nvase\nlamp\n")
    Path("items.csv").write_text("id,title,count\nD-1,Oak desk,9\n")
    old_cli(url, "collections", "create", "products", "--kind", "items")
    old_cli(url, "db", "seed", "a", "--from", "rich.csv", "--tags", "new")
    old_cli(url, "db", "seed", "b", "--from", "log.txt", "--learned")
    old_cli(url, "db", "seed", "c", "--from", "rich.csv", "--source", "feed")
    items = "--from", "items.csv", "--kind", "items", "--collection", "products"
    old_cli(url, "db", "seed", "d", *items)
    assert old_cli(url, "db", "upgrade").count("Applied") == 4
    old_cli(url, "commit", "lamp", "--count", "2")
    before = json_lines(old_cli(url, "export"))
    for line in before:  # A learned row is dated when its seed is applied.
        line.pop("used_at", None)
        line.pop("created_at", None)

    assert "Applied" not in cli("db", "upgrade", database_url=url)
    for name in "dcba":
        cli("db", "downgrade", name, database_url=url)
    with Autocomplete(url) as history:
        assert pairs(history.suggest("", 10)) == [("lamp", 2)]
        assert stored(history) == {"lamp": 2}
        assert stored(history, "products") == {}

    assert cli("db", "upgrade", database_url=url).count("Applied") == 4
    with Autocomplete(url) as history:
        assert known_to(before, exported(history)) == before
        assert stored(history, "products") == {"Oak desk": 9}


@pytest.mark.empty_database
def test_the_upgrade_keeps_what_was_public_and_shown_except_sensitive_texts(release_1_2, url, cli):
    release_1_2.run("-c", BEFORE_THE_GUARD, url)
    assert "stay public, with private=false: books, strict." in cli(
        "db", "upgrade", database_url=url
    )
    app = create_app(database_url=url)

    def suggest(name):
        query = {"q": "", "collection": name, "format": "list", "limit": 10}
        stranger = {"REMOTE_ADDR": "203.0.113.9"}
        return app.test_client().get("/suggest", query_string=query, environ_overrides=stranger)

    with app.extensions["autocomplete"] as history:
        assert suggest("default").json == suggest("books").json == ["once"]
        assert suggest("closed").status_code == 404
        assert stored(history) == {"once": 1, "kim@example.org": 1}
        assert texts(history.sentences(only="waiting").sentences) == ["kim@example.org"]
        trail = repr(history.audit())
        assert "deleted" not in trail and "old offer" in trail
        assert "@example.org" not in trail and "frak" in trail
        history.delete("once")
        assert "once" not in repr(history.audit())

        # Rolling its setting back hands the collection to the guard, and shows nothing new.
        with create_engine(host_address(url), poolclass=NullPool).begin() as connection:
            seeding.unconfigure(connection, "strict", min_visitors=2)
        history.runtime.registry.sync("strict")
        assert history.collections()[3].settings["min_visitors"] is None
        assert suggest("strict").json == ["twice"]
        assert history.suggest("", collection="strict", tags="adult") == []


@pytest.mark.empty_database
def test_it_refuses_the_new_schema_and_opens_it_after_a_downgrade(old_cli, url, cli):
    cli("collections", "create", "books", "private=false", "guard=false", database_url=url)
    cli("commit", "lamp", "--visitor", "ann", "--tags", "home", database_url=url)
    with pytest.raises(CalledProcessError):
        old_cli(url, "suggest", "l")
    cli("db", "downgrade", "0013", database_url=url)
    assert old_cli(url, "suggest", "l", "--tags", "home") == "lamp\n"
    assert old_cli(url, "commit", "rug", "--collection", "books") == "rug\t1\n"
