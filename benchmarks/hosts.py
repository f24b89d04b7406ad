"""What matters to a small host: the time of a cold start, and the load of an almost idle site."""

import random
import shutil
import time
from pathlib import Path
from statistics import median

from autocomplete import Autocomplete
from benchmarks.contender import Contender
from benchmarks.data import read_rows, write_rows
from tests.support.postgres import Postgres, new_database
from tests.support.processes import Server, eventually

_SIZES = (10_000, 100_000)
_RUNS = 5
_SECONDS = 15
_FIRST_SUGGESTION = """
import sys
from autocomplete import Autocomplete
assert Autocomplete(sys.argv[1], cache_dir=sys.argv[2]).suggest("a")
"""


def run(data: Path, folder: Path) -> None:
    """Print both figures, on a Postgres of our own."""
    rows, now = read_rows(data), Contender.of("now", folder)
    with Postgres() as postgres:
        for size in _SIZES:
            with new_database(postgres.url) as url:
                with Autocomplete(url, collections=[]) as history:
                    sample = random.Random(1).sample(rows, size)
                    history.import_file(write_rows(folder / "sample.tsv", sample))
                seconds = median(_cold_start(now, url) for _ in range(_RUNS))
                print(f"A cold start with {size:,} sentences: {seconds:.1f} s")
        for name, contender in ("1.2", Contender.of("1.2", folder)), ("now", now):
            rate = _statements_a_second(contender, postgres)
            print(f"Statements a second from a quiet site, {name}: {rate:.0f}")


def _cold_start(contender: Contender, url: str) -> float:
    """Return the seconds that a new Python takes for its first suggestion, with no cache file."""
    shutil.rmtree(cache := contender.folder / "cache", ignore_errors=True)
    return contender.seconds("-c", _FIRST_SUGGESTION, url, cache)


def _statements_a_second(contender: Contender, postgres: Postgres) -> float:
    """Return the rate of the statements in Postgres's own log. Every tenth request is a commit."""
    command = [*contender.python, "-m", "autocomplete", "serve", "--port", "{port}"]
    log = postgres.folder / "log"
    with new_database(postgres.url) as url:
        logged = f"{url}?options=-c%20log_statement%3Dall"
        with Server(contender.folder, command, database_url=logged, workers=2) as server:
            eventually(lambda: server.log.read_text().count("Serving") == 2)
            before = log.read_text().count(" LOG: ")
            for number in range(2 * _SECONDS):
                (server.suggest if number % 10 else server.commit)("oak")
                time.sleep(0.5)
            return (log.read_text().count(" LOG: ") - before) / _SECONDS
