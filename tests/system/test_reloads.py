"""Reloads and rolling upgrades, under load that allows no failed request."""

import json
import os
import shutil
import signal
import sys
from pathlib import Path

import pytest

from autocomplete import Autocomplete
from autocomplete.db import migrate
from tests.conftest import ROOT, sql, stored
from tests.support.load import Load
from tests.support.processes import eventually

NEXT_REVISION = """
import sqlalchemy as sa

revision, down_revision = "9000", "%s"

def upgrade(op):
    op.add_column("autocomplete_sentences", sa.Column("later", sa.Text()))
    op.execute("INSERT INTO autocomplete_compatible VALUES ('9000')")

def downgrade(op):
    op.execute("DELETE FROM autocomplete_compatible WHERE revision = '9000'")
    op.drop_column("autocomplete_sentences", "later")
"""
GATED = """
import pathlib, time
from autocomplete.cli import main

if __name__ == "__main__":
    main()
while pathlib.Path("slow").exists():  # A worker runs this file's top too.
    time.sleep(0.05)
assert not pathlib.Path("broken").exists()
"""


def reload(server, until="Reloaded."):
    before, old = server.log.read_text().count(until), set(server.workers())
    server.process.send_signal(signal.SIGHUP)
    eventually(lambda: server.log.read_text().count(until) > before, 60)
    if until == "Reloaded.":
        eventually(lambda: not old & set(server.workers()))


def test_a_reload_takes_up_new_settings_and_secrets_and_drops_nothing(serve, url):
    Path("token").write_text("first\n")
    Path("settings.toml").write_text("workers = 1")
    settings = {"config": "settings.toml", "admin_token_file": "token", "log_format": "json"}
    server = serve(database_url=url, **settings)
    with Load(server.port) as load:
        load.wait_for_progress()
        Path("token").write_text("second\n")
        Path("settings.toml").write_text("workers = 2")
        reload(server)
        assert len(server.workers()) == 2
        statuses = [
            server.request("GET", "/metrics", token=each)[0] for each in ("first", "second")
        ]
        assert statuses == [401, 200]
        for worker in server.workers():  # With none left, connections wait for the next.
            worker.terminate()
        eventually(lambda: server.log.read_text().count("Serving") == 5, 60)
        load.wait_for_progress()
    with Autocomplete(url) as history:
        assert stored(history) == load.acknowledged
    lines = [json.loads(line) for line in server.log.read_text().splitlines()]
    assert {line["level"] for line in lines} == {"info", "warning"}
    assert set(lines[0]) == {"time", "level", "logger", "pid", "message"}


def test_the_old_workers_outlast_a_slow_or_a_failed_reload(serve):
    Path("gated.py").write_text(GATED)
    (config := Path("settings.toml")).write_text("")
    server = serve(sys.executable, "gated.py", "serve", "--port", "{port}", config=config)
    [old] = server.workers()
    with Load(server.port) as load:
        config.write_text("wokers = 2")
        reload(server, until='Did you mean "workers"? The reload is cancelled')
        config.write_text("")
        Path("broken").touch()
        reload(server, until="A new worker ended")
        Path("broken").rename("slow")
        for _ in range(2):  # The second takes the place of the first.
            reload(server, until="Reloading.")
            load.wait_for_progress()
        assert old in server.workers()
        Path("slow").unlink()
        eventually(lambda: len(workers := server.workers()) == 1 and old not in workers, 60)
        load.wait_for_progress()


def installed(folder):
    ignored = shutil.ignore_patterns("__pycache__")
    shutil.copytree(ROOT / "autocomplete", folder / "autocomplete", ignore=ignored)
    shutil.copytree(ROOT / "migrations", folder / "autocomplete/migrations", ignore=ignored)
    return folder / "autocomplete"


def install(release):
    Path("new link").symlink_to(release)
    os.replace("new link", "installed")


def test_a_rolling_upgrade_to_the_next_release_and_back(serve, url, cli, tmp_path):
    """The next release has a revision, a collection setting and a process setting more."""
    installed(tmp_path / "this")
    package = installed(tmp_path / "next")
    revision = NEXT_REVISION % migrate.revisions()[-1]
    (package / "migrations/versions/9000_add_later.py").write_text(revision)
    for path, before, line in (
        ("model/settings.py", "    enabled: bool", "    later: bool = False\n"),
        ("settings.py", "    auto_migrate: bool", "    later_too: int = 1\n"),
    ):
        (package / path).write_text((package / path).read_text().replace(before, line + before, 1))

    install("this")
    python = ["env", f"PYTHONPATH={tmp_path}/installed", sys.executable, "-P"]
    settings = {"database_url": url, "admin_token": "token"}
    rolling = serve(*python, "-m", "autocomplete", "serve", "--port", "{port}", **settings)
    staying = serve(**settings)

    def configure(server, **values):
        return server.request("POST", "/admin/collections/set", {"settings": values}, "token")[0]

    with Load(rolling.port) as first, Load(staying.port) as second:
        install("next")
        reload(rolling)
        assert (
            cli("db", "current", database_url=url)
            == "9000 (newer than this code, and compatible)\n"
        )
        assert (configure(staying, later=True), configure(rolling, later=True)) == (400, 200)
        reload(staying)  # This release starts on the next one's schema.
        assert configure(staying, show_counts=False) == 200
        first.wait_for_progress()
        install("this")
        reload(rolling)
        second.wait_for_progress()
    with Autocomplete(url) as history:
        assert stored(history) == first.acknowledged + second.acknowledged
        assert history.collections()[0].settings["later"] is True
    for command in (["downgrade", "0001"], ["copy", "sqlite:///copy.db"]):
        assert "newer than this code" in cli("db", *command, database_url=url, fails=True)
    sql(url, "DELETE FROM autocomplete_compatible WHERE revision < '9000'")
    assert "Upgrade the" in cli("suggest", "c", database_url=url, fails=True)


@pytest.mark.empty_database
def test_new_features_do_no_harm_beside_a_server_of_release_1_0(release, serve, url):
    command = release.python("-m", "autocomplete", "serve", "--port", "{port}")
    old = serve(*command, database_url=url, admin_token="token")
    with Load(old.port) as load, Autocomplete(url) as history:
        history.configure(ranking="relevance", half_life_days=7, user_history=3, languages="en")
        history.commit("oak desk", user="ann", tags="office", typed="o", picked=1)
        history.set_data("oak desk", {"url": "/desk"})
        eventually(lambda: old.suggest("oak") == [("oak desk", 1)])
        assert old.commit("oak desk")[1]["count"] == 2
        change = {"settings": {"max_sentences": 99}}
        assert old.request("POST", "/admin/collections/set", change, "token")[0] == 200
        settings = history.collections()[0].settings
        assert (settings["ranking"], settings["max_sentences"]) == ("relevance", 99)
        assert history.explain("oak desk").sentence.data == {"url": "/desk"}

        history.create_collection("tenant")
        history.commit("merger plans", "tenant")
        eventually(lambda: old.suggest("m", collection="tenant"))
        history.configure("tenant", private=True)
        eventually(lambda: old.suggest("m", collection="tenant") == [])
        poison = {"text": "poison", "collection": "tenant"}
        assert old.request("POST", "/commit", poison)[0] == 503
        assert history.suggest("", collection="tenant")[0].count == 1
        history.configure("tenant", private=False)
        assert old.request("POST", "/commit", poison)[1]["count"] == 1
        load.wait_for_progress()
