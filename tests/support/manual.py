"""Following a page of the manual as its reader would. CONTRIBUTING.md lists the kinds of block."""

import doctest
import os
import re
import signal
import socket
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from tests.support.processes import environment, eventually, family, free_port, kill_family, send

SERVER, OUTPUT = "Keep this running", "Output"

# Variables and the working folder carry over from one block to the next, as in one terminal.
_PROLOGUE = """curl() { command curl -sS --noproxy '*' "$@"; }
[ ! -f "$STATE" ] || . "$STATE"
"""
_EPILOGUE = """
{ export -p; printf 'cd %q' "$PWD"; } > "$STATE"
"""


class Block(NamedTuple):
    language: str
    title: str
    text: str


def blocks(page):
    pattern = r'^```(\w+)(?: title="(.*?)")?\n(.*?)^```'
    return [Block(*found) for found in re.findall(pattern, page.read_text("utf-8"), re.S | re.M)]


class Reader:
    """Two terminals in an empty folder: one for commands, and one for a server."""

    def __init__(self, folder):
        self._port, self._server, self._log = free_port(), None, folder / "server.log"
        self._folder = folder / "project"
        self._folder.mkdir()
        self._variables = environment(port=self._port) | {
            "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
            "STATE": str(folder / "state.sh"),
        }

    def follow(self, page):
        found = [each._replace(text=self._on_our_port(each.text)) for each in blocks(page)]
        try:
            for block, following in zip(found, [*found[1:], Block("", "", "")], strict=True):
                expected = following.text if following.title == OUTPUT else None
                if block.title == SERVER:
                    self._serve(block.text)
                elif block.title not in ("", OUTPUT):
                    (self._folder / block.title).parent.mkdir(parents=True, exist_ok=True)
                    (self._folder / block.title).write_text(block.text, "utf-8")
                elif block.language == "python":
                    (self._folder / "example.py").write_text(block.text, "utf-8")
                    self._check("python example.py", expected)
                elif block.language == "sh":
                    self._check(block.text, expected)
        finally:
            if self._server:
                kill_family(self._server)

    def _on_our_port(self, text):
        return re.sub(r"(127.0.0.1:|--port )8000", rf"\g<1>{self._port}", text)

    def _check(self, script, expected):
        """Run the script, and compare what it prints. "..." in `expected` stands for any text."""

        def is_right(output):
            flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
            return expected is None or doctest.OutputChecker().check_output(expected, output, flags)

        output = self._run(script)
        # A server may take a second to show a change by another process, which a reader allows it.
        if not is_right(output) and all("/suggest?" in line for line in script.splitlines()):
            try:
                output = eventually(lambda: is_right(again := self._run(script)) and again, 10)
            except TimeoutError:
                output = self._run(script)
        assert is_right(output), f"{script}printed:\n{output}\nand not:\n{expected}"

    def _run(self, script):
        done = subprocess.run(
            ["bash", "-eu", "-o", "pipefail", "-c", _PROLOGUE + script + _EPILOGUE],
            cwd=self._folder,
            env=self._variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, script + done.stdout + done.stderr
        return done.stdout

    def _serve(self, script):
        """Stop the running server, if there is one, and start this one."""
        if self._server:
            send(family(self._server.pid), signal.SIGTERM)
            self._server.wait(30)
            eventually(lambda: not self._is_listening())
        with self._log.open("wb") as log:
            self._server = subprocess.Popen(
                ["bash", "-eu", "-c", script],
                cwd=self._folder,
                env=self._variables,
                stdout=log,
                stderr=log,
            )
        eventually(lambda: self._server.poll() is not None or self._is_listening(), 60)
        assert self._server.poll() is None, self._log.read_text()

    def _is_listening(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self._port)) == 0
