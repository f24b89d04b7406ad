"""Seeding through migrations, and living in a host's app."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from flask import Flask, abort, request
from sqlalchemy import StaticPool, create_engine, inspect

from autocomplete import Autocomplete, InvalidInputError, SchemaError, create_blueprint, seeding
from autocomplete.store import migrate
from tests.conftest import ROOT, host_address, pairs, stored, texts
from tests.support.processes import eventually


@pytest.fixture
def host_url(url):
    return host_address(url)


@pytest.fixture
def engine(host_url):
    made = create_engine(host_url)
    yield made
    made.dispose()


@pytest.fixture
def alembic(tmp_path, host_url, monkeypatch):
    shutil.copytree(ROOT / "docs/host", tmp_path, dirs_exist_ok=True)
    monkeypatch.setenv("DATABASE_URL", host_url)
    return lambda *arguments: subprocess.run(
        [sys.executable, "-m", "alembic", *arguments],
        capture_output=True,
        text=True,
        env=os.environ,
    )


def test_the_host_project_in_the_docs(alembic, serve, engine):
    assert alembic("upgrade", "head").returncode == 0
    assert alembic("check").returncode == 0  # Autogenerate leaves our tables alone.
    shop = serve(sys.executable, "-m", "flask", "--app", "shop", "run", "--port", "{port}")

    def suggested():
        return shop.request("GET", "/search/suggest?q=o&format=list")[1]

    assert "data-autocomplete" in shop.request("GET", "/")[1]
    assert suggested() == ["oak desk", "office chair", "outdoor rug"]
    assert shop.request("POST", "/search/commit", {"text": "outdoor rug"})[1]["count"] == 46
    assert alembic("downgrade", "-1").returncode == 0
    eventually(lambda: suggested() == ["outdoor rug"])
    shop.kill()
    assert alembic("downgrade", "base").returncode == 0
    assert set(inspect(engine).get_table_names()) <= {"alembic_version", "autocomplete_version"}


def test_a_failed_migration_leaves_nothing_and_the_hosts_op_still_works(alembic, engine):
    path = Path("migrations/versions/0001_add_the_search_box.py")
    body = """upgrade_schema()
    import sqlalchemy as sa
    from alembic import op
    from autocomplete.seeding import seed
    op.create_table("products", sa.Column("id", sa.Integer))
    seed(op.get_bind(), [(f"row {n}", 1) for n in range(1500)] + [("bad", -1)])"""
    path.write_text(path.read_text().replace("upgrade_schema()", body))
    assert "Row 1501: A count must be" in alembic("upgrade", "head").stderr
    assert set(inspect(engine).get_table_names()) <= {"alembic_version"}


def test_offline_mode_says_that_it_cannot(alembic):
    assert "cannot run in offline mode (--sql)" in alembic("upgrade", "head", "--sql").stderr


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
            change.load_one("oak").add("oak", learned=1)
            change.finish()
            raise InvalidInputError("on purpose")

        with pytest.raises(InvalidInputError):
            history._writer.change("default", fail)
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
