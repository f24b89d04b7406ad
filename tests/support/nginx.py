"""Running a real nginx on loopback, as a proxy in front of a server under test."""

import os
import shutil
import socket
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tests.conftest import missing
from tests.support.processes import eventually, free_port, kill_family

_TEMPORARY = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")


@contextmanager
def proxy(folder: Path, site: str) -> Iterator[str]:
    """Run nginx with a site's configuration, on a free port in place of 80, and give its URL."""
    program = shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin") or missing("nginx")
    port, path = free_port(), folder / "nginx.conf"
    site = site.replace("listen 80;", f"listen 127.0.0.1:{port};")
    folders = "".join(f"{name}_temp_path {name};" for name in _TEMPORARY)
    path.write_text(
        "daemon off; master_process off; pid nginx.pid; events {}\n"
        f"http {{ access_log off; {folders}\n{site}\n}}"
    )
    process = subprocess.Popen([program, "-p", folder, "-c", path, "-e", "stderr"])

    def listens() -> bool:
        assert process.poll() is None, "nginx has refused its configuration."
        with socket.create_connection(("127.0.0.1", port)):
            return True

    try:
        eventually(listens)
        yield f"http://127.0.0.1:{port}"
    finally:
        kill_family(process)
