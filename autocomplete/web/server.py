"""The name by which the supervisor of `serve` starts a worker. The code is in `server`.

A reload starts workers on whichever release is installed by then, and the running supervisor
tells them by module and name what to call. Release 1.1 uses `_start_worker` here and `Connection`
in `web.connection`. Both names must stay, or a reload could neither upgrade nor go back.
"""

from typing import Any

from autocomplete.server.gateway import Gateway
from autocomplete.server.worker import start_worker


def _start_worker(values: dict[str, Any]) -> Gateway:
    """Call `start_worker`. This is no alias, because pickle records where a function is defined."""
    return start_worker(values)
