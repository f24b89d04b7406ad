"""An undo or a rollback takes back exactly what its import or its seed has added."""

import logging
from pathlib import Path
from types import SimpleNamespace

import pytest

from autocomplete import ConflictError, clock, seeding
from tests.conftest import rows, sql, stored, texts
from tests.support.processes import eventually

LINE = '192.0.2.1 - - [03/Dec/2026:10:00:00 +0000] "GET /search?q={} HTTP/1.1" 200 5\n'


def write(name, text):
    Path(name).write_text(text)
    return name


@pytest.fixture
def migrate(engine, history):
    def run(function, *arguments, **options):
        with engine.begin() as connection:
            function(connection, *arguments, **options)

    return run


@pytest.mark.parametrize("later", ["seed", "import", "commits"])
def test_what_was_added_after_a_delete_stays(history, migrate, later):
    history.import_file(write("a.csv", "query,count\noak desk,100\n"), learned=later == "commits")
    history.delete("oak desk")
    if later == "seed":
        migrate(seeding.seed, {"oak desk": 40})
    elif later == "import":
        history.import_file(write("b.csv", "query,count\noak desk,40\n"))
    else:
        history.commit("oak desk", count=40)
    history.import_file("a.csv", undo=True)
    assert stored(history) == {"oak desk": 40}


def test_an_undo_needs_neither_the_file_nor_its_options_nor_its_settings(history, url):
    history.configure(insight=True)
    history.commit("Lamp", visitor="ann", results=3)
    before = history.sentences().sentences, history.insight(), history.visitor_data("ann")
    day = history.insight().last_day
    lines = [f"{text},{who},{day},0" for text in ("lamp", "kim@example.org") for who in "xyz"]
    write("a.csv", "\n".join(["q,who,date,results", *lines, f"lamp,ann,{day},0"]))
    history.import_file("a.csv", text_column="q", visitor_column="who", tags="home")
    assert history.insight().searches == 8
    Path("a.csv").unlink()
    history.configure(ignore_personal_data=True, max_per_visitor=1)
    assert history.import_file("./a.csv", undo=True).taken_back == 7
    [lamp], [old] = history.sentences().sentences, before[0]
    assert (lamp.text, lamp.count, lamp.visitors, lamp.tags, lamp.results) == ("Lamp", 1, 1, {}, 3)
    assert (lamp.hidden_by, history.insight()) == (old.hidden_by, before[1])
    assert history.visitor_data("ann")[0].sentences[0].count == 1
    assert rows(url, "contributions") == rows(url, "undoable_imports") == 0


def test_the_visitors_pins_and_approvals_of_a_copy_go_with_it(history):
    history.create_collection("other")
    for visitor in "abc":
        history.commit("rare thing", "other", visitor=visitor)
        history.commit("rare thing", visitor="one person")
    history.approve("rare thing", "other")
    history.pin("rug", "other")
    with open("copy", "w", newline="") as out:
        history.export(out, "other", format="copy")
    history.import_file("copy")
    assert texts(history.suggest("r")) == ["rug", "rare thing"]
    history.import_file("copy", undo=True)
    assert (history.suggest("r"), stored(history)) == ([], {"rare thing": 3})
    assert history.sentences().sentences[0].visitors == 1


def test_a_log_that_has_grown_is_undone_a_stretch_at_a_time_and_can_be_read_again(history):
    log = ""
    for text in ("lamp", "rug", "vase"):
        history.import_file(write("a.log", log := log + LINE.format(text)), query_parameter="q")
    write("a.log", log + LINE.format("urn"))
    for left in (["lamp", "rug"], ["lamp"]):
        assert history.import_file("a.log", undo=True).taken_back == 1
        assert sorted(stored(history)) == left
    history.import_file("a.log", query_parameter="q")
    assert stored(history) == dict.fromkeys(["lamp", "rug", "vase", "urn"], 1)


@pytest.mark.parametrize("first_undone", ["a.csv", "twin.csv"])
def test_a_file_counts_as_imported_until_each_import_of_it_is_undone(history, first_undone):
    for name in ("a.csv", "twin.csv"):
        history.import_file(write(name, "oak,5\n"), again=True)
    history.import_file(first_undone, undo=True)
    assert stored(history) == {"oak": 5}
    assert history.import_file("a.csv").already_imported
    history.import_file("a.csv", undo=True)
    assert stored(history) == {}
    assert history.import_file("a.csv").added == 1


def test_the_options_choose_among_imports_of_the_same_file(history):
    for tag in "xy":
        history.import_file(write("a.csv", "oak,5\n"), tags=tag)
    history.import_file("a.csv", tags="x", undo=True)
    assert history.sentences().sentences[0].tags == {"y": 5}


def test_a_sentence_whose_rows_fill_several_changes_is_taken_back_whole(history):
    history.commit("Oak", count=2)
    lines = "".join(f"{text},visitor {n}\n" for n in range(1300) for text in ("oak", f"Elm {n}"))
    history.import_file(write("a.csv", f"query,who\n{lines}"), visitor_column="who")
    history.import_file(write("b.txt", "ash\n" * 2500), format="lines")
    for name in ("a.csv", "b.txt"):
        history.import_file(name, undo=True)
    assert stored(history) == {"Oak": 2}
    assert history.visitor_data("visitor 7") == []


def test_an_interrupted_undo_is_finished_before_the_file_is_imported_again(history, url):
    history.import_file(write("a.tsv", "".join(f"Row {n}\t2\n" for n in range(2500))))
    sql(url, "DELETE FROM autocomplete_imports")
    sql(url, "UPDATE autocomplete_undoable_imports SET is_being_undone = true")
    assert history.import_file("a.tsv").added == 2500
    assert history.stats().seeded == 5000


def test_after_30_days_the_record_goes_and_the_counts_stay(history, url, monkeypatch):
    history.import_file(write("a.tsv", "".join(f"row {n}\t2\n" for n in range(2500))))
    now = clock.time.time()
    for days, left in ((29, 2500), (31, 0)):
        monkeypatch.setattr(clock, "time", SimpleNamespace(time=lambda d=days: now + d * clock.DAY))
        history.runtime.housekeeper.tidy()
        eventually(lambda n=left: rows(url, "contributions") == n)
    with pytest.raises(ConflictError, match="30 days"):
        history.import_file("a.tsv", undo=True)
    assert history.import_file("a.tsv").already_imported
    assert history.stats().seeded == 5000


@pytest.mark.parametrize("second", [{"source": "feed"}, {"learned": True}, {"tags": "home"}])
def test_importing_a_file_in_another_way_warns(history, second):
    history.import_file(write("a.csv", "query,count\noak,5\n"))
    for dry_run in (True, False):
        assert "doubles" in history.import_file("a.csv", dry_run=dry_run, **second).warning
    history.import_file("a.csv", undo=True)
    assert stored(history) == {"oak": 5}


@pytest.mark.parametrize("source", [None, "feed"])
def test_unseed_takes_nothing_from_a_collection_that_was_made_anew(
    history, migrate, caplog, source
):
    migrate(seeding.seed, {"lamp": 50}, "shop", source=source)
    history.drop_collection("shop")
    history.create_collection("shop")
    history.set_count("lamp", 70, "shop")
    history.replace_source("feed", {"lamp": 1}, "shop")
    with caplog.at_level(logging.WARNING):
        migrate(seeding.unseed, {"lamp": 50}, "shop", source=source)
    assert stored(history, "shop") == {"lamp": 71}
    assert "Nothing was taken back" in caplog.text


def test_rolling_back_a_sources_seed_restores_the_rows_before_it(history, migrate):
    first = [{"text": "Oak", "count": 5, "tags": "wood", "data": {"url": "/a"}}, {"text": "elm"}]
    migrate(seeding.seed, first, source="feed")
    history.commit("oak")
    before = [(s.text, s.count, s.tags, s.data) for s in history.sentences().sentences]
    migrate(seeding.seed, {"oak": 9, "ash": 2}, source="feed")
    migrate(seeding.unseed, {"oak": 9, "ash": 2}, source="feed")
    assert [(s.text, s.count, s.tags, s.data) for s in history.sentences().sentences] == before
    migrate(seeding.unseed, first, source="feed")
    assert (stored(history), history.sources()) == ({"oak": 1}, [])
