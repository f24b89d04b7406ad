"""Seeding through migrations, and living in a host's app."""

from pathlib import Path

import pytest
from flask import Flask, abort, request
from sqlalchemy import StaticPool, create_engine

from autocomplete import Autocomplete, InvalidInputError, SchemaError, create_blueprint, seeding
from autocomplete.core.housekeeping_schedule import HousekeepingSchedule
from autocomplete.db import migrate
from tests.conftest import pairs, stored, texts
from tests.support.processes import eventually


@pytest.mark.empty_database
def test_unseed_takes_back_exactly_what_seed_added(engine):
    Path("rows.csv").write_text("query,count\nOAK DESK,50\nlamp,5\n")
    with engine.begin() as connection:
        with pytest.raises(SchemaError, match="upgrade_schema"):
            seeding.seed(connection, {"a": 1})
        seeding.upgrade_schema(connection)
        seeding.seed(connection, [("lamp", 2)], collection="shop")
    with Autocomplete(engine) as history:
        with engine.begin() as connection:
            seeding.seed(connection, "rows.csv", collection="shop")
        history.commit("oak desk", "shop", count=3)
        assert stored(history, "shop") == {"OAK DESK": 53, "lamp": 7}
        with engine.begin() as connection:
            seeding.unseed(connection, Path("rows.csv"), collection="shop")
        eventually(lambda: pairs(history.suggest("", 3, "shop")) == [("oak desk", 3), ("lamp", 2)])


def test_blocks_pins_and_settings_from_a_migration_are_reversible(engine):
    with Autocomplete(engine) as history:
        history.configure(min_count=2)
        history.commit_many([("bad desk", 9), ("oak", 4), ("elm", 2)])
        with engine.begin() as connection:
            seeding.block(connection, ["bad"])
            seeding.pin(connection, "sale")
            seeding.configure(connection, min_count=3)
        eventually(lambda: texts(history.suggest("")) == ["sale", "oak"])
        with engine.begin() as connection:
            seeding.unconfigure(connection, min_count=3)
            seeding.unpin(connection, "sale")
            seeding.unblock(connection, ["bad"])
        eventually(lambda: texts(history.suggest("")) == ["bad desk", "oak", "elm"])
        assert history.collections()[0].settings["min_count"] == 2


def test_seed_revisions_for_admins_without_alembic(cli, url):
    awkward = 'it\'s """ \\ {x}'
    Path("one.tsv").write_text(f"oak desk\t5\n{awkward}\t2\n")
    Path("two.txt").write_text("oak desk\n")
    for name in ("one", "0002"):
        cli("db", "seed", name, "--from", "one.tsv" if name == "one" else "two.txt")
    Path("one.tsv").unlink()
    assert "    'oak desk': 5,\n" in Path("seeds/seed_one.py").read_text()
    for _ in range(2):
        cli("db", "upgrade", database_url=url)
    assert cli("db", "current", database_url=url).splitlines() == [
        f"{migrate.revisions()[-1]} (head)",
        "seed_0002 (applied)",
        "seed_one (applied)",
    ]
    with Autocomplete(url) as history:
        history.commit("oak desk")
        assert stored(history) == {"oak desk": 7, awkward: 2}
        cli("db", "downgrade", "one", database_url=url)
        assert stored(history) == {"oak desk": 2}
        cli("db", "downgrade", "0002", database_url=url)  # The seed, not the schema's revision.
        assert stored(history) == {"oak desk": 1}
    assert "not applied" in cli("db", "downgrade", "one", database_url=url, fails=True)


def test_a_blueprint_is_a_good_guest(engine, memory):
    app = Flask("host")
    app.add_url_rule("/", "home", lambda: "host's home")
    app.add_url_rule("/admin/", "admin", lambda: "host's admin")
    app.register_error_handler(404, lambda _: ("host's 404", 404))
    app.register_error_handler(401, lambda _: ("host's 401", 401))
    app.before_request(lambda: abort(401) if "deny" in request.values else None)
    probe = "PRAGMA journal_mode" if engine.name == "sqlite" else "SHOW lock_timeout"

    def state():
        with engine.connect() as connection:
            return connection.exec_driver_sql(probe).scalar(), connection.get_isolation_level()

    before = state()
    with Autocomplete(engine) as history:
        app.register_blueprint(create_blueprint(history), url_prefix="/<shop>/search")
        app.register_blueprint(create_blueprint(memory, "second"))
        client = app.test_client()
        assert client.post("/a/search/commit", data={"text": "oak"}).json["count"] == 1
        assert client.get("/a/search/suggest?q=o&format=list").json == ["oak"]
        assert client.get("/suggest?q=o&format=list").json == []
        assert client.get("/suggest").json["error"]["code"] == "bad_request"
        assert client.get("/suggest?q=o&deny").text == "host's 401"
        pages = [client.get(path).text for path in ("/", "/admin/", "/a/search/nothing")]
        assert pages == ["host's home", "host's admin", "host's 404"]
        assert state() == before
    assert state() == before  # Closing did not dispose of the engine.


def test_a_hosts_autocommit_engine_still_gets_transactions(host_url):
    engine = create_engine(host_url, isolation_level="AUTOCOMMIT")
    with Autocomplete(engine) as history:

        def fail(change):
            change.load(["oak"])["oak"].learned = 1
            change.write(HousekeepingSchedule())
            raise InvalidInputError("on purpose")

        with pytest.raises(InvalidInputError):
            history.runtime.writer.change("default", fail)
        assert history.commit("oak").count == 1
    engine.dispose()


def test_a_hosts_engine_in_memory():
    with pytest.raises(InvalidInputError, match="each thread"):
        Autocomplete(create_engine("sqlite://"))
    engine = create_engine(
        "sqlite://", poolclass=StaticPool, connect_args={"check_same_thread": False}
    )
    with Autocomplete(engine) as history:
        assert history.commit("oak").count == 1
    engine.dispose()


def test_synonyms_and_allowed_words_unwind_in_order(history, engine):
    history.set_synonyms([["tv", "television"]])
    with engine.begin() as connection:
        seeding.set_synonyms(connection, [["sofa", "couch"]])
        seeding.set_synonyms(connection, [["rug", "carpet"]])
        seeding.allow(connection, "moby dick")
    assert (history.synonyms(), history.allowed()) == ([["rug", "carpet"]], ["moby dick"])
    for left in (["sofa", "couch"], ["tv", "television"], ["tv", "television"]):
        with engine.begin() as connection:
            seeding.unset_synonyms(connection)
            seeding.disallow(connection, "moby dick")
        assert (history.synonyms(), history.allowed()) == ([left], [])
