"""Small files that would take much time or memory are refused, under a cap on both."""

import json
import os
import resource
import subprocess
import zipfile
from pathlib import Path

import openpyxl
import pytest

from autocomplete import InvalidInputError
from tests.conftest import stored
from tests.support.processes import COMMAND, environment

FEED = "<rss><channel><item><id>1</id><title>Desk</title>{}</item></channel></rss>"
SHEET, STYLES = "xl/worksheets/sheet1.xml", "xl/styles.xml"


def write_workbook(part, before, inserted):
    """Write a workbook of one search, with this XML put into one of its parts."""
    book = openpyxl.Workbook()
    book.active.append(["oak desk", 3])
    book.save("clean.xlsx")
    with zipfile.ZipFile("clean.xlsx") as clean, zipfile.ZipFile("file", "w", 8) as out:
        for name in clean.namelist():
            xml = clean.read(name).decode()
            assert name != part or before in xml
            out.writestr(name, xml.replace(before, inserted + before) if name == part else xml)


def refusal(*arguments):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (600 << 20, 600 << 20))
        resource.setrlimit(resource.RLIMIT_CPU, (15, 15))

    variables = environment(database_url="sqlite://") | {"OPENBLAS_NUM_THREADS": "1"}
    options = {"env": variables, "preexec_fn": cap, "capture_output": True, "text": True}
    done = subprocess.run([*COMMAND, *arguments], **options)
    assert done.returncode == 1
    assert "Traceback" not in done.stderr
    return done.stderr


@pytest.mark.parametrize(
    ("piece", "times", "says"),
    [
        ("<a>", 4_000_000, "nested over 32 levels"),
        ("<gtin>1</gtin>", 200_000, "over 10,000 elements"),
        ("x", 30_000_000, "a tag or a comment of over 1,048,576 bytes"),
    ],
)
@pytest.mark.slow
def test_a_feed_past_a_limit(piece, times, says):
    Path("file").write_text(
        FEED.format(f'<a b="{piece * times}"/>' if piece == "x" else piece * times)
    )
    assert says in refusal("import", "file")


@pytest.mark.parametrize(
    ("part", "before", "piece", "times", "says"),
    [
        (SHEET, "</row>", "<c/>", 4_000_000, "in one row"),
        (SHEET, "</row>", "<c/><row/>", 2_000_000, "in one row"),
        (SHEET, "</row>", " ", 20_000_000, "a tag or a text of over"),
        (STYLES, "</cellXfs>", "<xf/>", 2_000_000, "such as styles"),
    ],
)
@pytest.mark.slow
def test_a_workbook_past_a_limit(part, before, piece, times, says):
    write_workbook(part, before, piece * times)
    assert says in refusal("import", "file")


@pytest.mark.parametrize("part", ["a", '"a"', " 'a=,' "])
@pytest.mark.slow
def test_a_rules_file_with_a_long_key(part):
    Path("file").write_text(".".join([part] * 40_000) + "=1")
    assert "over 16 parts" in refusal("rules", "diff", "file")


def test_dots_in_the_texts_and_comments_of_a_rules_file_are_no_key(memory):
    dots = "a." * 30
    texts = f'"\\"{dots}", \'b{dots}\', """c\n"{dots}""", \'\'\'d\n\'{dots}\'\'\''
    memory.apply_rules(f"# {dots}\n[collections.default]\nexact_blocks = [{texts}]\n")
    assert len(memory.blocks()) == 4


def test_a_file_whose_name_is_not_utf_8(history):
    Path(name := os.fsdecode(b"caf\xe9.csv")).write_text("query,count\nlamp,2\n")
    history.import_file(name)
    assert [each.count for each in history.suggest("l")] == [2]
    history.import_file(name, undo=True)
    assert not stored(history)


def test_a_full_disk_under_an_export_is_not_blamed_on_the_database(history):
    history.commit("oak")
    with pytest.raises(OSError, match="No space left"), open("/dev/full", "w", buffering=1) as full:
        history.export(full)


@pytest.mark.parametrize(
    "report",
    [
        "Date,Searches,Exits\n2024-01-01,40,7\n2024-01-02,31,5\n",
        "Clicks,CTR\n40,<0.1%\n31,n/a\n",
        "Date,Queries,Users\n2024-01-01,40,7\n2024-01-02,31,5\n",
        "Searches,Revenue\n40,$1.20\n31,$7.00\n",
    ],
)
def test_a_reports_figures_are_not_taken_for_its_searches(memory, report):
    Path("a.csv").write_text(report)
    with pytest.raises(InvalidInputError, match="--text-column"):
        memory.import_file("a.csv")


@pytest.mark.parametrize(
    ("completions", "counts"),
    [
        ([{"input": ["rug", "carpet"], "weight": "3"}], {"rug": 3, "carpet": 3}),
        ([{"input": "lamp"}], {"lamp": 1}),
        ([{"input": "a", "weight": 2}, {"input": ["oak desk", "Desk"]}], {"a": 2, "oak desk": 1}),
    ],
)
def test_elasticsearchs_completions(memory, completions, counts):
    Path("a.jsonl").write_text("".join(json.dumps(each) + "\n" for each in completions))
    memory.import_file("a.jsonl", text_column="input", count_column="weight")
    assert {each.text: each.count for each in memory.suggest("", 10)} == counts
