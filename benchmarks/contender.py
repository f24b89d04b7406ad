"""Running one release of the package in processes of its own."""

import json
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks import probe
from benchmarks.probe import Figures
from tests.support.processes import Server, environment, eventually
from tests.support.release import Release


@dataclass
class Contender:
    """One release in a comparison. Each call starts a new process, so releases never mix."""

    python: list[str]
    """The command line of a Python that imports this release."""
    folder: Path
    """Where its SQLite databases are. Each method takes the name of one."""

    @classmethod
    def of(cls, release: str, parent: Path) -> "Contender":
        """Unpack a release into a folder of its own. "now" is the code in this checkout."""
        (folder := parent / release).mkdir()
        return cls(
            [sys.executable] if release == "now" else Release(folder, release).python(), folder
        )

    def url(self, name: str) -> str:
        return f"sqlite:///{self.folder}/{name}.db"

    def seconds(self, *arguments: object) -> float:
        """Run Python with these arguments, and return how long it took."""
        began = time.perf_counter()
        command = [*self.python, *map(str, arguments)]
        subprocess.run(command, env=environment(), check=True, stdout=subprocess.DEVNULL)
        return time.perf_counter() - began

    def load(self, name: str, path: Path) -> float:
        """Import the file into the named database, and return how many seconds that took."""
        return self.seconds("-m", "autocomplete", "--database-url", self.url(name), "import", path)

    def probe(self, what: Callable[..., Figures], name: str, **arguments: Any) -> Figures:
        """Call a function of `probe` on the named database in a new process. Return its figures."""
        given = json.dumps({"url": self.url(name), **arguments})
        command = [*self.python, probe.__file__, what.__name__]
        done = subprocess.run(command, input=given, text=True, check=True, stdout=subprocess.PIPE)
        return dict(json.loads(done.stdout))

    def serve(self, name: str, workers: int = 1) -> Server:
        """Start a server on the named database, and return it once all its workers are serving."""
        command = [*self.python, "-m", "autocomplete", "serve", "--port", "{port}"]
        server = Server(self.folder, command, database_url=self.url(name), workers=workers)
        eventually(lambda: server.log.read_text().count("Serving") == workers, 900)
        return server

    def copy(self, name: str, new_name: str, *, with_cache: bool = True) -> None:
        """Copy a closed database with its cache files, so that a run can write to the copy."""
        for suffix in (".db", ".db-wal"):
            if (file := self.folder / f"{name}{suffix}").exists():
                shutil.copy(file, self.folder / f"{new_name}{suffix}")
        cache = self.folder / f"{name}.db-cache"
        if with_cache and cache.exists():
            shutil.copytree(cache, self.folder / f"{new_name}.db-cache")

    def cache_written_at(self, name: str) -> int:
        """Return when the database's cache file was last written, or 0 if it has none."""
        files = self.folder.glob(f"{name}.db-cache/*.segment")
        return max((file.stat().st_mtime_ns for file in files), default=0)
