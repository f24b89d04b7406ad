"""`--help` leads a newcomer to the first commands, and every command's example works."""

import re
import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner

from autocomplete.cli import cli
from docs.tools.commands import with_subcommands

COMMANDS = dict(pair for each in cli.commands.values() for pair in with_subcommands(each))

# These examples need a port or a Citus cluster, so they are only parsed.
ONLY_PARSED = ["serve", "db distribute"]

FILES = {
    "searches.csv": "query,count\noak desk,9\n",
    "products.csv": "id,title\nD-1,Oak desk\n",
    "log.csv": "query\n" + "oak desk\n" * 10,
    "rules.toml": "[collections.default]\nsettings = {user_history = 5}\n",
}
PREPARATION = [
    "rules apply rules.toml",
    "import searches.csv --source featured",
    "commit 'oak desk' --user user-17",
    "collections create products --kind items",
    "put-items products.csv --collection products",
    "db seed launch --from searches.csv",
    "db upgrade",
]


def run(line):
    result = CliRunner().invoke(cli, shlex.split(line), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


def test_the_first_section_has_five_commands():
    [first] = re.findall(r"Start here:\n(.*?)\n\n", run("--help"), re.S)
    names = re.findall(r"^  (\w+)", first, re.M)
    assert names == ["serve", "import", "suggest", "commit", "explain"]


@pytest.mark.usefixtures("default_database")
@pytest.mark.parametrize("name", COMMANDS)
@pytest.mark.slow
def test_a_commands_help_ends_with_an_example_that_works(name, monkeypatch):
    example = run(f"{name} --help").rpartition("Example:\n")[2].strip()
    assert example.startswith(f"autocomplete {name}")
    if name in ONLY_PARSED:
        COMMANDS[name].make_context(name, shlex.split(example.removeprefix(f"autocomplete {name}")))
        return
    monkeypatch.setenv("AUTOCOMPLETE_TOKEN_SECRET", "s" * 32)
    for file, text in FILES.items():
        Path(file).write_text(text)
    for line in [*PREPARATION, example.removeprefix("autocomplete")]:
        run(line)
