"""Tags, data, results, approval and insight, by each way in. The oracle is in test_history.py."""

import io
import json
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from autocomplete import Autocomplete, ConflictError, InvalidInputError, create_app, seeding
from autocomplete.features.tags.registry import MAX_TAGS
from autocomplete.results import Searched
from tests.conftest import pairs, sql, texts

CATALOGUE = """Query,Count,Department,Market,URL,Image,nbHits,Margin
oak desk,50,Office,"de,fr",/desks/oak,oak.png,12,0.3
oak door,30,Building,de,,,0,0.1
oak bed,20,Bedroom,fr,/beds,,,0.2
"""


def test_one_visitor_cannot_lift_a_sentence_into_a_tag(history):
    history.configure(min_visitors=2)
    history.set_count("oak desk", 100, tags=["Office"])
    history.pin("oak desk")
    history.approve("oak desk")
    history.commit("oak desk", count=50, visitor="eve", tags=["toys"])
    assert history.suggest("oak", tags=["toys"]) == []
    assert 'Hidden under "toys" by min_visitors' in history.explain("oak desk", tags="toys").reason
    history.commit("oak desk", visitor="bob", tags=["TOYS"])
    assert pairs(history.suggest("oak", tags="toys")) == [("oak desk", 51)]
    assert history.forget("eve") == 1
    assert history.suggest("oak", tags="toys") == []
    assert history.explain("oak desk").sentence.tags == {"office": 100, "toys": 1}


def test_prefer_stays_within_tags_and_lifts_no_guess(memory):
    memory.configure(matches="prefix,word,typo")
    rows = [("desk fan", 9, "de"), ("desk mat", 2, "de,sale"), ("desk pad", 5, "sale")]
    rows.append(("disk drive", 99, "de,sale"))
    memory.commit_many({"text": text, "count": n, "tags": tags} for text, n, tags in rows)
    found = memory.suggest("desk", tags="de", prefer="sale")
    assert texts(found) == ["desk mat", "desk fan", "disk drive"]
    assert texts(memory.suggest("desk", prefer=["unknown"]))[0] == "desk fan"
    assert memory.suggest("desk", tags=["unknown"]) == []


def test_the_limits_of_tags(memory):
    with pytest.raises(InvalidInputError, match="limit is 8"):
        memory.commit("a", tags=list("abcdefghi"))
    for bad in (["a,b"], [""], ["x" * 65], [7], 7):
        with pytest.raises(InvalidInputError, match="tag"):
            memory.commit("a", tags=bad)
    many = [[f"{n}-{k}" for k in range(8)] for n in range(MAX_TAGS // 8)]
    memory.commit_many({"text": f"s{n}", "tags": tags} for n, tags in enumerate(many))
    with pytest.raises(InvalidInputError, match="at most 2,000 tags"):
        memory.commit_many(["plain", {"text": "a", "tags": ["one more"]}])
    assert memory.suggest("plain") == []
    assert (memory.drop_tag("0-0"), memory.drop_tag("0-0")) == (True, False)
    memory.commit("a", tags=["one more"])
    assert texts(memory.suggest("", tags=["0-0", "1-1", "one more"])) == ["a", "s1"]


def test_an_idempotency_key_covers_the_tags(memory):
    for _ in "12":
        memory.commit("a", tags="x", idempotency_key="k")
    assert pairs(memory.suggest("", tags="x")) == [("a", 1)]
    with pytest.raises(ConflictError):
        memory.commit("a", tags="y", idempotency_key="k")


@pytest.mark.parametrize(
    "data", [[1], {"a": "x" * 2041}, {"a": float("nan")}, {"a": object()}, {"a": "\ud800"}]
)
def test_bad_data_is_refused(memory, data):
    memory.commit("a")
    with pytest.raises(InvalidInputError, match="data"):
        memory.set_data("a", data)


def test_data_is_text_to_everyone_and_outlives_commits(url):
    data = {"label": '\0\1\2"</script>\u2028é', "id": 2**53, "more": [None, {"a": 1.5}]}
    with Autocomplete(url) as history:
        assert not history.set_data("oak desk", data)
        history.commit("oak desk", tags="x")
        assert history.set_data("Oak Desk", data)
        history.commit("oak desk")
        history.suggest("oak")[0].data.clear()
    with Autocomplete(url) as history:
        history.configure(matches="prefix,word,typo")
        for typed in ("oak", "desk", "deks"):
            assert (
                history.suggest(typed)[0].data == history.suggest(typed, tags="x")[0].data == data
            )
        history.delete("oak desk")
        history.commit("oak desk")
        assert history.suggest("oak")[0].data is None


@pytest.mark.parametrize("restart", [False, True])
def test_a_search_without_results_is_not_even_composed(url, restart):
    with Autocomplete(url) as history, Autocomplete(url) as other:
        history.configure(matches="prefix,tail")
        history.commit_many(["oak desk", {"text": "pink desk", "results": 0}])
        if restart:
            history = Autocomplete(url)
        assert history.suggest("pink d") == []
        assert texts(other.sentences(only="no_results").sentences) == ["pink desk"]
        assert other.insight().without_results == [Searched("pink desk", 1)]
        assert history.set_results({"pink desk": 3, "unknown": 0}) == 1
        assert pairs(history.suggest("pink d")) == [("pink desk", 1)]
        history.close()


def test_typed_text_obeys_thresholds_personal_data_and_forget(url):
    with Autocomplete(url) as history:
        history.configure(min_visitors=2, ignore_personal_data=True)
        history.set_count("lamp", 9)
        history.commit("lamp", visitor="eve", count=5, typed="Xyzzy")
        history.commit("lamp", visitor="eve", typed="kim@example.org")
        history.commit("202-555-0143", visitor="eve", typed="202-555")
        history.commit("lamp", visitor="bob", typed="la")
        assert history.insight().unanswered == []
        history.commit("lamp", visitor="bob", typed="xyzzy ")
        assert history.insight().unanswered == [Searched("xyzzy", 6)]
        assert "kim" not in (kept := str(sql(url, "SELECT * FROM autocomplete_sentences")))
        assert "202-" not in kept
        assert (history.forget("eve"), history.insight().searches) == (1, 2)
        history.forget("bob")
        assert "xyzzy" not in str(sql(url, "SELECT * FROM autocomplete_sentences"))
        assert sql(url, "SELECT * FROM autocomplete_visits") == []


def test_a_catalogue_is_imported_and_survives_an_export(history):
    Path("shop.csv").write_text(CATALOGUE)
    report = history.import_file("shop.csv", tag_columns=["department", "market"], tags="web")
    assert 'not used: "Margin"' in report.notes[-1]
    assert history.tags() == ["bedroom", "building", "de", "fr", "office", "web"]
    [desk] = history.suggest("oak", tags="de")
    assert desk.data == {"url": "/desks/oak", "image": "oak.png"}
    history.configure(half_life_days=9, min_count=5)
    history.commit("oak shelf", tags="de", typed="oak sh", picked=1)
    history.approve("oak shelf")
    history.pin("oak sale", start=datetime(2031, 1, 1, tzinfo=UTC))
    history.create_collection("copy", half_life_days=9, min_count=5)
    history.export(first := io.StringIO())
    Path("all.jsonl").write_text(first.getvalue())
    history.import_file("all.jsonl", "copy")
    history.export(second := io.StringIO(), "copy")
    assert second.getvalue() == first.getvalue()
    assert texts(history.suggest("oak", collection="copy", tags="de")) == ["oak desk", "oak shelf"]


def test_a_log_gives_no_data_and_too_many_tags_change_nothing(memory):
    Path("log.csv").write_text("query,url\n" + "lamp,/account?token=1\n" * 3)
    memory.import_file("log.csv", learned=True)
    assert memory.suggest("l")[0].data is None
    Path("many.csv").write_text("query,tags\n" + "".join(f"a{n},t{n}\n" for n in range(2001)))
    with pytest.raises(InvalidInputError, match="2,000 tags"):
        memory.import_file("many.csv")
    assert (memory.tags(), memory.stats().sentences) == ([], 1)


def test_seeds_carry_it_all_and_take_it_back(history, engine):
    rows = [{"text": "oak desk", "count": 5, "tags": ["office"], "data": {"url": "/d"}}]
    history.commit("oak desk")
    with engine.begin() as connection:
        seeding.seed(connection, rows, tags="de")
        seeding.approve(connection, "oak desk")
    sentence = history.explain("oak desk").sentence
    assert (sentence.tags, sentence.data) == ({"de": 5, "office": 5}, {"url": "/d"})
    with engine.begin() as connection:
        seeding.unseed(connection, rows, tags="de")
    sentence = history.explain("oak desk").sentence
    assert (sentence.count, sentence.tags, sentence.data) == (1, {}, None)
    assert sentence.approved


def test_a_seed_revision_keeps_tags_and_data(cli):
    Path("shop.csv").write_text(CATALOGUE)
    cli("db", "seed", "shop", "--from", "shop.csv", "--tag-columns", "market")
    cli("db", "upgrade")
    [desk] = json.loads(cli("suggest", "oak", "--tags", "de", "--json"))["suggestions"]
    assert desk["data"]["url"] == "/desks/oak"


def test_pins_need_sensible_times(memory):
    now = datetime.now(UTC)
    for season in ({"start": datetime(2030, 1, 1)}, {"start": now, "end": now}, {"end": "soon"}):
        with pytest.raises(InvalidInputError, match="pin"):
            memory.pin("sale", **season)
    memory.pin("sale", end=now - timedelta(seconds=1))
    assert memory.suggest("s") == []
    assert "Its pin is not in force now" in memory.explain("sale").reason
    assert texts(memory.sentences(only="pinned").sentences) == ["sale"]


def test_over_http_the_public_has_fewer_rights():
    app = create_app(database_url="sqlite://", commit_token="back", admin_token="admin")
    client, back, admin = (
        app.test_client(),
        *({"Authorization": f"Bearer {t}"} for t in ("back", "admin")),
    )
    with app.extensions["autocomplete"]:
        for body in ({"tags": ["new"]}, {"results": 0}):
            assert client.post("/commit", json={"text": "oak", **body}).status_code == 403
        assert client.post("/set-data", json={"text": "oak", "data": {}}).status_code == 403
        assert client.get("/suggest?q=").json["suggestions"] == []
        batch = {"sentences": [{"text": "oak"}, {"text": "elm", "results": 0}], "tags": ["new"]}
        client.post("/commit/batch", json=batch, headers=back)
        form = {"text": "oak", "tags": "new", "typed": "o", "picked": "1", "data": '{"url": "x"}'}
        assert client.post("/commit", data=form).json["count"] == 2
        client.post("/set-data", json={"text": "oak", "data": {"url": "/oak"}}, headers=back)
        [oak] = client.get("/suggest?q=&tags=new,other").json["suggestions"]
        assert (oak["count"], oak["data"]) == (2, {"url": "/oak"})
        client.post("/set-results", json={"results": {"elm": 4}}, headers=back)
        pin = {"text": "elm", "start": "2020-01-01T00:00:00+01:00"}
        assert client.post("/admin/pin", json=pin, headers=admin).json == {"changed": 1}
        assert client.get("/suggest?q=&prefer=new&format=list").json == ["elm", "oak"]
        report = client.get("/admin/insight?days=2", headers=admin).json
        assert (report["picked_share"], report["keystrokes_saved"]) == (1, 2)


def test_evaluate_replays_dates(cli):
    rows = ["2025-01-01,aa old,90", "2026-01-01,aa new,5", "2026-01-02,aa,1"]
    Path("log.csv").write_text("\n".join(["date,query,count", *rows]).replace("aa new", "aa"))
    sets = ["--compare", "half_life_days=none", "--compare", "half_life_days=30"]
    results = json.loads(cli("evaluate", "log.csv", "--split-at", "2026-01-02", *sets, "--json"))
    assert [each["by_prefix_length"]["all"]["mrr"] for each in results["results"]] == [0.5, 1]


def test_no_half_life_is_so_short_that_a_score_overflows(memory):
    memory.commit("oak")
    with pytest.raises(InvalidInputError, match="half_life_days"):
        memory.configure(half_life_days=5e-324)
    memory.configure(half_life_days=1e-9)
    memory.commit("oak")
    assert pairs(memory.suggest("o")) == [("oak", 2)]
