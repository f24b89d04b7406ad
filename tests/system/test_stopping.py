"""How a worker of `serve` ends, at a reload or a stop: what it finishes, and what it logs."""

import base64
import shutil
import signal
import socket
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest

from autocomplete import Autocomplete
from tests.conftest import stored
from tests.support.processes import eventually, family, send
from tests.support.sockets import connections, read_answer
from tests.system.test_connections import COMMIT, wait_until_read
from tests.system.test_reloads import reload

# The real command, in which an import lasts until the test lets it go on, and in which closing a
# history leaves a trace. Each worker runs this file's top too.
OBSERVED = """
import os, pathlib, time
from autocomplete import Autocomplete
from autocomplete.cli import main

import_file, close = Autocomplete.import_file, Autocomplete.close

def slow_import(*arguments, **options):
    pathlib.Path("importing").touch()
    while not pathlib.Path("go on").exists():
        time.sleep(0.05)
    return import_file(*arguments, **options)

def traced_close(history):
    close(history)
    with open(f"closed {os.getpid()}", "a") as trace:
        trace.write("x")

Autocomplete.import_file, Autocomplete.close = slow_import, traced_close
if __name__ == "__main__":
    main()
"""


@pytest.fixture
def observed(serve):
    Path("observed.py").write_text(OBSERVED)
    command = [sys.executable, "observed.py", "serve", "--port", "{port}"]
    return lambda **settings: serve(*command, admin_token="token", **settings)


@pytest.fixture
def start_import():
    """Give a function that starts an import as the console does, and returns its future answer."""

    def start(server):
        upload = {"name": "a.tsv", "content": base64.b64encode(b"oak desk\t4\n").decode()}
        answer = pool.submit(server.request, "POST", "/admin/import", upload, "token")
        eventually(Path("importing").exists)
        return answer

    with ThreadPoolExecutor(1) as pool:
        yield start
        Path("go on").touch()


@pytest.mark.parametrize("event", ["reload", "stop", "reload, then Ctrl-C"])
def test_a_long_import_is_finished_and_answered(observed, start_import, event):
    server = observed(commit_timeout=1)
    answer = start_import(server)
    if event == "stop":
        server.process.terminate()
    else:
        server.process.send_signal(signal.SIGHUP)
        eventually(lambda: "Reloaded." in server.log.read_text(), 60)
    if "Ctrl-C" in event:
        send(family(server.process.pid), signal.SIGINT)  # A terminal signals every process.
    time.sleep(4)  # Longer than any allowance that follows from commit_timeout.
    Path("go on").touch()
    assert answer.result()[0] == 200
    if event != "reload":
        assert server.process.wait(30) == 0
    with Autocomplete() as history:
        assert stored(history) == {"oak desk": 4}
    assert "ERROR" not in server.log.read_text()


def test_a_stopping_server_frees_its_port_and_a_second_signal_cuts_requests_off(
    observed, start_import
):
    server = observed()
    answer = start_import(server)
    server.process.terminate()
    eventually(lambda: socket.create_server(("127.0.0.1", server.port)).close() is None)
    assert not answer.done()
    server.process.terminate()
    assert server.process.wait(30) == 0
    assert isinstance(answer.exception(), ConnectionError)
    assert "Requests in progress are cut off" in server.log.read_text()


def test_a_stop_waits_for_a_slow_client_but_not_for_ever_for_one_that_stalls(serve):
    server = serve()
    with connections() as connect:
        slow, _stalled, deaf = (connect(server, data) for data in (COMMIT[:9], COMMIT[:9], b""))
        deaf.settimeout(2)
        with suppress(TimeoutError):  # It asks for far more than it reads.
            deaf.sendall(b"GET /openapi.json HTTP/1.1\r\nHost: x\r\n\r\n" * 1000)
        wait_until_read(connect(server, b""))
        time.sleep(2)  # For the answers to fill the kernel's buffers.
        server.process.terminate()
        time.sleep(4)  # An idle connection has been closed by now.
        slow.sendall(COMMIT[9:])
        assert read_answer(slow)[0] == 200
        assert server.process.wait(60) == 0
    assert "Clients that have stalled are cut off" in server.log.read_text()


def test_every_worker_closes_its_history_at_a_reload_and_at_a_stop(observed):
    server = observed(workers=2)
    eventually(lambda: server.log.read_text().count("Serving") == 2, 60)
    workers = server.workers()
    reload(server, times=2)
    server.process.terminate()
    assert server.process.wait(30) == 0
    assert [Path(f"closed {worker.pid}").read_text() for worker in workers] == ["xx", "xx"]


@pytest.mark.parametrize("workers", [1, 2])
def test_after_a_stop_the_database_file_alone_has_every_commit(serve, workers):
    server = serve(workers=workers)
    eventually(lambda: server.log.read_text().count("Serving") == workers, 60)
    for _ in range(5):
        server.commit("oak desk")
    server.process.terminate()
    assert server.process.wait(30) == 0
    shutil.copy("autocomplete.db", "copy.db")
    with Autocomplete("sqlite:///copy.db") as history:
        assert stored(history) == {"oak desk": 5}
