"""What makes a file the same file, and what happens when an import is overtaken."""

import io
import json
import random
from collections import Counter
from pathlib import Path

import pytest

from autocomplete import Autocomplete, ConflictError
from autocomplete.features.contributions import staging
from tests.conftest import stored
from tests.support import backups


def many(name, size=2500, word="Row", encoding="utf-8"):
    Path(name).write_text("".join(f"{word} {n}\t2\n" for n in range(size)), encoding)
    return name


def once_written(rows, action):
    waiting = [action]

    def progress(stage, done, total):
        if waiting and (stage == "writing" and done == rows if rows else stage == "checking"):
            waiting.pop()()

    return progress


def interrupt():
    raise KeyboardInterrupt


def test_an_import_that_a_restore_overtakes_says_so(history, url):
    backups.dump(url, Path("backup"))
    restore = once_written(1000, lambda: backups.restore(url, Path("backup")))
    with pytest.raises(ConflictError, match="Run it again"):
        history.import_file(many("a.tsv"), progress=restore)
    assert history.import_file("a.tsv").added == 2500


@pytest.mark.parametrize("rows", [0, 1000])
def test_an_import_does_not_go_into_a_collection_that_was_made_anew(history, rows):
    def remake():
        history.drop_collection("c")
        history.create_collection("c", "exact")

    history.create_collection("c")
    with pytest.raises(ConflictError, match="made anew"):
        history.import_file(many("a.tsv"), "c", progress=once_written(rows, remake))
    assert stored(history, "c") == {}
    history.import_file("a.tsv", "c")
    assert history.delete("Row 7", "c")


def test_two_runs_of_one_import_share_the_work(history, url):
    with Autocomplete(url) as other:
        overtake = once_written(1000, lambda: other.import_file("a.tsv"))
        assert history.import_file(many("a.tsv"), progress=overtake).added == 1000
    assert history.stats().seeded == 5000


@pytest.mark.parametrize("ignoring", [False, True])
def test_a_setting_does_not_make_it_another_file(history, ignoring):
    Path("log.txt").write_text("oak\nann@example.com\n")
    history.configure(ignore_personal_data=ignoring)
    assert (
        history.import_file("log.txt", learned=True).skipped == {"personal data": 1} or not ignoring
    )
    history.configure(ignore_personal_data=not ignoring)
    assert history.import_file("log.txt", learned=True).already_imported
    assert stored(history)["oak"] == 1


def test_another_encoding_corrects_the_earlier_import(history):
    Path("a.tsv").write_text("café\t3\noak\t2\n", "utf-8")
    history.commit("oak")
    history.import_file("a.tsv", encoding="latin-1")
    assert history.import_file("a.tsv", encoding="cp1252").already_imported  # It reads the same.
    assert "replaces" in history.import_file("a.tsv", dry_run=True).notes[-1]
    assert stored(history) == {"cafÃ©": 3, "oak": 3}
    assert not history.import_file("a.tsv").already_imported
    assert history.import_file("a.tsv", encoding="utf-8").already_imported
    assert stored(history) == {"café": 3, "oak": 3}


def test_a_correction_takes_back_only_what_an_interrupted_import_wrote(history):
    history.set_count("cafÃ© 999", 7)  # The last in order, which the import does not reach.
    many("a.tsv", word="café")
    with pytest.raises(KeyboardInterrupt):
        history.import_file("a.tsv", encoding="latin-1", progress=once_written(2000, interrupt))
    history.import_file("a.tsv")
    stats = history.stats()
    assert (stats.sentences, stats.seeded) == (2501, 5007)


@pytest.mark.parametrize("stored", [0, 40, 9000])
@pytest.mark.slow
def test_new_repeated_and_stored_rows_add_up_across_runs_and_chunks(history, monkeypatch, stored):
    draw, expected = random.Random(stored), Counter()
    rows = [(f"row {draw.randrange(12_000)}", draw.randint(1, 9)) for _ in range(9000)]
    before = {f"row {number}": 5 for number in draw.sample(range(12_000), stored)}
    history.replace_source("before", before, force=True)
    for text, count in [*rows, *before.items()]:
        expected[text] += count
    Path("a.tsv").write_text("".join(f"{text}\t{count}\n" for text, count in rows))

    def interrupt(stage, done, total):
        if stage == "writing":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        history.import_file("a.tsv", progress=interrupt)
    monkeypatch.setattr(staging, "PLAIN_CHUNK", 3000)  # It resumes within a chunk.
    history.import_file("a.tsv")
    history.export(out := io.StringIO())
    exported = map(json.loads, out.getvalue().splitlines())
    assert {row["text"]: row["count"] for row in exported} == expected
    stats = history.stats()
    assert (stats.sentences, stats.seeded) == (len(expected), expected.total())
    for text in draw.sample(sorted(expected), 50):
        best = sorted((-n, other) for other, n in expected.items() if other.startswith(text))
        assert [(-each.count, each.text) for each in history.suggest(text)] == best[:3]
