"""The engines and URLs that hosts really have."""

import threading
from urllib.parse import quote

import pytest
from sqlalchemy import Dialect, create_engine, event, make_url
from sqlalchemy.ext.asyncio import create_async_engine
from sqlalchemy.orm import Session

from autocomplete import Autocomplete, InvalidInputError, seeding
from tests.conftest import host_address, stored, texts
from tests.support.processes import eventually, free_port


def does_the_main_job(engine, url):
    with Autocomplete(engine) as history:
        for count in range(1, 8):
            assert history.commit("oak").count == count
        with engine.begin() as connection:
            seeding.seed(connection, {"elm": 9})
        eventually(lambda: texts(history.suggest("")) == ["elm", "oak"])
    engine.dispose()
    with Autocomplete(url) as history:
        assert stored(history) == {"elm": 9, "oak": 7}


@pytest.mark.parametrize("begin", ["BEGIN", "BEGIN IMMEDIATE"])
def test_sqlalchemys_recipe_for_sqlite_transactions(begin):
    engine = create_engine("sqlite:///a.db")
    event.listen(engine, "connect", lambda driver, _: setattr(driver, "isolation_level", None))
    event.listen(engine, "begin", lambda connection: connection.exec_driver_sql(begin))
    does_the_main_job(engine, "sqlite:///a.db")


@pytest.mark.parametrize(
    ("name", "listener"),
    [
        ("begin", lambda connection: connection.exec_driver_sql("SELECT 1")),
        ("checkout", lambda driver, *_: driver.cursor().execute("SELECT 1")),
    ],
)
def test_a_postgres_listener_that_runs_a_query(cluster_url, name, listener):
    event.listen(engine := create_engine(host_address(cluster_url)), name, listener)
    does_the_main_job(engine, cluster_url)


def test_what_a_begin_listener_sets_holds_in_our_transactions(cluster_url):
    engine = create_engine(host_address(cluster_url))
    with engine.begin() as connection:
        connection.exec_driver_sql("CREATE SCHEMA tenant")
    choose = "SELECT set_config('search_path', 'tenant', true)"
    event.listen(engine, "begin", lambda connection: connection.exec_driver_sql(choose))
    does_the_main_job(engine, f"{cluster_url}?options=-csearch_path%3Dtenant")


@pytest.mark.parametrize("options", [{"prepare_threshold": 0}, {"autocommit": True}])
def test_psycopgs_options_work_and_are_left_as_they_were(cluster_url, options):
    engine = create_engine(
        host_address(cluster_url), connect_args=options, pool_size=1, max_overflow=0
    )
    with Autocomplete(engine) as history, engine.connect() as connection:
        driver = connection.connection.driver_connection
        assert {name: getattr(driver, name) for name in options} == options
        assert history.suggest("") == []
    does_the_main_job(engine, cluster_url)


@pytest.mark.skipif(
    not hasattr(Dialect, "detect_autocommit_setting"), reason="SQLAlchemy 2.0.43 added the option."
)
def test_an_engine_that_skips_rollbacks_in_autocommit(cluster_url):
    engine = create_engine(host_address(cluster_url), skip_autocommit_rollback=True)
    does_the_main_job(engine, cluster_url)


def test_seeding_on_a_connection_that_autocommits_is_whole_or_nothing(history, url):
    engine = create_engine(host_address(url), isolation_level="AUTOCOMMIT")
    with engine.connect() as connection:
        with pytest.raises(InvalidInputError):
            seeding.seed(connection, [*((f"row {n}", 1) for n in range(1500)), ("bad", -1)])
        seeding.seed(connection, {"elm": 9})
    engine.dispose()
    assert stored(history) == {"elm": 9}


@pytest.mark.parametrize(
    "hosts",
    ["127.0.0.1:{closed},127.0.0.1:{port}", "{folder}:{port}", "{folder}:{closed},{folder}:{port}"],
)
def test_the_urls_of_libpq(cluster, cluster_url, hosts):
    hosts = hosts.format(
        closed=free_port(), port=cluster.port, folder=quote(str(cluster.folder), "")
    )
    with Autocomplete(f"postgres://postgres@{hosts}/{make_url(cluster_url).database}") as history:
        assert history.commit("oak").count == 1


@pytest.mark.parametrize(
    ("make", "named"),
    [
        (lambda: "postgresql+pg8000://127.0.0.1/x", "pg8000"),
        (lambda: "postgresql+asyncpg://127.0.0.1/x", "asyncpg"),
        (lambda: "sqlite+aiosqlite:///a.db", "aiosqlite"),
        (lambda: create_engine("postgresql+pg8000://127.0.0.1/x"), "pg8000"),
        (lambda: create_async_engine("postgresql+psycopg://127.0.0.1/x"), "AsyncEngine"),
        (lambda: create_async_engine("postgresql+psycopg://127.0.0.1/x").sync_engine, "async"),
        (Session, "Session"),
    ],
)
def test_what_cannot_work_is_refused_by_name(make, named):
    with pytest.raises(InvalidInputError, match=named):
        Autocomplete(make())


@pytest.mark.parametrize(
    "given", [Session(), create_engine("sqlite://")], ids=["Session", "Engine"]
)
def test_seeding_names_what_it_got_instead_of_a_connection(given):
    with pytest.raises(InvalidInputError, match=f"not {type(given).__name__}. Pass op.get_bind"):
        seeding.seed(given, {"oak": 1})


def test_a_commit_with_all_features_takes_postgres_four_statements_and_a_commit(cluster_url):
    with Autocomplete(cluster_url, collections=[]) as history:
        history.configure(user_history=3, min_visitors=2)
        history.commit("oak desk", tags="garden", user="ann")
        engine, statements = history.runtime.database.engine, []

        @event.listens_for(engine, "before_cursor_execute")
        def note(_connection, _cursor, statement, *_):
            if threading.current_thread().name == "autocomplete-committer":
                statements.append(statement.split()[0])

        again = history.commit("oak desk", tags="garden", user="ann", idempotency_key="k")
        assert (again.count, statements) == (2, ["BEGIN", "UPDATE", "SELECT", "WITH"])
