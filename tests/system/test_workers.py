"""Many processes, one history, while things break."""

import os
import re
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

import psycopg
import pytest
from sqlalchemy import create_engine, event, make_url

from autocomplete import Autocomplete, DatabaseUnavailableError, seeding
from tests.conftest import host_address, missing, pairs, sql, stored, texts
from tests.support import postgres
from tests.support.faults import FaultRun
from tests.support.processes import COMMAND, eventually, free_port, kill_family, send


@contextmanager
def locked(url):
    if url.startswith("sqlite"):
        with closing(sqlite3.connect(make_url(url).database, isolation_level=None)) as connection:
            connection.execute("BEGIN IMMEDIATE")
            yield
    else:
        with psycopg.connect(url) as connection:
            connection.execute(
                "SELECT 1 FROM autocomplete_collections WHERE collection = 'default' FOR UPDATE"
            )
            yield


@pytest.mark.parametrize("database", ["sqlite", "postgres"])
def test_the_short_fault_run(database, request, tmp_path):
    cluster = request.getfixturevalue("cluster") if database == "postgres" else None
    (volume := tmp_path / "volume").mkdir()
    url = request.getfixturevalue("cluster_url") if cluster else f"sqlite:///{volume}/faults.db"
    outcome = FaultRun(tmp_path, url, cluster, seed=1).run(commits=1500, faults=5, seconds=280)
    assert outcome.problems == []
    assert outcome.retries and outcome.moderations and outcome.undone
    assert outcome.by_outsiders and outcome.watched


def test_an_acknowledged_commit_survives_kill_9(serve, url):
    server = serve(database_url=url)
    assert server.commit("oak desk")[0] == 200
    server.kill()
    server.start()
    assert server.suggest("oak") == [("oak desk", 1)]


def test_every_kind_of_change_reaches_another_process(serve, url):
    server = serve(database_url=url)
    with Autocomplete(url) as history:
        for matching in ("exact", "folded"):
            history.create_collection("c", matching)
            history.commit(f"Oak {matching}", "c")
            eventually(lambda m=matching: server.suggest("O", collection="c") == [(f"Oak {m}", 1)])
            history.configure("c", matches="prefix,word")
            eventually(lambda m=matching: server.suggest(m, collection="c"))
            history.drop_collection("c")
        eventually(lambda: server.request("GET", "/suggest?q=&collection=c")[0] == 404)


def test_a_worker_paused_past_the_purge_of_tombstones_rebuilds(serve, url):
    with Autocomplete(url, feed_retention=1) as history:
        history.commit_many(["gone", "kept"])
        server = serve(database_url=url)
        send(workers := server.workers(), signal.SIGSTOP)
        history.delete("gone")

        eventually(lambda: sql(url, "SELECT key FROM autocomplete_sentences") == [("kept",)])
        send(workers, signal.SIGCONT)
        eventually(lambda: server.suggest("") == [("kept", 1)])


@pytest.mark.parametrize("later_commits", [0, 2, 6])
def test_a_restored_backup_is_noticed_whatever_its_revision(serve, url, later_commits):
    def copy(source, target):
        if url.startswith("sqlite"):
            paths = ["backup.db" if each else make_url(url).database for each in (source, target)]
            with (
                closing(sqlite3.connect(paths[0])) as one,
                closing(sqlite3.connect(paths[1])) as two,
            ):
                return one.backup(two)
        with psycopg.connect(url) as connection:
            for table in ("collections", "sentences", "changes"):
                live = f"autocomplete_{table}"
                restore = f"DELETE FROM {live}; INSERT INTO {live} SELECT * FROM backup_{table}"
                connection.execute(
                    restore if source else f"CREATE TABLE backup_{table} AS TABLE {live}"
                )
        return None

    server = serve(database_url=url)
    server.commit("kept")
    copy(None, "backup")
    server.commit("lost")
    server.commit("lost")
    send(workers := server.workers(), signal.SIGSTOP)
    copy("backup", None)
    with Autocomplete(url) as history:
        for _ in range(later_commits):
            history.commit("kept")
    send(workers, signal.SIGCONT)
    eventually(lambda: server.suggest("") == [("kept", 1 + later_commits)])


def test_a_locked_database_bounds_commits_and_leaves_suggestions_alone(serve, url):
    server = serve(database_url=url, commit_timeout=3, max_waiting_commits=20)
    server.commit("oak")
    with locked(url), ThreadPoolExecutor(60) as pool:
        waiting = [pool.submit(server.commit, "oak") for _ in range(60)]
        eventually(lambda: sum(each.done() for each in waiting) >= 40)
        assert server.suggest("o") == [("oak", 1)]
        answers = [each.result() for each in waiting]
    assert {(status, headers["retry-after"]) for status, _, headers in answers} == {(503, "1")}
    messages = [body["error"]["message"] for _, body, _ in answers]
    assert all("did not land" in message for message in messages)
    assert any("max_waiting_commits" in message for message in messages)
    assert server.commit("oak")[1]["count"] == 2


def test_a_full_disk_leaves_the_cache_as_it_was():
    with Autocomplete("sqlite:///full.db") as history:
        history.commit("oak")
        engine, pages = history.runtime.database.engine, [1]
        event.listen(
            engine, "checkout", lambda c, *_: c.execute(f"PRAGMA max_page_count={pages[0]}")
        )
        many = ["oak", *(f"oak {n} " + "x" * 200 for n in range(500))]
        with pytest.raises(DatabaseUnavailableError, match=r"full.*did not land"):
            history.commit_many(many)
        assert pairs(history.suggest("o")) == [("oak", 1)]
        pages[0] = 10**6
        assert history.commit_many(many)[0].count == 2


def test_a_frozen_and_a_crashed_postgres_need_no_restart(serve, cluster, cluster_url):
    server = serve(database_url=cluster_url, commit_timeout=1)
    server.commit("oak")

    def check_outage():
        status, body, _ = server.commit("oak")
        assert status == 503 and "did not land" in body["error"]["message"]
        assert str(cluster.port) not in body["error"]["message"]
        assert server.suggest("o") == [("oak", 1)]
        eventually(lambda: server.request("GET", "/readyz")[1]["stale_seconds"] > 1)

    with cluster.frozen():
        check_outage()
    cluster.crash()
    try:
        check_outage()
    finally:
        cluster.start()
    eventually(lambda: server.request("GET", "/readyz")[1]["stale_seconds"] < 1)
    assert eventually(lambda: server.commit("oak", key="k")[1].get("count")) == 2
    assert "oak" not in server.log.read_text()


class LosingProxy:
    """Passes Postgres traffic on, but loses the reply to the next COMMIT when told to."""

    def __init__(self, port):
        self.losses, self.stay_down, self._down, self._target = 0, False, False, port
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        with suppress(OSError):
            while client := self._listener.accept()[0]:
                server = socket.create_connection(("127.0.0.1", self._target))
                for ends in ((client, server), (server, client)):
                    threading.Thread(target=self._pump, args=ends, daemon=True).start()

    def _pump(self, source, target):
        with source, suppress(OSError):
            while (data := source.recv(65536)) and not self._down:
                if self.losses and data == b"C\0\0\0\x0bCOMMIT\0Z\0\0\0\x05I":
                    self.losses, self._down = self.losses - 1, self.stay_down
                    break
                target.sendall(data)
        with suppress(OSError):
            target.shutdown(socket.SHUT_RDWR)

    def close(self):
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()


def test_a_lost_reply_is_retried_without_counting_twice(cluster, cluster_url):
    with closing(LosingProxy(cluster.port)) as proxy:
        through = cluster_url.replace(f":{cluster.port}/", f":{proxy.port}/")
        with Autocomplete(through, commit_timeout=2) as history:
            proxy.losses = 2
            assert history.commit("oak").count == 1
            assert (proxy.losses, stored(history)) == (0, {"oak": 1})
            proxy.losses, proxy.stay_down = 1, True
            with pytest.raises(DatabaseUnavailableError, match="may have landed") as raised:
                history.commit("oak")
            assert raised.value.may_have_landed
    with Autocomplete(cluster_url) as history:
        assert stored(history) == {"oak": 2}


def test_eight_processes_start_at_once_on_an_empty_database(url):
    program = "import autocomplete, sys; print(flush=True); input()\n"
    program += "autocomplete.Autocomplete(sys.argv[1]).commit('up')"
    with ExitStack() as stack:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        started = [
            stack.enter_context(subprocess.Popen([sys.executable, "-c", program, url], **pipes))
            for _ in range(8)
        ]
        for process in started:
            process.stdout.readline()
        for process in started:
            os.write(process.stdin.fileno(), b"\n")
        assert [process.wait() for process in started] == [0] * 8
    with Autocomplete(url) as history:
        assert stored(history) == {"up": 8}


def test_workers_are_replaced_and_their_metrics_add_up(serve, url):
    server = serve(database_url=url, workers=2, admin_token="token")
    eventually(lambda: server.log.read_text().count("Serving") == 2)
    for _ in range(20):
        server.commit("oak")
    for _ in range(2):  # The second time, it is the replacement that dies.
        victim = max(server.workers(), key=lambda worker: worker.create_time())
        victim.kill()
        eventually(lambda v=victim: len(set(server.workers()) - {v}) == 2)
    for worker in server.workers():
        eventually(lambda w=worker: f"[{w.pid}] Serving" in server.log.read_text())
    metrics = eventually(lambda: server.request("GET", "/metrics", token="token"))[1]
    assert 'autocomplete_requests_total{route="/commit",status="200"} 20.0' in metrics
    assert "autocomplete_commit_batch_size_sum 20.0" in metrics
    assert 'autocomplete_sentences{collection="default"} 1.0' in metrics
    send(workers := server.workers()[:1], signal.SIGSTOP)

    def lag():
        with closing(socket.create_connection(("127.0.0.1", server.port), timeout=0.5)) as client:
            client.sendall(b"GET /metrics HTTP/1.0\r\nAuthorization: Bearer token\r\n\r\n")
            with client.makefile() as answer:
                return float(re.search(r"\nautocomplete_cache_lag_seconds (\S+)", answer.read())[1])

    eventually(lambda: lag() > 1)  # The worker that answers reports the paused one's lag.
    send(workers, signal.SIGCONT)


def test_the_workers_metrics_are_kept_beside_the_cache_files_until_the_stop(serve, monkeypatch):
    (temporary := Path("temporary").absolute()).mkdir()
    monkeypatch.setenv("TMPDIR", str(temporary))
    server = serve(workers=2, admin_token="token", cache_dir="caches")
    assert list(Path("caches").glob("*/metrics-*/*.db"))
    assert list(temporary.iterdir()) == []
    server.process.terminate()
    assert server.process.wait(30) == 0
    assert list(Path("caches").glob("*/*")) == []


def test_workers_serve_without_a_writable_folder_for_their_metrics(serve):
    Path("file").touch()
    server = serve(workers=2, admin_token="token", cache_dir="file/caches")
    assert server.request("GET", "/metrics", token="token")[0] == 200
    assert "/metrics will cover only the worker that answers" in server.log.read_text()


def test_under_another_server_a_missing_metrics_folder_is_no_error(serve, tmp_path, monkeypatch):
    monkeypatch.setenv("PROMETHEUS_MULTIPROC_DIR", str(folder := tmp_path / "metrics"))
    command = "-m gunicorn -b 127.0.0.1:{port} autocomplete:create_app()".split()
    server = serve(sys.executable, *command, admin_token="token")
    server.commit("oak")
    shutil.rmtree(folder)
    metrics = server.request("GET", "/metrics", token="token")[1]
    assert 'autocomplete_requests_total{route="/commit",status="200"} 1.0' in metrics


def test_a_second_server_does_not_share_the_port(serve):
    port = str(serve().port)
    second = subprocess.run([*COMMAND, "serve", "--port", port], capture_output=True, timeout=60)
    assert second.returncode == 1 and b"Address already in use" in second.stderr


def test_sigterm_answers_the_commits_in_progress(serve, url):
    server = serve(database_url=url, max_waiting_commits=5)
    idle = socket.create_connection(("127.0.0.1", server.port))
    with idle, ThreadPoolExecutor(6) as pool:
        with locked(url):
            waiting = [pool.submit(server.commit, "oak") for _ in range(6)]
            eventually(lambda: any(each.done() for each in waiting))  # So five are inside.
            server.process.terminate()
            time.sleep(0.5)  # For the signal to reach the worker.
        assert sorted(each.result()[0] for each in waiting) == [200] * 5 + [503]
        assert server.process.wait(30) == 0
    assert "Traceback" not in server.log.read_text()


def test_workers_end_with_the_main_process(serve):
    server = serve()
    [worker] = server.workers()
    server.process.kill()
    eventually(lambda: not worker.is_running() or worker.status() == "zombie")


@pytest.mark.parametrize(
    "command",
    [
        "gunicorn -w 2 --threads 4 -b 127.0.0.1:{port} autocomplete:create_app()",
        "gunicorn -w 2 --preload --max-requests 15 -b 127.0.0.1:{port} autocomplete:create_app()",
        "flask --app autocomplete run --port {port}",
    ],
)
def test_other_wsgi_servers(serve, url, command):
    server = serve(sys.executable, "-m", *command.split(), database_url=url)
    with ThreadPoolExecutor(4) as pool:
        counts = pool.map(lambda _: server.commit("oak")[1]["count"], range(60))
        assert sorted(counts) == list(range(1, 61))
    with Autocomplete(url) as history:
        history.commit("oak")
    eventually(lambda: all(server.suggest("o") == [("oak", 61)] for _ in range(10)))
    server.kill()
    with Autocomplete(url) as history:
        assert stored(history) == {"oak": 61}


def test_behind_pgbouncer_in_transaction_mode(cluster, cluster_url):
    with (
        pgbouncer(cluster, cluster_url) as url,
        Autocomplete(url) as one,
        Autocomplete(engine := create_engine(host_address(url))) as two,  # With psycopg's defaults.
        ThreadPoolExecutor(8) as pool,
    ):
        list(pool.map(lambda history: history.commit("oak"), [one, two] * 150))
        eventually(lambda: pairs(one.suggest("o")) == pairs(two.suggest("o")) == [("oak", 300)])
        for _ in range(12):
            with engine.begin() as connection:
                seeding.block(connection, "oak")
        eventually(lambda: texts(one.suggest("o")) == texts(two.suggest("o")) == [])
    engine.dispose()


@contextmanager
def pgbouncer(cluster, url):
    program = shutil.which("pgbouncer", path=os.environ["PATH"] + ":/usr/sbin")
    port = free_port()
    (cluster.folder / "pgbouncer.ini").write_text(
        f"[databases]\n* = host=127.0.0.1 port={cluster.port} user=postgres\n[pgbouncer]\n"
        f"listen_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\nauth_type = any\n"
        "pool_mode = transaction\ndefault_pool_size = 2\nserver_round_robin = 1\n"
    )
    command = [program or missing("PgBouncer"), "-q", "pgbouncer.ini"]
    bouncer = subprocess.Popen(command, cwd=cluster.folder, **postgres.AS_USER)
    try:
        through = url.replace(f":{cluster.port}/", f":{port}/")
        eventually(lambda: postgres.accepts(through))
        yield through
    finally:
        kill_family(bouncer)
