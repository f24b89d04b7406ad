import io
import os
import shutil
import sqlite3
import sys
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from itertools import filterfalse
from pathlib import Path
from uuid import uuid4

import pytest
from hypothesis import HealthCheck, settings
from sqlalchemy import NullPool, create_engine, event, make_url, text

from autocomplete import Autocomplete, runtime
from autocomplete.cli import main
from autocomplete.core.limits import ReplicaLimits
from autocomplete.db import database
from autocomplete.features.contributions import staging
from autocomplete.settings import HistorySettings
from tests.support import citus, postgres
from tests.support.processes import Server
from tests.support.stepped import SMALL, Clock, Stepped

ROOT = Path(__file__).parent.parent
SAMPLES = ROOT / "tests" / "samples"

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--all", action="store_true", help="Also run the slow tests.")


def pytest_ignore_collect(collection_path, config):
    """A path that is named on the command line is collected all the same."""
    return True if collection_path == ROOT / "tests/system" and not config.option.all else None


def pytest_collection_modifyitems(config, items):
    """Without --all or a path, leave out the tests that are marked slow or need Postgres."""

    def is_slow(item):
        kind = hasattr(item, "callspec") and item.callspec.params.get("new_url")
        on_postgres = kind == "postgres" or "cluster" in item.fixturenames
        return on_postgres or item.get_closest_marker("slow")

    if not config.option.all and config.args_source != config.ArgsSource.ARGS:
        config.hook.pytest_deselected(items=list(filter(is_slow, items)))
        items[:] = filterfalse(is_slow, items)


def missing(what):
    """Skip where a program is not installed, but never in CI."""
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"{what} is not installed")


def pairs(suggestions):
    return [(each.text, each.count) for each in suggestions]


def marked(suggestion):
    """Return the highlighted parts of a suggestion's text."""
    return [suggestion.text[start:end] for start, end in suggestion.highlights]


def texts(suggestions):
    return [each.text for each in suggestions]


def stored(history, collection="default"):
    return dict(pairs(history.sentences(collection, limit=1000).sentences))


def host_address(url):
    return url.replace("postgresql://", "postgresql+psycopg://")


def sql(url, statement, **parameters):
    """Behind the product's back."""
    options = {"connect_args": {"timeout": 30}} if url.startswith("sqlite") else {}
    with create_engine(host_address(url), poolclass=NullPool, **options).begin() as connection:
        result = connection.execute(text(statement), parameters)
        return [tuple(row) for row in result] if result.returns_rows else None


def rows(url, table):
    return sql(url, f"SELECT count(*) FROM autocomplete_{table}")[0][0]


@pytest.fixture(autouse=True)
def _isolated(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / ".cache"))
    for name in [name for name in os.environ if name.startswith("AUTOCOMPLETE_")]:
        monkeypatch.delenv(name)


@pytest.fixture(scope="session")
def cluster():
    """A Postgres of our own, which a test may break if it also mends it."""
    if not postgres.find_binaries():
        missing("Postgres")
    with postgres.Postgres(fsync=False) as server:
        yield server


@pytest.fixture(scope="session")
def postgres_server(request):
    return os.environ.get("TEST_POSTGRES_URL") or request.getfixturevalue("cluster").url


@pytest.fixture(scope="session")
def migrated_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("template") / "history.db"
    Autocomplete(f"sqlite:///{path}", collections=[]).close()
    return path


@pytest.fixture(scope="session")
def migrated_database(postgres_server):
    with postgres.new_database(postgres_server) as made:
        Autocomplete(made).close()
        yield make_url(made).database


@pytest.fixture(params=["sqlite", "postgres"])
def new_url(request, tmp_path):
    """A context manager that gives the URL of a new database, which is empty unless `migrated`."""

    @contextmanager
    def on_sqlite(migrated=False):
        path = tmp_path / f"{uuid4().hex}.db"
        if migrated:
            shutil.copy(request.getfixturevalue("migrated_file"), path)
        yield f"sqlite:///{path}"

    def on_postgres(migrated=False):
        server = request.getfixturevalue("postgres_server")
        if citus.is_coordinator(server):
            is_empty = request.node.get_closest_marker("empty_database") is not None
            return citus.new_schema(server, distributed=not is_empty)
        if migrated:
            return postgres.new_database(server, request.getfixturevalue("migrated_database"))
        return postgres.new_database(server)

    return on_sqlite if request.param == "sqlite" else on_postgres


@pytest.fixture
def url(new_url, request):
    """A new database. Where a fixture would migrate it at once, a quicker copy stands in."""
    with new_url(migrated=not {"history", "open_"}.isdisjoint(request.fixturenames)) as made:
        yield made


@pytest.fixture
def host_url(url):
    return host_address(url)


@pytest.fixture
def engine(host_url):
    made = create_engine(host_url)
    yield made
    made.dispose()


@pytest.fixture
def cluster_url(cluster):
    with postgres.new_database(cluster.url) as made:
        yield made


@pytest.fixture
def history(url):
    with Autocomplete(url) as opened:
        yield opened


@pytest.fixture(autouse=True)
def _small_chunks(monkeypatch):
    """So that a few thousand rows of an import make several runs and several changes."""
    monkeypatch.setattr(staging, "PLAIN_CHUNK", 1000)
    monkeypatch.setattr(staging, "_RUN_CHARACTERS", 50_000)


@pytest.fixture
def small_limits(monkeypatch):
    """So that a few sentences get a file, and fill an overlay."""
    limits = ReplicaLimits(few_collections=3, file_rows=5, least_overlay=2, bulk_rows=10)
    monkeypatch.setattr(runtime, "LIMITS", limits)
    return limits


@pytest.fixture(autouse=True)
def _copied_tables(migrated_file, monkeypatch):
    """A history in memory gets a copy of the tables, which is many times quicker than migrating."""
    make_engine = database._make_engine

    def copy_tables(connection, _):
        with closing(sqlite3.connect(migrated_file)) as template:
            template.backup(connection)

    def with_tables(address):
        made = make_engine(address)
        if address == "sqlite://":
            event.listen(made, "connect", copy_tables)
        return made

    monkeypatch.setattr(database, "_make_engine", with_tables)


@pytest.fixture
def memory():
    with Autocomplete("sqlite://") as opened:
        yield opened


@pytest.fixture
def default_database(migrated_file, tmp_path):
    """Spares the first command of a test the migrations."""
    shutil.copy(migrated_file, tmp_path / "autocomplete.db")


@pytest.fixture
def serve(tmp_path):
    with ExitStack() as stack:
        yield lambda *command, **more: stack.enter_context(Server(tmp_path, command, **more))


@pytest.fixture
def cli(capsys):
    """Runs a command in this process. Gives its output, or its error if it is meant to fail."""

    def run(*arguments, stdin="", fails=False, **variables):
        capsys.readouterr()
        with pytest.MonkeyPatch.context() as patch, pytest.raises(SystemExit) as ended:
            patch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin.encode()), "utf-8"))
            for name, value in variables.items():
                patch.setenv(f"AUTOCOMPLETE_{name.upper()}", str(value))
            main(list(map(str, arguments)))
        printed, code = capsys.readouterr(), ended.value.code
        assert bool(code) == fails, f"{printed.err}{code}"
        return f"{printed.err}{code}" if fails else printed.out

    return run


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def open_(clock, tmp_path):
    """Opens a `Stepped` history on the test's clock."""

    def stepped(url=f"sqlite:///{tmp_path}/history.db", limits=None, **settings):
        made = Stepped(url, HistorySettings(**settings), clock, replace(SMALL, **limits or {}))
        stack.callback(made.close)
        return made

    with ExitStack() as stack:
        yield stepped


@pytest.fixture(params=["overlay", "segment"])
def shop(request, memory):
    """Fills a history that has all kinds of match on, once in its overlay and once in a segment."""

    def stock(rows, **settings):
        rows = dict.fromkeys(rows, 5) if isinstance(rows, list) else rows
        if request.param == "segment":  # A new kind of match makes a new segment.
            memory.commit_many(rows)
        memory.configure(**{"matches": "prefix,word,typo,tail", **settings})
        if request.param == "overlay":
            memory.commit_many(rows)
        return memory

    return stock
