"""The console while `serve` restarts and hangs, behind a real nginx."""

import signal
import sqlite3
from contextlib import closing

import pytest
from playwright.sync_api import expect

from tests.support.nginx import proxy
from tests.support.processes import family, send
from tests.system.browser.tools import Console


@pytest.fixture
def server(serve):
    running = serve(admin_token="token", database_url="sqlite:///history.db")
    running.commit("oak desk")
    return running


@pytest.fixture
def console(server, visit, tmp_path):
    site = f"server {{ listen 80; location / {{ proxy_pass {server.url}; }} }}"
    with proxy(tmp_path, site) as url:
        opened = Console(visit(f"{url}/admin/#/default/sentences"))
        expect(opened.rows).to_have_text(["oak desk"])
        yield opened


def pins(server):
    return server.request("GET", "/admin/stats", token="token")[1]["pinned"]


def test_a_change_while_it_is_down_did_not_land(server, console):
    server.kill()
    console.press(
        "Pin oak desk", "Pinning “oak desk” was not saved. The service is down (error 502)"
    )
    server.start()
    assert pins(server) == 0
    console.press("Pin oak desk", "Pinned")
    assert pins(server) == 1


def test_a_change_that_a_restart_cuts_off_may_have_landed(server, console, tmp_path):
    with closing(sqlite3.connect(tmp_path / "history.db")) as other:
        other.execute("BEGIN IMMEDIATE")  # Keeps the change waiting in the worker.
        with console.page.expect_request("**/admin/pin"):
            console.press("Pin oak desk", "Pinning “oak desk”…")
        server.kill()
    expect(console.notice).to_contain_text("may have been saved")
    expect(console.page.locator("#view")).to_contain_text("Trying again")
    expect(console.rows).to_have_count(0)
    server.start()
    expect(console.button("Pin oak desk")).to_be_visible(timeout=10_000)


def test_a_hang_shows_progress_and_ends(server, console):
    send(family(server.process.pid), signal.SIGSTOP)
    try:
        console.press("Pin oak desk", "Still waiting")
        expect(console.notice).to_contain_text("was not saved. The service did not answer in time")
    finally:
        send(family(server.process.pid), signal.SIGCONT)
    assert pins(server) == 0


def test_a_locked_database_gets_one_verdict(serve, visit, tmp_path):
    server = serve(admin_token="token", database_url="sqlite:///history.db", commit_timeout=1)
    server.commit("oak desk")
    console = Console(visit(f"{server.url}/admin/#/default/sentences"))
    with closing(sqlite3.connect(tmp_path / "history.db")) as other:
        other.execute("BEGIN IMMEDIATE")
        console.press("Pin oak desk", "was not saved")
        console.press("Delete oak desk")
        console.confirm("Delete", asks="for good", says="may have been saved in part")
    expect(console.notice).not_to_contain_text("did not land")
