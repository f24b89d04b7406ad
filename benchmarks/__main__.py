"""The benchmark commands. DATA is a file of `text<TAB>count` lines, gzipped or not."""

import sys
import tempfile
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path

import click

from benchmarks import catalogue, guard, hosts, matching, peers, release, scale, shop
from tests.support import citus
from tests.support.faults import FaultRun
from tests.support.postgres import Postgres

_EXISTING = click.Path(exists=True, path_type=Path, resolve_path=True)
_data = click.argument("data", type=_EXISTING)


def _scratch() -> Path:
    """Return a temporary folder that is removed when the command ends."""
    return Path(click.get_current_context().with_resource(tempfile.TemporaryDirectory()))


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command("peers")
@_data
@click.option("--servers", type=_EXISTING, help="A conda prefix with opensearch and meilisearch.")
@click.option("--out", type=_EXISTING, default=".", help="The folder for the table and the plot.")
def peers_(data: Path, servers: Path | None, out: Path) -> None:
    """Check our answers, then measure us beside the peers."""
    peers.run(data, servers, _scratch(), out)


@main.command("release")
@_data
@click.option("--part", "parts", multiple=True, type=click.Choice(release.PARTS))
@click.option("--sentences", type=click.IntRange(1000), help="Use only this many rows of DATA.")
@click.option(
    "--seconds",
    type=click.IntRange(1),
    default=75,
    show_default=True,
    help="The length of each run of commits. It should exceed the time between two rebuilds.",
)
def release_(data: Path, parts: tuple[str, ...], sentences: int | None, seconds: int) -> None:
    """Compare today's code with release 1.2, taken from the repository's history."""
    release.run(data, _scratch(), parts or release.PARTS, sentences, seconds)


@main.command("guard")
@_data
@click.option("--rounds", default=5, show_default=True)
@click.option("--seconds", default=4, show_default=True)
def guard_(data: Path, rounds: int, seconds: int) -> None:
    """Measure the CPU time of commits under the guard, beside release 1.2."""
    guard.run(data, _scratch(), rounds, seconds)


@main.command("hosts")
@_data
def hosts_(data: Path) -> None:
    """Measure a cold start, and how much a quiet site asks of its database."""
    hosts.run(data, _scratch())


@main.command()
@_data
@click.option("--times", default=11, show_default=True)
def restarts(data: Path, times: int) -> None:
    """Measure builds and restarts, with the data file and with many times its sentences."""
    scale.restarts(data, _scratch(), times)


@main.command()
@click.argument("log", type=_EXISTING)
@click.option("--split-at", type=click.DateTime())
def quality(log: Path, split_at: datetime | None) -> None:
    """Replay a search log in each way of typing that `evaluate` knows."""
    matching.quality(log, split_at and split_at.replace(tzinfo=UTC), _scratch())


@main.command()
@_data
@click.option("--sentences", type=click.IntRange(1000), help="Use only this many rows of DATA.")
@click.option(
    "--log",
    "logs",
    multiple=True,
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Also replay the keystrokes of this search log.",
)
def advised(data: Path, sentences: int | None, logs: tuple[Path, ...]) -> None:
    """Measure the settings that the manual advises, beside release 1.2."""
    matching.speed(data, logs, _scratch(), sentences)


@main.command()
@_data
def tags(data: Path) -> None:
    """Measure look-ups under tags, beside plain ones."""
    shop.tags(data, _scratch())


@main.command()
@_data
def nightly(data: Path) -> None:
    """Measure replacing a source that has hardly changed, beside its first import."""
    shop.nightly(data, _scratch())


@main.command("catalogue")
@_data
@click.option("--items", default=500_000, show_default=True)
def catalogue_(data: Path, items: int) -> None:
    """Measure a catalogue, beside release 1.2."""
    catalogue.run(data, _scratch(), items)


@main.command()
@click.argument("database")
@click.option("--commits", default=100_000, show_default=True)
@click.option("--faults", default=100, show_default=True)
@click.option("--seed", default=1, show_default=True)
def faults(database: str, commits: int, faults: int, seed: int) -> None:
    """Commit under injected faults, and check that nothing is lost or counted twice.

    DATABASE is "sqlite", "postgres", or a Citus coordinator's URL.
    """
    folder, postgres = _scratch(), None
    with ExitStack() as stack:
        if database == "sqlite":
            (folder / "volume").mkdir()
            url = f"sqlite:///{folder}/volume/history.db"
        elif database == "postgres":
            url = (postgres := stack.enter_context(Postgres())).url
        else:
            url = stack.enter_context(citus.new_schema(database))
        run = FaultRun(folder, url, postgres, seed)
        try:
            outcome = run.run(commits, faults, seconds=30 * faults)
        except Exception:
            print(run.outcome, *(log.read_text()[-3000:] for log in folder.glob("*.log")), sep="\n")
            raise
    print(outcome)
    sys.exit(bool(outcome.problems))


if __name__ == "__main__":
    main()
