"""The manual's examples run, its reference is current, and its site builds."""

import json
import re
import subprocess
import sys

import pytest

from docs.tools import reference
from tests.conftest import ROOT
from tests.support.manual import Reader, blocks

PAGES = sorted([*ROOT.glob("*.md"), *(ROOT / "docs").rglob("*.md")])
RUNNABLE = [page for page in PAGES if any(b.language in ("sh", "python") for b in blocks(page))]


@pytest.mark.parametrize("page", RUNNABLE, ids=lambda page: str(page.relative_to(ROOT)))
def test_a_reader_can_follow_the_page(page, tmp_path):
    Reader(tmp_path).follow(page)


@pytest.mark.parametrize(
    "steps", ["```sh\nfalse\n```", '```sh\necho lamp\n```\n```text title="Output"\ndesk\n```']
)
def test_a_wrong_example_is_noticed(steps, tmp_path):
    (page := tmp_path / "page.md").write_text(steps)
    with pytest.raises(AssertionError):
        Reader(tmp_path).follow(page)


def test_the_reference_is_current():
    outdated = [p.name for p, text in reference.pages().items() if p.read_text("utf-8") != text]
    assert not outdated, "Run: .venv/bin/python -m docs.tools.reference"


def test_the_site_builds_without_a_broken_link_and_can_be_searched(tmp_path):
    command = [sys.executable, "-m", "mkdocs", "build", "--site-dir", tmp_path / "site"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    index = json.loads((tmp_path / "site/search/search_index.json").read_text("utf-8"))
    assert "docs/reference/python/#commit_later" in [each["location"] for each in index["docs"]]


def test_the_code_names_only_pages_that_exist():
    folders = ("autocomplete", "benchmarks", "config")
    files = [
        path for name in folders for path in (ROOT / name).rglob("*.*") if path.suffix != ".pyc"
    ]
    named = {
        page for path in files for page in re.findall(r"docs/[\w/-]+\.md", path.read_text("utf-8"))
    }
    assert named
    assert [page for page in named if not (ROOT / page).exists()] == []
