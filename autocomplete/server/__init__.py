"""Everything that only `autocomplete serve` needs: its processes and its HTTP connections.

The routes and their rules are in `web`, and work under any WSGI server. This package runs them
under uvicorn. `main` starts a `supervisor`, which keeps the `worker` processes running. In a
worker, a request passes through `connection` and then `gateway`.

Only `connection` and `supervisor` use uvicorn's internals. They are the reason why pyproject.toml
accepts a single minor version of it; docs/reference/server.md says why no stock server will do.
"""
