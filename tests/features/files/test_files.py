"""Reading the files that admins have, and writing ones that come back the same."""

import csv
import gzip
import io
import json
import tracemalloc
import zipfile
from pathlib import Path
from uuid import uuid4

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from autocomplete import Autocomplete, InvalidInputError
from autocomplete.features.contributions import staging
from tests.conftest import SAMPLES, stored, texts

EXPECTED = json.loads((SAMPLES / "imports/expected.json").read_text(encoding="utf-8"))
MISLEADING = ["Total", "text", "(other)", "'Total", '"a""b"', '"query"', "1984", "'1984", "\ufeffa"]
MISLEADING += [
    '{"a": 1}',
    "<html>",
    "2026-01-05",
    "2026-01-05 10:00 oak",
    "search, rescue",
    "Others",
]
USUAL = {"oak desk": 1200, "lamp": 30}


def write(name, content):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize("name", EXPECTED)
def test_samples(memory, name, packed):
    path = SAMPLES / "imports" / name
    if packed:  # With no name to go by, as from a pipe.
        path = write("data", gzip.compress(path.read_bytes()))
    if isinstance(EXPECTED[name], str):
        with pytest.raises(InvalidInputError, match=EXPECTED[name]):
            memory.import_file(path)
        assert stored(memory) == {}
    else:
        memory.import_file(path)
        assert stored(memory) == EXPECTED[name]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.tsv", "oak desk\t1200\rlamp\t30"),
        ("a.tsv", '"Query"\t"Count"\n"oak desk"\t"1200"\n"lamp"\t"30"\n'),
        ("a.tsv", "2026-01-01\toak desk\t1000\n2026-01-02\tlamp\t30\n2026-01-02\toak desk\t200\n"),
        ("a.CSV", "sep=;\nSEARCH_TERM ; Count (total)\noak desk;1 200\n;\nlamp;30,0\n"),
        (
            "a.csv",
            "Report,Search terms\nPeriod,January\n\nquery,count,\noak desk,1200,\nlamp,30,\n",
        ),
        ("a.csv", ",query,count\n,Total,1230\n,oak desk,1200\n,lamp,３０\n,rug,0\n"),
        ("a.csv", "query,count\noak desk,1200\nquery,count\nlamp,30\n(other),99\nTotal,5000\n"),
        ("a.csv", 'query,count\n"oak\ndesk",1200\n"lamp" ,30\n'),
        ("a.csv", "Wort|Wie oft\noak desk|1.2e3\nlamp|30\n"),
        ("a.csv", "Search query,Results returned,Total searches\noak desk,4,1200\nlamp,9,30\n"),
        ("a.csv", "Titel;\nWort;Wie oft\noak desk;1200\nlamp;30\n"),
        ("a.jsonl", '{"q": "oak desk", "n": 1200}\r{"q": "lamp", "n": 30}\r'),
        ("a.json", '{"oak desk": 1200, "lamp": 30.0}'),
        ("a.json", '[\n["oak desk", 1200],\n["lamp", "30"]\n]'),
        ("a.json", '[["query", "count"], ["oak desk", 1200], ["lamp", 30]]'),
        (
            "a.json",
            '{"total": 2, "tags": ["x"], "data": {"rows": ['
            '{"keys": ["oak desk"], "impressions": 1200}, {"keys": ["lamp"], "impressions": 30}]}}',
        ),
        ("a.txt", '{"Text": "oak desk", "n": 1200}\n\n{"n": 30, "Text": "lamp"}'),
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(memory, name, content):
    memory.import_file(write(name, content))
    assert stored(memory) == USUAL


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.csv", 'query,count\n"open,4\nlamp,2\n27",9\n', {'"open': 4, "lamp": 2, '27"': 9}),
        ("a.csv", 'query\n"open\nlamp\n27"\n', {'"open': 1, "lamp": 1, '27"': 1}),
        ("a.tsv", '"exact phrase"\t4\nlamp\t2\n', {'"exact phrase"': 4, "lamp": 2}),
        (
            "a.csv",
            "query,count\noak,9\ntotal,4\nlamp,3\nother,1\n",
            {"oak": 9, "total": 4, "lamp": 3, "other": 1},
        ),
        ("a.csv", "query,count\ntotal,40\nlamp,3\n", {"total": 40, "lamp": 3}),
        ("a.txt", "Total\nsearch\nroom 1, 2\nTotal\n", {"Total": 2, "search": 1, "room 1, 2": 1}),
        ("a.log", "2026-01-05 10:00:01 oak, 2\n[2026-01-05T10:01Z] elm\n", {"oak, 2": 1, "elm": 1}),
        ("a.csv", "2026-01-05 10:00:01 UTC,oak\n2026-01-05 10:00:02 UTC,oak\n", {"oak": 2}),
        ("a.csv", "user_id,query\n17,oak\n23,oak\n", {"oak": 2}),
        ("a.jsonl", '{"text": "oak", "count": 3}', {"oak": 3}),
        ("a.json", '["oak", "oak", 1984]', {"oak": 2, "1984": 1}),
        ("a.tsv", 'Title\n\n"Keyword"\t"Page"\n"lamp"\t"home"\n', {"lamp": 1}),
        ("a.log", "2026-01-05 10:00 oak\n2026-01-05 10:01 \n", {"oak": 1}),
        ("a.csv", "keyword,nb_visits\noak,9\n<empty search>,5\nOthers,2\n", {"oak": 9}),
        ("a.csv", "query,count\n", {}),
        ("a.csv", "\n\n", {}),
        ("a.json", "", {}),
        ("a.txt", "", {}),
    ],
)
def test_rows_that_only_look_odd(memory, name, content, expected):
    memory.import_file(write(name, content))
    assert stored(memory) == expected


PIECES = [
    *'\n\n\n,,;\t "#{}[]:',
    "oak",
    "query",
    "count",
    "Total",
    "3",
    "1,200",
    "2026-01-05 10:00",
]


@given(
    content=st.lists(st.sampled_from(PIECES), max_size=14).map("".join),
    suffix=st.sampled_from(["csv", "tsv", "txt", "json", "jsonl"]),
    options=st.sampled_from([{}, {"text_column": 1}, {"count_column": "none"}]),
)
@settings(max_examples=300)
def test_any_text_is_read_or_refused_by_name(memory, content, suffix, options):
    try:
        said = memory.import_file(write(f"a.{suffix}", content), dry_run=True, **options).notes[0]
    except InvalidInputError as error:
        said = str(error)
    assert said.startswith(("Read as ", f"a.{suffix}"))


def zipped(size):
    with zipfile.ZipFile(out := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", b" " * size)
    return out.getvalue()


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "a,b,c\noak,1,2\nelm,3,4\n", "--count-column"),
        ("a.csv", "a,b,count\noak,x,2\nelm,y,4\n", "--text-column"),
        ("a.txt", "4 seat sofa\n2 door wardrobe\n", "--format uniq"),
        ("a.csv", "query,count\noak,1.250\n", "line 2.*thousands or decimals"),
        ("a.csv", "query,count\noak,2.5\n", "line 2.*whole"),
        ("a.csv", "query,count\noak,3\nelm,-1\n", "line 3.*negative"),
        ("a.csv", "query,count\noak,3\nelm,9007199254740992\n", "line 3.*limit"),
        ("a.csv", "count,query\n3,oak\n4,desk, tall\n", "line 3.*3 cells"),
        ("a.tsv", "oak\t\nelm\t3\nash\t4\n", "line 1.*missing"),
        ("a.csv", "date,count\n2026-01-05,3\n", "--text-column"),
        ("a.csv", "oak,1767607201\nelm,1767607205\n", "--count-column"),
        ("a.csv", "id,query,hits\n1,oak,230\n", "--count-column"),
        ("a.csv", "<!DOCTYPE html>\n<html>Please log in</html>\n", "web page"),
        ("a.csv", "count\n3\n4\n", "--text-column"),
        ("a.csv", "query,count\n,3\n,4\n", "--text-column"),
        ("a.tsv", "oak\tn/a\nelm\t3\n", "line 1"),
        ("a.tsv", "oak\t3\nelm\n", "line 2.*missing"),
        ("a.txt", "oak\n" + "x" * 257, "line 2.*257 characters"),
        ("a.txt", "oak\nel\x1bm\n", "line 2.*U\\+001B"),
        ("a.txt", b"oak\n" * 50_000 + b"caf\xe9\n", "line 50001.*--encoding"),
        ("a.txt", "oak\n".encode("utf-16-le"), "--encoding"),
        ("a.jsonl", '{"q": "a"}\n{"q": \n{"q": "b"}\n', "line 2.*JSON"),
        ("a.jsonl", '{"q": "a"}\n{"q": "\\ud800"}\n', "line 2.*surrogate"),
        ("a.json", '[\n{"q": "a", "count": 1},\n{"q": "b", "count": NaN}]', "line 3"),
        ("a.json", '[{"q": "a"}', "not valid JSON"),
        ("a.json", '{"a": ["x"], "b": ["y"]}', "several lists"),
        ("a.json", "[" * 100_000, "nested deeper"),
        ("a.json", '{"a":' * 100_000, "nested deeper"),
        ("a.json", '["' + "x" * 3_000_000 + '"]', "limit"),
        ("a.txt", "x" * 3_000_000, "line 1.*limit"),
        ("a.csv.gz", gzip.compress((b"a," * 100_000 + b"\n") * 150), "line 1.*100,001 columns"),
        ("a.jsonl", json.dumps(dict.fromkeys(map(str, range(20_000)))) + "\n{}\n", "columns"),
        ("a.jsonl", '{"q": "a", "x": "' + "x" * 2**20 + '"}\n{"q": "b"}', "line 1.*limit"),
        ("a.csv", 'query,count,note\n"oak",1,"' + "x" * 200_000 + '"', "line 2.*limit"),
        ("a.gz", gzip.compress(b"a\n" * 20_000_000), "200 times"),
        ("a.gz", gzip.compress(b"oak\n" * 99)[:-9], "damaged"),
        ("a.xlsx", zipped(40_000_000), "200 times"),
        ("a.xlsx", zipped(1), "not a readable xlsx"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_a_refusal_names_the_cause_and_changes_nothing(memory, name, content, message):
    with pytest.raises(InvalidInputError, match=message):
        memory.import_file(write(name, content))
    assert stored(memory) == {}


@pytest.mark.parametrize("name", ["a.jsonl", "a.json", "data"])
def test_json_lines_may_be_long(memory, name):
    lines = [json.dumps({"q": text, "n": n, "page": "x" * 300_000}) for text, n in USUAL.items()]
    memory.import_file(write(name, "\n".join(lines)))
    assert stored(memory) == USUAL


def test_options_settle_what_is_ambiguous(memory):
    memory.import_file(write("a.csv", "a,b,c\noak,1,2\n"), count_column="c")
    memory.import_file(write("b.csv", "x,elm,2\n"), text_column=2, count_column="none")
    memory.import_file(write("c.txt", "4 seat sofa\n"), format="lines")
    memory.import_file(write("d.txt", b"caf\xe9\n"), encoding="latin-1")
    book = openpyxl.Workbook()
    for title in ("May", "June"):
        sheet = book.create_sheet(title)
        sheet.append(["Query", "Count"])
        sheet.append([title, 7])
    book.save("e.xlsx")
    with pytest.raises(InvalidInputError, match="--sheet"):
        memory.import_file("e.xlsx")
    memory.import_file("e.xlsx", sheet="june")
    assert stored(memory) == {"oak": 2, "elm": 1, "4 seat sofa": 1, "café": 1, "June": 7}


def test_the_report_and_the_dry_run_agree(history):
    history.commit("lamp")
    path = write("a.csv", "Title\nquery,count\noak,2\nOak,1\nlamp,5\n\nrug,0\nbad,x\n")
    preview = history.import_file(path, skip_bad_rows=True, dry_run=True)
    assert stored(history) == {"lamp": 1}
    assert history.import_file(path, skip_bad_rows=True) == preview
    assert (preview.added, preview.merged) == (1, 2)
    assert preview.skipped == {
        "a title or preamble": 1,
        "empty": 1,
        "a count of zero": 1,
        "a bad row": 1,
    }
    assert 'text from "query", count from "count"' in preview.notes[0]
    assert "line 8" in preview.notes[1]


def test_an_interrupted_import_resumes_and_a_finished_one_is_recognised(history):
    path = write("a.tsv", "".join(f"row {n}\t2\n" for n in range(3500)))

    def interrupt(stage, done, total):
        if stage == "writing" and done == 2000:
            raise KeyboardInterrupt

    for again, before in ((False, 0), (True, 7000)):
        with pytest.raises(KeyboardInterrupt):
            history.import_file(path, again=again, progress=interrupt)
        assert history.stats().seeded == before + 4000
        history.import_file(path, again=again)
        assert history.import_file(path).already_imported
        assert history.stats().seeded == before + 7000


def test_thresholds_apply_only_to_a_learned_import(memory):
    memory.configure(min_count=2, guard=False, ignore_personal_data=True)
    memory.import_file(write("a.txt", "once\ntwice\ntwice\nann@example.com\n"), learned=True)
    memory.import_file(write("b.txt", "seeded\n"))
    assert texts(memory.suggest("")) == ["twice", "seeded"]
    assert "ann@example.com" not in stored(memory)


@pytest.mark.parametrize("template", ["row {}\t1\n", '{{"q": "row {}"}},\n'])
@pytest.mark.slow
def test_memory_does_not_grow_with_the_file(template, monkeypatch):
    monkeypatch.setattr(staging, "_BLOCK", 10)  # The runs are that much shorter in tests too.

    def peak(rows):
        body = "".join(map(template.format, range(rows)))
        write("data", body if "\t" in body else f"[{body[:-2]}]")
        with Autocomplete(f"sqlite:///{rows}.db", collections=[]) as history:
            tracemalloc.start()
            assert history.import_file("data").added == rows
            most = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
        return most

    peak(100)  # The first import also loads modules.
    assert peak(20_000) < 1.5 * peak(6000)


def exported(history, format, collection="default"):
    history.export(out := io.StringIO(newline=""), collection, format=format)
    return out.getvalue()


def test_json_lines_round_trip_without_loss(history, memory):
    history.configure(min_visitors=2)
    history.set_count("Oak Desk", 3)
    history.commit_many([("oak desk", 2, "ann"), ("rare\u2028one", 1, "bob"), ("(other)", 1, None)])
    history.pin("Sale")
    memory.import_file(write("a.jsonl", first := exported(history, "jsonl")))
    assert exported(memory, "jsonl") == first
    memory.commit("oak desk", count=2)
    assert memory.explain("oak desk").text == "oak desk"


@pytest.mark.parametrize("format", ["csv", "jsonl", "tsv"])
@given(
    counts=st.dictionaries(
        st.text("=+-@'\", ;\t\r\n1a#é\u2028", min_size=1, max_size=6) | st.sampled_from(MISLEADING),
        st.integers(1, 2**53 - 1),
        max_size=12,
    )
)
@settings(max_examples=100)
@pytest.mark.slow
def test_an_export_runs_no_formula_and_imports_back_to_the_same_text(memory, format, counts):
    if format == "tsv":
        counts = {text: n for text, n in counts.items() if not {*text} & {*"\t\r\n"}}
        # TSV has no header, so counts that look like times would need --count-column.
        counts = {text: n if n < 10**7 else 2**53 - 1 for text, n in counts.items()}
    before, after = uuid4().hex, uuid4().hex
    for name in (before, after):
        memory.create_collection(name, "exact")
    memory.commit_many(counts, before)
    content = exported(memory, format, before)
    memory.import_file(write(f"out.{format}", content), after)
    assert stored(memory, after) == counts
    for cells in csv.reader(io.StringIO(content, newline="")) if format == "csv" else ():
        assert not cells[0].lstrip().startswith(("=", "+", "-", "@"))


def test_tsv_round_trips_what_looks_like_a_label_or_a_quoted_cell(memory):
    counts = {"(other)": 2, "Total": 99, '"a""b"': 3, "oak": 1}
    memory.commit_many(counts)
    memory.create_collection("after")
    memory.import_file(write("a.tsv", content := exported(memory, "tsv")), "after")
    assert stored(memory, "after") == counts
    assert "oak\t1" in content.splitlines()
