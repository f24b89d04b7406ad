"""One scenario under each kind of host, and the faults that only some of them have."""

import shlex
import shutil
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from autocomplete import Autocomplete
from tests.conftest import ROOT, missing, pairs, sql, stored
from tests.support.processes import COMMAND, environment, eventually, family, kill_family, send

UWSGI = (
    f"{Path(sys.executable).parent}/uwsgi --home {sys.prefix} --http-socket 127.0.0.1:{{port}}"
    " --module flask_host --processes 2 --threads 4 --die-on-term --need-app"
)
GUNICORN = f"{sys.executable} -m gunicorn --bind 127.0.0.1:{{port}} --workers 2 --threads 4"
SERVERS = {
    "gunicorn": f"{GUNICORN} --preload flask_host",
    "uwsgi": f"{UWSGI} --master --hook-master-start 'unix_signal:15 gracefully_kill_them_all'",
    "uvicorn": f"{sys.executable} -m uvicorn asgi_host:app --port {{port}}",
}


@pytest.fixture(autouse=True)
def _hosts(tmp_path):
    shutil.copytree(ROOT / "tests/system/hosted", tmp_path, dirs_exist_ok=True)


@pytest.fixture
def down(cluster, cluster_url):
    """Stops Postgres, and gives the function that starts it again."""
    cluster.crash()
    yield cluster.start
    cluster.start()


def counts(url):
    with Autocomplete(url, collections=[]) as history:
        return stored(history)


def status(server, path):
    return server.request("GET", path)[0]


@pytest.mark.parametrize("name", SERVERS)
def test_a_server_starts_without_the_database_and_counts_everything(name, serve, cluster_url, down):
    host = serve(*shlex.split(SERVERS[name]), database_url=cluster_url, commit_timeout=2)
    assert all(host.request("GET", "/results?q=oak")[1]["queued"] for _ in range(4))
    assert (status(host, "/autocomplete.js"), status(host, "/healthz")) == (200, 200)
    assert status(host, "/readyz") == status(host, "/suggest?q=o") == host.commit("no")[0] == 503
    down()
    eventually(lambda: all(status(host, "/readyz") == 200 for _ in range(10)))
    with ThreadPoolExecutor(4) as pool:
        assert {answer[0] for answer in pool.map(host.commit, ["lamp"] * 8)} == {200}
    with Autocomplete(cluster_url) as other:
        eventually(lambda: pairs(other.suggest("")) == [("lamp", 8), ("oak", 4)])
        other.commit("rug")
    eventually(lambda: all(host.suggest("r") == [("rug", 1)] for _ in range(10)))
    assert host.request("GET", "/results?q=oak")[1]["queued"]
    host.process.terminate()
    host.process.wait(30)
    host.start()
    assert host.suggest("") == [("lamp", 8), ("oak", 5), ("rug", 1)]


def test_serve_starts_without_the_database(serve, cluster_url, down):
    server = serve(database_url=cluster_url, workers=2)
    assert (status(server, "/readyz"), status(server, "/autocomplete.js")) == (503, 200)
    down()
    eventually(lambda: server.commit("oak")[0] == 200)
    eventually(lambda: server.suggest("o") == [("oak", 1)])


@pytest.fixture
def celery(request, cluster_url):
    """Gives a function that starts a worker, and one that has it learn a text."""
    variables = environment(database_url=cluster_url) | {"C_FORCE_ROOT": "1"}
    command = [sys.executable, "-m", "celery", "--app", "tasks"]
    quiet = ["--without-mingle", "--without-gossip", "--without-heartbeat", "--concurrency=1"]

    def start(*options):
        with Path("celery.log").open("ab") as log:
            arguments = [*command, "worker", *quiet, *options]
            worker = subprocess.Popen(arguments, env=variables, stdout=log, stderr=log)
        request.addfinalizer(lambda: kill_family(worker))
        return worker

    def learn(text):
        (answers := Path("answers")).write_text("")
        subprocess.run([*command, "call", "learn", f'--args=["{text}"]'], env=variables, check=True)
        assert eventually(answers.read_text) == "True\n"

    return start, learn


def test_celery_starts_without_the_database_and_counts_everything(celery, cluster_url, down):
    start, learn = celery
    worker = start()
    learn("oak")
    assert "lost if this worker ends" in Path("celery.log").read_text()
    down()
    with Autocomplete(cluster_url) as other:
        eventually(lambda: pairs(other.suggest("")) == [("oak", 1)])
    worker.terminate()
    worker.wait(30)
    worker = start("--max-tasks-per-child=1")
    learn("oak")
    learn("lamp")
    kill_family(worker)
    assert counts(cluster_url) == {"oak": 2, "lamp": 1}


POOL = """
import multiprocessing, sys
from autocomplete import Autocomplete

history = Autocomplete("sqlite:///a.db", collections=[])

def learn(text):
    return history.commit_later(text)

if __name__ == "__main__":
    with multiprocessing.get_context(sys.argv[1]).Pool(2) as pool:
        assert all(pool.map(learn, ["oak"] * 6))
"""


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_a_pool_that_is_terminated_loses_no_queued_commit(method):
    Path("pool.py").write_text(POOL)
    subprocess.run([sys.executable, "pool.py", method], check=True)
    assert counts("sqlite:///a.db") == {"oak": 6}


@pytest.mark.parametrize(
    "options",
    [
        "",
        "--master --max-requests 3",
        "--master --lazy-apps",
        "--master --py-call-osafterfork",
        "--master --py-call-uwsgi-fork-hooks",
    ],
)
def test_every_way_in_which_uwsgi_forks(options, serve, url):
    host = serve(*f"{UWSGI} {options}".split(), database_url=url)
    for _ in range(12):
        assert host.commit("oak")[0] == 200
    with Autocomplete(url) as other:
        assert other.commit("oak").count == 13
    eventually(lambda: all(host.suggest("o") == [("oak", 13)] for _ in range(6)))
    assert "Traceback" not in host.log.read_text()
    if options == "--master --max-requests 3":  # A thread could hold the GIL at the next fork.
        assert family(host.process.pid)[0].num_threads() == 1


@pytest.mark.parametrize("path", ["/commit", "/commit?checked"])
@pytest.mark.parametrize("name", SERVERS)
def test_a_form_that_is_cut_off_is_not_stored(name, path, serve):
    host = serve(*shlex.split(SERVERS[name]), database_url="sqlite:///a.db")
    head = (
        f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: 16\r\n"
        "Content-Type: application/x-www-form-urlencoded\r\nConnection: close\r\n\r\n"
    )
    for body, is_whole in ("text=walnut+de", False), ("text=walnut+desk", True):
        with socket.create_connection(("127.0.0.1", host.port), 30) as client:
            client.sendall(f"{head}{body}".encode())
            if not is_whole:
                client.shutdown(socket.SHUT_WR)
            assert (b" 200 " in client.recv(100)) == is_whole
    assert counts("sqlite:///a.db") == {"walnut desk": 1}


@pytest.fixture(params=["serve", "gunicorn"])
def one_process(request, serve):
    command = {"serve": "", "gunicorn": f"{GUNICORN} --workers 1 flask_host"}[request.param]
    return lambda **settings: serve(*command.split(), **settings)


def ask_while_frozen(server, meanwhile, path="/suggest?q=o&format=list"):
    """Return the answer to a request that is already waiting when the server thaws."""
    send(processes := family(server.process.pid), signal.SIGSTOP)
    with ThreadPoolExecutor(1) as pool:
        try:
            meanwhile()
            answer = pool.submit(server.request, "GET", path)
            time.sleep(1.2)
        finally:
            send(processes, signal.SIGCONT)
        return answer.result()[:2]


def test_the_first_answer_after_a_thaw_hides_what_was_hidden_meanwhile(one_process, url):
    with Autocomplete(url, feed_retention=1) as admin:
        admin.commit_many({"oak": 4, "old": 3, "oil": 2, "owl": 1})
        server = one_process(database_url=url)
        assert len(server.suggest("o")) == 3

        def erase_for_good():
            admin.delete("oil")
            eventually(lambda: not sql(url, "SELECT 1 FROM autocomplete_sentences WHERE key='oil'"))

        assert ask_while_frozen(server, lambda: admin.block("oak"))[1] == ["old", "oil", "owl"]
        assert ask_while_frozen(server, lambda: admin.delete("old"))[1] == ["oil", "owl"]
        assert ask_while_frozen(server, erase_for_good)[1] == ["owl"]
        assert ask_while_frozen(server, lambda: admin.configure(private=True))[0] == 404


def test_a_thaw_is_served_from_memory_if_the_database_hangs(one_process, cluster, cluster_url):
    server = one_process(database_url=cluster_url)
    server.commit("oak")
    with cluster.frozen():
        assert ask_while_frozen(server, lambda: None) == (200, ["oak"])


def test_a_user_without_a_name_or_a_home_can_serve_from_a_read_only_disk(serve, cluster_url):
    if subprocess.run(["unshare", "--mount", "true"], capture_output=True).returncode:
        missing("The right to make a mount namespace")
    with Autocomplete(cluster_url) as history:
        history.commit_many({f"oak {number}": 1 for number in range(1000)})
    # It keeps the right to read, because Python itself may be in a private folder.
    script = (
        'for each in $(findmnt -rno TARGET | grep -v "^/proc"); do mount -o remount,bind,ro $each; '
        "done; exec env -u HOME -u XDG_CACHE_HOME -u USER -u LOGNAME setpriv --reuid 54321 --regid "
        '54321 --clear-groups --inh-caps +dac_read_search --ambient-caps +dac_read_search "$@"'
    )
    command = ["unshare", "--mount", "sh", "-c", script, "sh", *COMMAND, "serve", "--port={port}"]
    server = serve(*command, database_url=cluster_url)
    assert server.commit("oak 7")[1]["count"] == 2
    assert server.suggest("oak")[0] == ("oak 7", 2)
    assert "Traceback" not in server.log.read_text()
