"""A throwaway Postgres from the installed binaries, which may be crashed and frozen."""

import os
import shutil
import signal
import subprocess
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Self

import psycopg
from sqlalchemy import make_url

from tests.support.processes import eventually, family, free_port, kill_family, send

# Postgres and PgBouncer refuse to run as root.
AS_USER: dict[str, Any] = {"user": "nobody"} if os.geteuid() == 0 else {}


def find_binaries() -> Path | None:
    """Return the folder of Postgres's programs, or None if it is not installed."""
    on_path = [Path(found).resolve()] if (found := shutil.which("initdb")) else []
    installed = [*sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")), *on_path]
    return installed[-1].parent if installed else None


def accepts(url: str) -> bool:
    """Return True if the server at this URL accepts a connection."""
    with suppress(psycopg.OperationalError), psycopg.connect(url, connect_timeout=2):
        return True
    return False


@contextmanager
def new_database(server_url: str, template: str | None = "template1") -> Iterator[str]:
    """Give the URL of a new database on the server, and drop it afterwards.

    It is empty, or a copy of the database that is called `template`.
    """
    name = f"test_{uuid.uuid4().hex}"
    url = make_url(server_url).set(drivername="postgresql")

    def run(statement: str) -> None:
        with psycopg.connect(url.render_as_string(False), autocommit=True) as connection:
            connection.execute(statement.encode())

    run(f"CREATE DATABASE {name} TEMPLATE {template}")
    try:
        yield url.set(database=name).render_as_string(False)
    finally:
        run(f"DROP DATABASE {name} WITH (FORCE)")


class Postgres:
    """A Postgres server on loopback, in a temporary folder that is removed on exit."""

    def __init__(self, *, fsync: bool = True) -> None:
        """Create a cluster and start it.

        Without `fsync` it still survives a crash of its processes, and tests run quicker.
        """
        self._fsync = fsync
        binaries = find_binaries()
        if binaries is None:
            raise RuntimeError("Postgres is not installed: initdb was not found.")
        self.binaries = binaries
        self.folder = Path(tempfile.mkdtemp(prefix="autocomplete-postgres-"))
        if AS_USER:
            shutil.chown(self.folder, AS_USER["user"])
        self.port = free_port()
        self.url = f"postgresql://postgres@127.0.0.1:{self.port}/postgres"
        options = "-D data -U postgres -A trust -E UTF8 --locale C --no-sync".split()
        subprocess.run(
            [binaries / "initdb", *options],
            cwd=self.folder,
            check=True,
            capture_output=True,
            **AS_USER,
        )
        self.start()

    def start(self) -> None:
        """Start the server, also after a crash, and wait until it accepts connections."""
        options = f"-D data -h 127.0.0.1 -p {self.port} -k {self.folder} -N 200".split()
        options += [] if self._fsync else ["-F"]

        def running() -> bool:
            # After a crash it refuses to start while a killed process still holds its memory.
            if not hasattr(self, "process") or self.process.poll() is not None:
                with (self.folder / "log").open("ab") as log:
                    self.process: subprocess.Popen[bytes] = subprocess.Popen(
                        [self.binaries / "postgres", *options],
                        cwd=self.folder,
                        stderr=log,
                        **AS_USER,
                    )
            return accepts(self.url)

        eventually(running, 120)

    def crash(self) -> None:
        kill_family(self.process)

    @contextmanager
    def frozen(self) -> Iterator[None]:
        """Suspend all of the server's processes within the block, so that clients hang."""
        send(family(self.process.pid)[:1], signal.SIGSTOP)
        send(processes := family(self.process.pid), signal.SIGSTOP)
        try:
            yield
        finally:
            send(processes, signal.SIGCONT)

    @contextmanager
    def read_only(self) -> Iterator[None]:
        """Imitate a failover: end all sessions, and make those begun in the block read-only."""
        with psycopg.connect(self.url, autocommit=True) as connection:
            names = connection.execute("SELECT datname FROM pg_database WHERE NOT datistemplate")
            alter = [f"ALTER DATABASE {name} ".encode() for (name,) in names.fetchall()]
            for start in alter:
                connection.execute(start + b"SET default_transaction_read_only = on")
            connection.execute(
                "SELECT pg_terminate_backend(pid) FROM pg_stat_activity"
                " WHERE pid <> pg_backend_pid() AND backend_type = 'client backend'"
            )
            try:
                yield
            finally:
                for start in alter:
                    connection.execute(start + b"RESET default_transaction_read_only")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.send_signal(signal.SIGQUIT)
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(10)
        self.crash()
        shutil.rmtree(self.folder, ignore_errors=True)
