"""Backing up and restoring a live database, as the manual says to."""

import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest
from sqlalchemy import make_url

from tests.support import citus
from tests.support.postgres import find_binaries
from tests.support.processes import eventually


def _copy_sqlite(source: object, target: object) -> None:
    with closing(sqlite3.connect(str(source))) as one, closing(sqlite3.connect(str(target))) as two:
        one.backup(two)


def dump(url: str, path: Path) -> None:
    """Write a consistent backup of the database to `path`. On Citus, skip the test instead."""
    if citus.is_coordinator(url):
        pytest.skip("pg_restore does not distribute tables")
    path.unlink(missing_ok=True)
    if url.startswith("sqlite"):
        _copy_sqlite(make_url(url).database, path)
    else:
        subprocess.run([f"{find_binaries()}/pg_dump", "-Fc", "-f", path, url], check=True)


def restore(url: str, path: Path) -> None:
    """Restore a backup over the live database. On Postgres, try again after a deadlock."""
    if url.startswith("sqlite"):
        _copy_sqlite(path, make_url(url).database)
        return

    def restored() -> bool:
        options = ["--clean", "--single-transaction", "-d", url, str(path)]
        done = subprocess.run([f"{find_binaries()}/pg_restore", *options], capture_output=True)
        if done.returncode and b"deadlock" not in done.stderr:
            raise RuntimeError(done.stderr.decode())
        return not done.returncode

    eventually(restored, 120)
