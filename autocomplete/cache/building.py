"""Building a segment from pages of stored rows, in this process or in a child process.

A large build holds the GIL for seconds, and would leave a worker's heap larger for good, so a child
does it. Run as a module, this is that child: it reads a request and pages from standard input, and
writes the segment to standard output. `segments.py` chooses between the two ways, and
reads the pages from the database.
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

from autocomplete.core.entries import FeedRow
from autocomplete.core.index import segment
from autocomplete.core.rules import Rules
from autocomplete.core.settings import CollectionSettings
from autocomplete.core.text import MATCHINGS
from autocomplete.errors import AutocompleteError

Page = str
"""FeedRows as a JSON array of arrays, so that a process can pass them on without parsing."""

_READY = b"ready\n"


class BuildRequest(NamedTuple):
    """All that a build needs apart from the rows, in a form that can be pickled for a child."""

    matching: str
    settings: CollectionSettings
    lists: dict[str, Any]
    now: float
    """The segment's epoch, as of which pins are in force and decayed counts are ranked."""
    header: dict[str, Any]
    """What the caller wants stored in the segment's header, such as its feed position."""


def build_here(request: BuildRequest, pages: Iterable[Page]) -> bytes:
    """Build a segment in this process, and return its bytes."""
    matching = MATCHINGS[request.matching]
    rules = Rules(matching, request.settings, epoch=request.now, **request.lists)
    rows = map(
        FeedRow._make, chain.from_iterable(from_json(page, cache_strings=False) for page in pages)
    )
    return segment.build(rows, rules, request.header)


class BuilderProcess:
    """A child process that builds one segment. Call `send` for each page, `finish` and `close`."""

    def __init__(self, request: BuildRequest) -> None:
        """Start the child, and send it the request.

        Raises OSError where no Python can be started, as in some servers that embed the
        interpreter.
        """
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
        self.send(request)

    def send(self, value: BuildRequest | Page | None) -> None:
        """Send the child the request, a page, or None to mark the end of the pages."""
        with suppress(BrokenPipeError):  # `finish` reports that the child has ended.
            pickle.dump(value, self._input)
            self._input.flush()

    def finish(self) -> bytes:
        """Wait for the segment, and return its bytes.

        Raises AutocompleteError if the child fails.
        """
        # Closing the pipe would not do, because a fork of this process may hold it open.
        self.send(None)
        built = self._output.read()
        if code := self._process.wait():
            raise AutocompleteError(
                f"The process that builds the cache ended with status {code}. "
                "Check that the machine has memory to spare."
            )
        return built

    def kill(self) -> None:
        """End the child at once. Another thread may call this, to make `finish` fail."""
        self._process.kill()

    def close(self) -> None:
        """End the child if it is still running, and close its pipes."""
        self.kill()
        self._process.wait()
        self._output.close()
        with suppress(BrokenPipeError):
            self._input.close()


def _received() -> Iterator[Any]:
    """Yield what the parent sends, up to the None that marks the end."""
    while (value := pickle.load(sys.stdin.buffer)) is not None:
        yield value


def _main() -> None:
    """Build one segment as the child process."""
    gc.disable()  # All that it makes lives to the end, and holds no cycle.
    # Not sys.stdout: under PYTHONUNBUFFERED, a pause of this process would cut a write short.
    with open(sys.stdout.fileno(), "wb", closefd=False) as out:
        out.write(_READY)
        out.flush()
        received = _received()
        out.write(build_here(next(received), received))


if __name__ == "__main__":
    _main()
