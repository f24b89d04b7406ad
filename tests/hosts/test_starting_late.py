"""A history that is opened before its database is there, or before its tables are."""

from pathlib import Path

import pytest
from flask import Flask

from autocomplete import (
    Autocomplete,
    DatabaseUnavailableError,
    FlaskAutocomplete,
    SchemaError,
    seeding,
)
from tests.conftest import pairs, sql, stored
from tests.support.processes import eventually


@pytest.mark.parametrize("collections", [None, [], ["default"]])
def test_commits_are_queued_until_the_database_is_there(collections):
    with Autocomplete("sqlite:///volume/a.db", collections=collections) as history:
        assert history.commit_later("oak", typed="o")
        for call in (history.commit, history.pin):
            with pytest.raises(DatabaseUnavailableError, match="unable to open") as raised:
                call("oak")
            assert not raised.value.may_have_landed
        Path("volume").mkdir()
        history.flush()
        assert history.commit("oak").count == 2
        assert collections == [] or pairs(history.suggest("o")) == [("oak", 2)]


@pytest.mark.empty_database
def test_an_app_that_is_deployed_before_its_migration_recovers(url, engine):
    search = FlaskAutocomplete(app := Flask("shop"), url, auto_migrate=False)
    search.warm_up(app, ["default", "products"])
    get = app.test_client().get
    assert search.history.commit_later("oak")
    assert get("/search/autocomplete.js").status_code == 200
    for answer in get("/search/readyz"), get("/search/suggest?q=o&collection=products"):
        assert (answer.status_code, answer.json["error"]["code"]) == (503, "unavailable")
        assert "db upgrade" in answer.json["error"]["message"]
    with pytest.raises(SchemaError) as raised:
        search.history.suggest("o")
    assert isinstance(raised.value, DatabaseUnavailableError)
    with engine.begin() as bind:
        seeding.upgrade_schema(bind)
    search.warm_up(app, ["products"])  # A later revision makes it.
    eventually(lambda: get("/search/suggest?q=o&format=list").json == ["oak"])
    eventually(lambda: get("/search/readyz").status_code == 200)
    assert get("/search/suggest?q=o&collection=products").status_code == 404
    search.close()


def test_nothing_is_written_to_a_schema_that_is_newer(url, history):
    sql(url, "UPDATE autocomplete_version SET version_num = '9999'")
    with Autocomplete(url, auto_migrate=False) as older, pytest.raises(SchemaError, match="newer"):
        older.commit("oak")
    assert stored(history) == {}


def test_a_process_whose_follower_has_died_is_not_ready():
    search = FlaskAutocomplete(app := Flask("shop"), "sqlite:///a.db")
    assert app.test_client().get("/search/readyz").status_code == 200
    search.history.runtime._polling.stop().join()
    assert app.test_client().get("/search/readyz").status_code == 503
    search.close()


@pytest.mark.parametrize("driver", ["psycopg", "psycopg2"])
def test_a_connection_that_postgres_has_closed_fails_nothing(cluster, cluster_url, driver):
    url, name = cluster_url.replace("://", f"+{driver}://"), cluster_url.rpartition("/")[2]
    with Autocomplete(url, collections=[]) as history:
        history.create_collection("products", kind="items")
        for call in (
            lambda: history.put_items([{"id": "1", "text": "Desk"}], "products"),
            lambda: history.commit("oak"),
            lambda: history.stats(),
        ):
            end = "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity"
            assert sql(cluster.url, f"{end} WHERE datname = :name", name=name)
            assert call()
