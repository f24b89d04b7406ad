"""Running a route: its guard, its input, its errors, its CORS headers and its metrics."""

from collections.abc import Awaitable, Callable
from time import perf_counter
from typing import Any

from flask import request
from pydantic_core import to_json

from autocomplete.api.people import EVERY
from autocomplete.errors import AutocompleteError
from autocomplete.inside import PendingCommit
from autocomplete.web.callers import ANONYMOUS, Caller, Environ
from autocomplete.web.parsing import parse_body, parse_query, validated
from autocomplete.web.replies import Reply, error_reply, reply
from autocomplete.web.site import Route, Site


def respond(site: Site, route: Route, environ: Environ) -> Reply:
    """`/suggest` needs nothing but the environ, so it also runs outside Flask."""
    began, caller = perf_counter(), ANONYMOUS
    try:
        if environ["REQUEST_METHOD"] == "OPTIONS":
            answer = reply(b"", "text/plain")
            answer.headers.append(("Allow", f"{route.method}, OPTIONS"))
        else:
            # First, so that no stranger's large body is read.
            caller = site.access.admit(environ, route.guard)
            result = _run(site, route, _input(route, environ), caller)
            answer = _as_reply(result.wait() if isinstance(result, PendingCommit) else result)
    except AutocompleteError as error:
        answer = error_reply(error, to_admin=caller.is_operator)
    return finished(site, route, environ, answer, began)


async def respond_on_a_loop(
    site: Site, route: Route, environ: Environ, before_writing: Callable[[], Awaitable[None]]
) -> Reply | None:
    """Run a commit as `respond` does, but without blocking the event loop.

    Returns None, with nothing done, if it would have to read the database. `before_writing` is
    awaited once the commit is accepted, and may delay it.
    """
    began, caller = perf_counter(), ANONYMOUS
    try:
        caller = site.access.admit(environ, route.guard)
        given = _input(route, environ)
        if site.access.would_wait(caller, "commit", given.collection):
            return None
        pending = _run(site, route, given, caller)
        assert isinstance(pending, PendingCommit)
        await before_writing()
        answer = _as_reply(await pending.settle())
    except AutocompleteError as error:
        answer = error_reply(error, to_admin=caller.is_operator)
    return finished(site, route, environ, answer, began)


def finished(site: Site, route: Route, environ: Environ, answer: Reply, began: float) -> Reply:
    if route.guard not in ("admin", "metrics"):
        answer.headers.extend(site.access.origins.headers(environ))
    if site.metrics:
        site.metrics.observe(route.path, answer.status, perf_counter() - began)
    return answer


def _input(route: Route, environ: Environ) -> Any:
    if route.input is None:
        return None
    if route.method == "GET":
        return validated(route.input, parse_query(environ.get("QUERY_STRING", ""), route.fields))
    return parse_body(request, route.input, route.max_body, forms=route.guard == "commit")


def _run(site: Site, route: Route, given: Any, caller: Caller) -> object:
    if given is not None:
        assert route.guard != "open"
        if caller.tenant:
            given.collection = caller.tenant
        if not (route.takes_every_collection and given.collection == EVERY):
            caller = site.access.authorise(caller, route.guard, given.collection)
    return route.handler(site, given, caller)


def _as_reply(result: object) -> Reply:
    return result if isinstance(result, Reply) else reply(to_json(result))
