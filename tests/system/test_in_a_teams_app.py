"""The pytest plugin, Flask-Migrate and gunicorn, each in a project of its own."""

import subprocess
import sys
from pathlib import Path

import pytest

from autocomplete import Autocomplete
from tests.support.processes import eventually

APP = """
import os

from flask import Flask
from flask_migrate import Migrate
from flask_sqlalchemy import SQLAlchemy

from autocomplete import FlaskAutocomplete

app = Flask(__name__)
app.config["SQLALCHEMY_DATABASE_URI"] = os.environ.get("URL", "sqlite:///real.db")
db = SQLAlchemy(app)
search = FlaskAutocomplete(app, db, new_collections_from="default")
Migrate(app, db)


class Product(db.Model):
    id = db.Column(db.Integer, primary_key=True)
"""
TESTS = """
import sys
import threading

import pytest


def test_the_plugin_has_imported_nothing_slow():
    ours = {name for name in sys.modules if name.startswith("autocomplete.")}
    assert ours == {"autocomplete.errors", "autocomplete.pytest_plugin"}


@pytest.mark.parametrize("turn", range(3))
def test_each_gets_an_empty_history(autocomplete_history, turn):
    from shop import app, search

    assert app.test_client().post("/search/commit", json={"text": "oak"}).json["count"] == 1
    assert search.history is autocomplete_history
    assert autocomplete_history.commit("memo", "tenant").count == 1
    assert app.test_cli_runner().invoke(args=["autocomplete", "suggest", "o"]).output == "oak\\n"
    autocomplete_history.block("oak")
    autocomplete_history.commit_later("oak")


def test_no_thread_is_left():
    assert [each.name for each in threading.enumerate()] == ["MainThread"]
"""


def python(*arguments):
    done = subprocess.run([sys.executable, "-m", *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(autouse=True)
def _project():
    Path("shop.py").write_text(APP)


def test_the_fixture_gives_each_test_an_empty_history_behind_the_extension():
    Path("test_shop.py").write_text(TESTS)
    assert "5 passed" in python("pytest", "-W", "error")
    assert [*Path().rglob("*.db*"), *Path().rglob("*.segment")] == []


@pytest.mark.parametrize("own_filter", ["", "include_name=lambda name, *_: name != 'product',"])
def test_flask_migrate_leaves_our_tables_alone(host_url, history, monkeypatch, own_filter):
    monkeypatch.setenv("URL", host_url)
    python("flask", "--app", "shop", "db", "init")
    script = Path("migrations/env.py")
    script.write_text(script.read_text().replace("**conf_args", f"{own_filter} **conf_args"))
    python("flask", "--app", "shop", "db", "migrate")
    [revision] = [path.read_text() for path in Path("migrations/versions").glob("*.py")]
    assert "create_table('product'" in revision and "autocomplete" not in revision


@pytest.mark.parametrize("options", [[], ["--preload"]])
def test_gunicorns_workers_are_warm_before_their_first_request(serve, monkeypatch, options):
    monkeypatch.setenv("URL", url := f"sqlite:///{Path('real.db').resolve()}")
    Path("wsgi.py").write_text(
        "import threading\n"
        "from shop import app, search\n"
        "search.warm_up(app)\n"
        "app.get('/threads')(lambda: [each.name for each in threading.enumerate()])\n"
    )
    gunicorn = "-m gunicorn --workers 2 --bind 127.0.0.1:{port} wsgi:app".split()
    server = serve(sys.executable, *gunicorn, *options)
    assert "autocomplete-follower" in server.request("GET", "/threads")[1]
    with Autocomplete(url) as history:
        history.commit("oak")
    eventually(lambda: server.request("GET", "/search/suggest?q=o&format=list")[1] == ["oak"])
