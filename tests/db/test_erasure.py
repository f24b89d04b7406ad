"""Erased text leaves the bytes of an SQLite file that we own, and of its write-ahead log."""

import random
import re
import sqlite3
import subprocess
import time
from contextlib import closing
from pathlib import Path

import pytest
from sqlalchemy import create_engine

from autocomplete import Autocomplete
from autocomplete.features.editing import edits
from tests.conftest import sql, stored
from tests.support.processes import eventually

URL = "sqlite:///history.db"
MINUTE = 60
PERSONAL = "kim@example.org"
"""The audit trail does not quote this text when it is deleted."""

ERASURES = {
    "forget": lambda history: history.forget("ann", "shop"),
    "drop": lambda history: history.drop_collection("shop"),
    "delete": lambda history: (
        history.delete("secret plan", "shop"),
        history.forget("ann", "shop"),
    ),
    "clear": lambda history: history.clear("shop"),
    "prune": lambda history: (history.configure("shop", max_sentences=1), history.prune("shop")),
    "remove_recent": lambda history: history.remove_recent("ann", "oak desk", "shop"),
}
# What each of them erases, of the rows that `fill` writes.
ERASED = {
    "forget": [b"secret plan", b"OAK Desk", b"found nothing"],
    "drop": [b"secret plan", b"OAK Desk", b"found nothing", b"oak desk"],
    "delete": [b"secret plan"],
    "clear": [b"secret plan", b"OAK Desk", b"found nothing", b"oak desk"],
    "prune": [b"secret plan"],
    "remove_recent": [b'["OAK Desk",'],
}


def on_disk():
    """The bytes of the file and its log. Closing them in this process would drop SQLite's locks."""
    files = [path for path in ("history.db", "history.db-wal") if Path(path).exists()]
    return subprocess.run(["cat", *files], check=True, capture_output=True).stdout


def fill(history):
    history.create_collection("shop", user_history=5, max_per_visitor=9)
    history.commit("secret plan", "shop", visitor="ann")
    history.commit("oak desk", "shop", count=3, user="bob")
    history.commit("OAK Desk", "shop", user="ann", typed="found nothing")


def pass_time(runtime, clock, minutes):
    for _ in range(minutes):
        clock.now += MINUTE
        runtime.housekeeper.tidy()


@pytest.fixture
def idle(open_, clock):
    """A process that only keeps the database open. Its clock starts at the real time."""
    clock.now = int(time.time())
    return open_(collections=[])


@pytest.mark.parametrize("erasure", ERASURES)
def test_an_idle_process_clears_what_another_erased(idle, clock, erasure):
    with Autocomplete(URL) as history:
        fill(history)
        assert all(text in on_disk() for text in ERASED[erasure])
        ERASURES[erasure](history)
        pass_time(idle, clock, 13)
        assert [text for text in ERASED[erasure] if text in on_disk()] == []
        assert not Path("history.db-erased").exists()
        assert history.commit("lamp").count == 1


@pytest.mark.parametrize("erasure", ["forget", "drop"])
@pytest.mark.slow
def test_no_stray_copy_stays_in_the_unused_parts_of_pages(idle, clock, erasure):
    """Splitting pages leaves copies of a few rows in a thousand, which secure_delete misses."""
    draw = random.Random(1)
    texts = [f"zq{draw.getrandbits(40):010x}qz" + " pad" * draw.randrange(8) for _ in range(6000)]
    with Autocomplete(URL, collections=[]) as history:
        history.create_collection("shop", max_per_visitor=9)
        history.commit("lamp")
        for start in range(0, len(texts), 100):
            anns, bobs = texts[start : start + 20], texts[start + 20 : start + 100]
            history.commit_many([(text, 1, "ann") for text in anns], "shop")
            history.commit_many([(text, 1, "bob") for text in bobs], "shop")
        ERASURES[erasure](history)
    pass_time(idle, clock, 14)
    kept = {text[:14] for n, text in enumerate(texts) if n % 100 >= 20 and erasure == "forget"}
    assert {found.decode() for found in re.findall(rb"zq[0-9a-f]{10}qz", on_disk())} == kept
    assert sql(URL, "PRAGMA integrity_check") == [("ok",)]


def test_a_drop_in_a_seed_revision_is_cleared_too(idle, clock, cli):
    with Autocomplete(URL) as history:
        fill(history)
    Path("revisions").mkdir()
    Path("revisions/seed_drop.py").write_text(
        "from alembic import op\n"
        "from autocomplete.seeding import drop_collection\n"
        "def upgrade(): drop_collection(op.get_bind(), 'shop')\n"
    )
    cli("db", "upgrade", database_url=URL, seeds_dir="revisions")
    assert Path("history.db-erased").exists()
    pass_time(idle, clock, 13)
    assert [text for text in ERASED["drop"] if text in on_disk()] == []


def test_a_running_process_does_it_by_itself():
    with Autocomplete(URL, feed_retention=1) as history:
        fill(history)
        history.forget("ann", "shop")
        eventually(lambda: not any(text in on_disk() for text in ERASED["forget"]), 20)
        assert stored(history, "shop") == {"oak desk": 3}


def test_any_later_command_does_it_even_one_that_only_reads(cli):
    with Autocomplete(URL) as history:
        fill(history)
    cli("forget", "ann", "--collection", "shop", database_url=URL)
    assert b"secret plan" in on_disk()  # In its tombstone.
    sql(URL, "UPDATE autocomplete_changes SET created_at = created_at - 3600")
    sql(URL, "UPDATE autocomplete_collections SET tidy_at = tidy_at - 3600")
    cli("stats", database_url=URL)
    assert [text for text in ERASED["forget"] if text in on_disk()] == []
    assert not Path("history.db-erased").exists()


def test_a_long_read_only_puts_it_off(idle, clock):
    idle.commit(PERSONAL)
    with closing(sqlite3.connect("history.db")) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM autocomplete_sentences").fetchall()
        idle.edit(edits.delete, text=PERSONAL)
        pass_time(idle, clock, 13)
        assert PERSONAL.encode() in on_disk()
    pass_time(idle, clock, 1)
    assert PERSONAL.encode() not in on_disk()


def rewrites():
    """A number that every VACUUM raises."""
    return sql(URL, "PRAGMA schema_version")[0][0]


def test_commits_alone_cause_no_vacuum_and_many_erasures_share_one(idle, clock):
    before = rewrites()
    idle.commit(*(f"row {n}" for n in range(5)))
    pass_time(idle, clock, 30)
    assert rewrites() == before
    for n in range(5):
        idle.edit(edits.delete, text=f"row {n}")
    pass_time(idle, clock, 30)
    assert rewrites() == before + 1


@pytest.mark.parametrize("obstacle", ["Raise commit_timeout", 'rows of "notes"'])
def test_where_a_vacuum_would_do_harm_the_log_is_emptied_with_a_warning(
    idle, open_, clock, caplog, obstacle
):
    is_large = "commit_timeout" in obstacle
    sql(URL, f"CREATE TABLE notes (note {'PRIMARY KEY' * is_large})")
    sql(URL, "INSERT INTO notes VALUES (zeroblob(:size))", size=11_000_000 * is_large)
    idle.commit(PERSONAL)
    idle.edit(edits.delete, text=PERSONAL)
    before = rewrites()
    pass_time(open_(collections=[], commit_timeout=0.25), clock, 30)
    assert (rewrites(), caplog.text.count(obstacle)) == (before, 1)
    assert PERSONAL.encode() not in on_disk()


def test_a_hosts_engine_is_neither_vacuumed_nor_checkpointed(open_, clock):
    engine = create_engine(URL)
    with engine.connect() as connection:
        connection.exec_driver_sql("PRAGMA journal_mode=WAL")
    runtime = open_(engine, collections=[])
    runtime.commit(PERSONAL)
    runtime.edit(edits.delete, text=PERSONAL)
    before = rewrites()
    pass_time(runtime, clock, 13)
    runtime.close()
    assert sql(URL, "SELECT key FROM autocomplete_sentences") == []
    assert rewrites() == before and Path("history.db-wal").stat().st_size
    engine.dispose()
