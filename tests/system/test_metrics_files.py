"""`/metrics` with several workers, while a cleaner removes their temporary files."""

import re
import shutil
import sys
from pathlib import Path

import pytest

from tests.support.processes import eventually
from tests.system.test_reloads import reload


@pytest.fixture
def temporary(tmp_path, monkeypatch):
    (folder := tmp_path / "temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    return folder


@pytest.fixture
def server(serve, temporary):
    server = serve(workers=2, admin_token="token")
    eventually(lambda: server.log.read_text().count("Serving") == 2, 60)
    return server


def commit(server, times):
    assert [server.commit("oak")[0] for _ in range(times)] == [200] * times


def counted_commits(server):
    status, text, _ = server.request("GET", "/metrics", token="token")
    assert status == 200
    found = re.search(r'autocomplete_requests_total{route="/commit",status="200"} (\S+)', text)
    return found and float(found[1])


@pytest.mark.parametrize("removed", ["autocomplete-metrics-*", "*/*.db", "*/histogram_*"])
def test_metrics_reloads_and_new_workers_outlast_a_cleaner(server, temporary, removed):
    commit(server, 10)
    paths = list(temporary.glob(removed))
    assert paths
    for path in paths:
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    counted_commits(server)  # It answers even before the files are back.
    eventually(lambda: server.log.read_text().count("been restored.") >= 2)
    commit(server, 10)
    assert counted_commits(server) == 20
    reload(server)
    commit(server, 10)
    assert counted_commits(server) == 30
    server.process.terminate()
    assert server.process.wait(30) == 0
    assert "Traceback" not in server.log.read_text()
    assert list(temporary.iterdir()) == []


def test_workers_start_when_the_folder_went_with_all_of_the_old_ones(server, temporary):
    for worker in server.workers():
        worker.kill()
    shutil.rmtree(temporary)
    commit(server, 3)
    assert counted_commits(server) == 3
    assert "Traceback" not in server.log.read_text()


def test_nothing_is_written_through_a_link_that_took_the_folders_name(server, temporary):
    [folder] = temporary.iterdir()
    (elsewhere := Path("elsewhere").absolute()).mkdir()
    for worker in server.workers():
        worker.suspend()
    shutil.rmtree(folder)
    folder.symlink_to(elsewhere)
    for worker in server.workers():
        worker.resume()
    eventually(lambda: server.log.read_text().count("been restored.") == 2)
    assert "Something else has replaced" in server.log.read_text()
    assert server.request("GET", "/metrics", token="token")[0] == 200
    assert list(elsewhere.iterdir()) == []


def test_under_another_server_a_missing_folder_is_no_error(serve, tmp_path, monkeypatch):
    monkeypatch.setenv("PROMETHEUS_MULTIPROC_DIR", str(folder := tmp_path / "metrics"))
    command = "-m gunicorn -b 127.0.0.1:{port} autocomplete:create_app()".split()
    server = serve(sys.executable, *command, admin_token="token")
    commit(server, 2)
    shutil.rmtree(folder)
    assert counted_commits(server) == 2
