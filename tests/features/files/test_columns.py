"""Choosing a table's columns, reading its dates, and advising safely when that fails."""

import json
import re
from pathlib import Path

import pytest

from autocomplete import Autocomplete, InvalidInputError
from tests.conftest import SAMPLES, stored

EXPECTED = json.loads((SAMPLES / "imports-3/expected.json").read_text(encoding="utf-8"))
# Of the samples that allow a refusal, these are refused, with this option in the message.
REFUSED = {
    "catalogue-weight.csv": "--count-column",
    "log-time-as-count.tsv": "--count-column",
    "raw-lines-stored.log": "--query-parameter",
}


def write(content, name="a.csv"):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


@pytest.mark.parametrize("name", EXPECTED)
def test_samples(cli, name):
    expected = EXPECTED[name]
    command = expected.get("command", "import").split()
    arguments = [*command, SAMPLES / "imports-3" / name, *expected["args"]]
    if name in REFUSED:
        assert expected["may_refuse"]
        assert REFUSED[name] in cli(*arguments, fails=True)
        if expected["counts"]:
            cli(*arguments, "--count-column", "none")
    else:
        cli(*arguments)
    rows = list(map(json.loads, cli("export").splitlines()))
    assert {row["text"]: row["count"] for row in rows} == expected.get("counts", {})
    assert {r["text"]: r["results"] for r in rows if "results" in r} == expected.get("results", {})
    assert json.loads(cli("synonyms", "--json"))["groups"] == expected.get("synonyms", [])


@pytest.mark.parametrize(
    "content",
    [
        "name,weight\noak,32\nelm,2\n",
        "name,Weight (kg),price\noak,32,9\nelm,2,5\n",
        "name,volume\noak,32\nelm,2\n",
        "Artikel;Gewicht\noak;32\nelm;2\n",
        "title,Variant Inventory Qty\noak,32\nelm,2\n",
        "label,weight,price\noak,32,9\nelm,2,5\n",
        '[{"name": "oak", "weight": 32}, {"name": "elm", "weight": 2}]',
        "query,searched_at\noak,46023\nelm,46024\n",
        "oak\t260301101500\nelm\t260301101730\n",
        "oak,20260301\nelm,20260302\n",
        "oak,20260301101500\nelm,20260301101730\n",
        "query,when\noak,1767607201000000\nelm,1767607205000000\n",
        '{"oak": 1767607201, "elm": 1767607205}',
    ],
)
def test_measures_and_times_are_not_taken_for_counts(memory, content):
    with pytest.raises(InvalidInputError, match="--count-column"):
        memory.import_file(write(content))
    memory.import_file("a.csv", count_column="none", text_column=1)
    assert stored(memory).items() >= {"oak": 1, "elm": 1}.items()


def test_a_list_that_ends_in_falling_times_is_no_frequency_list(memory):
    lines = [f"{word} {1767607209 - n}\n" for n, word in enumerate("abcde")]
    with pytest.raises(InvalidInputError, match="--format"):
        memory.import_file(write("".join(lines), "a.txt"))


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("term,weight\noak,32\nelm,2\n", {}),
        ("name,weight\noak,32\nelm,2\n", {"count_column": "weight"}),
        ("name,weight,popularity\noak,7,32\nelm,9,2\n", {}),
        (",query,hits\n0,oak,32\n1,elm,2\n", {}),
        (",Wort,Wie oft\n7,oak,32\n3,elm,2\n", {}),
        ("Unnamed: 0,query,hits\n0,oak,32\n1,elm,2\n", {}),
        ("Member,Looked for,,count\nm,oak,0,32\nm,elm,1,2\n", {"text_column": "Looked for"}),
        (",count\noak,32\nelm,2\n", {}),
        (",query\noak,32\nelm,2\n", {"text_column": 1}),
        ("Keyword,Match Type,Customer Search Term,Impressions\nx,A,oak,32\nx,A,elm,2\n", {}),
    ],
)
def test_the_count_is_found_where_it_is_clear(memory, content, options):
    memory.import_file(write(content), **options)
    assert stored(memory) == {"oak": 32, "elm": 2}


@pytest.mark.parametrize(
    "content",
    [
        ",query\n0,oak\n1,elm\n2,oak\n",
        ",Looked for\n0,oak\n1,elm\n2,oak\n",
        '"","Looked for"\n"1","oak"\n"2","elm"\n"3","oak"\n',
        ",query\n,oak\n1,elm\n2,oak\n",
        ",,query\na,7,oak\na,9,elm\nb,4,oak\n",
    ],
)
def test_an_index_without_a_name_is_no_count_and_its_header_no_search(memory, content):
    memory.import_file(write(content))
    assert stored(memory) == {"oak": 2, "elm": 1}


def test_counts_under_the_name_of_the_searches_are_refused(memory):
    with pytest.raises(InvalidInputError, match='--text-column one of: 1, "query"'):
        memory.import_file(write(",query\noak,32\nelm,2\n"))


@pytest.mark.parametrize(
    ("date", "other", "expected"),
    [
        ("2/3/2026", "1/25/2026", "2026-02-03T00:00"),
        ("2/3/2026", "25/1/2026", "2026-03-02T00:00"),
        ("02-03-2026 9:05", "25-01-2026 10:00", "2026-03-02T09:05"),
        ("2/3/26 3:04:05 PM", "1/25/26 12:00:00 AM", "2026-02-03T15:04"),
        ("3/3/2026 12:30 AM", "4/4/2026", "2026-03-03T00:30"),
        ("2.3.2026", "2.3.2026", "2026-03-02T00:00"),
        ('"Mar 02, 2026"', "2 March 2026", "2026-03-02T00:00"),
        ("20260302101500", "20260302", "2026-03-02T10:15"),
        ("1772532000000000", "1772532000000.5", "2026-03-03T10:00"),
    ],
)
def test_the_whole_column_settles_how_a_date_is_read(memory, date, other, expected):
    content = "query,when\n" + f"oak,{date}\n" * 300 + f"elm,{other}\n"
    memory.import_file(write(content), date_column="when", learned=True)
    assert memory.explain("oak").sentence.used_at.isoformat().startswith(expected)


@pytest.mark.parametrize("others", [[], ["1/25/2026", "25/1/2026"]])
def test_a_date_whose_order_is_not_settled_is_refused(memory, others):
    content = "query,when\n" + "".join(f"oak,{date}\n" for date in ["2/3/2026", *others])
    with pytest.raises(InvalidInputError, match=r'line 2: the date "2/3/2026" is unclear'):
        memory.import_file(write(content), date_column="when")


@pytest.mark.parametrize(
    ("content", "options", "advice"),
    [
        ("query,count\n3,oak\n4,elm\n", [], "--text-column and --count-column"),
        ("query,count\n3,oak\n,\nquery,count\n", [], "--text-column and --count-column"),
        ("query,on\noak,2/3/2026\nelm,4/5/2026\n", ["--date-column", "on"], "--date-column none"),
        ("oak\nelm\n", ["--format", "uniq"], "Fix the file."),
    ],
)
@pytest.mark.parametrize("skipping", [[], ["--skip-bad-rows"]])
def test_a_file_whose_rows_are_all_bad_is_refused(cli, content, options, advice, skipping):
    message = cli("import", write(content), *options, *skipping, fails=True)
    assert advice in message
    assert "--skip-bad-rows" not in message


def test_skipping_is_advised_only_where_most_rows_are_good(cli):
    swapped = write("query,count\n5,1984\n3,oak\n4,elm\n")
    assert "--skip-bad-rows" not in cli("import", swapped, fails=True)
    assert "--skip-bad-rows" in cli("import", write("query,count\na,x\nb,1\nc,2\n"), fails=True)
    assert "2 added" in cli("import", "a.csv", "--skip-bad-rows")


REFUSED_BY_ALL = [
    b"query,results\ncaf\xe9,1\n",
    "query,results\n".encode("utf-16-le"),
    '192.0.2.1 - - [03/Mar/2026:10:00:00 +0100] "GET /?q=oak HTTP/1.1" 200 5\n',
    "a,b,results\noak,x,1\nelm,y,2\n",
    "query,results\no\x1bk,1\ne\x1bm,2\n",
    '{"a": ["x"], "b": ["y"]}',
    '[{"q": "a"}',
    "x" * 2**21,
]


@pytest.mark.parametrize("command", ["block", "allow", "set-results", "set-synonyms"])
def test_advice_names_only_options_that_the_command_has(cli, command):
    offered, advised = set(re.findall(r"--[a-z-]+", cli(command, "--help"))), set()
    for content in REFUSED_BY_ALL:
        if command != "set-synonyms" or content != REFUSED_BY_ALL[3]:  # That is valid Solr.
            message = cli(command, "--from", write(content), fails=True)
            advised.update(re.findall(r"--[a-z-]+", message))
    assert "--encoding" in advised
    assert advised <= offered


def test_results_are_read_in_the_named_encoding(cli):
    cli("commit", "café")
    cli("set-results", "--from", write(b"query,results\ncaf\xe9,4\n"), "--encoding", "latin-1")
    with Autocomplete("sqlite:///autocomplete.db") as history:
        assert history.explain("café").sentence.results == 4
