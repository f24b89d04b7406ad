"""`serve --demo` has a shop, and never passes over a database in silence."""

import re
import subprocess
from pathlib import Path

import pytest

from autocomplete.cli.serving import _open_console
from autocomplete.settings import Settings
from tests.support.processes import COMMAND, environment, free_port

URL = "sqlite:///mine.db"


@pytest.mark.parametrize(
    "arguments", [f"serve --demo --database-url {URL}", f"--database-url {URL} serve --demo"]
)
def test_the_demo_refuses_a_database_on_the_command_line(arguments):
    command = [*COMMAND, *arguments.split(), "--port", str(free_port())]
    done = subprocess.run(command, env=environment(), capture_output=True, text=True, timeout=20)
    assert done.returncode == 2
    assert "cannot be used with --database-url" in done.stderr
    assert not Path("mine.db").exists()


@pytest.mark.parametrize(
    ("settings", "warnings"), [({"database_url": URL}, 1), ({"config": "mine.toml"}, 1), ({}, 0)]
)
def test_the_demo_logs_that_it_sets_a_configured_database_aside(serve, settings, warnings):
    Path("mine.toml").write_text(f'database_url = "{URL}"')
    server = serve(*COMMAND, "serve", "--demo", "--port", "{port}", **settings)
    log = server.log.read_text()
    assert log.count("config file is not used") == warnings
    assert "mine.db" not in log  # A URL may hold a password.


def test_the_demo_has_a_shop(serve):
    server = serve(*COMMAND, "serve", "--demo", "--port", "{port}")
    answer = server.request("GET", "/suggest?q=run&sections=default:4,products:4&top_tags=2")[1]
    searches, products = (each["suggestions"] for each in answer["sections"])
    assert searches[0]["tags"]
    assert server.request("GET", "/suggest?q=stormli")[1]["suggestions"][0]["match"] == "phrase"
    assert products[0]["data"].keys() >= {"image", "price"}


def test_the_demo_prints_a_link_that_opens_the_console(serve):
    server = serve(*COMMAND, "serve", "--demo", "--port", "{port}")
    token = re.search(rf"{server.url}/admin/#token=(\S+)", server.log.read_text())[1]
    assert server.request("GET", "/admin/")[0] == 200
    assert server.request("GET", "/admin/stats", token=token)[0] == 200


def test_a_demo_that_other_machines_can_reach_gets_no_token():
    assert _open_console(Settings(host="0.0.0.0")) == {}
