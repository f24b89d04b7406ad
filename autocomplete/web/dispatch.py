"""Running a route: its guard, its input, its errors, its CORS headers and its metrics."""

from collections.abc import Callable
from time import perf_counter

from flask import request
from pydantic_core import to_json

from autocomplete.errors import AutocompleteError
from autocomplete.web.access import Environ
from autocomplete.web.parsing import parse_body, parse_query, validated
from autocomplete.web.replies import Reply, error_reply, reply
from autocomplete.web.site import Route, Site


def responder(site: Site, route: Route) -> Callable[[Environ], Reply]:
    """`/suggest` needs nothing but the environ, so it also runs outside Flask."""
    access, metrics, model = site.access, site.metrics, route.input
    names = frozenset(model.model_fields if model else ())

    def run(environ: Environ) -> Reply:
        if environ["REQUEST_METHOD"] == "OPTIONS":
            answer = reply(b"", "text/plain")
            answer.headers.append(("Allow", f"{route.method}, OPTIONS"))
            return answer
        # Guards come first, so that no stranger's large body is read.
        if route.guard == "admin":
            access.require_admin(environ)
        elif route.guard:
            if route.guard == "batch":
                access.require_trusted(environ, "This route")
            access.require_may_commit(environ)
        if model is None:
            given = None
        elif route.method == "GET":
            given = validated(model, parse_query(environ.get("QUERY_STRING", ""), names))
        else:
            given = parse_body(request, model, route.max_body, forms=route.guard == "commit")
        result = route.handler(site, given)
        return result if isinstance(result, Reply) else reply(to_json(result))

    def respond(environ: Environ) -> Reply:
        began = perf_counter()
        try:
            answer = run(environ)
        except AutocompleteError as error:
            answer = error_reply(error, to_admin=route.guard == "admin")
        if route.guard != "admin":
            answer.headers.extend(access.cors_headers(environ))
        if metrics:
            metrics.observe(route.path, answer.status, perf_counter() - began)
        return answer

    return respond
