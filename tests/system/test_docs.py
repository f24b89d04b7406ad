"""The manual's examples run, and it names everything that is public."""

import os
import re
import subprocess
import sys
from pathlib import Path

import click
import pytest

import autocomplete
from autocomplete import Autocomplete, create_app, seeding
from autocomplete.cli import cli
from autocomplete.model.settings import CollectionSettings
from autocomplete.settings import Settings
from tests.conftest import ROOT
from tests.support.processes import environment

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]
TOKENS = {"admin_token": "admin", "commit_token": "commit"}


def blocks(page, language):
    """Blocks marked `console` install or serve, and are not run."""
    return re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.S)


def having(language):
    return pytest.mark.parametrize(
        "page", [p for p in PAGES if blocks(p, language)], ids=lambda p: p.name
    )


@having("python")
def test_python_examples(page):
    for block in blocks(page, "python"):
        Path("example.py").write_text(block, "utf-8")
        subprocess.run([sys.executable, "example.py"], check=True)


@having("sh")
def test_shell_examples(page, serve):
    script = 'curl() { command curl --fail-with-body -sS --noproxy "*" "$@"; }\n'
    script += "".join(blocks(page, "sh"))
    if "127.0.0.1:8000" in script:
        script = script.replace("http://127.0.0.1:8000", serve(**TOKENS).url)
    variables = environment(**TOKENS) | {
        "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    }
    done = subprocess.run(
        ["bash", "-eu", "-c", script], env=variables, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr


def commands(group, start=""):
    for name, command in group.commands.items():
        yield from (
            commands(command, f"{name} ") if isinstance(command, click.Group) else [start + name]
        )


def test_everything_public_is_documented():
    app = create_app(database_url="sqlite://", **TOKENS)
    app.extensions["autocomplete"].close()
    routes = [r.rule for r in app.url_map.iter_rules() if not r.rule.startswith("/autocomplete")]
    methods = [name for name in dir(Autocomplete) if not name.startswith("_")]
    wanted = {
        "settings.md": [*commands(cli), *Settings.model_fields, *CollectionSettings.model_fields],
        "python.md": [*autocomplete.__all__, *methods],
        "seeding.md": seeding.__all__,
        "http.md": routes,
    }
    for page, names in wanted.items():
        text = (ROOT / "docs" / page).read_text("utf-8")
        assert [
            n for n in names if not re.search(rf"(`|import |GET |POST ){re.escape(n)}\W", text)
        ] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", t.lower()).replace(" ", "-") for t in titles]
