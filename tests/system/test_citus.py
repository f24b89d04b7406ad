"""What only a Citus cluster can show. With one at TEST_POSTGRES_URL, all other tests use it too."""

import os
import re
import threading

import pytest
from sqlalchemy import event

from autocomplete import Autocomplete
from autocomplete.db import schema
from tests.conftest import pairs, stored
from tests.support import citus, postgres
from tests.support.faults import FaultRun
from tests.support.load import Load
from tests.support.processes import eventually


@pytest.fixture
def url():
    server = os.environ.get("TEST_POSTGRES_URL", "")
    if not citus.is_coordinator(server):
        pytest.skip("TEST_POSTGRES_URL names no Citus coordinator, and Citus is not packaged")
    with citus.new_schema(server, distributed=False) as made:
        yield made


def groups(url):
    """The colocation group of each distributed table."""
    query = (
        "SELECT relname, colocationid FROM pg_dist_partition JOIN pg_class ON oid = logicalrelid"
    )
    return dict(citus.run(url, f"{query} WHERE pg_table_is_visible(oid)"))


@pytest.mark.usefixtures("url")
def test_a_coordinator_without_nodes_is_told_to_add_one(cli):
    with postgres.new_database(os.environ["TEST_POSTGRES_URL"]) as alone:
        citus.run(alone, "CREATE EXTENSION citus")
        citus.run(alone, "SELECT citus_set_coordinator_host('127.0.0.1')")
        cli("db", "upgrade", database_url=alone)
        assert "citus_add_node()" in cli("db", "distribute", fails=True, database_url=alone)
        citus.run(alone, "DELETE FROM pg_dist_node")
        cli("db", "distribute", "--shards", 2, database_url=alone)
        assert len(groups(alone)) == len(schema.by_collection())


def test_a_live_database_is_distributed_and_its_shards_move(url, serve, cli):
    server = serve(database_url=url, commit_timeout=30)
    with Load(server.port) as load:
        load.wait_for_progress()
        said = cli("db", "distribute", "--shards", 4, database_url=url)
        assert said == f"Distributed {len(schema.by_collection())} tables.\n"
        for mode in ("force_logical", "block_writes"):
            load.wait_for_progress()
            citus.move_shard(url, "default", mode)
        load.wait_for_progress()
    eventually(lambda: dict(server.suggest("", limit=10)) == load.acknowledged)
    assert "already" in cli("db", "distribute", database_url=url)
    assert citus.run(url, "SELECT pg_relation_size('autocomplete_sentences')") == [(0,)]


def test_migrations_run_down_and_up_on_distributed_tables(url, cli):
    cli("commit", "oak desk", database_url=url)
    cli("db", "distribute", "--shards", 4, database_url=url)
    cli("db", "downgrade", "0013", database_url=url)
    assert "autocomplete_sourced" in groups(url)  # The downgrade has made it anew.
    cli("db", "downgrade", "0001", database_url=url)
    assert len(groups(url)) == 8
    with Autocomplete(url) as history:
        assert pairs(history.suggest("o")) == [("oak desk", 1)]
    assert groups(url).keys() == {table.name for table in schema.by_collection()}
    assert len(set(groups(url).values())) == 1
    cli("db", "copy", "sqlite:///copy.db", database_url=url)
    with Autocomplete("sqlite:///copy.db") as history:
        assert stored(history) == {"oak desk": 1}


def test_a_poll_asks_only_the_shards_of_loaded_collections(url, cli):
    cli("db", "distribute", "--shards", 16, database_url=url)
    with Autocomplete(url) as history:
        history.create_collection("shop")
        history.suggest("", collection="shop")
        engine, tasks = history.runtime.database.engine, []

        @event.listens_for(engine, "before_cursor_execute")
        def count(connection, cursor, statement, parameters, *_):
            if threading.current_thread().name.endswith("follower") and "FROM" in statement:
                plan = cursor.execute(f"EXPLAIN {statement}", parameters).fetchall()
                tasks.append(sum(map(int, re.findall(r"Task Count: (\d+)", str(plan)))))

        eventually(lambda: len(tasks) > 20)
        assert 0 < max(tasks) <= 2


def test_the_short_fault_run(url, cli, tmp_path):
    cli("db", "distribute", "--shards", 4, database_url=url)
    outcome = FaultRun(tmp_path, url, None, seed=1).run(commits=1500, faults=5, seconds=280)
    assert outcome.problems == []
    assert outcome.faults["move a shard"]
