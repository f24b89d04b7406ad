"""Release 1.2's manual gives the same output today, apart from the breaks in the changelog."""

import subprocess

import pytest

from tests.conftest import ROOT, missing
from tests.support.manual import Reader
from tests.support.release import COMMITS

GUIDES = (
    "catalogue deploy django-fastapi flask go-live import migrations moderate not-suggested shop "
    "switching tenants testing typos"
)
PAGES = [
    "README.md",
    "docs/tutorial.md",
    *(f"docs/reference/{name}.md" for name in ("files", "http", "settings")),
    *(f"docs/concepts/{name}.md" for name in ("matching", "overview", "privacy")),
    *(f"docs/guides/{name}.md" for name in GUIDES.split()),
]
BREAKS = {
    "docs/guides/import.md": ("1      0                      outdoor", "1 1 guard outdoor"),
    "docs/guides/typos.md": ("oak desk\ndesk lamp\n```", "desk lamp\noak desk\n```"),
}
"""The guard hides one visitor's search, and `relevance` ranks a match by a later word lower."""


@pytest.mark.parametrize("name", PAGES)
def test_a_reader_can_follow_the_page(name, tmp_path):
    command = ["git", "show", f"{COMMITS['1.2']}:{name}"]
    text = subprocess.run(command, cwd=ROOT, capture_output=True, encoding="utf-8").stdout
    if not text:
        missing("The repository's history")
    assert "```sh" in text or "```python" in text
    if name in BREAKS:
        text = text.replace(*BREAKS[name])
    (page := tmp_path / "page.md").write_text(text, "utf-8")
    Reader(tmp_path).follow(page)
