"""Reloads, under load that allows no failed request."""

import json
import signal
from pathlib import Path

from autocomplete import Autocomplete
from tests.conftest import stored
from tests.support.load import Load
from tests.support.processes import eventually


def reload(server, until="Reloaded.", times=1):
    expected = server.log.read_text().count(until) + times
    server.process.send_signal(signal.SIGHUP)
    eventually(lambda: server.log.read_text().count(until) >= expected, 60)


def test_a_reload_takes_up_new_settings_and_secrets_and_drops_nothing(serve, url):
    Path("token").write_text("token-0")
    Path("settings.toml").write_text("workers = 2")
    settings = {"config": "settings.toml", "admin_token_file": "token", "log_format": "json"}
    server = serve(database_url=url, **settings)
    eventually(lambda: server.log.read_text().count("Serving") == 2, 60)

    def statuses(token):
        return {server.request("GET", "/metrics", token=token)[0] for _ in range(10)}

    with Load(server.port) as load:
        for number in range(1, 11):
            load.wait_for_progress()
            Path("token").write_text(f"token-{number}\n")
            reload(server, times=2)
            assert (statuses(f"token-{number - 1}"), statuses(f"token-{number}")) == ({401}, {200})
        Path("settings.toml").write_text("workers = 3\nhome_page = false")
        reload(server, times=2)
        assert (len(server.workers()), server.request("GET", "/")[0]) == (2, 404)
    with Autocomplete(url) as history:
        assert stored(history) == load.acknowledged
    lines = [json.loads(line) for line in server.log.read_text().splitlines()]
    problems = [line["message"] for line in lines if line["level"] != "info"]
    assert problems == ["Another host, port or number of workers needs a restart."]
    assert set(lines[0]) == {"time", "level", "logger", "pid", "message"}


def test_a_failed_reload_leaves_the_server_as_it_was(serve):
    (config := Path("settings.toml")).write_text("")
    server = serve(config=config)
    with Load(server.port) as load:
        config.write_text("wokers = 2")
        reload(server, until='Did you mean "workers"? The reload is cancelled')
        load.wait_for_progress()
        config.write_text('database_url = "sqlite:///no/such/folder/history.db"')
        reload(server, until="The reload has failed, and this worker goes on as it was.")
        load.wait_for_progress()
    assert dict(server.suggest("c", limit=10)) == load.acknowledged


def test_a_new_worker_gets_the_settings_of_the_last_reload_and_no_later_edit(serve):
    (config := Path("settings.toml")).write_text('admin_token = "first"')
    server = serve(config=config)
    config.write_text('admin_token = "second"')
    reload(server)
    config.write_text("unfinished = ")
    server.workers()[0].kill()
    eventually(lambda: server.log.read_text().count("Serving") == 2, 60)
    assert eventually(lambda: server.request("GET", "/metrics", token="second"))[0] == 200


def test_a_reload_reaches_a_worker_that_is_still_starting(serve):
    (config := Path("settings.toml")).write_text('admin_token = "first"')
    server = serve(config=config, wait=False)
    [worker] = eventually(server.workers)
    config.write_text('admin_token = "second"')
    reload(server)
    assert eventually(lambda: server.request("GET", "/metrics", token="second"))[0] == 200
    assert server.workers() == [worker]


def test_reloads_leave_no_threads_and_no_open_files_behind(serve):
    server = serve()
    [worker] = server.workers()

    def held_after_reloads(number):
        for _ in range(number):
            reload(server)
            server.commit("oak")
        return worker.num_threads() + worker.num_fds()

    few = held_after_reloads(3)
    held_after_reloads(20)
    eventually(lambda: worker.num_threads() + worker.num_fds() < few + 10)
