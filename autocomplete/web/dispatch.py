"""Running a route: its guard, its input, its errors, its CORS headers and its metrics."""

from time import perf_counter
from typing import Any

from flask import request
from pydantic_core import to_json

from autocomplete.api.people import EVERY
from autocomplete.errors import AutocompleteError
from autocomplete.web.callers import STRANGER, Caller, Environ
from autocomplete.web.parsing import parse_body, parse_query, validated
from autocomplete.web.replies import Reply, error_reply, reply
from autocomplete.web.site import Route, Site


def respond(site: Site, route: Route, environ: Environ) -> Reply:
    """`/suggest` needs nothing but the environ, so it also runs outside Flask."""
    began, caller = perf_counter(), STRANGER
    try:
        if environ["REQUEST_METHOD"] == "OPTIONS":
            answer = reply(b"", "text/plain")
            answer.headers.append(("Allow", f"{route.method}, OPTIONS"))
        else:
            # First, so that no stranger's large body is read.
            caller = site.access.admit(environ, route.guard)
            answer = _run(site, route, _input(route, environ), caller)
    except AutocompleteError as error:
        answer = error_reply(error, to_admin=caller.is_operator)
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


def _run(site: Site, route: Route, given: Any, caller: Caller) -> Reply:
    if given is not None:
        assert route.guard != "open"
        if caller.tenant:
            given.collection = caller.tenant
        if not (route.takes_every_collection and given.collection == EVERY):
            caller = site.access.authorise(caller, route.guard, given.collection)
    result = route.handler(site, given, caller)
    return result if isinstance(result, Reply) else reply(to_json(result))
