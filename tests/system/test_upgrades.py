"""What the migrations make of an earlier release's data, and of its workers that still run."""

import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psycopg
import pytest

from autocomplete import Autocomplete, ConflictError
from tests.conftest import ROOT, host_address, stored
from tests.support.processes import COMMAND, environment, eventually
from tests.support.release import json_lines, run_today

pytestmark = pytest.mark.empty_database

SCRIPT = ROOT / "tests/system/random_history.py"
ORACLE = "sqlite:///oracle.db"


def run(python, action, url, seed):
    return json_lines(python(SCRIPT, action, url, host_address(url), seed))


@pytest.mark.parametrize(("writer", "seed"), [("release_1_1", 4), ("release_1_2", 2)])
def test_upgraded_data_is_taken_back_as_release_1_2_would(request, release_1_2, url, writer, seed):
    for each in (ORACLE, url):
        run(request.getfixturevalue(writer).run, "fill", each, seed)
    expected = run(release_1_2.run, "take-back", ORACLE, seed)
    assert expected[0]["people"] and expected[0]["insight"][3] and not expected[-1]["people"]
    assert run(run_today, "take-back", url, seed) == expected


def test_a_downgrade_gives_release_1_2_back_what_it_stored(release_1_2, url, cli):
    for each in (ORACLE, url):
        run(release_1_2.run, "fill", each, 3)
    cli("db", "upgrade", database_url=url)
    cli("db", "downgrade", "0013", database_url=url)
    expected = run(release_1_2.run, "take-back", ORACLE, 3)
    assert run(release_1_2.run, "take-back", url, 3) == expected


@pytest.mark.parametrize("old_release", ["release", "release_1_1", "release_1_2"])
def test_an_old_worker_loses_no_commit_and_reveals_nothing(
    request, release_1_2, old_release, serve, url
):
    command = request.getfixturevalue(old_release).python(
        "-m", "autocomplete", "serve", "--port", "{port}"
    )
    old = serve(*command, database_url=url, commit_token="token")
    for words in ("collections create closed private=true", "commit secret --collection closed"):
        release_1_2.run("-m", "autocomplete", "--database-url", url, *words.split())

    def commit_until_refused(name):
        sent = 0
        while old.request("POST", "/commit", {"text": name}, "token")[0] == 200:
            sent += 1
        return sent

    def wait_for_progress():
        before = sum(times for _, times in old.suggest("client"))
        eventually(lambda: sum(times for _, times in old.suggest("client")) > before + 20)

    with ThreadPoolExecutor(3) as pool:
        clients = {
            f"client {n}": pool.submit(commit_until_refused, f"client {n}") for n in range(3)
        }
        try:
            wait_for_progress()
            upgrade(url, wait_for_progress)
            acknowledged = {name: client.result(60) for name, client in clients.items()}
            assert "secret" not in str(old.request("GET", "/suggest?q=&collection=closed"))
        finally:
            old.kill()
    with Autocomplete(url) as history:
        assert stored(history) == acknowledged
        assert history.stats().learned == sum(acknowledged.values())
        assert stored(history, "closed") == {"secret": 1}
        settings = history.collections()[0].settings
        assert settings["private"] and settings["enabled"] and settings["show_counts"]


def upgrade(url, wait_for_progress):
    """On Postgres, beside a reader such as pg_dump, behind which commits must not queue."""
    command, variables = [*COMMAND, "db", "upgrade"], environment(database_url=url)
    if url.startswith("sqlite"):
        subprocess.run(command, env=variables, check=True)
        return
    with psycopg.connect(url) as reader:
        reader.execute("SELECT count(*) FROM autocomplete_visits, autocomplete_collections")
        with subprocess.Popen(command, env=variables, stderr=subprocess.PIPE) as upgrading:
            assert b"waits for another transaction" in upgrading.stderr.readline()
            wait_for_progress()
            reader.rollback()
            assert upgrading.wait(60) == 0


def test_an_earlier_import_is_not_undone_and_an_earlier_seed_takes_from_no_record(
    release_1_1, url, cli
):
    Path("a.tsv").write_text("oak\t100\n")
    Path("b.tsv").write_text("oak\t40\n")
    for words in ("db seed a --from a.tsv", "db upgrade", "import a.tsv"):
        release_1_1.run("-m", "autocomplete", "--database-url", url, *words.split())
    with Autocomplete(url) as history:
        with pytest.raises(ConflictError, match=r"before 2\.0"):
            history.import_file("a.tsv", undo=True)
        history.delete("oak")
        history.import_file("b.tsv")
        cli("db", "downgrade", "a", database_url=url)
        assert stored(history) == {"oak": 40}
