"""The few commands that need a process, or a terminal, of their own."""

import os
import pty
import subprocess
import sys
from pathlib import Path

import pytest

from autocomplete.db import migrate
from tests.conftest import ROOT
from tests.support.processes import COMMAND, environment


def test_a_pipe_in_and_a_failure_out():
    def run(*arguments, stdin=""):
        return subprocess.run([*COMMAND, *arguments], input=stdin, capture_output=True, text=True)

    assert "1 added" in run("import", "-", stdin="hello world\t4\n").stdout
    assert run("export").stdout == '{"text":"hello world","count":4}\n'
    failed = run("import", "nothing.csv")
    assert (failed.returncode, failed.stderr.count("\n")) == (1, 1)


def test_the_demo_has_a_database_of_its_own(serve, tmp_path):
    server = serve(
        *COMMAND, "serve", "--demo", "--port", "{port}", database_url="sqlite:///mine.db"
    )
    assert "oak desk" in dict(server.suggest("oka desk"))
    assert not list(tmp_path.glob("*.db*"))


def test_typing_live_and_the_progress_bar_in_a_terminal(cli):
    def in_terminal(arguments, *steps):
        ours, theirs = pty.openpty()
        variables = environment() | {"TERM": "xterm"}
        ends = dict.fromkeys(["stdin", "stdout", "stderr"], theirs)
        with subprocess.Popen([*COMMAND, *arguments], env=variables, **ends) as process:
            os.close(theirs)
            for awaited, keys in steps:
                seen = b""
                while awaited not in seen:
                    seen += os.read(ours, 9999)
                os.write(ours, keys)
            assert process.wait(60) == 0
        os.close(ours)

    Path("a.txt").write_text("hello world\n")
    in_terminal(["import", "a.txt"], (b"100%", b""))
    in_terminal(["type"], (b"hello world", b"hx\x7f\x1b[Ai#"), (b"Committed: hi", b"\x04"))
    assert cli("suggest", "hi") == "hi\n"


@pytest.mark.parametrize(
    ("program", "unused"),
    [
        ("import autocomplete", "sqlalchemy numpy pydantic flask alembic"),
        ("import autocomplete.cli", "sqlalchemy numpy pydantic flask alembic rich"),
        (
            "import autocomplete; autocomplete.Autocomplete().commit('oak')",
            "flask alembic openpyxl autocomplete.features.files.reader",
        ),
    ],
)
def test_what_is_not_used_is_not_imported(cli, program, unused):
    cli("db", "upgrade")
    program += f"; import sys; assert not sys.modules.keys() & set({unused.split()})"
    subprocess.run([sys.executable, "-c", program], check=True)


def test_plain_alembic_and_the_db_commands(url, cli):
    def alembic(*arguments):
        command = [sys.executable, "-m", "alembic", "-c", ROOT / "alembic.ini", *arguments]
        subprocess.run(command, env=environment(database_url=url), check=True)

    alembic("upgrade", "head")
    alembic("check")
    assert cli("db", "current", database_url=url) == f"{migrate.revisions()[-1]} (head)\n"
    alembic("downgrade", "base")
    assert cli("db", "current", database_url=url).startswith("base")
    cli("db", "upgrade", database_url=url)
    cli("commit", "keep me", database_url=url)
    assert "--yes" in cli("db", "downgrade", "base", database_url=url, fails=True)
    cli("db", "downgrade", "base", "--yes", database_url=url)
    assert cli("export", database_url=url) == ""
