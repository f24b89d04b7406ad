"""Earlier releases, taken from this repository's history, and comparing today's code with them."""

import io
import json
import re
import subprocess
import sys
import zipfile
from pathlib import Path
from typing import Any

from tests.support.processes import environment

COMMITS = {"1.0": "c81eb19", "1.1": "f3b8a55", "1.2": "fb1848f"}


class Release:
    """An earlier release's code, unpacked into a folder. It runs on today's dependencies."""

    def __init__(self, folder: Path, version: str = "1.0") -> None:
        """Unpack the release. Raises CalledProcessError in a copy without the history."""
        archive = subprocess.run(
            ["git", "archive", "--format=zip", COMMITS[version], "autocomplete", "migrations"],
            cwd=Path(__file__).parents[2],
            check=True,
            capture_output=True,
        )
        zipfile.ZipFile(io.BytesIO(archive.stdout)).extractall(folder)
        (folder / "migrations").rename(folder / "autocomplete/migrations")  # As its wheel has it.
        self.folder = folder

    def python(self, *arguments: object, interpreter: str = sys.executable) -> list[str]:
        """Return the command line of a Python that imports this release."""
        return ["env", f"PYTHONPATH={self.folder}", interpreter, "-P", *map(str, arguments)]

    def run(self, *arguments: object, interpreter: str = sys.executable) -> str:
        """Run Python on this release, and return what it prints."""
        return _output(self.python(*arguments, interpreter=interpreter))


def run_today(*arguments: object) -> str:
    """Run Python on today's code, and return what it prints."""
    return _output([sys.executable, *map(str, arguments)])


def _output(command: list[str]) -> str:
    return subprocess.run(
        command, env=environment(), check=True, stdout=subprocess.PIPE, text=True
    ).stdout


def known_to(old: Any, new: Any) -> Any:
    """Return the JSON value `new` without the fields that `old` lacks, at any depth.

    A later release may add fields, so a test asserts `known_to(old, new) == old`.
    """
    if isinstance(old, dict) and isinstance(new, dict):
        return {key: known_to(old[key], new[key]) for key in old if key in new}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return list(map(known_to, old, new))
    return new


def json_lines(text: str) -> list[Any]:
    """Parse an export, so that `known_to` can look inside its lines."""
    return [json.loads(line) for line in text.splitlines()]


CHANGED_ON_PURPOSE = {
    "collection setting min_visitors defaults to 1",
    "collection setting private defaults to False",
    "setting trusted_proxies defaults to 0",
}
"""The facts of `surface.py` that release 2.0 has changed. The changelog says why."""


def lost_facts(before: str, today: str) -> list[str]:
    """Return the lines of an earlier release's `surface.py` that today's output lacks."""
    lost = set(before.splitlines()) - set(today.splitlines()) - CHANGED_ON_PURPOSE
    # Both settings are now unset by default, so their values in an answer have another type.
    return sorted(each for each in lost if not re.search(r"\.(min_visitors|private) is a", each))


def with_unset_defaults(described: dict[str, Any]) -> dict[str, Any]:
    """Return an earlier release's description of its collections as it must be after an upgrade.

    `min_visitors` of 1 becomes unset, and so does `private` for the collection "default".
    """
    for name, each in described.items():
        settings = each["collection"]["settings"]
        if settings["min_visitors"] == 1:
            settings["min_visitors"] = None
        if name == "default" and settings.get("private") is False:
            settings["private"] = None
    return described
