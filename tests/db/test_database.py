"""The schema's life: migrating, refusing, backing up and copying."""

import io
import sqlite3
import subprocess
import time
from contextlib import closing
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import inspect, make_url, text

from autocomplete import Autocomplete, DatabaseUnavailableError, InvalidInputError, SchemaError
from autocomplete.core import collection_rows, housekeeping
from autocomplete.db import migrate, schema
from autocomplete.db.database import Database
from autocomplete.db.deadline import Deadline
from tests.conftest import SAMPLES, pairs, stored
from tests.support import postgres
from tests.support.processes import free_port


def shape(connection):
    found = inspect(connection)
    tables = set(found.get_table_names()) - {schema.VERSION_TABLE}
    listing = {
        "sqlite": "SELECT tbl_name, sql FROM sqlite_master WHERE type = 'index'",
        "postgresql": "SELECT tablename, indexdef FROM pg_indexes"
        " WHERE schemaname = current_schema()",
    }
    indexes = connection.exec_driver_sql(listing[connection.dialect.name]).all()
    return {
        table: (
            {c["name"]: (repr(c["type"]), c["nullable"]) for c in found.get_columns(table)},
            found.get_pk_constraint(table)["constrained_columns"],
            sorted(
                made.replace('"', "").replace("!=", "<>")
                for owner, made in indexes
                if owner == table and "_pkey" not in made  # A renamed table keeps that name.
            ),
        )
        for table in tables
    }


@pytest.mark.filterwarnings("ignore:.*expression-based index")  # `shape` compares that one.
def test_the_migrations_build_the_declared_schema_and_go_down_again(url):
    with Database(url) as database, database.exclusive() as tx:
        migrate.upgrade(tx)
        context = MigrationContext.configure(
            tx.connection, opts={"version_table": schema.VERSION_TABLE}
        )
        assert compare_metadata(context, schema.metadata) == []
        migrated = shape(tx.connection)
        migrate.downgrade(tx, "base")
        assert shape(tx.connection) == {}
        schema.metadata.create_all(tx.connection)
        assert shape(tx.connection) == migrated


@pytest.mark.empty_database
def test_an_older_and_a_newer_database_each_get_advice(url):
    advice = pytest.raises(SchemaError, match="autocomplete db upgrade")
    with Autocomplete(url, auto_migrate=False) as early, advice:
        early.commit("oak")
    Autocomplete(url).close()
    Autocomplete(url, auto_migrate=False).close()
    with Database(url) as database, database.exclusive() as tx:
        tx.connection.execute(text("UPDATE autocomplete_version SET version_num = '9999'"))
    with pytest.raises(SchemaError, match=r"newer than this code.*Upgrade the"):
        Autocomplete(url)


@pytest.mark.parametrize("revision", migrate.revisions())
@pytest.mark.slow
def test_a_downgrade_to_base_asks_first_at_every_revision(url, cli, revision):
    cli("commit", "keep me", database_url=url)
    cli("db", "downgrade", revision, database_url=url)
    assert "--yes" in cli("db", "downgrade", "base", database_url=url, fails=True)
    assert cli("suggest", "k", database_url=url) == "keep me\n"


def test_a_backup_can_be_made_ahead_of_an_upgrade(cli):
    cli("commit", "keep me")
    cli("db", "downgrade", "0001")
    cli("db", "backup", "before.db")
    assert cli("db", "current").startswith("0001")
    assert cli("suggest", "k", database_url="sqlite:///before.db") == "keep me\n"


def test_a_backup_is_as_private_as_its_database(cli, tmp_path):
    cli("commit", "oak")
    (tmp_path / "autocomplete.db").chmod(0o600)
    cli("db", "backup", "backup.db")
    assert (tmp_path / "backup.db").stat().st_mode & 0o777 == 0o600


def test_a_file_that_is_no_database_is_left_alone(tmp_path):
    (path := tmp_path / "notes.txt").write_text("my notes\n" * 200)
    with (
        Autocomplete(f"sqlite:///{path}") as history,
        pytest.raises(DatabaseUnavailableError, match="not a database"),
    ):
        history.commit("oak")
    assert path.read_text() == "my notes\n" * 200
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    "address",
    [
        "postgres://ann:hunter2@127.0.0.1:{port}/x",
        "postgresql://127.0.0.1:{port}/x?password=hunter2",
        "postgresql://ann:x@hunter2@127.0.0.1:{port}/x",
        "postgresql://ann:hunter2@127.0.0.1:port/x",
        "mysql://ann:hunter2@127.0.0.1:{port}/x",
        "hunter2",
        "sqlite:////no/such/folder/x.db",
    ],
)
def test_an_unusable_url_gives_a_clear_error_without_the_password(address, caplog):
    with (
        pytest.raises((DatabaseUnavailableError, InvalidInputError)) as raised,
        Autocomplete(address.format(port=free_port()), commit_timeout=1) as history,
    ):
        history.commit("oak")
    assert "hunter2" not in str(raised.value) + caplog.text


def test_a_read_only_database_suggests_and_refuses_commits(url):
    with Autocomplete(url) as history:
        history.commit("oak")
    if url.startswith("sqlite"):
        url = url.replace("///", "///file:") + "?mode=ro&uri=true"
    else:
        options = f"{make_url(url).query.get('options', '')} -cdefault_transaction_read_only=on"
        url = make_url(url).update_query_dict({"options": options})
    with Autocomplete(url, commit_timeout=1) as history:
        with pytest.raises(DatabaseUnavailableError, match=r"read-?only.*did not land"):
            history.commit("oak")
        assert pairs(history.suggest("o")) == [("oak", 1)]


def dump(url):
    with Autocomplete(url) as history:
        for each in history.collections():
            history.export(out := io.StringIO(), each.name)
            yield each, out.getvalue(), history.blocks(each.name), history.stats(each.name)


@pytest.mark.slow
def test_backup_and_copy_carry_everything_there_and_back(cli, postgres_server):
    with (
        Autocomplete("sqlite:///live.db") as history,
        postgres.new_database(postgres_server) as there,
    ):
        history.create_collection("shop", "exact", min_visitors=2)
        history.commit("Oak ", "shop", visitor="ann", idempotency_key="k")
        history.commit_many([f"row {n}" for n in range(1000)])
        history.pin("é")
        history.block("bad")
        cli("db", "backup", "copy.db", database_url="sqlite:///live.db")
        assert "exists" in cli(
            "db", "backup", "copy.db", database_url="sqlite:///live.db", fails=True
        )
        assert "1,002 sentences" in cli("db", "copy", there, database_url="sqlite:///copy.db")
        assert "empty" in cli("db", "copy", there, database_url="sqlite:///copy.db", fails=True)
        cli("db", "copy", "sqlite:///back.db", database_url=there)
    assert list(dump("sqlite:///back.db")) == list(dump("sqlite:///live.db"))
    with Autocomplete("sqlite:///back.db") as history:
        assert history.commit("Oak ", "shop", idempotency_key="k").count == 1
        assert history.forget("ann", "shop") == 1
        assert stored(history, "shop") == {}


def test_commits_to_a_deleted_file_are_not_acknowledged():
    with Autocomplete("sqlite:///gone.db") as history:
        history.commit("oak")
        for path in Path().glob("gone.db*"):
            path.unlink()
        with pytest.raises(DatabaseUnavailableError, match="No such file"):
            history.commit("oak")


def test_after_a_close_the_file_alone_holds_the_latest_commits():
    """Another connection is open, so SQLite's own checkpoint at the last close does not run."""
    with closing(sqlite3.connect("live.db")) as other:
        with Autocomplete("sqlite:///live.db") as history:
            other.execute("SELECT * FROM autocomplete_sentences").fetchall()
            history.commit("oak", count=2)
        subprocess.run(["cp", "live.db", "copy.db"], check=True)
    with Autocomplete("sqlite:///copy.db") as history:
        assert stored(history) == {"oak": 2}


def test_a_close_beside_a_long_read_ends_and_loses_nothing(caplog):
    caplog.set_level("INFO", "autocomplete")
    with closing(sqlite3.connect("live.db")) as reader:
        with Autocomplete("sqlite:///live.db") as history:
            reader.execute("BEGIN")
            reader.execute("SELECT * FROM autocomplete_sentences").fetchall()
            history.commit("oak")
        assert "only in its -wal file" in caplog.text
    with Autocomplete("sqlite:///live.db") as history:
        assert stored(history) == {"oak": 1}


def test_the_work_of_writing_following_trimming_and_listing_does_not_grow_with_the_history():
    def steps(size):
        with Autocomplete("sqlite://") as history:
            history.configure(min_visitors=2)
            for start in range(0, size, 1000):
                history.commit_many([(f"row {n}", 1, f"v{n}") for n in range(start, start + 1000)])
            for number in range(20):
                history.set_count(f"seeded {number}", 1)
            runtime, counted = history.runtime, []
            for job in runtime._periodic_jobs:  # A new segment is built from all of it, of course.
                job.stop().join()
            runtime.registry.sync("default")
            with runtime.database.read() as tx:
                head = collection_rows.one(tx, "default")
                driver = tx.connection.connection.driver_connection
                driver.set_progress_handler(lambda: counted.append(1), 10)  # In SQLite's own steps.
            history.commit("row 5", visitor="ann", idempotency_key="k")
            history.forget("ann")
            history.delete("row 6")
            runtime.registry.sync("default")
            round_ = housekeeping.HousekeepingRound(runtime.writer.changes.schedule, collections=1)
            runtime.database.write(lambda tx: round_.trim_some(tx, head), Deadline(60))
            for query in ({}, {"order": "newest"}, {"offset": size - 20}, {"hidden": True}):
                assert history.sentences(limit=5, **query).sentences
            assert history.stats().sentences == size + 19
            return len(counted)

    assert steps(10_000) < 1.5 * steps(1000)


def restored(dump):
    """Load a dump into a new SQLite file, with its records not yet expired. Returns the URL."""
    with closing(sqlite3.connect("old.db")) as connection:
        connection.executescript(dump.read_text(encoding="utf-8"))
        connection.execute("UPDATE autocomplete_idempotency SET created_at = ?", [int(time.time())])
        connection.execute("UPDATE autocomplete_visits SET used_at = ?", [int(time.time())])
        connection.commit()
    return "sqlite:///old.db"


@pytest.mark.parametrize("dump", sorted((SAMPLES / "formats").glob("*.sql")), ids=lambda p: p.stem)
def test_a_database_of_every_released_format_opens_whole(dump):
    with Autocomplete(restored(dump)) as history:
        assert pairs(history.suggest("o")) == [("on sale", 0), ("Oak Desk", 6)]
        assert pairs(history.suggest("H", collection="codes")) == [("Hi ", 1)]
        assert history.commit("oak desk", idempotency_key="k").count == 6
        assert history.forget("ann") == 2
        assert stored(history) == {"odd word": 9, "Oak Desk": 5, "on sale": 0}


def test_what_release_1_1_added_to_the_format_opens_whole():
    with Autocomplete(restored(SAMPLES / "formats/0011.sql")) as history:
        [pin, desk] = history.suggest("o", 2, "shop")
        assert (pin.text, desk.count, desk.data) == ("on sale", 113, {"url": "/desk"})
        assert pairs(history.suggest("oak", 1, "shop", tags="home")) == [("oak shelf", 40)]
        assert pairs(history.suggest("couch", 1, "shop")) == [("sofa", 30)]
        assert pairs(history.suggest("frak", 3, "shop")) == [("frak oil", 8)]
        assert history.recent("ann", collection="shop") == ["ann's own", "lamp", "oak desk"]
        assert history.collections()[0].name == "acme"
        assert history.collections()[0].settings["private"]
        assert history.forget("ann", "shop") == 3
        assert history.remove_source("feed", "shop") == 3
        assert pairs(history.suggest("oak", 3, "shop")) == [("oak desk", 11)]
        assert history.explain("lamp", "shop").sentence.results == 4


def test_a_history_of_several_pages_loads_whole(url):
    with Autocomplete(url, collections=[]) as history:
        for start in range(0, 10_000, 1000):
            history.commit_many([(f"row {n} end", n + 1) for n in range(start, start + 1000)])
    with Autocomplete(url) as history:
        for n in range(10_000):
            assert pairs(history.suggest(f"row {n} ")) == [(f"row {n} end", n + 1)]
        assert pairs(history.suggest("", 1)) == [("row 9999 end", 10_000)]


def test_closing_leaves_a_database_in_memory_to_the_thread_that_still_uses_it():
    database = Database("sqlite://")
    with database.read() as tx:
        database.close()
        assert tx.connection.exec_driver_sql("SELECT 1").scalar() == 1
