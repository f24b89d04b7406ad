"""`autocomplete serve`, which runs the routes of `web` on an unmodified granian.

`main` configures granian, whose main process starts the workers. Each `worker` opens the history,
and its `gateway` takes the requests.
"""
