"""The name by which a worker of `serve` finds its connection class; `web.server` says why."""

from autocomplete.server.connection import Connection

__all__ = ["Connection"]
