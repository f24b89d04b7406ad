"""Building a segment from pages of stored rows: here, or for a large one in a child process.

Building holds the GIL for seconds, and would leave a worker's heap the larger. Run as a module,
this is the child: it reads a recipe and pages from standard input, and writes the segment out.
"""

import gc
import os
import pickle
import subprocess
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from typing import IO, Any, NamedTuple, cast

from pydantic_core import from_json

from autocomplete.errors import AutocompleteError
from autocomplete.model.sentences import FeedRow
from autocomplete.model.settings import CollectionSettings
from autocomplete.model.text import MATCHINGS
from autocomplete.model.visibility import Rules
from autocomplete.results import Block
from autocomplete.search import segment

Page = str
"""FeedRows as a JSON array of arrays. The process that reads them need not parse them."""

_READY = b"ready\n"


class BuildRequest(NamedTuple):
    matching: str
    settings: CollectionSettings
    blocks: frozenset[Block]
    allowed: frozenset[str]
    now: float
    header: dict[str, Any]


def build_here(recipe: BuildRequest, pages: Iterable[Page]) -> bytes:
    matching = MATCHINGS[recipe.matching]
    rules = Rules(matching, recipe.settings, recipe.blocks, recipe.allowed, epoch=recipe.now)
    rows = map(
        FeedRow._make, chain.from_iterable(from_json(page, cache_strings=False) for page in pages)
    )
    return segment.build(rows, rules, recipe.header)


class BuilderProcess:
    def __init__(self, recipe: BuildRequest) -> None:
        """Raises OSError where no Python can be started, as in some embedding servers."""
        if not os.path.basename(sys.executable or "").lower().startswith(("python", "pypy")):
            raise OSError("sys.executable is no Python")
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,  # A traceback could quote a sentence.
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
        )
        self._input = cast(IO[bytes], self._process.stdin)
        self._output = cast(IO[bytes], self._process.stdout)
        if _READY not in iter(self._output.readline, b""):
            self.close()
            raise OSError("the child process ended at once")
        self.send(recipe)

    def send(self, value: BuildRequest | Page | None) -> None:
        with suppress(BrokenPipeError):  # `finish` tells.
            pickle.dump(value, self._input)
            self._input.flush()

    def finish(self) -> bytes:
        self.send(None)  # Not the end of the pipe, which a fork of this process may hold open.
        built = self._output.read()
        if code := self._process.wait():
            raise AutocompleteError(
                f"The process that builds the cache ended with status {code}. "
                "Check that the host has memory to spare."
            )
        return built

    def kill(self) -> None:
        self._process.kill()

    def close(self) -> None:
        self.kill()
        self._process.wait()
        self._output.close()
        with suppress(BrokenPipeError):
            self._input.close()


def _received() -> Iterator[Any]:
    while (value := pickle.load(sys.stdin.buffer)) is not None:
        yield value


def _main() -> None:
    gc.disable()  # All that it makes lives to the end, and holds no cycle.
    # Not sys.stdout: under PYTHONUNBUFFERED, a pause of this process would cut a write short.
    with open(sys.stdout.fileno(), "wb", closefd=False) as out:
        out.write(_READY)
        out.flush()
        received = _received()
        out.write(build_here(next(received), received))


if __name__ == "__main__":
    _main()
