"""The host project of the manual, under real Alembic and Flask processes."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from sqlalchemy import inspect

from autocomplete import Autocomplete
from tests.conftest import ROOT, sql
from tests.support.processes import environment, eventually


@pytest.fixture
def alembic(tmp_path, host_url, monkeypatch):
    shutil.copytree(ROOT / "docs/host", tmp_path, dirs_exist_ok=True)
    monkeypatch.setenv("DATABASE_URL", host_url)
    return lambda *arguments: subprocess.run(
        [sys.executable, "-m", "alembic", *arguments],
        capture_output=True,
        text=True,
        env=os.environ,
    )


def test_a_downgrade_by_plain_alembic_in_a_checkout_invalidates_the_caches(url):
    Autocomplete(url).close()
    before = sql(url, "SELECT change_id FROM autocomplete_collections")
    command = [sys.executable, "-m", "alembic", "downgrade", "0001"]
    subprocess.run(command, cwd=ROOT, env=environment(database_url=url), check=True)
    assert sql(url, "SELECT batch FROM autocomplete_collections") != before  # Its name in 0001.


def test_the_host_project_in_the_docs(alembic, serve, engine):
    assert alembic("upgrade", "head").returncode == 0
    assert alembic("check").returncode == 0  # Autogenerate leaves our tables alone.
    shop = serve(sys.executable, "-m", "flask", "--app", "shop", "run", "--port", "{port}")

    def suggested():
        return shop.request("GET", "/search/suggest?q=o&format=list")[1]

    assert "data-autocomplete" in shop.request("GET", "/")[1]
    assert suggested() == ["oak desk", "office chair", "outdoor rug"]
    assert shop.request("POST", "/search/commit", {"text": "outdoor rug"})[1]["count"] == 46
    assert alembic("downgrade", "-1").returncode == 0
    eventually(lambda: suggested() == ["outdoor rug"])
    shop.kill()
    assert alembic("downgrade", "base").returncode == 0
    assert set(inspect(engine).get_table_names()) <= {"alembic_version", "autocomplete_version"}


@pytest.mark.empty_database
def test_a_failed_migration_leaves_nothing_and_the_hosts_op_still_works(alembic, engine):
    path = Path("migrations/versions/0001_add_the_search_box.py")
    body = """upgrade_schema()
    import sqlalchemy as sa
    from alembic import op
    from autocomplete.seeding import seed
    op.create_table("products", sa.Column("id", sa.Integer))
    seed(op.get_bind(), [(f"row {n}", 1) for n in range(1500)] + [("bad", -1)])"""
    path.write_text(path.read_text().replace("upgrade_schema()", body))
    assert "Row 1501: A count must be" in alembic("upgrade", "head").stderr
    assert set(inspect(engine).get_table_names()) <= {"alembic_version"}


def test_offline_mode_says_that_it_cannot(alembic):
    assert "cannot run in offline mode (--sql)" in alembic("upgrade", "head", "--sql").stderr
