"""The manual's examples run, its reference is current, and its site builds."""

import json
import re
import subprocess

import pytest

from docs.tools import reference, site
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


def test_the_site_lists_every_page_and_can_be_searched(tmp_path):
    site.gather(tmp_path)
    site.build(tmp_path)
    index = json.loads((tmp_path / "html/search.json").read_text("utf-8"))
    assert "docs/reference/python/#commit_later" in [each["location"] for each in index["items"]]
    listed = re.findall(r'"(\S+\.md)"', (ROOT / "zensical.toml").read_text())
    assert sorted(ROOT / name for name in listed) == PAGES


@pytest.mark.parametrize("target", ["docs/missing.md", "docs/tutorial.md#missing"])
def test_a_broken_link_fails_the_build(tmp_path, target):
    site.gather(tmp_path)
    with (tmp_path / "pages/README.md").open("a") as page:
        page.write(f"\n[Broken]({target})\n")
    with pytest.raises(subprocess.CalledProcessError):
        site.build(tmp_path)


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
