import os
import subprocess
from contextlib import ExitStack, contextmanager
from pathlib import Path
from uuid import uuid4

import pytest
from hypothesis import HealthCheck, settings

from autocomplete import Autocomplete
from tests.support import postgres
from tests.support.processes import COMMAND, Server, environment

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


def missing(what):
    """Skip where a program is not installed, but never in CI."""
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"{what} is not installed")


def pairs(suggestions):
    return [(each.text, each.count) for each in suggestions]


def texts(suggestions):
    return [each.text for each in suggestions]


def stored(history, collection="default"):
    return dict(pairs(history.sentences(collection, limit=1000).sentences))


@pytest.fixture(autouse=True)
def _isolated(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    for name in [name for name in os.environ if name.startswith("AUTOCOMPLETE_")]:
        monkeypatch.delenv(name)


@pytest.fixture(scope="session")
def cluster():
    """A Postgres of our own, which a test may break if it also mends it."""
    if not postgres.find_binaries():
        missing("Postgres")
    with postgres.Postgres() as server:
        yield server


@pytest.fixture(scope="session")
def postgres_server(request):
    return os.environ.get("TEST_POSTGRES_URL") or request.getfixturevalue("cluster").url


@pytest.fixture(params=["sqlite", "postgres"])
def new_url(request, tmp_path):
    """A context manager that gives the URL of an empty database."""
    if request.param == "postgres":
        server = request.getfixturevalue("postgres_server")
        return lambda: postgres.new_database(server)
    return contextmanager(lambda: (yield f"sqlite:///{tmp_path}/{uuid4().hex}.db"))


@pytest.fixture
def url(new_url):
    with new_url() as made:
        yield made


@pytest.fixture
def cluster_url(cluster):
    with postgres.new_database(cluster.url) as made:
        yield made


@pytest.fixture
def history(url):
    with Autocomplete(url) as opened:
        yield opened


@pytest.fixture
def memory():
    with Autocomplete("sqlite://") as opened:
        yield opened


@pytest.fixture
def serve(tmp_path):
    with ExitStack() as stack:
        yield lambda *command, **more: stack.enter_context(Server(tmp_path, command, **more))


@pytest.fixture
def cli():
    def run(*arguments, stdin=None, fails=False, **variables):
        done = subprocess.run(
            [*COMMAND, *map(str, arguments)],
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            env=environment(**variables),
            timeout=120,
        )
        assert "Traceback" not in done.stderr, done.stderr
        assert bool(done.returncode) == fails, done.stderr
        return done.stderr if fails else done.stdout

    return run
