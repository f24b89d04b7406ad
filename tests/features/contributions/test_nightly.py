"""Sources that replace, logs that grow, and exports that used to mislead."""

import base64
import gzip
import json
import random
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from autocomplete import Autocomplete, ConflictError, InvalidInputError, create_app, seeding
from autocomplete.results import Replaced
from tests.conftest import SAMPLES, pairs, sql, stored, texts

EXPECTED = json.loads((SAMPLES / "imports-2/expected.json").read_text(encoding="utf-8"))


def request(target, address="192.0.2.1", status=200, agent="Mozilla/5.0", method="GET"):
    line = f'{address} - - [03/Mar/2026:10:00:00 +0100] "{method} {target} HTTP/1.1" {status} 5'
    return f'{line} "-" "{agent}"\n'


def write(name, *lines):
    Path(name).write_text("".join(lines), "utf-8")
    return name


class Interrupted(Exception):
    pass


def interrupt(stage, done, total):
    if stage == "writing":
        raise Interrupted


@pytest.mark.parametrize("name", EXPECTED)
def test_samples(cli, name):
    cli("import", SAMPLES / "imports-2" / name, *EXPECTED[name]["args"])
    rows = map(json.loads, cli("export").splitlines())
    assert {row["text"]: row["count"] for row in rows} == EXPECTED[name]["counts"]


@pytest.mark.parametrize(
    "content",
    [
        "Suchbegriff;Kampagne;Klicks;Impr.\noak;A;1;12\nGesamt: Konto;;9; --\n",
        "Keyword,Intent,Volume,CPC (USD)\noak,Commercial,12,1.5\nelm,,n/a,0\n",
        "Najczęstsze zapytania,Kliknięcia,Wyświetlenia,CTR,Pozycja\noak,3,12,25%,1.5\n",
        "Nyckelord\tValuta\tSökningar\tÄndring\tKonkurrens\tIndex\noak\tSEK\t12\t0%\tHög\t9\n"
        "elm\tSEK\t\t--\tOkänd\t\n",
        "# Report\n\n# Start\nNth day,Users\n"
        + "".join(f"{day:04},5\n" for day in range(300))
        + "\n# Start\nSearch term,Event count\noak,12\n\n# Start\nSearch term,Event count\noak,7\n",
        '[{"search": "<empty search>", "count": 99}, {"search": "oak", "count": 12}]',
    ],
)
def test_other_exports_of_those_kinds(memory, content):
    memory.import_file(write("export", content), skip_bad_rows=True)
    assert stored(memory) == {"oak": 12}


def test_what_only_looks_like_a_comment_or_a_request(memory):
    memory.import_file(write("ga4.csv", "# Report\nSearch term,Event count\n# 1 dad,5\nmug,3\n"))
    memory.import_file(write("shop.jsonl", '{"text": "oak", "url": "/oak", "status": 200}\n' * 2))
    assert stored(memory) == {"# 1 dad": 5, "mug": 3, "oak": 2}


def test_lines_that_end_in_numbers_are_not_guessed_at(memory):
    path = write("list.txt", "phone 15\nlego 75192\nrtx 4090\n")
    with pytest.raises(InvalidInputError, match="--format frequencies"):
        memory.import_file(path)
    memory.import_file(path, format="frequencies")
    memory.import_file(write("other.txt", "phone 15\nphone 14\nphone 13\n"))
    assert (stored(memory)["lego"], stored(memory)["phone 14"]) == (75192, 1)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "2 frak\nblarg\n"),
        ("a.json", '["2 frak", "blarg"]'),
        ("a.json", '[{"word": "2 frak", "severity": 0}, {"word": "blarg", "severity": 3}]'),
        ("a.json", '{"2 frak": "mild", "blarg": "strong"}'),
        ("a.csv", "Word;Severity;Count\n2 frak;0;0\nblarg;3;1\n"),
        ("a.csv", "```csv\nword,severity\n2 frak,1\nblarg,2\nTotal,3\n```\n"),
        ("a.csv", "2 frak,1\nblarg,0\n"),
        ("a.csv", "word\n2 frak\nblarg\n"),
    ],
)
def test_a_block_list_is_read_as_an_import_would(cli, name, content):
    cli("block", "--from", write(name, content))
    assert cli("blocks") == "2 frak\nblarg\n"


def test_a_block_list_on_one_line_is_refused(cli):
    assert "own line" in cli("block", "--from", write("a.txt", "frak, blarg, smeg"), fails=True)


@pytest.mark.parametrize(
    ("command", "advice"),
    [
        (["import"], "Fix the row or pass --skip-bad-rows."),
        (["block", "--from"], "Fix the row."),
        (["set-results", "--from"], "Fix the row."),
    ],
)
def test_skipping_a_bad_row_is_advised_only_where_it_is_an_option(cli, command, advice):
    path = write("a.csv", "query,results\noak,1\nel\x1bm,2\n")
    assert f"line 3: the text holds the control character U+001B. {advice}" in cli(
        *command, path, fails=True
    )


@given(seed=st.integers())
@settings(max_examples=4, phases=[Phase.generate])
def test_sources_add_up_to_their_latest_rows(new_url, seed):
    draw, latest, learned = random.Random(seed), {"a": [], "b": []}, Counter()
    names = ["oak", "Oak", "elm", "ash", "fir", "é"]
    with new_url() as url, Autocomplete(url) as history:
        for _ in range(10):
            learned[history.commit(draw.choice(names)).text.lower()] += 1
            name = draw.choice("ab")
            if draw.random() < 0.2:  # The next replacement brings it back.
                history.delete(deleted := draw.choice(names).lower())
                del learned[deleted]
                latest = {
                    k: [r for r in v if r["text"].lower() != deleted] for k, v in latest.items()
                }
            latest[name] = [
                {
                    "text": text,
                    "count": draw.randint(1, 3),
                    "tags": draw.sample("xy", draw.randint(0, 2)),
                    "data": draw.choice([None, {"id": text.lower()}]),
                }
                for text in draw.choices(names, k=draw.randint(0, 5))
            ]
            history.replace_source(name, latest[name], force=True)
            sentences = {each.text.lower(): each for each in history.sentences().sentences}
            rows = [row for own in latest.values() for row in own]
            assert sentences.keys() == {*learned, *(row["text"].lower() for row in rows)}
            for key, sentence in sentences.items():
                own = [row for row in rows if row["text"].lower() == key]
                assert (sentence.seeded, sentence.learned) == (
                    sum(r["count"] for r in own),
                    learned[key],
                )
                assert sentence.tags == Counter(t for r in own for t in r["tags"] * r["count"])
                assert sentence.data == next((r["data"] for r in own if r["data"]), None)
            sizes = {each.name: each.sentences for each in history.sources()}
            assert sizes[name] == len({row["text"].lower() for row in latest[name]})


def test_only_the_difference_is_written_and_big_losses_need_force(url):
    with Autocomplete(url) as history:
        history.replace_source("shop", {"a": 1, "b": 2, "c": 3, "d": 4})
        before = dict(sql(url, "SELECT key, change_number FROM autocomplete_sentences"))
        assert history.replace_source("shop", {"a": 1, "b": 5, "e": 1}) == Replaced(1, 1, 2, 1)
        assert (
            dict(sql(url, "SELECT key, change_number FROM autocomplete_sentences"))["a"]
            == before["a"]
        )
        for rows in ({}, {"a": 1, "x": 1, "y": 1, "z": 1}):
            with pytest.raises(InvalidInputError, match="--force"):
                history.replace_source("shop", rows)
        assert pairs(history.suggest("")) == [("b", 5), ("a", 1), ("e", 1)]
        assert (history.remove_source("shop"), history.sources(), stored(history)) == (3, [], {})


def test_an_interrupted_replacement_finishes_when_repeated(memory):
    path = write("shop.tsv", *(f"item {n}\t2\n" for n in range(2500)))
    with pytest.raises(Interrupted):
        memory.import_file(path, source="shop", progress=interrupt)
    assert memory.import_file(path, source="shop").replaced == Replaced(1500, 0, 0, 1000)
    assert memory.stats().seeded == 5000


def test_only_peoples_successful_searches_count(memory):
    memory.configure(min_visitors=2, ignore_personal_data=True)
    path = write(
        "access.log",
        request("/search?q=oak+desk"),
        "shop.example:443 " + request("/search/?page=2&q=Oak%20Desk", "2001:db8::1", 304),
        request(r"/search?q=caf\xC3\xA9").partition(' "-"')[0] + "\n",
        request("/search?q=kim%40example.org"),
        *(request("/search?q=no", status=status) for status in (302, 404, 500)),
        request("/search?q=no", agent="Mozilla/5.0 (compatible; Googlebot/2.1)"),
        request("/search?q=no", method="HEAD"),
        *map(
            request, ["/suggest?q=no", "/search?q=%00", "/search?q=%E9", "/search?faq=no", "//[x"]
        ),
        '192.0.2.9 - - [03/Mar/2026:10:00:00 +0100] "\\x16\\x03" 400 0 "-" "-"\n',
    )
    with pytest.raises(InvalidInputError, match=r"access log.*--query-parameter"):
        memory.import_file(path)
    assert memory.import_file(path, query_parameter="q", search_path="/other").added == 0
    memory.import_file(path, query_parameter="q")
    assert stored(memory) == {"oak desk": 2, "café": 1}
    assert texts(memory.suggest("")) == ["oak desk"]
    assert memory.explain("café").sentence.used_at.isoformat() == "2026-03-03T09:00:00+00:00"
    assert memory.forget("192.0.2.1") == 2


@pytest.mark.parametrize(
    "entry",
    [
        {"remote_addr": "192.0.2.1", "request": "GET /s?q=oak HTTP/2.0", "status": "200"},
        {"remote_addr": "192.0.2.1", "uri": "/s", "args": "q=oak", "status": 200},
        {"ts": 1.7e9, "request": {"client_ip": "192.0.2.1", "uri": "/s?q=oak"}, "status": 200},
        {"ClientHost": "192.0.2.1", "RequestPath": "/s?q=oak", "DownstreamStatus": 200},
        {"ip": "192.0.2.1", "path": "/s", "query": "q=oak", "status": 200.0},
        {"httpRequest": {"remoteIp": "192.0.2.1", "requestUrl": "http://a/?q=oak", "status": 200}},
    ],
)
@pytest.mark.parametrize("shape", ["lines", "list", "indented list"])
def test_json_access_logs(memory, entry, shape):
    memory.configure(max_per_visitor=2)
    listed = json.dumps([entry] * 3, indent=2 if shape == "indented list" else None)
    path = write("access.json", f"{json.dumps(entry)}\n" * 3 if shape == "lines" else listed)
    with pytest.raises(InvalidInputError, match="--query-parameter"):
        memory.import_file(path)
    memory.import_file(path, query_parameter="q")
    assert stored(memory) == {"oak": 2}


def test_a_log_that_grows_or_is_rotated_adds_only_its_new_rows(history):
    lines = [request(f"/search?q=item+{n % 1200}") for n in range(2600)]

    def learned_after(path, **options):
        history.import_file(path, query_parameter="q", **options)
        return history.stats().learned

    assert learned_after(write("access.log", *lines[:10], lines[10][:50])) == 10
    with pytest.raises(Interrupted):
        learned_after(write("access.log", *lines[:2500]), progress=interrupt)
    assert learned_after(write("access.log", *lines[:2550]), dry_run=True) == 1010
    assert learned_after("access.log") == learned_after("access.log") == 2550
    Path("access.log.1.gz").write_bytes(gzip.compress("".join(lines).encode()))
    assert learned_after("access.log.1.gz") == learned_after("access.log") == 2600
    assert learned_after(write("access.log", lines[0], request("/search?q=new"))) == 2602
    assert learned_after(write("access.log", "")) == 2602
    with pytest.raises(ConflictError, match="older copy"):
        learned_after(write("copy.log", *lines[:2520]))


def test_files_that_differ_only_in_an_unended_last_line_are_two(memory):
    for content in ("query,count\noak,3", "query,count\nelm,4", "query,count\r\nelm,4\r\nash,1"):
        memory.import_file(write("log.csv", content), learned=True)
    assert stored(memory) == {"oak": 3, "elm": 4, "ash": 1}


def test_a_column_of_visitors_counts_and_a_table_grows_too(memory):
    memory.configure(min_visitors=3)
    rows = ["query,user_id\n", "oak,1\n", "oak,1\n", "oak,2\n", "oak,\n", "oak,3\n"]
    memory.import_file(write("log.csv", *rows[:-1]), visitor_column="user_id")
    assert memory.suggest("o") == []
    memory.import_file(write("log.csv", *rows), visitor_column="user_id")
    assert pairs(memory.suggest("o")) == [("oak", 5)]


@pytest.mark.parametrize("content", ["oak desk\nlamp\n", '{"oak desk": 2, "lamp": 1}'])
@pytest.mark.parametrize("kind", ["visitor", "date"])
def test_a_column_that_a_list_cannot_have_is_refused(memory, content, kind):
    assert memory.import_file(write("empty", ""), **{f"{kind}_column": "x"}).added == 0
    with pytest.raises(InvalidInputError, match=f"Leave --{kind}-column out"):
        memory.import_file(write("searches", content), **{f"{kind}_column": "x"})
    assert stored(memory) == {}


def test_seeds_replace_sources_learn_and_warn(history, engine):
    history.configure(ignore_personal_data=True)
    with engine.begin() as connection:
        seeding.seed(connection, {"oak": 1, "elm": 2}, source="shop")
        seeding.seed(connection, write("a.csv", "a,b,c\nelm,1,3\n"), source="shop", count_column=3)
        seeding.seed(connection, {"ash": 1, "kim@example.org": 1}, learned=True)
        with pytest.warns(UserWarning, match="1 of the seeds .* personal data"):
            seeding.seed(connection, {"202-555-0143": 1})
    assert stored(history) == {"elm": 3, "ash": 1, "202-555-0143": 1}
    with engine.begin() as connection:
        seeding.seed(connection, {}, source="shop", force=True)
    assert (history.stats().seeded, history.stats().learned) == (1, 1)


def test_a_back_end_replaces_and_exports_over_http(monkeypatch):
    app = create_app(database_url="sqlite://", admin_token="admin")
    client, admin = app.test_client(), {"Authorization": "Bearer admin"}
    with app.extensions["autocomplete"]:
        body = {"name": "shop", "rows": [{"text": "oak", "count": 2}, {"text": "elm"}]}
        assert client.post("/admin/replace-source", json=body, headers=admin).json["added"] == 2
        assert client.get("/admin/sources", headers=admin).json["sources"][0]["sentences"] == 2
        assert client.get("/admin/export?format=tsv", headers=admin).text == "elm\t1\noak\t2\n"
        monkeypatch.setattr("autocomplete.features.transfers.routes.MAX_BYTES", 5)
        assert client.get("/admin/export", headers=admin).status_code == 413
        removed = client.post("/admin/remove-source", json={"name": "shop"}, headers=admin)
        assert removed.json == {"changed": 2}


def test_a_file_is_previewed_and_imported_over_http():
    app = create_app(database_url="sqlite://", admin_token="admin")

    def upload(content, **more):
        body = {"name": "a.csv.gz", "content": base64.b64encode(content).decode(), **more}
        headers = {"Authorization": "Bearer admin"}
        return app.test_client().post("/admin/import", json=body, headers=headers).json

    with app.extensions["autocomplete"] as history:
        packed = gzip.compress(b"query,count\noak,2\nelm,1\n")
        assert upload(packed, dry_run=True)["sample"][0] == {"text": "oak", "count": 2}
        assert stored(history) == {}
        assert upload(packed)["added"] == 2
        assert upload(packed)["already_imported"]
        assert upload(b"query,count\nash,1\nfir,x")["error"]["message"].startswith(
            "a.csv.gz, line 3"
        )
        log = request("/search?q=elm").encode()
        assert "--query-parameter" in upload(log)["error"]["message"]
        assert upload(log, query_parameter="q", dry_run=True)["merged"] == 1
        assert upload(b"", name="/etc/hostname").get("added", 0) == 0  # A name is not a path.
        assert stored(history) == {"oak": 2, "elm": 1}
