"""A cache file is only ever a cache."""

import json
import logging
import os
import pwd
import select
import shutil
import stat
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

import psutil
import pytest

from autocomplete import Autocomplete
from autocomplete.cache.building import BuilderProcess, BuildRequest, build_here
from autocomplete.core import lifecycle
from autocomplete.core.commits.events import SearchEvent
from autocomplete.core.entries import FeedRow
from autocomplete.core.index import segment_header
from autocomplete.core.settings import CollectionSettings
from autocomplete.db import migrate
from autocomplete.features.blocks import lists
from autocomplete.features.editing import edits
from autocomplete.features.matching import synonyms
from autocomplete.features.visitors import records
from autocomplete.results import Block
from tests.conftest import ROOT
from tests.support import backups
from tests.support.processes import eventually

ROWS = [(f"row {number}", number + 1) for number in range(9)]
BEST = ROWS[::-1]
MINUTE = 60


@pytest.fixture
def writer(open_, caplog):
    caplog.set_level(logging.INFO, "autocomplete")
    made = open_(collections=[])
    made.edit(edits.set_seeds, rows=ROWS)
    return made


@pytest.fixture
def file(writer, open_):
    open_().close()
    [path] = writer.segments.folder.files()
    return path


def on_disk():
    return b"".join(path.read_bytes() for path in Path().glob("*-cache/*"))


def test_a_start_reads_only_what_has_changed_however_long_ago(writer, file, open_, clock):
    before = file.stat()
    writer.commit("new")
    clock.now += 20 * MINUTE
    writer.housekeeper.tidy()
    writer.edit(edits.delete, text="row 8")
    runtime = open_()
    assert runtime.suggest() == [*BEST[1:-1], ("new", 1), BEST[-1]]
    assert (runtime.replica().index.segment_size, file.stat().st_ino) == (9, before.st_ino)


def test_it_is_the_owners_alone_and_holds_nothing_hidden(writer, open_):
    writer.edit(lifecycle.configure, values={"min_count": 2, "matches": "prefix,word,typo,tail"})
    writer.edit(lists.set_blocks, blocks=[Block("blocked", False)], blocked=True)
    writer.commit("one rare", "one blocked", "one blocked")
    [path] = open_().segments.folder.files()
    assert [stat.S_IMODE(each.stat().st_mode) for each in (path, path.parent)] == [0o600, 0o700]
    assert b"row 3" in on_disk() and b"rare" not in on_disk() and b"blocked" not in on_disk()


def test_a_small_collection_has_none(open_):
    open_().commit("oak")
    assert open_().suggest() == [("oak", 1)]
    assert not list(Path().glob("*-cache"))


@pytest.mark.parametrize("trimmed", [False, True])
@pytest.mark.parametrize("removal", ["delete", "block", "forget", "threshold"])
def test_no_start_shows_what_was_removed_meanwhile(writer, open_, clock, removal, trimmed):
    writer.edit(lifecycle.configure, values={"max_per_visitor": 5, "min_visitors": 1})
    writer.commit_events(SearchEvent("secret", 1, "ann"))
    assert open_().suggest("sec")
    edit, arguments = {
        "delete": (edits.delete, {"text": "secret"}),
        "block": (lists.set_blocks, {"blocks": [Block("secret", False)], "blocked": True}),
        "forget": (records.forget, {"person": "ann", "secret": ""}),
        "threshold": (lifecycle.configure, {"values": {"min_count": 2}}),
    }[removal]
    writer.edit(edit, **arguments)
    clock.now += 11 * MINUTE * trimmed
    writer.housekeeper.tidy()
    assert open_().suggest() == BEST


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[:30],
        lambda data: data[:-8],
        lambda data: data + bytes(8),
        lambda data: data.replace(b"row 8", b"cow 8"),
        lambda data: data.replace(b"default", b"defaulx"),
        lambda data: bytes(len(data)),
    ],
)
def test_a_damaged_one_is_written_again(file, open_, caplog, damage):
    file.write_bytes(damage(file.read_bytes()))
    assert open_().suggest() == BEST
    assert f"{file} is damaged" in caplog.text
    caplog.clear()
    assert open_().suggest() == BEST
    assert "Using the cache file" in caplog.text


def test_another_databases_is_not_used(file, open_, caplog):
    other = open_("sqlite:///other.db", collections=[])
    other.edit(edits.set_seeds, rows=[(f"other {number}", 99) for number in range(9)])
    shutil.copy(*open_("sqlite:///other.db").segments.folder.files(), file)
    assert open_().suggest() == BEST
    assert "another database" in caplog.text


def test_another_releases_is_not_used(file, open_, caplog, monkeypatch):
    monkeypatch.setattr("autocomplete.core.index.segment_header._code", lambda: "the next release")
    assert open_().suggest() == BEST
    assert "another release or Unicode version" in caplog.text


def test_the_version_covers_every_source_file_wherever_it_is(monkeypatch):
    ignored = shutil.ignore_patterns("__pycache__")
    package = shutil.copytree(ROOT / "autocomplete", Path("autocomplete"), ignore=ignored)
    (package / "moved/deeper").mkdir(parents=True)
    for name in ("folding.py", "stop_words.txt"):
        (package / "moved/deeper" / name).touch()
    monkeypatch.setattr(segment_header, "files", lambda name: Path(*name.split(".")))
    version, unnoticed = segment_header._code.__wrapped__, []
    before = version()
    (package / "__pycache__").mkdir()
    (package / "__pycache__/clock.pyc").touch()
    assert version() == before
    for source in [*package.rglob("*.py"), package / "moved/deeper/stop_words.txt"]:
        source.write_bytes(source.read_bytes() + b"\n")
        before, earlier = version(), before
        unnoticed += [source] * (before == earlier)
    assert unnoticed == []


@pytest.mark.parametrize("target", migrate.revisions()[:-1])
@pytest.mark.slow
def test_a_downgrade_and_upgrade_invalidates_files_and_running_workers(open_, url, target):
    writer = open_(url, collections=[])
    writer.edit(edits.set_seeds, rows=ROWS)
    writer.edit(edits.set_data, data={"row 8": '{"url":"/8"}'})
    writer.edit(synonyms.set_synonyms, groups=[["row", "line"]])
    running = open_(url)
    [path] = running.segments.folder.files()
    old_file, old_replica = path.read_bytes(), running.replica()
    with writer.database.exclusive() as tx:
        migrate.downgrade(tx, target)
    migrate.ensure_current(writer.database, auto_migrate=True)
    data = {"url": "/8"} if target >= "0007" else None

    running.commit("row 0")  # Its own next write must not carry it past the downgrade.
    running.step()
    assert running.replica() is not old_replica
    assert running.replica().suggest("row 8", 1, None)[0].data == data
    assert bool(running.suggest("line 8")) == (target >= "0006")
    running.close()

    path.write_bytes(old_file)
    assert open_(url).replica().suggest("row 8", 1, None)[0].data == data
    assert path.read_bytes() != old_file


@pytest.mark.parametrize("later_commits", [0, 1, 5])
def test_one_from_before_a_restore_is_not_used(writer, open_, clock, caplog, later_commits):
    url = str(writer.database.engine.url)
    backups.dump(url, Path("backup"))
    writer.commit("lost")
    open_().close()
    backups.restore(url, Path("backup"))
    for _ in range(later_commits):
        writer.commit("kept")
    clock.now += 11 * MINUTE
    writer.housekeeper.tidy()
    assert open_().suggest("lost") == []
    assert "before a restore" in caplog.text


def test_without_a_usable_folder_it_works_from_memory(writer, open_, caplog):
    Path("taken").write_text("a file")
    runtime = open_(cache_dir="taken/caches")
    runtime.step()
    assert runtime.suggest() == BEST
    assert caplog.text.count("Cannot write a cache file") == 1


def test_one_that_is_deleted_under_a_worker_is_written_again(file, open_, caplog):
    runtime = open_()
    shutil.rmtree(file.parent)
    assert runtime.suggest() == BEST
    runtime.step()
    assert file.exists() and "is gone" in caplog.text


def test_one_that_is_changed_under_a_worker_is_dropped_at_the_next_poll(file, open_, caplog):
    runtime = open_()
    file.write_bytes(b"")
    runtime.follower.poll()
    assert runtime.suggest() == BEST
    assert "changed while it was in use" in caplog.text


def test_one_process_writes_the_next_segment_and_the_others_switch(writer, file, open_, caplog):
    one, two = open_(), open_()
    writer.edit(edits.set_seeds, rows=[("a", 1), ("b", 1), ("c", 1)])
    caplog.clear()
    one.step()
    two.step()
    assert caplog.text.count("Wrote") == 1
    assert one.replica().stamp == two.replica().stamp
    assert two.replica().index.segment_size == 12


@pytest.mark.parametrize("loaded", [True, False])
def test_a_removed_text_leaves_the_files_within_the_hour(writer, file, open_, clock, loaded):
    runtime = open_(collections=None if loaded else [], limits={"sweep_seconds": 0})
    writer.edit(edits.delete, text="row 8")
    for minutes in range(0, 55, 5):
        assert minutes > 25 or b"row 8" in on_disk()
        runtime.step()
        runtime.housekeeper.tidy()
        clock.now += 5 * MINUTE
    assert b"row 8" not in on_disk()
    assert file.exists() == loaded


def test_a_dropped_collections_is_removed_and_a_current_one_is_kept(writer, file, open_, clock):
    writer.create("other")
    writer.edit(edits.set_seeds, "other", rows=ROWS)
    runtime = open_(limits={"sweep_seconds": 0})
    assert len(runtime.segments.folder.files()) == 2
    writer.writer.drop("other")
    clock.now += 100 * MINUTE
    runtime.housekeeper.tidy()
    assert runtime.segments.folder.files() == [file]


@pytest.mark.parametrize("remover", ["a running process", "a command"])
def test_a_dropped_collections_lock_file_goes_too(writer, file, open_, remover):
    writer.create("a-b.c")
    writer.edit(edits.set_seeds, "a-b.c", rows=ROWS)
    runtime = open_(limits={"sweep_seconds": 0})
    assert len(list(file.parent.glob("a-b.c-*"))) == 2
    writer.writer.drop("a-b.c")
    if remover == "a command":
        Autocomplete("sqlite:///history.db", collections=[]).close()
    else:
        runtime.housekeeper.tidy()
    assert sorted(file.parent.iterdir()) == [file.with_suffix(".lock"), file]


@contextmanager
def read_only(folder):
    """Make a folder read-only. Root ignores modes, so it acts as the user nobody meanwhile."""
    user = os.geteuid()
    folder.chmod(0o555)
    os.seteuid(user or pwd.getpwnam("nobody").pw_uid)
    try:
        yield
    finally:
        os.seteuid(user)
        folder.chmod(0o755)


def test_a_file_that_cannot_be_removed_is_not_called_removed(open_, caplog):
    caplog.set_level(logging.INFO, "autocomplete")
    with tempfile.TemporaryDirectory() as shared:  # Unlike tmp_path, any user can reach it.
        Path(shared).chmod(0o755)
        segments = open_(f"sqlite:///{shared}/history.db", collections=[]).segments
        segments.folder.path.mkdir()
        (damaged := segments.folder.file("default")).write_text("damaged")
        damaged.chmod(0o644)
        with read_only(damaged.parent):
            segments.sweep()
        assert f"Cannot remove the outdated cache file {damaged}" in caplog.text
        assert "Removed" not in caplog.text
        segments.sweep()
        assert "Removed" in caplog.text and not damaged.exists()


@pytest.mark.parametrize("python", [None, "/usr/sbin/uwsgi"])
def test_a_large_segment_is_built_by_a_child_where_one_can_start(
    writer, open_, monkeypatch, caplog, python
):
    finished, finish = [], BuilderProcess.finish
    monkeypatch.setattr(BuilderProcess, "finish", lambda child: finished.append(1) or finish(child))
    if python:
        monkeypatch.setattr("sys.executable", python)
    assert open_(limits={"child_rows": 5}).suggest() == BEST
    assert (len(finished), "in this process" in caplog.text) == (
        (0, True) if python else (1, False)
    )


def test_a_child_that_is_paused_while_it_writes_still_gives_a_whole_segment(monkeypatch):
    monkeypatch.setenv("PYTHONUNBUFFERED", "1")
    rows = [FeedRow(f"row {number}", None, 1, 0, 0, False, 1) for number in range(20_000)]
    request = BuildRequest("folded", CollectionSettings(), {}, 0, {})
    with closing(BuilderProcess(request)) as child:
        child.send(json.dumps(rows))
        child.send(None)
        select.select([child._output], [], [])  # It has begun, and the pipe holds only a part.
        process = psutil.Process(child._process.pid)
        process.suspend()
        eventually(lambda: process.status() == psutil.STATUS_STOPPED)
        process.resume()
        assert child.finish() == build_here(request, [json.dumps(rows)])
