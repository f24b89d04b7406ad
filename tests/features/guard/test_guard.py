"""What the guard suggests, what it holds back, and how it says so."""

import io
import json
from datetime import UTC, datetime
from pathlib import Path

import pytest

from autocomplete import Autocomplete, AutocompleteSystem, InvalidInputError, seeding
from tests.conftest import pairs, stored, texts

ADDRESS = "kim@example.org"
PEOPLE = ["ann", "bob", "eve"]
LOG_LINE = '{} - - [01/Mar/2026:10:00:00 +0000] "GET /s?q={} HTTP/1.1" 200 5 "-" "-"\n'


def by_all(history, text, collection="default", **more):
    for visitor in PEOPLE:
        history.commit(text, collection, visitor=visitor, **more)


def shown(history, collection="default", **options):
    return texts(history.suggest("", 10, collection, **options))


def write_log():
    """One visitor searches for spam five times, and three search for a lamp once each."""
    searches = [("203.0.113.9", "spam")] * 5 + [(f"203.0.113.{n}", "lamp") for n in range(3)]
    Path("access.log").write_text("".join(LOG_LINE.format(*each) for each in searches))
    return "access.log"


def test_a_visitors_search_waits_for_three_different_ones_and_keeps_its_count(history, url):
    history.commit("lamp", count=50, visitor="ann")
    history.commit("lamp", user="bob")
    assert (shown(history), stored(history)) == ([], {"lamp": 51})
    history.commit("lamp", visitor="eve")
    assert pairs(history.suggest("l")) == [("lamp", 52)]
    with Autocomplete(url) as restarted:
        assert pairs(restarted.suggest("l")) == [("lamp", 52)]
    assert history.forget("ann") == 1
    assert (shown(history), stored(history)) == ([], {"lamp": 2})


def test_the_owners_commit_shows_at_once_and_vouches_for_the_whole_count(memory):
    memory.commit("lamp", count=4, visitor="ann")
    memory.commit("lamp")
    assert pairs(memory.suggest("l")) == [("lamp", 5)]


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, ["own"]),
        ({"guard": False}, [ADDRESS, "own", "theirs"]),
        ({"private": True}, [ADDRESS, "own", "theirs"]),
        ({"min_visitors": 1}, ["own", "theirs"]),
        ({"min_visitors": 2}, []),
    ],
)
def test_settings_replace_the_rule_and_can_be_taken_back(history, settings, expected):
    history.commit_many(["own", ADDRESS, ("theirs", 1, "ann")])
    assert history.preview_settings(**settings).hides == ("own" not in expected)
    history.configure(**settings)
    assert shown(history) == expected
    assert history.stats().below_threshold == 3 - len(expected)
    history.configure(**dict.fromkeys(settings))
    assert shown(history) == ["own"]


@pytest.mark.parametrize("start", ["commit", "pin", "visitors"])
def test_one_stranger_neither_respells_a_sentence_nor_hides_it_by_its_spelling(memory, start):
    text = "jobs at example.org"
    by_all(memory, text) if start == "visitors" else getattr(memory, start)(text)
    for at in range(len(text)):
        memory.commit(text[:at] + text[at:].upper(), count=50, visitor="zed")
    memory.commit("jobs AT example.org", count=50, visitor="zed")
    assert shown(memory) == [text]


@pytest.mark.parametrize(
    ("spellings", "expected"),
    [
        (["theRAPIST", "therapist", "therapist"], "therapist"),
        (["theRAPIST", "Therapist", "THERAPIST"], "Therapist"),
        (["ikea", "IKEA", "IKEA"], "IKEA"),
    ],
)
def test_each_visitor_has_one_vote_for_the_spelling(memory, spellings, expected):
    for visitor, text, count in zip(PEOPLE, spellings, [9, 1, 1], strict=True):
        memory.commit(text, count=count, visitor=visitor)
    assert pairs(memory.suggest("")) == [(expected, 11)]


def test_a_forgotten_visitor_loses_their_vote_and_without_the_guard_searches_vote(memory):
    memory.commit("ikea")
    memory.commit_many([("IKEA", 5, "ann"), ("IKEA", 1, "bob")])
    assert shown(memory) == ["IKEA"]
    memory.forget("ann")
    memory.forget("bob")
    assert shown(memory) == ["ikea"]
    memory.configure(guard=False)
    memory.commit("IKEA", count=2, visitor="ann")
    assert shown(memory) == ["IKEA"]


def test_a_visitors_tags_wait_too(memory):
    memory.set_count("lamp", 9, tags="home")
    memory.commit("lamp", count=99, visitor="ann", tags="adult")
    assert shown(memory, tags="adult") == []
    assert memory.suggest("l", top_tags=3)[0].tags == ["home"]
    assert 'under "adult" by the guard' in memory.explain("lamp", tags="adult").reason
    by_all(memory, "lamp", tags="adult")
    assert memory.suggest("l", top_tags=3)[0].tags == ["adult", "home"]


def test_a_sensitive_text_is_hidden_however_it_came_until_an_admin_vouches(history, engine):
    Path("a.txt").write_text("imported +49 30 1234567\n")
    history.import_file("a.txt")
    with engine.begin() as connection:
        seeding.seed(connection, {"seeded https://spam.example": 9})
    history.commit("own 4111 1111 1111 1111")
    by_all(history, ADDRESS)
    waiting = history.sentences(only="waiting").sentences
    assert [(each.hidden_by, each.sensitive) for each in waiting] == [("guard", True)] * 4
    assert (shown(history), history.stats().below_threshold) == ([], 4)
    assert "guard: it holds personal data" in history.explain(ADDRESS).reason
    history.approve(ADDRESS)
    history.pin("imported +49 30 1234567")
    assert shown(history) == ["imported +49 30 1234567", ADDRESS]
    assert history.stats().below_threshold == 2


def test_no_tail_correction_or_other_spelling_reveals_a_sensitive_text(memory):
    memory.configure(matches="prefix,word,typo,tail", merge_similar=True)
    memory.commit_many(["write to kim AT example.org", ("write to kim at example.org", 5)])
    memory.commit_many(["call 202 555 0143", "room 555 0143 x", f"contact {ADDRESS}"])
    memory.approve(f"contact {ADDRESS}")
    assert memory.suggest("wri") == memory.suggest("exmaple org w") == []
    assert memory.suggest("mail kim", matches=["tail"]) == []
    assert memory.suggest("+1 202 555", matches=["tail"]) == []
    assert texts(memory.suggest("hall 555", matches=["tail"])) == ["hall 555 0143 x"]


def test_no_report_reveals_a_sensitive_text(memory):
    memory.commit(ADDRESS, typed="kim@exam", results=0)
    memory.commit("lamp", typed="+49 30 1234567", results=0)
    memory.commit("lamp", typed="lx")
    report = memory.insight(limit=1)
    assert "kim" not in repr(report) and "1234567" not in repr(report)
    assert (report.searches, texts(report.without_results)) == (3, ["lamp"])
    assert texts(report.unanswered) == ["lx"]


def test_catalogues_and_the_keystroke_classes_have_no_guard(memory, url):
    memory.create_collection("people", kind="items")
    memory.put_items([{"id": "1", "text": ADDRESS}], "people")
    assert shown(memory, "people") == [ADDRESS]
    for options in ({}, {"database_url": url}):
        with AutocompleteSystem([ADDRESS], [1], **options) as system:
            assert system.input("k") == [ADDRESS]


def test_explain_the_list_and_the_log_name_the_guard(cli, caplog):
    with Autocomplete() as history:
        history.commit("own")
        assert caplog.messages == []
        history.commit_many(["lamp", "rug"], visitor="ann")
        history.commit("lamp", visitor="bob")
    [message] = caplog.messages
    assert '"default" are waiting' in message and "lamp" not in message
    assert "guard: it has 2 of 3" in cli("explain", "lamp")
    assert cli("sentences", "--only", "waiting").splitlines()[1].split() == "2 2 guard lamp".split()


@pytest.mark.parametrize("format", ["jsonl", "copy", "csv", "tsv"])
def test_an_export_keeps_a_waiting_sentence_waiting(memory, format):
    memory.commit_many([("spam, yes", 9, "ann"), "own", "total", ADDRESS])
    by_all(memory, "lamp")
    memory.export(out := io.StringIO(newline=""), format=format)
    Path(f"export.{format}").write_text(out.getvalue(), newline="")
    memory.create_collection("copy")
    assert memory.import_file(f"export.{format}", "copy").hidden == {"guard": 1, "sensitive": 1}
    assert (shown(memory, "copy"), stored(memory, "copy")) == (shown(memory), stored(memory))
    memory.commit("spam, yes", "copy", visitor="ann")
    assert shown(memory, "copy") == ["lamp", "own", "total"]


@pytest.mark.parametrize(("format", "source"), [("csv", None), ("jsonl", None), ("jsonl", "feed")])
def test_an_export_shows_nothing_that_waits_under_a_tag_or_behind_a_pin(memory, format, source):
    memory.commit("promo", visitor="zed")
    memory.pin("promo", start=datetime(2999, 1, 1, tzinfo=UTC))
    by_all(memory, "lamp", tags="home")
    memory.commit("lamp", visitor="zed", tags="adult")
    memory.export(out := io.StringIO(newline=""), format=format)
    Path(f"export.{format}").write_text(out.getvalue(), newline="")
    memory.create_collection("copy")
    memory.import_file(f"export.{format}", "copy", source=source)
    assert (shown(memory, "copy"), shown(memory, "copy", tags="adult")) == (["lamp"], [])
    assert shown(memory, "copy", tags="home") == ([] if format == "csv" else ["lamp"])


def test_the_searches_in_an_export_from_before_the_guard_are_its_visitors(memory):
    rows = [{"text": "spam", "visitors": 1}, {"text": "lamp", "visitors": 3}, {"text": "own"}]
    rows += [{"text": "own too", "visitors": 1, "from_visitors": 0}]
    lines = (json.dumps(row | {"count": 7, "learned": 7}) + "\n" for row in rows)
    Path("export.jsonl").write_text("".join(lines))
    assert memory.import_file("export.jsonl").hidden == {"guard": 1}
    assert shown(memory) == ["lamp", "own", "own too"]


def test_a_table_that_a_spreadsheet_has_saved_again_still_says_what_waits(memory):
    Path("saved.csv").write_text("Text;Count;Waiting\nspam;9;Yes\nlamp;2;no\n")
    memory.import_file("saved.csv")
    assert (shown(memory), stored(memory)) == (["lamp"], {"spam": 9, "lamp": 2})


def test_an_export_shows_nothing_that_waits_as_a_source_or_a_seed_revision(cli):
    cli("commit", "spam", "--count", 9, "--visitor", "ann")
    cli("commit", "own")
    Path("export.jsonl").write_text(cli("export"))
    for name in ("source", "seeded"):
        cli("collections", "create", name)
    cli("import", "export.jsonl", "--source", "feed", "--collection", "source")
    cli("db", "seed", "a", "--from", "export.jsonl", "--collection", "seeded")
    cli("db", "upgrade")
    assert [cli("suggest", "", "--collection", name) for name in ("source", "seeded")] == [
        "own\n"
    ] * 2


@pytest.mark.parametrize("dry_run", [True, False])
def test_every_import_says_what_is_hidden_and_why(memory, dry_run):
    def hidden(name, text, collection="default", **options):
        Path(name).write_text(text)
        return memory.import_file(name, collection, dry_run=dry_run, **options).hidden

    memory.block("frak")
    rows = f"query,count,results\nrug,3,\nlamp,2,\n{ADDRESS},9,\nfrak it,9,\nnone,9,0\n"
    others = {"sensitive": 1, "block": 1, "no_results": 1}
    assert hidden("a.csv", rows, learned=True) == {"guard": 1, **others}
    assert shown(memory) == ([] if dry_run else ["rug"])
    assert hidden("a.csv", rows, source="feed") == others
    memory.create_collection("strict", min_visitors=2)
    assert hidden("b.txt", "rug\nrug\nrug\n", "strict", learned=True) == {"min_visitors": 1}
    assert memory.import_file(write_log(), query_parameter="q", dry_run=dry_run).hidden == {
        "guard": 1
    }
    memory.create_collection("products", kind="items")
    assert hidden("c.csv", "id,title,hidden\n1,Rug,true\n2,Lamp,\n", "products") == {
        "no_results": 1
    }


def test_the_command_prints_what_is_hidden(cli):
    Path("log.txt").write_text("lamp\nrug\nrug\nrug\n")
    assert "1 hidden by the guard" in cli("import", "log.txt", "--learned")


@pytest.mark.parametrize("way", ["import", "migration", "seed revision"])
def test_an_access_log_obeys_the_guard_however_it_is_imported(cli, url, engine, way):
    log, options = write_log(), ["--query-parameter", "q", "--tags", "web"]
    if way == "import":
        cli("import", log, *options, database_url=url)
    elif way == "migration":
        with engine.begin() as connection:
            seeding.upgrade_schema(connection)
            seeding.seed(connection, log, query_parameter="q", tags="web")
    else:
        cli("db", "seed", "log", "--from", log, *options)
        assert "203.0.113" not in Path("seeds/seed_log.py").read_text()
        assert "1 hidden by the guard" in cli("db", "upgrade", database_url=url)
    with Autocomplete(url) as history:
        assert shown(history) == shown(history, tags="web") == ["lamp"]
        assert stored(history) == {"spam": 5, "lamp": 3}
    if way == "seed revision":
        cli("db", "downgrade", "log", database_url=url)
        assert cli("export", database_url=url) == ""


def test_an_access_log_cannot_be_seeded_by_naming_one_of_its_fields(memory):
    entry = {"remote_addr": "203.0.113.9", "request": "GET /s?q=spam HTTP/1.1", "status": 200}
    Path("log.jsonl").write_text(f"{json.dumps(entry | {'arg_q': 'spam'})}\n" * 5)
    for learned in (False, True):
        with pytest.raises(InvalidInputError, match="--visitor-column"):
            memory.import_file("log.jsonl", text_column="arg_q", learned=learned)
    report = memory.import_file("log.jsonl", text_column="arg_q", visitor_column="remote_addr")
    assert report.hidden == {"guard": 1}
