"""In a terminal, a command asks before a side effect. Unattended, it goes on."""

import os
import pty
import subprocess
import sys
from pathlib import Path

import pytest

from autocomplete import Autocomplete
from autocomplete.cli import main
from tests.conftest import stored

URL = "sqlite:///autocomplete.db"
COMMANDS = {
    "collections set default max_sentences=1": "and delete 2",
    "collections set default min_visitors=1": "reveal 1 hidden sentence",
    "collections set products private=false": "Anybody will be able to read",
    "collections create shop private=false phrases_from=products": '"products" becomes public',
    "rules apply rules.toml": "erases records for good",
    "import source.csv --source shop": "removes 1 stored row",
    "remove-source shop": "and delete 2",
    "collections drop empty": "removes 0 sentences",
    "import copy.jsonl --collection empty": "even personal data",
    "replace-items items.csv --collection products": "removes 1 stored row",
}


@pytest.fixture
def history(default_database):
    with Autocomplete(URL) as history:
        history.configure(user_history=5)
        history.commit("oak", visitor="ann")
        history.commit("ash")
        history.replace_source("shop", {"lamp": 1, "rug": 2})
        history.create_collection("products", kind="items")
        history.put_items([{"id": "1", "text": "Lamp"}, {"id": "2", "text": "Rug"}], "products")
        history.create_collection("empty")
        history.create_collection("open", guard=False)
        with Path("copy.jsonl").open("w") as out:
            history.export(out, "open", format="copy")
        Path("rules.toml").write_text("[collections.default]\n")
        Path("source.csv").write_text("query,count\nlamp,1\n")
        Path("items.csv").write_text("id,title\n1,Lamp\n")
        yield history


def state(history):
    return history.dump_rules(), stored(history), stored(history, "products")


@pytest.fixture
def terminal(monkeypatch):
    """Makes standard input a terminal, and gives a function that types a line into it."""
    ours, theirs = pty.openpty()
    with open(theirs) as stdin:
        monkeypatch.setattr(sys, "stdin", stdin)
        yield lambda line: os.write(ours, f"{line}\n".encode())
    os.close(ours)


def run(command):
    with pytest.raises(SystemExit) as ended:
        main(["--database-url", URL, *command.split()])
    return ended.value.code


@pytest.mark.parametrize(("command", "says"), COMMANDS.items())
def test_a_command_asks_in_a_terminal(history, terminal, capsys, command, says):
    before = state(history)
    terminal("n")
    assert run(command)
    assert says in capsys.readouterr().err
    assert state(history) == before
    terminal("y")
    assert not run(command)
    assert state(history) != before


@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_does_not_ask_after_yes(history, terminal, command):
    before = state(history)
    terminal("n")
    assert not run(f"{command} --yes")
    assert state(history) != before


@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_goes_on_unattended(history, cli, command):
    before = state(history)
    cli("--database-url", URL, *command.split())
    assert state(history) != before


def test_a_colleagues_block_survives_a_question_that_was_open(history):
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "autocomplete", "--database-url", URL, "rules", "apply"]
    options = {"stdin": theirs, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*command, "rules.toml"], **options) as asking:
        assert "Warning" in asking.stderr.readline()
        history.block("spam")
        os.write(ours, b"y\n")
        assert "Another admin" in asking.stderr.read()
    os.close(ours)
    os.close(theirs)
    assert asking.returncode
    assert [each.text for each in history.blocks()] == ["spam"]
