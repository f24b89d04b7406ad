"""Release 1.0, taken from this repository's history."""

import io
import subprocess
import sys
import zipfile
from pathlib import Path

from tests.support.processes import environment

COMMIT = "c81eb19"


class Release:
    """It runs on the dependencies that are installed for today's code."""

    def __init__(self, folder: Path) -> None:
        """Raises CalledProcessError in a copy without the history."""
        archive = subprocess.run(
            ["git", "archive", "--format=zip", COMMIT, "autocomplete", "migrations"],
            cwd=Path(__file__).parents[2],
            check=True,
            capture_output=True,
        )
        zipfile.ZipFile(io.BytesIO(archive.stdout)).extractall(folder)
        (folder / "migrations").rename(folder / "autocomplete/migrations")  # As its wheel has it.
        self.folder = folder

    def python(self, *arguments: object, interpreter: str = sys.executable) -> list[str]:
        return ["env", f"PYTHONPATH={self.folder}", interpreter, "-P", *map(str, arguments)]

    def run(self, *arguments: object, interpreter: str = sys.executable) -> str:
        command = self.python(*arguments, interpreter=interpreter)
        return subprocess.run(
            command, env=environment(), check=True, stdout=subprocess.PIPE, text=True
        ).stdout
